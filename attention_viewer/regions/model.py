"""A trained model, and how it is learned from labelled frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.progress import Progress
from attention_viewer.regions.features import Marks, Scene, feature_set
from attention_viewer.regions.network import Network, balanced_weights, train_network
from attention_viewer.regions.options import ClassifierOptions


@dataclass(frozen=True, eq=False)
class Lesson:
    """All that training needs of one frame: its marks and the features at them."""

    fingerprint: int
    marks: Marks
    features: Array

    @classmethod
    def of(cls, scene: Scene, size: Size, points: Array, important: Array) -> "Lesson":
        marks = Marks.in_frame(points, important, size)
        return cls(scene.fingerprint, marks, scene.features_at(marks))

    def only(self, kept: Array) -> "Lesson":
        marks = Marks(self.marks.places[kept], self.marks.important[kept])
        return Lesson(self.fingerprint, marks, self.features[kept])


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
    examples = features, np.where(important, np.float32(1), np.float32(-1)), balanced_weights(important)
    recipe = feature_set(options).recipe
    network, losses = train_network(recipe, options.slope, examples, np.random.default_rng(seed), progress)
    return Model(
        network, {lesson.fingerprint: lesson.marks for lesson in lessons if lesson.fingerprint}
    ), losses
