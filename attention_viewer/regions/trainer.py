"""Retraining after every edit. Features are kept, so that a click costs only training."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from attention_viewer.arrays import Array, Image, Size, checked_image, size_of
from attention_viewer.parallel import Progress, no_progress, part_of
from attention_viewer.regions.classifier import RegionClassifier
from attention_viewer.regions.features import Scene, feature_set
from attention_viewer.regions.model import Lesson, learn, require_both_kinds
from attention_viewer.regions.options import ClassifierOptions
from attention_viewer.regions.validation import held_out_accuracy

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
        self._scenes: OrderedDict[Hashable, tuple[Scene, Size]] = OrderedDict()
        # Lessons are small and outlive their scenes, so only an edited frame is ever loaded again.
        self._lessons: dict[Hashable, tuple[bytes, Lesson]] = {}

    def train(self, frames: Sequence[LabelledFrame], progress: Progress = no_progress) -> Training:
        require_both_kinds([np.asarray(frame.important, bool) for frame in frames])
        lessons = self._lessons_of(frames, part_of(progress, 0, 2))
        model, losses = learn(self.options, list(lessons.values()), self.seed, part_of(progress, 1, 2))
        disagreeing = [np.zeros(0, bool)] * len(frames)
        for index, lesson in lessons.items():
            disagreeing[index] = (model.network.probability(lesson.features) > 0.5) != lesson.marks.important
        progress(1)
        return Training(RegionClassifier.from_model(self.options, self.seed, model), losses, disagreeing)

    def probability_map(self, classifier: RegionClassifier, key: Hashable, image: Image) -> Array:
        """`classifier.probability_map(image)`, from the features kept for that frame."""
        if classifier.options != self.options:
            return classifier.probability_map(image)
        return classifier.model.probability(self._scene(key, lambda: image)[0])

    def held_out_accuracy(
        self, frames: Sequence[LabelledFrame], progress: Progress = no_progress
    ) -> float | None:
        """Balanced accuracy on frames or strokes left out of training, or None while there are too few."""
        lessons = self._lessons_of(frames, part_of(progress, 0, 2))
        strokes = [np.asarray(frames[index].strokes) for index in lessons]
        scored = [np.asarray(frames[index].scored, bool) for index in lessons]
        return held_out_accuracy(
            self.options, list(lessons.values()), strokes, scored, self.seed, part_of(progress, 1, 2)
        )

    def _lessons_of(self, frames: Sequence[LabelledFrame], progress: Progress) -> dict[int, Lesson]:
        """By the frame's position. A frame without points has none."""
        lessons = {}
        for index, frame in enumerate(frames):
            progress(index / len(frames))
            if len(frame.points):
                lessons[index] = self._lesson(frame)
        with self._lock:
            for key in self._lessons.keys() - {frame.key for frame in frames}:
                del self._lessons[key]
        return lessons

    def _lesson(self, frame: LabelledFrame) -> Lesson:
        points, important = np.asarray(frame.points, np.float64), np.array(frame.important, bool)
        labels = points.tobytes() + important.tobytes()
        with self._lock:
            known = self._lessons.get(frame.key)
        if known and known[0] == labels:
            return known[1]
        lesson = Lesson.of(*self._scene(frame.key, frame.load), points, important)
        with self._lock:
            self._lessons[frame.key] = labels, lesson
        return lesson

    def _scene(self, key: Hashable, load: Callable[[], Image]) -> tuple[Scene, Size]:
        with self._lock:
            if key in self._scenes:
                self._scenes.move_to_end(key)
                return self._scenes[key]
        image = checked_image(load())
        entry = feature_set(self.options).scene(image), size_of(image)
        with self._lock:
            self._scenes[key] = entry
            while sum(scene.nbytes for scene, _ in self._scenes.values()) > CACHE_BYTES:
                self._scenes.popitem(last=False)
        return entry


def warm_up(options: ClassifierOptions) -> None:
    """Load the backbone and compile or load the kernels, so that the first click does not wait for them."""
    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    classifier = RegionClassifier(options.features).fit([(image, [(10, 10)], [(50, 40)])])
    classifier.probability_map(image)
