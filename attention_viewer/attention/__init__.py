"""Kimura's stochastic model of visual attention, from a frame to a density and simulated viewers."""

from attention_viewer.attention.fixations import SimulatedFixations, simulated_fixations
from attention_viewer.attention.grid import TICK, VIEWING_TICKS, grid_for
from attention_viewer.attention.model import AttentionModel, warm_up
from attention_viewer.attention.result import AttentionResult

__all__ = [
    "TICK",
    "VIEWING_TICKS",
    "AttentionModel",
    "AttentionResult",
    "SimulatedFixations",
    "grid_for",
    "simulated_fixations",
    "warm_up",
]
