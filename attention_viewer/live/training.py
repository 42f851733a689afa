"""The training thread. It always works on the newest labels."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from attention_viewer.arrays import Array, Image
from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.files import Blob
from attention_viewer.live.messages import Fault
from attention_viewer.project import Document
from attention_viewer.project.training import FrameLoader
from attention_viewer.regions import LabelledFrame, RegionClassifier, Trainer, warm_up
from attention_viewer.regions.labels import LabelSet
from attention_viewer.regions.learning import TooFewLabels
from attention_viewer.regions.trainer import Descriptions

_DRAWING_SECONDS = 0.02
_REVIEW_SECONDS = 0.15


@dataclass(frozen=True, eq=False)
class TrainingRequest:
    project: object
    """Comes back with the outcome, since another project may be open by then."""
    document: Document
    on_screen: tuple[tuple[str, int], object, Image] | None = None
    """The labelled picture that is shown: its labels' key, its `picture_key` and its pixels."""


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """Sent for each label set when it is trained, and again for the active one when it has been reviewed."""

    request: TrainingRequest
    label_set: LabelSet
    classifier: RegionClassifier | None = None
    stored: Blob | None = None
    problem: str | None = None
    is_unreadable: bool = False
    """Whether the problem is a picture, and not a lack of labels."""
    unreachable: list[str] = field(default_factory=list)
    """Missing or changed media, whose labels were left out."""
    losses: Array | None = None
    is_reviewed: bool = False
    disputed: dict[tuple[str, int], Array] = field(default_factory=dict)
    quality: float | None = None
    """Of the mask of the picture that was on screen."""

    @property
    def is_incomplete(self) -> bool:
        return bool(self.unreachable) or self.is_unreadable


@dataclass(frozen=True, eq=False)
class EarlyClassifier:
    """The active set's classifier for the picture on screen alone. Its `TrainingResult` follows."""

    request: TrainingRequest
    classifier: RegionClassifier


@dataclass(eq=False)
class _Taught:
    trainer: Trainer
    labels: object = None
    result: TrainingResult | None = None


class TrainingThread(threading.Thread):
    """`report` is called on this thread."""

    def __init__(self, report: Callable[[EarlyClassifier | TrainingResult | Fault], None]) -> None:
        super().__init__(name="training", daemon=True)
        self._report = report
        self._changed = threading.Condition()
        self._waiting: TrainingRequest | None = None
        self._stopping = False
        self._descriptions, self._taught = Descriptions(), dict[str, _Taught]()

    def ask(self, request: TrainingRequest) -> None:
        with self._changed:
            self._waiting = request
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self.join(5)  # Only compiling takes longer, and it cannot be interrupted.

    def run(self) -> None:
        with closing(FrameLoader()) as loader:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._stopping or self._waiting)
                    request, self._waiting = self._waiting, None
                if self._stopping or request is None:
                    return
                try:
                    with suppress(Cancelled):
                        self._train(loader, request)
                except Exception as error:
                    self._report(Fault(error))

    def _train(self, loader: FrameLoader, request: TrainingRequest) -> None:
        """The active set goes first, so that its overlay does not wait for the others."""
        document, shown = request.document, request.on_screen
        active, loader.at_hand = document.label_set, shown and shown[1:]
        self._taught = {each.id: self._taught_for(each) for each in document.work.label_sets}
        result, frames = self._train_set(loader, request, active)
        self._report(result)
        for label_set in document.work.label_sets:
            if label_set is not active:
                self._unless_outdated(0)
                self._report(self._train_set(loader, request, label_set)[0])
        if result.classifier is None:
            return
        self._rest(_REVIEW_SECONDS)
        taught = self._taught[active.id]
        if not result.is_reviewed:
            flags = zip(
                frames, taught.trainer.disputed(list(frames.values()), self._unless_outdated), strict=True
            )
            counts = {labels.key: len(labels.points) for labels in active.frames}
            disputed = {key: each[: counts[key]] for key, each in flags if key in counts}
            taught.result = result = replace(result, is_reviewed=True, disputed=disputed)
        frame = frames.get(shown[0]) if shown else None
        quality = taught.trainer.quality(result.classifier, frame) if frame and result.classifier else None
        self._report(replace(result, quality=quality))

    def _taught_for(self, label_set: LabelSet) -> _Taught:
        if (known := self._taught.get(label_set.id)) and known.trainer.options == label_set.options:
            return known
        if all(each.trainer.options != label_set.options for each in self._taught.values()):
            warm_up(label_set.options)
        return _Taught(Trainer(label_set.options, 0, self._descriptions))

    def _train_set(
        self, loader: FrameLoader, request: TrainingRequest, label_set: LabelSet
    ) -> tuple[TrainingResult, dict[tuple[str, int], LabelledFrame]]:
        """A set whose labels are as they were keeps its classifier."""
        taught, (frames, unreachable) = self._taught[label_set.id], loader.frames(request.document, label_set)
        labels = [
            (each.key, each.points.tobytes(), each.important.tobytes(), each.accepted)
            for each in frames.values()
        ]
        if taught.result is None or taught.result.problem or labels != taught.labels:
            taught.result, result = None, TrainingResult(request, label_set)
            try:
                if label_set is request.document.label_set:
                    self._preview(taught.trainer, request, frames)
                training = taught.trainer.train(list(frames.values()), self._unless_stopping)
                stored = Blob(training.classifier.to_bytes())
                result = replace(
                    result, classifier=training.classifier, stored=stored, losses=training.losses
                )
            except Cancelled:
                raise
            except AttentionViewerError as error:
                result = replace(
                    result, problem=str(error), is_unreadable=not isinstance(error, TooFewLabels)
                )
            taught.result, taught.labels = result, labels
        return replace(taught.result, request=request, label_set=label_set, unreachable=unreachable), frames

    def _preview(
        self, trainer: Trainer, request: TrainingRequest, frames: dict[tuple[str, int], LabelledFrame]
    ) -> None:
        key = request.on_screen and request.on_screen[0]
        if key in frames and (classifier := trainer.preview(list(frames.values()), list(frames).index(key))):
            self._report(EarlyClassifier(request, classifier))
            self._rest(_DRAWING_SECONDS)

    def _rest(self, seconds: float) -> None:
        """The overlay goes first, and so does a quick next click."""
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or self._waiting, seconds)

    def _unless_stopping(self, share: float) -> None:
        if self._stopping:
            raise Cancelled

    def _unless_outdated(self, share: float) -> None:
        if self._stopping or self._waiting:
            raise Cancelled
