"""A trained model, and the features that it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from attention_viewer.arrays import Array
from attention_viewer.regions.features import ClassifierOptions, FeatureSet, ImageFeatures, Marks
from attention_viewer.regions.network import Network

if TYPE_CHECKING:
    from attention_viewer.regions.deep import DeepImage


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """Never changed, so threads may share it. Labelled images are known by their fingerprints."""

    network: Network
    marks: Mapping[int, Marks]
    own_networks: Mapping[int, Network] = field(default_factory=dict)
    """For the first labelled images, as they were when later ones had no labels yet."""
    taught: Array | None = None
    """The labelled objects' signatures. Without any, whatever the network outlines is believed."""

    def probability(self, described: ImageFeatures) -> Array:
        marks = self.marks.get(described.fingerprint)
        if self.taught is None or (marks is not None and marks.important.any()):
            return described.probability(self.own_networks.get(described.fingerprint, self.network), marks)
        from attention_viewer.regions.presence import recognised

        return recognised(cast("DeepImage", described), self.network, marks, self.taught)


def feature_set(options: ClassifierOptions) -> FeatureSet:
    if options.features == "histogram":
        from attention_viewer.regions.histogram import HistogramFeatures

        return HistogramFeatures(options)
    from attention_viewer.regions.deep import DeepFeatures

    return DeepFeatures()
