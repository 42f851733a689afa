"""Saliency from networks trained on people's gaze. docs/model-card.md describes them."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of
from attention_viewer.networks import load_network
from attention_viewer.saliency.flow import Displacement
from attention_viewer.saliency.front_end import LOG_DEPTH, Change, SaliencyMap
from attention_viewer.saliency.learned.motion import MotionCues

_FULL_MOTION = 1.0
"""The least lift, in natural logs, that the motion channel shows at full strength."""


class LearnedSaliency:
    """Gives the natural logarithm of the gaze density, as a sum of appearance, motion and centre bias."""

    weights: Mapping[str, float] = {}

    def __init__(self) -> None:
        self._appearance = load_network("saliency")
        self._weighing = load_network("saliency_video")
        self._photo_centre = load_network("saliency_photo")
        self._shot: Shot | None = None
        self._size = self._bars = (0, 0)

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        if change is None or size_of(image) != self._size:
            self._shot, self._bars = None, (0, 0)
        width, height = self._size = size_of(image)
        side, top = bars = black_bars(image, self._bars)
        view = network_view(image[top : height - top, side : width - side])
        margins = round(side / width * grid[0]), round(top / height * grid[1])
        if self._shot is None or change is None or bars != self._bars:
            self._shot, self._bars = Shot(self._infer, view), bars
            self._centre = self._photo_centre.run(None, {"places": self._shot.places[None]})[0][0, 0]
            return _on_grid([self._shot.maps[0], np.zeros_like(self._centre), self._centre], grid, margins)
        shot, still = self._shot, change.stillness
        inputs = {name: values[None] for name, values in shot(view, change)._asdict().items()}
        appearance, motion, centre = self._weighing.run(None, inputs)[0][0]
        # The stiller a shot is, the more people look at it as they do at a photo.
        appearance = cv2.addWeighted(shot.maps[0], still, appearance, 1 - still, 0)
        centre = cv2.addWeighted(self._centre, still, centre, 1 - still, 0)
        return _on_grid([appearance, motion, centre], grid, margins, shot.cues.displacement)._replace(
            is_new=shot.is_new
        )

    def _infer(self, view: Image) -> Array:
        return self._appearance.run(None, {"view": view[None]})[0][0]


def _on_grid(terms: list[Array], grid: Size, margins: Size, moved: Displacement | None = None) -> SaliencyMap:
    """From the three terms of the picture inside the margins. The whole map is a log density."""
    side, top = (min(margin, (cells - 1) // 2) for margin, cells in zip(margins, grid, strict=True))
    inside = grid[0] - 2 * side, grid[1] - 2 * top
    appearance, motion, centre = (cv2.resize(term, inside, interpolation=cv2.INTER_CUBIC) for term in terms)

    def framed(values: Array, fill: float = 0) -> Array:
        if not (top or side):
            return values
        return cv2.copyMakeBorder(values, top, top, side, side, cv2.BORDER_CONSTANT, value=[fill] * 2)

    # The network's level is arbitrary, and a change in it must not look like a change in the picture.
    appearance = np.maximum(appearance - appearance.max(), -LOG_DEPTH)
    brightness, offset = np.exp(appearance), motion + centre
    appearance -= appearance.mean()
    offset -= np.log(np.exp(appearance + offset).sum())
    lift = np.maximum(motion - motion.mean(), 0)
    channels = {
        "appearance": framed(brightness),
        "motion": framed(lift / max(lift.max(), _FULL_MOTION)),
        "centre": framed(np.exp(centre - centre.max())),
    }
    velocity = framed(moved.velocity(inside)) if moved else None
    return SaliencyMap(framed(appearance), channels, framed(offset, -2 * LOG_DEPTH), velocity=velocity)


_RUN_INTERVAL = 0.155
"""The network looks afresh about six times a second. In between, the random field predicts its map."""


class WeighingInputs(NamedTuple):
    """One frame's inputs to the network that weighs appearance, motion and place. Each is (n, h, w)."""

    looks: Array
    motion: Array
    states: Array
    places: Array


class Shot:
    """`network` is the appearance network: it turns a view into (h, w, 2) maps, as a photo and as video."""

    def __init__(self, network: Callable[[Image], Array], first: Image) -> None:
        self._infer = network
        self.cues = MotionCues(first)
        self._look(first)
        self.places = cell_places(size_of(self.maps[0]))

    def __call__(self, view: Image, change: Change) -> WeighingInputs:
        self._since_run += change.elapsed
        self.is_new = False
        if self._since_run >= _RUN_INTERVAL or change.is_sudden:
            self._look(view)
        return WeighingInputs(self.maps, *self.cues(view, change.elapsed), self.places)

    def _look(self, view: Image) -> None:
        self.maps = np.ascontiguousarray(self._infer(view).transpose(2, 0, 1))
        self._since_run, self.is_new = 0.0, True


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
