"""Searching over settings without derivatives, and the trace that a fit leaves."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from attention_viewer.arrays import Array
from attention_viewer.settings import CONTROLS, Settings


class Iteration(NamedTuple):
    """One point of the convergence plot. Higher is better, and each stage has a scale of its own."""

    stage: str
    number: int
    score: float


Range = tuple[float, float]


def whole_range(*names: str) -> dict[str, Range]:
    return {name: (CONTROLS[name].low, CONTROLS[name].high) for name in names}


def maximised(
    score: Callable[[Settings], float],
    start: Settings,
    ranges: Mapping[str, Range],
    trials: int,
    on_trial: Callable[[float, float], None],
) -> Settings:
    """The best settings found within `ranges`. `on_trial` gets the best score so far and the share done."""
    low, high = np.array(list(ranges.values()), float).T
    # Parameters move by factors. The offset lets one whose range starts at zero reach it.
    offset = np.where(low > 0, 0, high / 10)
    bounds = np.log([low + offset, high + offset])
    best, best_score, done = start, -np.inf, 0

    def cost(position: Array) -> float:
        nonlocal best, best_score, done
        values = np.clip(np.exp(position) - offset, low, high)
        settings = start.clamped(**dict(zip(ranges, values.tolist(), strict=True)))
        value, done = score(settings), done + 1
        if value > best_score:
            best, best_score = settings, value
        on_trial(best_score, min(done / trials, 1))
        return -value

    first = np.log(np.clip([getattr(start, name) for name in ranges], low, high) + offset)
    options = {"maxfev": trials, "initial_tr_radius": 0.4, "final_tr_radius": 0.002}
    minimize(cost, first, method="COBYQA", bounds=bounds.T, options=options)
    return best
