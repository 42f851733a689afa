"""Saliency from networks trained on people's gaze. docs/model-card.md describes them."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.networks.framing import black_bars, network_view
from attention_viewer.networks.runtime import load_network
from attention_viewer.networks.shot import Shot

_DEPTH = 12.0
"""No cell lies further than this below the peak, in natural logs. Black bars lie there."""
_FULL_MOTION = 1.0
"""The least lift, in natural logs, that the motion channel shows at full strength."""


class LearnedSaliency:
    """Gives the natural logarithm of the gaze density, as a sum of appearance, motion and centre bias."""

    def __init__(self) -> None:
        self._appearance = load_network("saliency")
        self._weighing = load_network("saliency_video")
        self._photo_centre = load_network("saliency_photo")
        self.reset()

    def reset(self) -> None:
        self._shot: Shot | None = None
        self._size = self._bars = (0, 0)

    def __call__(self, image: Image, elapsed: float | None, grid: Size) -> tuple[Array, dict[str, Array]]:
        if elapsed is None or size_of(image) != self._size:
            self.reset()
        width, height = self._size = size_of(image)
        side, top = bars = black_bars(image, self._bars)
        view = network_view(image[top : height - top, side : width - side])
        if self._shot is None or elapsed is None or bars != self._bars:
            self._shot, self._bars = Shot(self._look, view), bars
            terms = self._photo_terms(self._shot)
        else:
            evidence = self._shot(view, elapsed)
            inputs = {name: values[None] for name, values in evidence._asdict().items()}
            terms = self._weighing.run(None, inputs)[0][0]
        margins = round(side / width * grid[0]), round(top / height * grid[1])
        return _on_grid(terms, grid, margins)

    def _look(self, view: Image) -> Array:
        return self._appearance.run(None, {"view": view[None]})[0][0]

    def _photo_terms(self, shot: Shot) -> Array:
        centre = self._photo_centre.run(None, {"places": shot.places[None]})[0][0, 0]
        return np.stack([shot.latest_look[..., 0], np.zeros_like(centre), centre])


def _on_grid(terms: Array, grid: Size, margins: Size) -> tuple[Array, dict[str, Array]]:
    """The log-density and the channels, from the three terms of the picture inside the margins."""
    side, top = (min(margin, (cells - 1) // 2) for margin, cells in zip(margins, grid, strict=True))
    inside = grid[0] - 2 * side, grid[1] - 2 * top
    appearance, motion, centre = (cv2.resize(term, inside, interpolation=cv2.INTER_CUBIC) for term in terms)

    def framed(values: Array, fill: float = 0) -> Array:
        return cv2.copyMakeBorder(values, top, top, side, side, cv2.BORDER_CONSTANT, value=[fill])

    total = appearance + motion + centre
    total = framed(np.maximum(total - total.max(), -_DEPTH), -_DEPTH)
    lift = np.maximum(motion - motion.mean(), 0)
    channels = {
        "appearance": framed(np.exp(appearance - appearance.max())),
        "motion": framed(lift / max(lift.max(), _FULL_MOTION)),
        "centre": framed(np.exp(centre - centre.max())),
    }
    return total - np.log(np.exp(total).sum()), channels
