"""The terms of the learned log density: correcting them by a user's gaze, and putting them on the grid."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import cv2
import numpy as np
from msgspec import Meta, Struct

from attention_viewer.arrays import Array, Size, size_of
from attention_viewer.saliency.learned.answers import FEATURES

Kind = Literal["photo", "design", "video"]
NOUNS: dict[Kind, str] = {"photo": "photos", "design": "designs", "video": "clips"}

WAVES = (8, 8)
"""A correction by place is a sum of this many cosines down, times this many across."""
GAINS = 3
WEIGHTS = GAINS + FEATURES + WAVES[0] * WAVES[1]

_Weights = Annotated[
    tuple[Annotated[float, Meta(ge=-100, le=100)], ...], Meta(min_length=WEIGHTS, max_length=WEIGHTS)
]


class Adaptation(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A last layer for the networks, learned from a user's gaze, for each kind of material that it was on.

    Each holds what to add to the gains of the three terms, then the features' weights, then the cosines'.
    """

    networks: Literal[1]
    """The edition of the networks whose features it weighs."""
    photo: _Weights | None = None
    design: _Weights | None = None
    video: _Weights | None = None

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in NOUNS if getattr(self, kind)]


class Terms(NamedTuple):
    """Of the picture inside its black bars. The log density is the sum of the first three."""

    appearance: Array
    motion: Array
    centre: Array
    features: Array
    kinds: Mapping[Kind, float]
    """How far the picture counts as each. They sum to 1."""
    bars: tuple[float, float] = (0.0, 0.0)
    """The shares of the frame's width and height that each bar takes."""

    def adapted(self, adaptation: Adaptation | None) -> "Terms":
        if adaptation is None or not (kinds := [kind for kind in adaptation.kinds if kind in self.kinds]):
            return self
        weights = sum(self.kinds[kind] * np.array(getattr(adaptation, kind), np.float32) for kind in kinds)
        gains, by_feature, by_wave = np.split(weights, [GAINS, GAINS + FEATURES])
        size, (width, height) = size_of(self.appearance), size_of(self.centre)
        things = cv2.resize(np.tensordot(by_feature, self.features, 1), size, interpolation=cv2.INTER_LINEAR)
        places = waves(height, WAVES[0]) @ by_wave.reshape(WAVES) @ waves(width, WAVES[1]).T
        return self._replace(
            appearance=(1 + gains[0]) * self.appearance + things,
            motion=(1 + gains[1]) * self.motion,
            centre=(1 + gains[2]) * self.centre + places,
        )

    def margins(self, grid: Size) -> Size:
        """The bars, in cells."""
        side, top = (
            min(round(bar * cells), (cells - 1) // 2) for bar, cells in zip(self.bars, grid, strict=True)
        )
        return side, top


@lru_cache(16)
def waves(length: int, count: int) -> Array:
    """(length, count): cosines of rising frequency along one axis."""
    return np.cos(np.pi * np.outer((np.arange(length) + 0.5) / length, np.arange(count))).astype(np.float32)
