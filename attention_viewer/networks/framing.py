"""Turning a frame into what the saliency network sees: no black bars, a fixed area, enough light."""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of

STRIDE = 4
"""Input pixels to a side of one cell of the network's maps."""

_TILE = 32
_AREA = 80
"""Of the network's input, in tiles: 320×256 for a 4:3 frame."""
_BLACK = 20
_LINES_SAMPLED = 24
_NARROWEST_BAR = 0.02
_WIDEST_BAR = 0.38
_WELL_LIT = 170
_LARGEST_GAIN = 5


def network_view(image: Image) -> Image:
    """The image at a fixed area in nearly its own shape, brightened if it is dim."""
    view = resized(image, _input_size(size_of(image)))
    mean, deviation = cv2.meanStdDev(view[::STRIDE, ::STRIDE])
    highlights = float((mean + 2 * deviation).max())
    if highlights >= _WELL_LIT:
        return view
    return cv2.convertScaleAbs(view, alpha=_WELL_LIT / max(highlights, _WELL_LIT / _LARGEST_GAIN))


def cell_places(cells: Size) -> Array:
    """Each cell's distance from the middle column (0 to 1) and its height (−1 to 1), as (2, h, w)."""
    places = np.empty((2, cells[1], cells[0]), np.float32)
    places[0] = abs((2 * np.arange(cells[0]) + 1) / cells[0] - 1)
    places[1] = ((2 * np.arange(cells[1]) + 1) / cells[1] - 1)[:, None]
    return places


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


def _input_size(size: Size) -> Size:
    shorter = max(2, round(math.sqrt(_AREA * min(size) / max(size))))
    longer = _AREA // shorter
    width, height = (longer, shorter) if size[0] >= size[1] else (shorter, longer)
    return _TILE * width, _TILE * height
