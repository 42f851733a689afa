"""What a saliency front end declares about itself, so that no other code needs to know which one it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, get_args

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size
from attention_viewer.errors import WrongCall

if TYPE_CHECKING:
    from attention_viewer.saliency.learned.terms import Adaptation, Terms

StillKind = Literal["auto", "photo", "design"]

LOG_DEPTH = 12.0
"""No cell of a log density lies further than this below its peak."""
_HALF_STILL = (0.08, 0.003)
"""The shares that move in a design and in a photo which are half way between a still and a film."""


class Change(NamedTuple):
    """How a frame differs from the one before it in its shot."""

    elapsed: float
    moving: float = 1.0
    """The share of the picture that has lately been changing."""
    is_sudden: bool = False
    """Whether something has appeared, vanished or jumped."""

    def stillness(self, design: float) -> float:
        """1 where people view the shot as a still, and towards 0 where they watch it as a film.

        `design` is the chance that it is one. People go on reading a slide or an end card while a little in
        it moves, but one distant rider makes a landscape a film.
        """
        as_design, as_photo = (1 / (1 + (self.moving / share) ** 2) for share in _HALF_STILL)
        return design * as_design + (1 - design) * as_photo


class Options(NamedTuple):
    """The settings that act on a front end. Each takes those that apply to it."""

    weights: Mapping[str, float] = {}
    """How much each of its `weighted_channels` counts."""
    power: float = 1.0
    """To which each is raised first."""
    may_skip: bool = False
    """Whether the random field carries a map along with the picture until the next one."""
    kind: StillKind = "auto"
    quick: bool = False
    adaptation: "Adaptation | None" = None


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
    fine: "SaliencyMap | None" = None
    """A still's log density on a finer grid, if the front end sees more than the model's grid holds."""
    kind: Literal["photo", "design"] | None = None
    """What the picture was taken for, if the front end tells them apart."""
    terms: "Terms | None" = None
    """What a user's gaze can be learned from."""

    @property
    def whole(self) -> Array:
        return self.scene if self.offset is None else self.scene + self.offset


class Saliency(Protocol):
    """A front end at work on one sequence of frames."""

    options: Options
    """The model sets them."""

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        """`change` is None for a still and on a shot's first frame, and earlier frames are then forgotten."""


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
    still: Callable[[Image, Size, Options], SaliencyMap] | None = None
    """Its slower and better way with a still, if it has one. It is given the whole image."""
    learns_from_gaze: bool = False
    """Whether its maps have `terms`."""

    def try_out(self) -> None:
        """Run it once, so that a file that cannot work is refused when it is chosen."""
        self.start()(np.full((180, 320, 3), 128, np.uint8), None, (80, 45))

    def for_display(self, saliency: Array) -> Array:
        """A map in this front end's units, as 0 to 1."""
        return np.exp(saliency - saliency.max()) if self.units == "log density" else np.clip(saliency, 0, 1)


def checked_kind(kind: StillKind) -> StillKind:
    if kind not in get_args(StillKind):
        raise WrongCall(f'The kind of a still must be "auto", "photo" or "design", not {kind!r:.40}.')
    return kind


def weighted_sum(channels: Mapping[str, Array], options: Options) -> Array:
    """A contrast map, 0 to 1."""
    total = np.zeros_like(next(iter(channels.values())))
    for name, each in channels.items():
        total = cv2.scaleAdd(cv2.pow(each, options.power), options.weights[name], total)
    return total / (total.max() + np.float32(1e-3**options.power))
