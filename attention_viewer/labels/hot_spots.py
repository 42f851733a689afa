"""The places that a map's viewer visits in turn: winner-take-all with inhibition of return."""

import cv2
import numpy as np

from attention_viewer.arrays import Array


def hot_spots(density: Array, most: int = 5) -> list[tuple[float, float]]:
    """The density's separate summits, as fractions of the frame, in viewing order."""
    summits = density * (density >= cv2.dilate(density, np.ones((3, 3), np.uint8)))
    return winners(summits, most, 0.07, max(0.04 * float(density.max()), 1.2 * float(density.mean())))


def winners(strength: Array, most: int, reach: float, weakest: float) -> list[tuple[float, float]]:
    """Strongest first. Each inhibits what lies within `reach`, a share of the longer side."""
    height, width = strength.shape
    rows, columns = np.ogrid[:height, :width]
    remaining = strength.copy()
    spots: list[tuple[float, float]] = []
    while len(spots) < most and remaining.max() > weakest:
        row, column = divmod(int(remaining.argmax()), width)
        spots.append(((column + 0.5) / width, (row + 0.5) / height))
        remaining[np.hypot(columns - column, rows - row) <= reach * max(width, height)] = 0
    return spots
