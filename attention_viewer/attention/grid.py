"""The model's units of space and time."""

from attention_viewer.arrays import Size, fitted

CELLS = 80
"""The number of cells along the frame's longer side."""
TICK = 1 / 30
"""The seconds of media time in one step of the filter and the viewers."""
VIEWING_TICKS = 90
"""A photo is viewed for three seconds."""


def grid_for(size: Size) -> Size:
    """The width and height of every map for a frame of this size."""
    return fitted(size, (CELLS, CELLS))
