"""What a saliency front end declares about itself, so that no other code needs to know which one it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np

from attention_viewer.arrays import Array, Image, Size

LOG_DEPTH = 12.0
"""No cell of a log density lies further than this below its peak."""


class Change(NamedTuple):
    """How a frame differs from the one before it in its shot."""

    elapsed: float
    stillness: float = 0.0
    """1 where the shot is as still as a photo, and towards 0 where much of it moves."""
    is_sudden: bool = False
    """Whether something has appeared, vanished or jumped."""


class SaliencyMap(NamedTuple):
    """What a front end makes of one frame. Maps are float32, on the model's grid."""

    scene: Array
    """The part of saliency that belongs to things, and moves with them. The random field filters it."""
    channels: dict[str, Array]
    """Each from 0 to 1, by name."""
    offset: Array | None = None
    """The part that belongs to this frame alone, such as a centre prior. It is added after the filter."""
    is_new: bool = True
    """False where `scene` is only an earlier frame's measurement again."""
    velocity: Array | None = None
    """(h, w, 2), in cells a second, if the front end has measured the flow anyway."""

    @property
    def whole(self) -> Array:
        return self.scene if self.offset is None else self.scene + self.offset


class Saliency(Protocol):
    """A front end at work on one sequence of frames."""

    weights: Mapping[str, float]
    """How much each of the front end's `weighted_channels` counts. The model sets it."""

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        """`change` is None for a photo and on a shot's first frame, and earlier frames are then forgotten."""


@dataclass(frozen=True)
class FrontEnd:
    name: str
    """Fit to be shared: it holds no path."""
    title: str
    start: Callable[[], Saliency]
    units: Literal["contrast", "log density"]
    """Contrast runs from 0 to 1. A log density is the natural logarithm of the share of gaze in each cell."""
    defaults: Path
    """A settings file with the parameters fitted for it."""
    error: Path | None = None
    """Its areas' measured error, as `scripts/area_error.py` writes it. Without the file, none is shown."""
    weighted_channels: tuple[str, ...] = ()
    """The channels whose weighted sum is the map. Fitting then fits the weights too."""
    neutral_noise: float = 4.0
    """The decision noise from which a fit from scratch starts."""
    wants_whole_image: bool = False
    """Otherwise it is given a copy whose longer side is under 640 pixels."""
    file: str | None = None
    """The user's model file that it runs."""

    def try_out(self) -> None:
        """Run it once, so that a file that cannot work is refused when it is chosen."""
        self.start()(np.full((180, 320, 3), 128, np.uint8), None, (80, 45))

    def for_display(self, saliency: Array) -> Array:
        """A map in this front end's units, as 0 to 1."""
        return np.exp(saliency - saliency.max()) if self.units == "log density" else np.clip(saliency, 0, 1)


def weighted_sum(channels: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    """A contrast map, 0 to 1."""
    total = sum(
        (np.float32(weights[name]) * each for name, each in channels.items()), np.zeros(1, np.float32)
    )
    return total / (total.max() + np.float32(1e-3))
