"""What the network needs of a feature set, and the labelled examples that it learns from."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from attention_viewer.arrays import Array, Image, Size
from attention_viewer.regions.network import Network, Recipe
from attention_viewer.regions.options import ClassifierOptions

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

    def pixels(self, size: Size) -> tuple[Array, Array]:
        """The points' rows and columns in a map of any size over the frame."""
        columns, rows = np.minimum(self.places * size, np.subtract(size, 1)).astype(np.intp).T
        return rows, columns


class Scene(Protocol):
    """All that a feature set works out from one image before there is any label. Never changed."""

    @property
    def nbytes(self) -> int: ...

    @property
    def fingerprint(self) -> int:
        """Recognises a labelled image when it is seen again. 0 where the map does not depend on that."""

    def features_at(self, marks: Marks) -> Array:
        """float32 (k, inputs)."""

    def context(self) -> Array:
        """Features of places spread over the frame, if the recipe has a use for them."""

    def probability(self, network: Network, marks: Marks | None) -> Array:
        """The float32 map over the whole frame. `marks` are this very image's labels, if it has any."""


class FeatureSet(Protocol):
    backbone: str | None
    recipe: Recipe

    def scene(self, image: Image) -> Scene: ...


def feature_set(options: ClassifierOptions) -> FeatureSet:
    if options.features == "histogram":
        from attention_viewer.regions.histogram import HistogramFeatures

        return HistogramFeatures(options)
    from attention_viewer.regions.deep import DeepFeatures

    return DeepFeatures()
