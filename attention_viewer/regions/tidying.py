"""Touching up a mask by hand and by rule."""

from collections.abc import Callable

import cv2
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.regions.masks import Mask, around, united

_SPECK = 0.05
"""As a share of the largest part."""


def largest_part(mask: Mask) -> Mask:
    return _parts(mask, lambda areas: np.arange(len(areas)) == areas.argmax())


def without_specks(mask: Mask) -> Mask:
    return _parts(mask, lambda areas: areas >= _SPECK * areas.max())


def without_holes(mask: Mask) -> Mask:
    if not mask:
        return mask
    ground = np.pad(mask.pixels(mask.box), 1).astype(np.uint8)
    cv2.floodFill(ground, None, (0, 0), (2,))
    return Mask.of(ground[1:-1, 1:-1] != 2, mask.box[:2], mask.size)


def painted(mask: Mask, path: Array, radius: float, adds: bool) -> Mask:
    """With a round brush drawn along `path`, (n, 2) in pixels."""
    low, high = (
        np.clip(each, 0, mask.size).astype(int).tolist() for each in (path.min(axis=0), path.max(axis=0))
    )
    left, top, right, bottom = around((*low, *high), radius + 2, mask.size)
    canvas = np.zeros((bottom - top, right - left), np.uint8)
    places = np.floor(path - (left, top)).astype(np.int32)
    cv2.polylines(canvas, [np.vstack([places, places[-1:]])], False, (1,), max(1, round(2 * radius)))
    stroke = Mask.of(canvas.view(bool), (left, top), mask.size)
    return united([mask, stroke], mask.size) if adds else mask.without([stroke])


def _parts(mask: Mask, choose: Callable[[Array], Array]) -> Mask:
    if not mask:
        return mask
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(
        mask.pixels(mask.box).view(np.uint8), connectivity=8
    )
    return Mask.of(
        np.append(False, choose(stats[1:, cv2.CC_STAT_AREA])).take(numbers.view(np.int32)),
        mask.box[:2],
        mask.size,
    )
