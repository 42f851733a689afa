"""A picture as the networks take it: without black bars, at a fixed area, and well lit."""

import math
from functools import lru_cache

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of

STRIDE = 4
"""Pixels of the small network's view to a side of one cell of its maps."""
PATCH = 28
"""Pixels of the large network's view to a side of one token, which is four cells of its maps."""
PLACE_TERMS = 10
EVEN_TERMS = 7
"""The first of the place terms, which do not tell left from right."""
SMOOTH_TERMS = 4
"""The first of those. The few training clips support no more."""

_TILE = 32
_TILES = 80
"""The small network's view is 320×256 for a 4:3 frame."""
_PATCHES = 768
"""The large network's is 896×672."""
_BLACK = 20
_LINES_SAMPLED = 24
_NARROWEST_BAR = 0.02
_WIDEST_BAR = 0.38
_WELL_LIT = 170
_LARGEST_GAIN = 5


def small_view(image: Image) -> Image:
    return _brightened(resized(image, small_size(size_of(image))))


def large_view(image: Image) -> Image:
    return _brightened(resized(image, large_size(size_of(image))))


def small_size(size: Size) -> Size:
    return _tiled(size, _TILES, _TILE)


def large_size(size: Size) -> Size:
    return _tiled(size, _PATCHES, PATCH)


def _tiled(size: Size, tiles: int, side: int) -> Size:
    """Nearly the same shape, in whole tiles."""
    shorter = max(2, round(math.sqrt(tiles * min(size) / max(size))))
    longer = tiles // shorter
    width, height = (longer, shorter) if size[0] >= size[1] else (shorter, longer)
    return side * width, side * height


def _brightened(view: Image) -> Image:
    mean, deviation = cv2.meanStdDev(view[::STRIDE, ::STRIDE])
    highlights = float((mean + 2 * deviation).max())
    if highlights >= _WELL_LIT:
        return view
    return cv2.convertScaleAbs(view, alpha=_WELL_LIT / max(highlights, _WELL_LIT / _LARGEST_GAIN))


@lru_cache(8)
def place_terms(cells: Size) -> Array:
    """(PLACE_TERMS, h, w). A prior over places is a weighted sum of these."""
    x, y = np.meshgrid(*((2 * np.arange(n, dtype=np.float32) + 1) / n - 1 for n in cells))
    return np.stack([x**2, y**2, y, np.sqrt(x**2 + y**2 + 0.01), x**4, y**4, y**3, x, x * y, x**3])


def black_bars(image: Image, known: Size = (0, 0)) -> Size:
    """The width of the bars at the sides, and the height of those above and below, in pixels.

    Bars `known` from the frame before stand while they stay black, so a dark moment does not move them.
    """
    if image[0, 0].max() > _BLACK:
        return 0, 0
    return _side_bar(image, known[0]), _side_bar(image.swapaxes(0, 1), known[1])


def _side_bar(image: Image, known: int) -> int:
    height, width = image.shape[:2]
    rows = image[:: max(1, height // _LINES_SAMPLED)]
    lit = ((rows[..., 0] > _BLACK) | (rows[..., 1] > _BLACK) | (rows[..., 2] > _BLACK)).mean(axis=0)
    left, right = (int(np.argmax(side > 0)) for side in (lit, lit[::-1]))
    bar, slack = min(left, right), max(2, width // 100)
    if known and (bar >= known - slack or not lit.any()):
        return known
    if abs(left - right) > slack or not max(slack, _NARROWEST_BAR * width) < bar < _WIDEST_BAR * width:
        return 0
    # A picture meets its bars along a straight edge. Things on a black ground do not.
    return bar if max(lit[bar + slack], lit[-1 - bar - slack]) > 0.7 else 0
