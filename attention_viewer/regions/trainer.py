"""Retraining after every edit. Features are kept, so that a click costs only training."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cachedmethod

from attention_viewer.arrays import Array, Image, Size, checked_image, size_of
from attention_viewer.parallel import Progress, no_progress, part_of
from attention_viewer.regions.classifier import RegionClassifier
from attention_viewer.regions.features import ClassifierOptions, ImageFeatures
from attention_viewer.regions.model import LabelledFeatures, feature_set, learn, require_both_kinds

CACHE_BYTES = 100_000_000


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
    scored: Array
    """bool (k,): False for points that the model suggested."""


@dataclass(frozen=True, eq=False)
class Training:
    classifier: RegionClassifier
    losses: Array
    """The loss at each step."""
    disagreeing: list[Array]
    """For each frame, bool (k,): where the network's answer is not the label."""


class Trainer:
    """Its results depend only on the labels given and the seed. Threads may share it."""

    def __init__(self, options: ClassifierOptions, seed: int = 0) -> None:
        self.options = options
        self.seed = seed
        self._lock = threading.Lock()
        self._descriptions = LRUCache[Hashable, tuple[ImageFeatures, Size]](
            CACHE_BYTES, lambda entry: entry[0].nbytes
        )
        # The features at points are small and are all kept, so only an edited frame is loaded again.
        self._labelled_by_key: dict[Hashable, tuple[bytes, LabelledFeatures]] = {}

    def train(self, frames: Sequence[LabelledFrame], progress: Progress = no_progress) -> Training:
        require_both_kinds([np.asarray(frame.important, bool) for frame in frames])
        labelled_frames = self._features_of(frames, part_of(progress, 0, 2))
        model, losses = learn(
            self.options, list(labelled_frames.values()), self.seed, part_of(progress, 1, 2)
        )
        disagreeing = [np.zeros(0, bool)] * len(frames)
        for index, labelled in labelled_frames.items():
            disagreeing[index] = (
                model.network.probability(labelled.features) > 0.5
            ) != labelled.marks.important
        progress(1)
        return Training(RegionClassifier.from_model(self.options, self.seed, model), losses, disagreeing)

    def probability_map(self, classifier: RegionClassifier, key: Hashable, image: Image) -> Array:
        """`classifier.probability_map(image)`, from the features kept for that frame."""
        if classifier.options != self.options:
            return classifier.probability_map(image)
        return classifier.model.probability(self._described(key, lambda: image)[0])

    def held_out_accuracy(
        self, frames: Sequence[LabelledFrame], progress: Progress = no_progress
    ) -> float | None:
        """Balanced accuracy on frames or strokes left out of training, or None while there are too few."""
        labelled_frames = self._features_of(frames, part_of(progress, 0, 2))
        strokes = [np.asarray(frames[index].strokes) for index in labelled_frames]
        scored = [np.asarray(frames[index].scored, bool) for index in labelled_frames]
        return held_out_accuracy(
            self.options, list(labelled_frames.values()), strokes, scored, self.seed, part_of(progress, 1, 2)
        )

    def _features_of(
        self, frames: Sequence[LabelledFrame], progress: Progress
    ) -> dict[int, LabelledFeatures]:
        """By the frame's position. A frame without points has none."""
        labelled_frames = {}
        for index, frame in enumerate(frames):
            progress(index / len(frames))
            if len(frame.points):
                labelled_frames[index] = self._labelled(frame)
        with self._lock:
            for key in self._labelled_by_key.keys() - {frame.key for frame in frames}:
                del self._labelled_by_key[key]
        return labelled_frames

    def _labelled(self, frame: LabelledFrame) -> LabelledFeatures:
        points, important = np.asarray(frame.points, np.float64), np.array(frame.important, bool)
        labels = points.tobytes() + important.tobytes()
        with self._lock:
            known = self._labelled_by_key.get(frame.key)
        if known and known[0] == labels:
            return known[1]
        labelled = LabelledFeatures.of(*self._described(frame.key, frame.load), points, important)
        with self._lock:
            self._labelled_by_key[frame.key] = labels, labelled
        return labelled

    @cachedmethod(lambda self: self._descriptions, lambda self, key, load: key, lambda self: self._lock)
    def _described(self, key: Hashable, load: Callable[[], Image]) -> tuple[ImageFeatures, Size]:
        image = checked_image(load())
        return feature_set(self.options).describe(image), size_of(image)


def warm_up(options: ClassifierOptions) -> None:
    """Load the backbone and compile or load the kernels, so that the first click does not wait for them."""
    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    classifier = RegionClassifier(options.features).fit([(image, [(10, 10)], [(50, 40)])])
    classifier.probability_map(image)


_FOLDS = 4


def held_out_accuracy(
    options: ClassifierOptions,
    labelled_frames: Sequence[LabelledFeatures],
    strokes: Sequence[Array],
    scored: Sequence[Array],
    seed: int,
    progress: Progress,
) -> float | None:
    """Cross-validated balanced accuracy. Neighbouring patches overlap, so whole groups are held out."""
    if not labelled_frames:
        return None
    important = np.concatenate([labelled.marks.important for labelled in labelled_frames])
    counted = np.concatenate(scored)
    lengths = [len(numbers) for numbers in strokes]
    by_frame = np.repeat(np.arange(len(labelled_frames)), lengths)
    by_stroke = np.unique(np.c_[by_frame, np.concatenate(strokes)], axis=0, return_inverse=True)[1].ravel()
    for groups in (by_frame, by_stroke):
        folds = _folds(groups, important, counted)
        if folds is not None:
            break
    else:
        return None
    features = np.concatenate([labelled.features for labelled in labelled_frames])
    right = np.zeros(len(important), bool)
    for fold in np.unique(folds[counted]):
        held = folds == fold
        kept = np.split(~held, np.cumsum(lengths)[:-1])
        rest = [
            labelled.only(keep) for labelled, keep in zip(labelled_frames, kept, strict=True) if keep.any()
        ]
        model, _ = learn(options, rest, seed, part_of(progress, int(fold), _FOLDS))
        right[held] = (model.network.probability(features[held]) > 0.5) == important[held]
    return float(right[counted & important].mean() + right[counted & ~important].mean()) / 2


def _folds(groups: Array, important: Array, counted: Array) -> Array | None:
    """Each point's fold, or None unless both kinds are scored and every fold leaves both to learn from."""
    if len(np.unique(important[counted])) < 2:
        return None
    has_important, has_saccade = (np.bincount(groups, kind) > 0 for kind in (important, ~important))
    # Dealing the groups in this order spreads each kind over the folds.
    order = np.argsort(has_saccade.astype(int) - has_important, kind="stable")
    folds = (np.argsort(order) % _FOLDS)[groups]
    if any(len(np.unique(important[folds != fold])) < 2 for fold in np.unique(folds[counted])):
        return None
    return folds
