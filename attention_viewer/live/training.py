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
from attention_viewer.regions import RegionClassifier, Trainer, warm_up
from attention_viewer.regions.labels import LabelSet


@dataclass(frozen=True, eq=False)
class TrainingRequest:
    project: object
    """Comes back with the outcome, since another project may be open by then."""
    document: Document
    on_screen: tuple[object, Image] | None = None
    """The labelled picture that is shown, after its `picture_key`."""


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """Sent once when the network is trained, and again when it has been scored."""

    project: object
    label_set: LabelSet
    classifier: RegionClassifier | None = None
    stored: Blob | None = None
    problem: str | None = None
    unreachable: list[str] = field(default_factory=list)
    """Missing or changed media, whose labels were left out."""
    losses: Array | None = None
    disagreeing: dict[tuple[str, int], Array] = field(default_factory=dict)
    trained_on: tuple[RegionClassifier, Image, Array] | None = None
    scored: bool = False
    accuracy: float | None = None

    @property
    def is_incomplete(self) -> bool:
        """Whether labels were left out, or a picture that they lie on could not be read."""
        return bool(self.unreachable or (self.problem and all(self.label_set.counts())))


class TrainingThread(threading.Thread):
    """`report` is called on this thread."""

    def __init__(self, report: Callable[[TrainingResult | Fault], None]) -> None:
        super().__init__(name="training", daemon=True)
        self._report = report
        self._changed = threading.Condition()
        self._waiting: TrainingRequest | None = None
        self._stopping = False
        self._trainer: Trainer | None = None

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
        label_set, shown = request.document.label_set, request.on_screen
        if self._trainer is None or self._trainer.options != label_set.options:
            warm_up(label_set.options)
            self._trainer = Trainer(label_set.options)
        trainer, loader.at_hand = self._trainer, shown
        frames, unreachable = loader.frames(request.document, label_set)
        try:
            training = trainer.train(list(frames.values()), self._unless_stopping)
        except Cancelled:
            raise
        except AttentionViewerError as error:
            self._report(
                TrainingResult(request.project, label_set, problem=str(error), unreachable=unreachable)
            )
            return
        classifier = training.classifier
        outcome = TrainingResult(
            request.project,
            label_set,
            classifier,
            Blob(classifier.to_bytes()),
            unreachable=unreachable,
            losses=training.losses,
            disagreeing=dict(zip(frames, training.disagreeing, strict=True)),
            trained_on=shown and (classifier, shown[1], trainer.probability_map(classifier, *shown)),
        )
        self._report(outcome)
        with self._changed:  # The overlay goes first, and so does a quick next click.
            self._changed.wait_for(lambda: self._stopping or self._waiting, 0.15)
        accuracy = trainer.held_out_accuracy(list(frames.values()), self._unless_outdated)
        self._report(replace(outcome, scored=True, accuracy=accuracy))

    def _unless_stopping(self, share: float) -> None:
        if self._stopping:
            raise Cancelled

    def _unless_outdated(self, share: float) -> None:
        if self._stopping or self._waiting:
            raise Cancelled
