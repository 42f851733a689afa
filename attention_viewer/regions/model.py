"""A trained model, and how it is learned from labelled frames."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress, part_of
from attention_viewer.regions.features import Marks, Scene, feature_set
from attention_viewer.regions.network import Examples, Network, balanced_weights, train_network
from attention_viewer.regions.options import ClassifierOptions

_FEW_POINTS = 20
_SURE = 0.75
_MOST_GUESSES = 2048


@dataclass(frozen=True, eq=False)
class Lesson:
    """All that training needs of one frame: its marks, the features at them, and some from elsewhere."""

    fingerprint: int
    marks: Marks
    features: Array
    context: Array

    @classmethod
    def of(cls, scene: Scene, size: Size, points: Array, important: Array) -> "Lesson":
        marks = Marks.in_frame(points, important, size)
        return cls(scene.fingerprint, marks, scene.features_at(marks), scene.context())

    def only(self, kept: Array) -> "Lesson":
        marks = Marks(self.marks.places[kept], self.marks.important[kept])
        return replace(self, marks=marks, features=self.features[kept])


@dataclass(frozen=True, eq=False)
class Model:
    """Never changed, so threads may share it. `marks` holds each labelled image's points by fingerprint."""

    network: Network
    marks: Mapping[int, Marks]

    def probability(self, scene: Scene) -> Array:
        return scene.probability(self.network, self.marks.get(scene.fingerprint))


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
    options: ClassifierOptions, lessons: Sequence[Lesson], seed: int, progress: Progress
) -> tuple[Model, Array]:
    """The model and its loss at each step. The lessons hold both kinds of point."""
    features = np.concatenate([lesson.features for lesson in lessons])
    important = np.concatenate([lesson.marks.important for lesson in lessons])
    recipe = feature_set(options).recipe
    # More points bear a more detailed rule.
    recipe = replace(recipe, decay=recipe.decay * min(max(_FEW_POINTS / len(important), 0.01), 1) ** 0.5)
    random, rounds = np.random.default_rng(seed), 2 if recipe.guesses else 1
    labels = _examples(features, important, 1)
    prior = _examples(np.zeros_like(features[:1]), np.zeros(1, bool), 2 * recipe.prior)
    examples = _joined(labels, prior)
    network, losses = train_network(recipe, options.slope, examples, random, part_of(progress, 0, rounds))
    if recipe.guesses and (guesses := _guesses(network, lessons, recipe.guesses)):
        examples = _joined(_examples(features, important, 1 - recipe.guesses), guesses, prior)
        network, more = train_network(recipe, options.slope, examples, random, part_of(progress, 1, rounds))
        losses = np.concatenate([losses, more])
    return Model(network, _marks_by_fingerprint(lessons)), losses


def _examples(features: Array, important: Array, weight: float) -> Examples:
    return features, np.where(important, np.float32(1), np.float32(-1)), weight * balanced_weights(important)


def _joined(*parts: Examples) -> Examples:
    features, targets, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    return features, targets, weights


def _guesses(network: Network, lessons: Sequence[Lesson], weight: float) -> Examples | None:
    """The places that the network is sure of. Clicks gather at hard edges; these show what is typical."""
    step = 1 + sum(len(lesson.context) for lesson in lessons) // _MOST_GUESSES
    rows = [lesson.context[index % step :: step] for index, lesson in enumerate(lessons)]
    context = np.concatenate(rows, dtype=np.float32)
    probability = network.probability(context)
    sure = np.maximum(probability, 1 - probability) > _SURE
    important = probability[sure] > 0.5
    return _examples(context[sure], important, weight) if important.any() and not important.all() else None


def _marks_by_fingerprint(lessons: Sequence[Lesson]) -> dict[int, Marks]:
    """Two frames may show the very same picture."""
    groups = defaultdict(list)
    for lesson in lessons:
        groups[lesson.fingerprint].append((lesson.marks.places, lesson.marks.important))
    return {
        key: Marks(*map(np.concatenate, zip(*group, strict=True))) for key, group in groups.items() if key
    }
