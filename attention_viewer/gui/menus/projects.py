"""The project's part of the File menu: new, open, save, recover and relink."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QInputDialog, QMenu, QMessageBox, QWidget

from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.dialogs import pick
from attention_viewer.gui.dialogs.gaze_choices import parsed_size
from attention_viewer.gui.dialogs.recovery import RecoveryDialog
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.project import SUFFIX, Document, Media, Project, Work
from attention_viewer.project.media import REMOTE, is_live, trouble_with, troubled_media
from attention_viewer.project.relinking import SizeNeeded, geometry_of, record_geometry, relink, unmeasured
from attention_viewer.project.store import discard, recoverable
from attention_viewer.sources import file_of, locate

_PURGE = (
    "Remove every stored picture and all gaze that this project no longer uses from its backups and from "
    "recovery copies?\n\nThis cannot be undone, and it clears the undo history. Copies that you made "
    "yourself, or with Save As, are not touched."
)
_PROJECTS = pick.kinds("Projects", [SUFFIX])


class Projects:
    def __init__(
        self, window: QWidget, session: Session, picker: pick.Picker, open_live: Callable[[str], None]
    ) -> None:
        self._window, self._open_live = window, open_live
        self._session = session
        self._workspace = session.workspace
        self._notices = session.notices
        self._picker = picker
        self._workspace.saving_changed.connect(self._show_failure)
        session.playback.opened.connect(self.check_media)
        session.training.changed.connect(self._check_if_unreachable)
        self._unreachable: list[str] = []
        self._private: set[str] = set()
        self._private_in: Work | None = None
        self._workspace.replaced.connect(lambda: setattr(self, "_private_in", None))
        self._workspace.changed.connect(self._offer_purge)

    def add_to(self, menu: QMenu, commands: Commands) -> None:
        add, keys = partial(commands.add, menu), QKeySequence.StandardKey
        add("&New project", self.new, keys.New)
        add("&Save project", self.save, keys.Save)
        add("Save project &as…", self.save_as, "Ctrl+Shift+S")
        add("Restore a &backup…", self._restore)
        add("Recover &unsaved work", partial(self.offer_recovery, True))
        add("Relin&k media", partial(self.check_media, True))
        add("Pur&ge deleted pictures and gaze…", self.purge)

    def new(self) -> None:
        self._session.remember_choices()
        self._leave(partial(self._workspace.new, self._session.preferences.new_document()))

    def open(self, path: Path, as_copy: bool = False) -> None:
        if self._leave(partial(self._workspace.open, path, as_copy)) is False:
            self._notices.warn(
                f"{path.name} is open in another window, so this is a copy. Save it under a new name.", "copy"
            )
        if self._workspace.autosave.path:
            self._session.preferences.add_recent(locate(path))
        self._show_source(self._workspace.document)
        self.check_media()
        self._measure_media()

    def save(self) -> None:
        if self._workspace.autosave.path is None:
            self.save_as()
        elif self._workspace.autosave.flush() and not self._workspace.autosave.failure:
            self._notices.tell("Saved. Every change is also saved by itself.", seconds=2)

    def save_as(self) -> None:
        current = self._workspace.autosave.path
        if path := self._picker.target("Save the project", current.name if current else f"project{SUFFIX}"):
            self._workspace.save_as(path)
            self._session.preferences.add_recent(locate(path))
            self._notices.clear("copy")

    def offer_recovery(self, asked: bool = False) -> None:
        found = recoverable()
        if len(found) == 1:
            offers = {"Restore": partial(self.open, found[0]), "Discard": partial(discard, found[0])}
            when = datetime.fromtimestamp(found[0].stat().st_mtime)
            self._notices.tell(f"Unsaved work from {when:%d %B, %H:%M} was kept.", "recovery", offers, None)
        elif found and asked:
            RecoveryDialog(self._window, self._session, self.open).open()
        elif found:
            choose = {"Choose…": partial(self.offer_recovery, True)}
            self._notices.tell(f"{len(found)} unsaved projects were kept.", "recovery", choose, None)
        elif asked:
            self._notices.tell("There is no unsaved work to recover.")

    def check_media(self, asked: bool = False) -> None:
        document = self._workspace.document
        done = partial(self._offer_relink, self._workspace.project, asked)
        self._session.jobs.start("Checking media", lambda _: troubled_media(document), done, quiet=True)

    def purge(self) -> None:
        answer = QMessageBox.question(self._window, "Purge deleted pictures and gaze", _PURGE)
        if answer == QMessageBox.StandardButton.Yes:
            self._workspace.autosave.purge()
            self._notices.tell(
                "Deleted pictures and gaze are gone from undo, backups and recovery copies.", "purge"
            )

    def _offer_purge(self) -> None:
        """Say so when something private has left the project, since a backup may still hold it."""
        document = self._workspace.document
        if document.work is self._private_in:
            return
        used = document.work.media_in_use()
        private = {media.id for media in document.media if media.picture and media.id in used}
        private |= {f"gaze on {gaze.media}" for gaze in document.work.gaze}
        if self._private_in is not None and (gone := self._private - private):
            what = "gaze" if min(gone).startswith("gaze") else "picture"
            text = f"The {what} has left the project, but undo and backups still hold it."
            self._notices.tell(text, "purge", {"Purge…": self.purge}, 10)
        self._private, self._private_in = private, document.work

    def _leave(self, switch: Callable[[], object]) -> object:
        unsaved, before = self._workspace.has_unsaved_work, self._workspace.project
        result = switch()
        if self._workspace.project is not before:
            self._notices.clear("copy", "relink", "suggested", "recovery", "live", "settings", "purge")
            if unsaved:
                self._notices.tell("Your unsaved work is kept under File, Recover unsaved work.")
        return result

    def _show_source(self, document: Document) -> None:
        """A project opens files by itself, but never a camera or a network address."""
        candidates = [*filter(None, [document.showing]), *document.media]
        if candidates and is_live(candidates[0].location):
            offers = {"Open it": partial(self._open_live, candidates[0].location)}
            self._notices.tell(f"This project last showed {candidates[0].name}.", "live", offers, None)
        media = next(
            (each for each in candidates if not is_live(each.location) and not trouble_with(each)), None
        )
        if media is None:
            self._session.playback.release()
            return
        known = document.media_at(media.location)
        labelled = (
            *(labels.key for labels in document.label_set.frames),
            *document.label_set.masks.accepted_frames,
        )
        first = min((frame for key, frame in labelled if known and key == known.id), default=None)
        self._session.open_media(media, first or 0, play=first is None)

    def _check_if_unreachable(self) -> None:
        outcome = self._session.training.outcome
        if outcome and outcome.unreachable != self._unreachable:
            self._unreachable = outcome.unreachable
            self.check_media()

    def _offer_relink(self, project: Project, asked: bool, troubled: list[tuple[Media, str]]) -> None:
        if project is not self._workspace.project:
            return
        self._session.set_outdated(frozenset(media.location for media, _ in troubled))
        if not troubled:
            self._notices.clear("relink")
            if asked:
                self._notices.tell("All the project's media are in place.")
            return
        media, trouble = troubled[0]
        offers: dict[str, Callable[[], object]] = {"Find it…": partial(self._find, media)}
        if trouble == "changed":
            offers["Use it as it is"] = partial(self._relink, media, Path(file_of(media.location)))
        state = "has changed since it was labelled" if trouble == "changed" else "is missing"
        state = "is on a network share" if media.location.startswith(REMOTE) else state
        others = f" ({len(troubled) - 1} more need relinking)" if len(troubled) > 1 else ""
        self._notices.warn(f"{media.name} {state}{others}. Its labels and gaze are kept.", "relink", offers)

    def _find(self, media: Media) -> None:
        title = f"Find {media.name}"
        if path := self._picker.folder(title) if media.sequence_fps else self._picker.file(title, pick.MEDIA):
            self._relink(media, path)
        else:
            self.check_media()

    def _relink(self, media: Media, path: Path, old_size: Size | None = None) -> None:
        try:
            remark = relink(self._workspace.project, media, path, old_size)
        except SizeNeeded as question:
            size = "{} × {}".format(*geometry_of(str(path)).size)
            text, accepted = QInputDialog.getText(self._window, "Relink", str(question), text=size)
            if not accepted:
                return self.check_media()
            return self._relink(media, path, parsed_size(text))
        if remark:
            self._notices.tell(remark, seconds=10)
        if locate(path) in self._session.photo_frames:  # It stays in its folder, and on its frame.
            self._session.reload()
        else:
            self._session.open_media(self._workspace.document.media_by_id()[media.id])
        return None

    def _measure_media(self) -> None:
        """A project of format version 1 does not say how large its media are."""
        project, document = self._workspace.project, self._workspace.document
        done = partial(record_geometry, project)
        self._session.jobs.start(
            "Measuring media", partial(unmeasured, document), lambda found: found and done(found), quiet=True
        )

    def _restore(self) -> None:
        backups = self._workspace.autosave.backups
        if not (backups and backups.is_dir()):
            raise AttentionViewerError("This project has no backups yet.")
        if path := self._picker.file("Restore a backup", _PROJECTS, backups):
            self.open(path, as_copy=True)
            self._notices.tell("This is a copy of the backup. Save it to keep it.", "copy", seconds=None)

    def _show_failure(self) -> None:
        if failure := self._workspace.autosave.failure:
            self._notices.warn(failure, "save", {"Save as…": self.save_as})
        else:
            self._notices.clear("save")
