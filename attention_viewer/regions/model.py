"""A trained model, and how it is learned from labelled frames."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress, part_of
from attention_viewer.regions.features import ClassifierOptions, FeatureSet, ImageFeatures, Marks
from attention_viewer.regions.network import Examples, Network, balanced_weights, train_network

_FEW_POINTS = 20
_SURE = 0.75
_MOST_GUESSES = 2048


@dataclass(frozen=True, eq=False)
class LabelledFeatures:
    """All that training needs of one frame: its marks, the features at them, and some from elsewhere."""

    fingerprint: int
    marks: Marks
    features: Array
    context: Array

    @classmethod
    def of(cls, described: ImageFeatures, size: Size, points: Array, important: Array) -> "LabelledFeatures":
        marks = Marks.in_frame(points, important, size)
        return cls(described.fingerprint, marks, described.features_at(marks), described.context())

    def only(self, kept: Array) -> "LabelledFeatures":
        marks = Marks(self.marks.places[kept], self.marks.important[kept])
        return replace(self, marks=marks, features=self.features[kept])


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """Never changed, so threads may share it. `marks` holds each labelled image's points by fingerprint."""

    network: Network
    marks: Mapping[int, Marks]

    def probability(self, described: ImageFeatures) -> Array:
        return described.probability(self.network, self.marks.get(described.fingerprint))


def feature_set(options: ClassifierOptions) -> FeatureSet:
    if options.features == "histogram":
        from attention_viewer.regions.histogram import HistogramFeatures

        return HistogramFeatures(options)
    from attention_viewer.regions.deep import DeepFeatures

    return DeepFeatures()


def require_both_kinds(important: Sequence[Array]) -> None:
    has_important = any(flags.any() for flags in important)
    has_saccade = not all(flags.all() for flags in important)
    if not has_important and not has_saccade:
        raise AttentionViewerError("There are no labels. Mark an important point and a saccade point.")
    if not has_important:
        raise AttentionViewerError("There is no important point. Mark one on what should be found.")
    if not has_saccade:
        raise AttentionViewerError("There is no saccade point. Mark one on the background.")


def learn(
    options: ClassifierOptions, labelled_frames: Sequence[LabelledFeatures], seed: int, progress: Progress
) -> tuple[TrainedModel, Array]:
    """The model and its loss at each step. The frames hold both kinds of point."""
    features = np.concatenate([labelled.features for labelled in labelled_frames])
    important = np.concatenate([labelled.marks.important for labelled in labelled_frames])
    recipe = feature_set(options).recipe
    # More points bear a more detailed rule.
    recipe = replace(recipe, decay=recipe.decay * min(max(_FEW_POINTS / len(important), 0.01), 1) ** 0.5)
    random, rounds = np.random.default_rng(seed), 2 if recipe.guesses else 1
    labels = _examples(features, important, 1)
    prior = _examples(np.zeros_like(features[:1]), np.zeros(1, bool), 2 * recipe.prior)
    examples = _joined(labels, prior)
    network, losses = train_network(recipe, options.slope, examples, random, part_of(progress, 0, rounds))
    if recipe.guesses and (guesses := _guesses(network, labelled_frames, recipe.guesses)):
        examples = _joined(_examples(features, important, 1 - recipe.guesses), guesses, prior)
        network, more = train_network(recipe, options.slope, examples, random, part_of(progress, 1, rounds))
        losses = np.concatenate([losses, more])
    return TrainedModel(network, _marks_by_fingerprint(labelled_frames)), losses


def _examples(features: Array, important: Array, weight: float) -> Examples:
    return features, np.where(important, np.float32(1), np.float32(-1)), weight * balanced_weights(important)


def _joined(*parts: Examples) -> Examples:
    features, targets, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    return features, targets, weights


def _guesses(network: Network, labelled_frames: Sequence[LabelledFeatures], weight: float) -> Examples | None:
    """The places that the network is sure of. Clicks gather at hard edges; these show what is typical."""
    step = 1 + sum(len(labelled.context) for labelled in labelled_frames) // _MOST_GUESSES
    rows = [labelled.context[index % step :: step] for index, labelled in enumerate(labelled_frames)]
    context = np.concatenate(rows, dtype=np.float32)
    probability = network.probability(context)
    sure = np.maximum(probability, 1 - probability) > _SURE
    important = probability[sure] > 0.5
    return _examples(context[sure], important, weight) if important.any() and not important.all() else None


def _marks_by_fingerprint(labelled_frames: Sequence[LabelledFeatures]) -> dict[int, Marks]:
    """Two frames may show the very same picture."""
    groups = defaultdict(list)
    for labelled in labelled_frames:
        groups[labelled.fingerprint].append((labelled.marks.places, labelled.marks.important))
    return {
        key: Marks(*map(np.concatenate, zip(*group, strict=True))) for key, group in groups.items() if key
    }
