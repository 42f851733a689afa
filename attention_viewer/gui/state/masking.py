"""The active label set's mask on the frame that is on screen, and carrying its masks through the clip."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal

from attention_viewer.arrays import size_of
from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.gui.state.jobs import Jobs
from attention_viewer.gui.state.labelling import Labelling
from attention_viewer.gui.state.playback import Playback
from attention_viewer.gui.state.training import LiveTraining
from attention_viewer.gui.state.workspace import Workspace
from attention_viewer.gui.widgets.controls import later
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.live.jobs import Job
from attention_viewer.parallel import Progress
from attention_viewer.project.carrying import Carrier, waiting
from attention_viewer.project.inputs import taught_sets
from attention_viewer.project.mask_edits import with_mask, without_mask
from attention_viewer.project.media import trouble_with
from attention_viewer.regions.masks import Mask, StoredMask, StoredMasks
from attention_viewer.regions.sets import Probabilities, mask_place, regions_on

_NO_MASK = "There is no mask on this frame. Click the object, or drag a box around it."
_REST_MILLISECONDS = 700
"""After a correction, its stretch is carried again once the user has paused for this long."""


class Masking(QObject):
    carrying_changed = Signal()
    _carried = Signal(object, object)

    def __init__(
        self,
        workspace: Workspace,
        playback: Playback,
        labelling: Labelling,
        training: LiveTraining,
        jobs: Jobs,
        notices: Notices,
    ) -> None:
        super().__init__()
        self._workspace, self._playback, self._labelling = workspace, playback, labelling
        self._training, self._jobs, self._notices = training, jobs, notices
        self._run: _Run | None = None
        self._wanted: list[str] = []
        """The sets that wait to be carried."""
        self._again = later(self, _REST_MILLISECONDS, self._carry_next)
        self._carried.connect(self._take, Qt.ConnectionType.QueuedConnection)
        workspace.changed.connect(self._stop_if_outdated)
        playback.opened.connect(self._wanted.clear)

    @property
    def is_carrying(self) -> bool:
        return self._run is not None or bool(self._wanted)

    @property
    def stored(self) -> list[StoredMask]:
        """The active set's, on this frame."""
        place = self._place
        media = place and self._workspace.document.media_at(place[0])
        return self._workspace.document.label_set.masks.on(media.id, place[1]) if place and media else []

    @property
    def in_clip(self) -> list[StoredMask]:
        """The active set's, on the open clip."""
        source, document = self._playback.source, self._workspace.document
        media = document.media_at(source.location) if source and source.is_clip else None
        return [each for each in document.label_set.masks.items if each.media == media.id] if media else []

    def mask(self) -> Mask:
        """What is outlined for the active set: its stored masks, or else its classifier's."""
        if (scene := self._playback.scene) is None:
            raise AttentionViewerError("There is no picture to mask.")
        document = self._workspace.document
        sets, number = taught_sets(document, self._training.classifiers), document.set_number
        found = regions_on(scene.frame, sets, None if self.stored else Probabilities(), self._place)
        return next((each.mask for each in found if each.number == number), Mask(size_of(scene.frame.image)))

    def store(self, title: str, mask: Mask, accept: bool = True) -> None:
        labelling, workspace, source = self._labelling, self._workspace, self._playback.source
        if source and source.is_live:
            labelling.editable()
        media = labelling.media if source and source.is_live else labelling.shown_media()
        if media is None or (place := self._place) is None:
            return
        if trouble := trouble_with(media):
            raise AttentionViewerError(f"{media.name} is {trouble}. Relink it before you change its masks.")
        label_set, running = workspace.document.label_set, self._run
        workspace.project.edit(title, with_mask(workspace.work, label_set, media.id, place[1], mask, accept))
        self._wanted += [running.set_id] if running and not self._run else []
        self._wanted += [label_set.id] * (accept and media.id in label_set.masks.carried_media)
        self._again.start()

    def accept(self) -> None:
        self._when_trained(self._accept)

    def tidy(self, title: str, change: Callable[[Mask], Mask]) -> None:
        if not (mask := self.mask()):
            raise AttentionViewerError(_NO_MASK)
        self.store(title, change(mask))

    def reopen(self) -> None:
        if stored := self.stored:
            work = without_mask(
                self._workspace.work, self._workspace.document.label_set, stored[0].media, stored[0].frame
            )
            self._workspace.project.edit("Discard mask", work)

    def discard_carried(self) -> None:
        if stored := self.in_clip:
            work = without_mask(self._workspace.work, self._workspace.document.label_set, stored[0].media)
            self._workspace.project.edit("Discard carried masks", work)

    def carry(self) -> None:
        """From the accepted masks that are new. A new or corrected mask on this frame is accepted first."""
        if not self._playback.is_clip:
            raise AttentionViewerError("Masks are carried through a clip. Open a video first.")
        self._when_trained(self._accept_and_carry)

    def go_to_weakest(self) -> None:
        """The carried mask with the least confidence, on another frame than this."""
        carried = [
            each for each in self.in_clip if not each.is_accepted and each.frame != self._playback.index
        ]
        if not carried:
            raise AttentionViewerError("This label set has no carried masks to check in this clip.")
        self._playback.pause()
        self._playback.seek(min(carried, key=lambda each: each.confidence or 0).frame)

    @property
    def _place(self) -> tuple[str, int] | None:
        source, scene, place = self._playback.source, self._playback.scene, self._labelling.place
        if not (source and scene and place):
            return None
        return (place.location, 0) if source.is_live else mask_place(scene.frame)

    def _accept(self) -> None:
        """An empty mask says that the object is not here, which needs a set that knows one."""
        if not (self._training.classifier or self._workspace.document.label_set.masks.items):
            raise AttentionViewerError(_NO_MASK)
        self.store("Accept mask", self.mask())

    def _accept_and_carry(self) -> None:
        if (any(each.confidence == 0 for each in self.stored) or not self.stored) and self.mask():
            self.store("Accept mask", self.mask())
        if not (stored := self.in_clip):
            raise AttentionViewerError(_NO_MASK)
        label_set = self._workspace.document.label_set
        if not waiting(label_set.masks, stored[0].media, range(*self._playback.extent)):
            self._notices.tell(
                "Every accepted mask has been carried. Correct a frame to run its stretch again.", "carried"
            )
        elif not (self._run and self._run.set_id == label_set.id):
            self._wanted.append(label_set.id)
            self._carry_next()

    def _when_trained(self, action: Callable[[], None]) -> None:
        """The classifier may be a click behind, and what is accepted must be what that click gives."""

        def where() -> object:
            return self._place, self._workspace.document.label_set.id

        def run() -> None:
            with self._notices.catching():
                action() if where() == start else self._notices.tell("That mask was not ready to accept.")

        start, training = where(), self._training
        is_behind = self._labelling.labels and not (self.stored or training.paused or training.is_current)
        training.then(run) if is_behind else action()

    def _carry_next(self) -> None:
        while self._run is None and self._wanted:
            self._start(self._wanted.pop(0))
        self.carrying_changed.emit()

    def _start(self, set_id: str) -> None:
        document, source, reopen = self._workspace.document, self._playback.source, self._playback.reopen
        label_set = next((each for each in document.work.label_sets if each.id == set_id), None)
        media = document.media_at(source.location) if source and source.is_clip else None
        frames = range(*self._playback.extent)
        if not (label_set and media and reopen and waiting(label_set.masks, media.id, frames)):
            return
        others = [each.masks for each in document.work.label_sets if each is not label_set]
        self._run = run = _Run(self._workspace.project, set_id, label_set.masks)

        def work(progress: Progress) -> None:
            with reopen() as source:
                Carrier(
                    source, media.id, label_set.masks, others, frames, partial(self._carried.emit, run)
                ).run(progress)

        over = partial(self._finished, run)
        run.job = self._jobs.start(f"Carrying {label_set.name}", work, over, over)

    def _take(self, run: "_Run", masks: StoredMasks) -> None:
        if run is self._run:
            run.masks, work = masks, self._workspace.work
            label_set = next(each for each in work.label_sets if each.id == run.set_id)
            self._workspace.project.edit("Carry masks", work.with_set(replace(label_set, masks=masks)), run)

    def _stop_if_outdated(self) -> None:
        """An undo or a correction outdates what is being carried. A correction then starts it again."""
        if (run := self._run) is None:
            return
        own = next((each.masks for each in self._workspace.work.label_sets if each.id == run.set_id), None)
        if run.project is not self._workspace.project or own != run.masks:
            self._run = None
            if run.job:
                run.job.cancel()
            self.carrying_changed.emit()

    def _finished(self, run: "_Run", error: Exception | None) -> None:
        if error and not isinstance(error, Cancelled):
            self._notices.report(error)
        if run is not self._run:
            return
        self._run = None
        if error:
            self._wanted.clear()
        self._carry_next()
        if error is None and (doubtful := {each.frame for each in self.in_clip if each.is_doubtful}):
            words = f"Carried. {len(doubtful)} frame{' is' if len(doubtful) == 1 else 's are'} doubtful."
            self._notices.tell(words, "carried", {"Check the worst": self.go_to_weakest}, 10)


@dataclass(eq=False)
class _Run:
    project: object
    set_id: str
    masks: StoredMasks
    """The set's, as the job last left them."""
    job: Job | None = None
