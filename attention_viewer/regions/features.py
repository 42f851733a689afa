"""A classifier's options, and what its network needs of a feature set."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol

import msgspec
import numpy as np

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.regions.network import Network, Recipe

FEATURES = ("deep", "histogram")
PATCH_SIZES = range(1, 32, 2)
BINS = range(2, 33)
SLOPES = (0.1, 10.0)
_GOLDEN = (5**0.5 - 1) / 2
_SAMPLES = (250, 750)
"""How many places stand for a mask: inside it, and outside."""


class ClassifierOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The patch size and the bins shape the histogram features only. The slope is the sigmoid's α."""

    features: str = "deep"
    patch_size: int = 7
    bins: int = 8
    slope: float = 1.0

    def __post_init__(self) -> None:
        if self.features not in FEATURES:
            raise AttentionViewerError(f"The features must be 'deep' or 'histogram', not {self.features!r}.")
        if not isinstance(self.patch_size, Integral) or self.patch_size not in PATCH_SIZES:
            raise AttentionViewerError(
                f"The patch size must be an odd number from 1 to {PATCH_SIZES[-1]}, not {self.patch_size!r}."
            )
        if not isinstance(self.bins, Integral) or self.bins not in BINS:
            raise AttentionViewerError(
                f"The bins must be a whole number from {BINS[0]} to {BINS[-1]}, not {self.bins!r}."
            )
        if not isinstance(self.slope, Real) or not SLOPES[0] <= float(self.slope) <= SLOPES[1]:
            raise AttentionViewerError(
                f"The slope must be from {SLOPES[0]:g} to {SLOPES[1]:g}, not {self.slope!r}."
            )
        # NumPy's scalars cannot be stored as JSON.
        for name, kind in (("patch_size", int), ("bins", int), ("slope", float)):
            msgspec.structs.force_setattr(self, name, kind(getattr(self, name)))


REPEATABLE_MATH = {"nnan", "ninf", "nsz", "contract"}
"""Full fast math rounds differently in vector and scalar loops, and addresses decide which one runs."""


@dataclass(frozen=True, eq=False)
class Marks:
    """One frame's points as shares of its width and height (k, 2), and which are important (k,)."""

    places: Array
    important: Array

    @classmethod
    def in_frame(cls, points: Array, important: Array, size: Size) -> "Marks":
        """From points in pixels. Each counts for the pixel that it lies in."""
        pixels = np.clip(np.floor(points), 0, np.subtract(size, 1))
        return cls(((pixels + 0.5) / size).astype(np.float32), important)

    @classmethod
    def sampled(cls, mask: Array) -> "Marks":
        """Places spread evenly over a bool mask, and over the rest of the frame."""
        sides = zip((np.flatnonzero(mask), np.flatnonzero(~mask)), _SAMPLES, strict=True)
        drawn = [
            side[(np.arange(count) * _GOLDEN % 1 * len(side)).astype(int)]
            for side, count in sides
            if len(side)
        ]
        rows, columns = np.divmod(np.concatenate(drawn), mask.shape[1])
        return cls.in_frame(np.column_stack([columns, rows]), mask[rows, columns], size_of(mask))

    def pixels(self, size: Size) -> tuple[Array, Array]:
        """The points' rows and columns in a map of any size over the frame."""
        columns, rows = np.minimum(self.places * size, np.subtract(size, 1)).astype(np.intp).T
        return rows, columns


class ImageFeatures(Protocol):
    """All that a feature set works out from one image before there is any label. Never changed."""

    @property
    def nbytes(self) -> int: ...

    @property
    def fingerprint(self) -> int:
        """Recognises a labelled image when it is seen again. 0 where the map does not depend on that."""

    def features_at(self, marks: Marks) -> Array:
        """float32 (k, inputs)."""

    def probability(self, network: Network, marks: Marks | None) -> Array:
        """The float32 map over the whole frame. `marks` are this very image's labels, if it has any."""


class FeatureSet(Protocol):
    backbone: str | None
    recipe: Recipe

    def describe(self, image: Image) -> ImageFeatures: ...
