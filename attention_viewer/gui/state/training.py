"""Keeping the classifier up to date with the labels."""

from dataclasses import replace

from PySide6.QtCore import QObject, Qt, Signal

from attention_viewer.arrays import Array, Image
from attention_viewer.gui.state.labelling import Labelling
from attention_viewer.gui.state.playback import Playback
from attention_viewer.gui.state.workspace import Workspace
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.live.messages import Fault
from attention_viewer.live.training import TrainingRequest, TrainingResult, TrainingThread
from attention_viewer.project import Document
from attention_viewer.project.inputs import stored_classifier_of
from attention_viewer.project.media import trouble_with
from attention_viewer.project.training import picture_key
from attention_viewer.regions import RegionClassifier


class LiveTraining(QObject):
    changed = Signal()
    _reported = Signal(object)

    def __init__(
        self, workspace: Workspace, playback: Playback, labelling: Labelling, notices: Notices
    ) -> None:
        super().__init__()
        self._workspace, self._playback, self._labelling, self._notices = (
            workspace,
            playback,
            labelling,
            notices,
        )
        self.classifier: RegionClassifier | None = None
        self.outcome: TrainingResult | None = None
        self.paused = False
        self._set_id: str | None = None
        self._requested: object = None
        self._stored_for: object = None
        """The labels that the project's stored network goes with."""
        self._reported.connect(self._heard, Qt.ConnectionType.QueuedConnection)
        self._thread = TrainingThread(self._reported.emit)
        self._thread.start()
        workspace.replaced.connect(self._forget)
        workspace.changed.connect(self._follow_labels)

    @property
    def is_current(self) -> bool:
        """Whether `outcome` is about the labels as they are now."""
        label_set, outcome = self._workspace.document.label_set, self.outcome
        return bool(
            outcome
            and outcome.label_set.frames is label_set.frames
            and outcome.label_set.options == label_set.options
        )

    @property
    def trained_on(self) -> tuple[RegionClassifier, Image, Array] | None:
        return self.outcome.trained_on if self.outcome else None

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self._follow_labels()
        self.changed.emit()

    def retrain(self) -> None:
        """Also loads the trainer, so that the first click need not wait for it."""
        document, labelling, scene = self._workspace.document, self._labelling, self._playback.scene
        on_screen = None
        if scene and labelling.labels and labelling.media and not trouble_with(labelling.media):
            on_screen = picture_key(labelling.media, labelling.labels, document.backdrop), scene.frame.image
        self._thread.ask(TrainingRequest(self._workspace.project, document, on_screen))

    def close(self) -> None:
        self._set_id = None  # Outcomes that are still queued are then ignored.
        self._thread.stop()

    def _forget(self) -> None:
        self._set_id = self._requested = None

    def _follow_labels(self) -> None:
        document = self._workspace.document
        label_set = document.label_set
        if label_set.id != self._set_id:
            self._set_id, self.outcome, self.classifier = label_set.id, None, None
            self._stored_for = label_set.frames, label_set.options
            with self._notices.catching():
                self.classifier = stored_classifier_of(document, label_set)
            self.changed.emit()
        wanted = label_set.id, label_set.frames, label_set.options, document.backdrop, _files(document)
        if (
            not self.paused
            and wanted != self._requested
            and (label_set.frames or self.classifier or self.outcome)
        ):
            self._requested = wanted
            self.retrain()
            self.changed.emit()

    def _heard(self, outcome: TrainingResult | Fault) -> None:
        if isinstance(outcome, Fault):
            self._notices.report(outcome.error)
            return
        if outcome.project is not self._workspace.project or outcome.label_set.id != self._set_id:
            return
        self.outcome = outcome
        document = self._workspace.document
        if outcome.is_incomplete and self._set_id in document.classifiers:
            # The stored network knows more than one trained on what is left, so it stays in the project.
            # It also stays in use, until the labels are edited.
            is_edited = (outcome.label_set.frames, outcome.label_set.options) != self._stored_for
            self.outcome = outcome = outcome if is_edited else replace(outcome, trained_on=None)
            if is_edited and outcome.classifier and not outcome.scored:
                self.classifier = outcome.classifier
        elif not outcome.scored:
            self._stored_for = outcome.label_set.frames, outcome.label_set.options
            self.classifier = outcome.classifier
            others = {
                key: blob for key, blob in self._workspace.document.classifiers.items() if key != self._set_id
            }
            own = {outcome.label_set.id: outcome.stored} if outcome.stored else {}
            self._workspace.project.update(classifiers=others | own)
        self.changed.emit()


def _files(document: Document) -> set[tuple[str, str, str]]:
    return {(media.id, media.location, media.fingerprint) for media in document.media}
