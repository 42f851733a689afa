"""Keeping the classifiers up to date with the labels."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal

from attention_viewer.gui.state.labelling import Labelling
from attention_viewer.gui.state.playback import Playback
from attention_viewer.gui.state.workspace import Workspace
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.live.messages import Fault
from attention_viewer.live.training import EarlyClassifier, TrainingRequest, TrainingResult, TrainingThread
from attention_viewer.project import Document
from attention_viewer.project.inputs import stored_classifier_of
from attention_viewer.project.media import trouble_with
from attention_viewer.project.training import lessons_of, picture_key
from attention_viewer.regions import RegionClassifier
from attention_viewer.regions.labels import LabelSet


class LiveTraining(QObject):
    changed = Signal()
    _reported = Signal(object)

    def __init__(
        self, workspace: Workspace, playback: Playback, labelling: Labelling, notices: Notices
    ) -> None:
        super().__init__()
        self._workspace, self._playback, self._labelling = workspace, playback, labelling
        self._notices = notices
        self.classifiers: dict[str, RegionClassifier] = {}
        """By the sets' ids. It is replaced whole on each change."""
        self.paused = self._closed = False
        self._preview: dict[str, RegionClassifier] = {}
        self._outcomes: dict[str, TrainingResult] = {}
        self._requested: object = None
        self._waiting: Callable[[], None] | None = None
        self._stored_for: dict[str, object] = {}
        """The labels that each of the project's stored networks goes with."""
        self._reported.connect(self._heard, Qt.ConnectionType.QueuedConnection)
        self._thread = TrainingThread(self._reported.emit)
        self._thread.start()
        workspace.replaced.connect(self._forget)
        workspace.changed.connect(self._follow_labels)
        labelling.changed.connect(self._follow_labels)

    @property
    def classifier(self) -> RegionClassifier | None:
        """The active set's."""
        return self.classifiers.get(self._workspace.document.label_set.id)

    @property
    def shown(self) -> dict[str, RegionClassifier]:
        """The classifiers to draw with. Just after a click, one is right only for the picture on screen."""
        return self.classifiers | self._preview

    @property
    def outcome(self) -> TrainingResult | None:
        return self._outcomes.get(self._workspace.document.label_set.id)

    @property
    def is_current(self) -> bool:
        """Whether `outcome` is about the labels as they are now."""
        outcome = self.outcome
        return bool(outcome and lessons_of(outcome.request.document.work) == lessons_of(self._workspace.work))

    @property
    def quality(self) -> float | None:
        """Of the classifier's mask of the picture on screen."""
        outcome, labels = self.outcome, self._labelling.labels
        shown = outcome.request.on_screen if outcome and self.is_current else None
        return outcome.quality if outcome and shown and labels and shown[0] == labels.key else None

    def then(self, action: Callable[[], None]) -> None:
        """Do this once the active set's classifier has learned the labels as they are."""
        self._waiting = action

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self._follow_labels()
        self.changed.emit()

    def retrain(self) -> None:
        """Also loads the trainer, so that the first click need not wait for it."""
        document, scene = self._workspace.document, self._playback.scene
        labels, media, on_screen = self._labelling.labels, self._labelling.media, None
        if scene and labels and media and not trouble_with(media):
            on_screen = (
                labels.key,
                picture_key(media, labels.frame, labels.size, document.backdrop),
                scene.frame.image,
            )
        self._thread.ask(TrainingRequest(self._workspace.project, document, on_screen))

    def close(self) -> None:
        self._closed = True  # Outcomes that are still queued are then ignored.
        self._thread.stop()

    def _forget(self) -> None:
        self.classifiers, self._outcomes, self._stored_for, self._requested = {}, {}, {}, None
        self._preview, self._waiting = {}, None

    def _follow_labels(self) -> None:
        document = self._workspace.document
        sets = document.work.label_sets
        for label_set in (each for each in sets if each.id not in self._stored_for):
            self._stored_for[label_set.id] = _own_labels(label_set)
            with self._notices.catching():
                self._use(label_set, stored_classifier_of(document, label_set))
            self.changed.emit()
        # A labelled frame that is only passed in playing needs no estimate.
        shown = None if self._playback.playing else self._labelling.labels
        wanted = (
            lessons_of(document.work),
            document.label_set.id,
            shown and shown.key,
            document.backdrop,
            _files(document),
        )
        is_labelled = any(each.frames or each.masks.items for each in sets)
        if (
            not self.paused
            and wanted != self._requested
            and (is_labelled or self.classifiers or self._outcomes)
        ):
            self._requested = wanted
            self.retrain()
            self.changed.emit()

    def _heard(self, outcome: EarlyClassifier | TrainingResult | Fault) -> None:
        if isinstance(outcome, Fault):
            self._notices.report(outcome.error)
            return
        if outcome.request.project is not self._workspace.project or self._closed:
            return
        if isinstance(outcome, TrainingResult):
            self._take(outcome)
            return
        label_set = outcome.request.document.label_set
        if _own_labels(label_set) != self._stored_for.get(label_set.id):
            self._preview = {label_set.id: outcome.classifier}
            self.changed.emit()

    def _take(self, outcome: TrainingResult) -> None:
        project, label_set, self._preview = self._workspace.project, outcome.label_set, {}
        self._outcomes[label_set.id] = outcome
        stored, present = project.document.classifiers, self.classifiers.get(label_set.id)
        is_edited = _own_labels(label_set) != self._stored_for.get(label_set.id)
        if label_set.id in stored and (
            outcome.is_incomplete or (present and present.is_older and not is_edited)
        ):
            # The stored network knows more than one trained on what is left, or its masks were relied on.
            # So it stays in the project. It also stays in use, until the labels are edited.
            if is_edited and outcome.classifier:
                self._use(label_set, outcome.classifier)
        else:
            self._stored_for[label_set.id] = _own_labels(label_set)
            self._use(label_set, outcome.classifier)
            others = {key: blob for key, blob in stored.items() if key != label_set.id}
            project.update(classifiers=others | ({label_set.id: outcome.stored} if outcome.stored else {}))
        self.changed.emit()
        if self._waiting and self.is_current:
            action, self._waiting = self._waiting, None
            action()

    def _use(self, label_set: LabelSet, classifier: RegionClassifier | None) -> None:
        others = {key: each for key, each in self.classifiers.items() if key != label_set.id}
        self.classifiers = others | ({label_set.id: classifier} if classifier else {})


def _own_labels(label_set: LabelSet) -> object:
    return label_set.frames, label_set.options, label_set.masks.accepted_frames


def _files(document: Document) -> set[tuple[str, str, str]]:
    return {(media.id, media.location, media.fingerprint) for media in document.media}
