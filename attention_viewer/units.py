"""The model's units of space and time."""

from attention_viewer.arrays import Size, fitted

CELLS = 80
"""The number of cells along the frame's longer side."""
TICK = 1 / 30
"""The seconds of media time in one step of the filter and the viewers."""
TICK_PHASE = 0.37
"""Ticks fall this far out of step with common frame rates, so that jitter in time stamps moves none."""
LONGEST_GAP = 1.5
"""After this many seconds without a frame, attention starts afresh."""


def grid_for(size: Size) -> Size:
    """The width and height of every map for a frame of this size."""
    return fitted(size, (CELLS, CELLS))
