"""Retraining after every edit. Features are kept, so that a click costs only training."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cachedmethod

from attention_viewer.arrays import Array, Image, Size, checked_image, fitted, size_of
from attention_viewer.parallel import Progress, no_progress, part_of
from attention_viewer.regions.classifier import RegionClassifier
from attention_viewer.regions.features import ClassifierOptions, ImageFeatures
from attention_viewer.regions.learning import IN_TURN, LabelledFeatures, Learner, Turns, require_both_kinds
from attention_viewer.regions.masks import Mask
from attention_viewer.regions.model import feature_set
from attention_viewer.regions.review import disputed_points, mask_quality

CACHE_BYTES = 100_000_000
_MASK_BOUNDS = (256, 256)


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    key: Hashable
    """Names the picture. Another picture must have another key."""
    load: Callable[[], Image]
    points: Array
    """(k, 2), in pixels."""
    important: Array
    """bool (k,)."""
    strokes: Array
    """int (k,): one number for each stroke in this frame. A click is a stroke of its own."""
    accepted: Mask | None = None


@dataclass(frozen=True, eq=False)
class Training:
    classifier: RegionClassifier
    losses: Array
    """The loss at each step."""


class Descriptions:
    """The features of the pictures that were last asked for. Threads and trainers may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept = LRUCache[Hashable, tuple[ImageFeatures, Size]](
            CACHE_BYTES, lambda entry: entry[0].nbytes
        )

    @cachedmethod(
        lambda self: self._kept, lambda _, options, key, load: (options, key), lambda self: self._lock
    )
    def of(
        self, options: ClassifierOptions, key: Hashable, load: Callable[[], Image]
    ) -> tuple[ImageFeatures, Size]:
        image = checked_image(load())
        return feature_set(options).describe(image), size_of(image)


class Trainer:
    """Its results depend only on the labels given, their frames' order and the seed. For one thread."""

    def __init__(
        self, options: ClassifierOptions, seed: int = 0, descriptions: Descriptions | None = None
    ) -> None:
        self.options = options
        self.seed = seed
        self._descriptions = descriptions or Descriptions()
        self._turns: Turns = LRUCache(2 * IN_TURN)
        # The features at points are small and are all kept, so only an edited frame is loaded again.
        self._labelled_by_key: dict[Hashable, tuple[object, LabelledFeatures]] = {}

    def train(self, frames: Sequence[LabelledFrame], progress: Progress = no_progress) -> Training:
        labelled = list(self._features_of(frames, part_of(progress, 0, 2)).values())
        require_both_kinds(labelled)
        model, losses = self._learner.learn(labelled, part_of(progress, 1, 2))
        progress(1)
        return Training(RegionClassifier.from_model(self.options, self.seed, model), losses)

    def preview(self, frames: Sequence[LabelledFrame], index: int) -> RegionClassifier | None:
        """A classifier that is right for one frame only, if it can be had sooner than by `train`."""
        labelled = (
            [self._labelled(frame, number) for number, frame in enumerate(frames[: index + 1])]
            if index < IN_TURN
            else []
        )
        model = self._learner.preview(labelled) if labelled else None
        return RegionClassifier.from_model(self.options, self.seed, model) if model else None

    def probability_map(self, classifier: RegionClassifier, key: Hashable, image: Image) -> Array:
        """`classifier.probability_map(image)`, from the features kept for that frame."""
        return classifier.model.probability(self._descriptions.of(classifier.options, key, lambda: image)[0])

    def disputed(self, frames: Sequence[LabelledFrame], progress: Progress = no_progress) -> list[Array]:
        """For each frame, bool (k,): the points that the other labels plainly contradict."""
        labelled = self._features_of(frames, progress)
        strokes = [np.asarray(frames[index].strokes) for index in labelled]
        found = disputed_points(self._learner, list(labelled.values()), strokes, progress) if labelled else []
        flags = dict(zip(labelled, found, strict=True))
        return [flags.get(index, np.zeros(0, bool)) for index in range(len(frames))]

    def quality(self, classifier: RegionClassifier, frame: LabelledFrame) -> float | None:
        """About how well its mask of a labelled frame overlaps the object (IoU), if the points can tell."""
        described = self._descriptions.of(self.options, frame.key, frame.load)[0]
        return mask_quality(
            described, classifier.model.probability(described), np.asarray(frame.important, bool)
        )

    @property
    def _learner(self) -> Learner:
        return Learner(self.options, self.seed, self._turns)

    def _features_of(
        self, frames: Sequence[LabelledFrame], progress: Progress
    ) -> dict[int, LabelledFeatures]:
        """By the frame's position. A frame without labels has none."""
        labelled: dict[int, LabelledFeatures] = {}
        for index, frame in enumerate(frames):
            progress(index / len(frames))
            if len(frame.points) or frame.accepted is not None:
                labelled[index] = self._labelled(frame, len(labelled))
        for key in self._labelled_by_key.keys() - {frame.key for frame in frames}:
            del self._labelled_by_key[key]
        return labelled

    def _labelled(self, frame: LabelledFrame, number: int) -> LabelledFeatures:
        points, important = np.asarray(frame.points, np.float64), np.array(frame.important, bool)
        labels = points.tobytes(), important.tobytes(), frame.accepted, number < IN_TURN
        if (known := self._labelled_by_key.get(frame.key)) and known[0] == labels:
            return known[1]
        described, size = self._descriptions.of(self.options, frame.key, frame.load)
        mask = None if frame.accepted is None else frame.accepted.at_size(fitted(size, _MASK_BOUNDS)).pixels()
        labelled = LabelledFeatures.of(described, size, points, important, number, mask)
        self._labelled_by_key[frame.key] = labels, labelled
        return labelled


def warm_up(options: ClassifierOptions) -> None:
    """Load the backbone and compile or load the kernels, so that the first click does not wait for them."""
    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    classifier = RegionClassifier(options.features).fit([(image, [(10, 10)], [(50, 40)])])
    classifier.probability_map(image)
