"""A density's hot spots, by winner-take-all, and the points that Al-Azawi's method takes from them."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size, size_of
from attention_viewer.regions.labels import Point
from attention_viewer.units import CELLS


def hot_spots(density: Array, most: int = 5) -> list[tuple[float, float]]:
    """The density's separate summits, as fractions of the frame, strongest first."""
    side = 1 + 2 * max(1, max(density.shape) // CELLS)
    summits = density * (density >= cv2.dilate(density, np.ones((side, side), np.uint8)))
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


_IMPORTANT = 8
_SACCADES = 16
_CLEARANCE = 0.1
"""Saccade points keep this share of the longer side away from what draws attention."""


def suggest_points(density: Array, size: Size, first_stroke: int = 0) -> list[Point]:
    """Important points on the peaks, and saccade points spread over what nobody looks at."""
    weakest = max(0.3 * float(density.max()), 1.2 * float(density.mean()))
    peaks = winners(density, _IMPORTANT, 0.03, weakest)
    places = [(place, True) for place in peaks] + [(place, False) for place in _overlooked(density)]
    return [
        Point(round(x * size[0], 1), round(y * size[1], 1), important, "model", first_stroke + number)
        for number, ((x, y), important) in enumerate(places)
    ]


def _overlooked(density: Array) -> list[tuple[float, float]]:
    """Fractions of the frame, each as far as possible from the attended cells and from the others."""
    if density.max() < 1.5 * density.min():
        return []
    width, height = size_of(density)
    quiet = (density < 0.2 * density.max() + 0.8 * density.min()).astype(np.uint8)
    distance = cv2.distanceTransform(quiet, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    distance[distance < min(_CLEARANCE * max(width, height), distance.max() / 2)] = 0
    rows, columns = np.indices(density.shape)
    to_edge = np.minimum(np.minimum(columns, width - 1 - columns), np.minimum(rows, height - 1 - rows))
    room = np.minimum(distance, 3.0 * to_edge + 0.5)
    places: list[tuple[float, float]] = []
    while len(places) < _SACCADES and room.max() > 0:
        row, column = divmod(int(room.argmax()), width)
        places.append(((column + 0.5) / width, (row + 0.5) / height))
        room = np.minimum(room, np.hypot(columns - column, rows - row))
    return places
