"""The project's part of the File menu: new, open, save, recover, relink, and labels as CSV."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui import pick
from attention_viewer.gui.commands import Commands
from attention_viewer.gui.exporting import announce
from attention_viewer.gui.session import Session
from attention_viewer.progress import Progress
from attention_viewer.project import SUFFIX, Document, Media, Project
from attention_viewer.project.media import REMOTE, is_live, open_media, relinked, trouble_with, troubled_media
from attention_viewer.project.store import Store, recoverable
from attention_viewer.sources import locate

_PROJECTS = pick.kinds("Projects", [SUFFIX])


class Projects:
    def __init__(self, session: Session, picker: pick.Picker, open_live: Callable[[str], None]) -> None:
        self._open_live = open_live
        self._session, self._workspace, self._notices, self._picker = (
            session,
            session.workspace,
            session.notices,
            picker,
        )
        self._workspace.saving_changed.connect(self._show_failure)
        session.playback.opened.connect(self.check_media)
        session.teaching.changed.connect(self._check_if_unreachable)
        self._unreachable: list[str] = []

    def add_to(self, menu: QMenu, commands: Commands) -> None:
        add, keys = partial(commands.add, menu), QKeySequence.StandardKey
        add("&New project", self.new, keys.New)
        add("&Save project", self.save, keys.Save)
        add("Save project &as…", self.save_as, "Ctrl+Shift+S")
        add("Restore a &backup…", self._restore)
        add("Recover &unsaved work", partial(self.offer_recovery, True))
        add("Relin&k media", partial(self.check_media, True))
        menu.addSeparator()
        add("&Import labels…", self._import_labels)
        add("&Export labels…", self._export_labels)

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
        if found := recoverable():
            offers = {"Restore": partial(self.open, found[0]), "Discard": partial(self._discard, found[0])}
            when = datetime.fromtimestamp(found[0].stat().st_mtime)
            self._notices.tell(f"Unsaved work from {when:%d %B, %H:%M} was kept.", "recovery", offers, None)
        elif asked:
            self._notices.tell("There is no unsaved work to recover.")

    def check_media(self, asked: bool = False) -> None:
        document = self._workspace.document
        done = partial(self._offer_relink, self._workspace.project, asked)
        self._session.jobs.start("Checking media", lambda _: troubled_media(document), done, quiet=True)

    def _leave(self, switch: Callable[[], object]) -> object:
        unsaved, before = self._workspace.has_unsaved_work, self._workspace.project
        result = switch()
        if self._workspace.project is not before:
            self._notices.clear("copy", "relink", "suggested", "recovery", "live", "settings")
            if unsaved:
                self._notices.tell("Your unsaved work is kept under File, Recover unsaved work.")
        return result

    def _show_source(self, document: Document) -> None:
        """A project opens files by itself, but never a camera or a network address."""
        candidates = [*filter(None, [document.showing]), *document.media]
        if candidates and is_live(candidates[0].location):
            offers = {"Open it": partial(self._open_live, candidates[0].location)}
            self._notices.tell(f"This project last showed {candidates[0].location}.", "live", offers, None)
        media = next(
            (each for each in candidates if not is_live(each.location) and not trouble_with(each)), None
        )
        if media is None:
            self._session.playback.release()
            return
        known = document.media_at(media.location)
        first = next(
            (each.frame for each in document.label_set.frames if known and each.media == known.id), None
        )
        self._session.playback.open(partial(open_media, media), first or 0, play=first is None)

    def _check_if_unreachable(self) -> None:
        outcome = self._session.teaching.outcome
        if outcome and outcome.unreachable != self._unreachable:
            self._unreachable = outcome.unreachable
            self.check_media()

    def _offer_relink(self, project: Project, asked: bool, troubled: list[tuple[Media, str]]) -> None:
        if project is not self._workspace.project:
            return
        if not troubled:
            self._notices.clear("relink")
            if asked:
                self._notices.tell("All the project's media are in place.")
            return
        media, trouble = troubled[0]
        offers: dict[str, Callable[[], object]] = {"Find it…": partial(self._find, media)}
        if trouble == "changed":
            offers["Use it as it is"] = partial(self._relink, media, Path(media.location))
        state = "has changed since it was labelled" if trouble == "changed" else "is missing"
        state = "is on a network share" if media.location.startswith(REMOTE) else state
        others = f" ({len(troubled) - 1} more need relinking)" if len(troubled) > 1 else ""
        self._notices.warn(f"{media.name} {state}{others}. Its labels are kept.", "relink", offers)

    def _find(self, media: Media) -> None:
        title = f"Find {media.name}"
        if path := self._picker.folder(title) if media.sequence_fps else self._picker.file(title, pick.MEDIA):
            self._relink(media, path)
        else:
            self.check_media()

    def _relink(self, media: Media, path: Path) -> None:
        self._workspace.project.update(media=relinked(self._workspace.document, media, path).media)
        self._session.playback.open(
            partial(open_media, self._workspace.document.media_by_id()[media.id]), play=False
        )

    def _discard(self, path: Path) -> None:
        Store(path).discard()
        self.offer_recovery()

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

    def _import_labels(self) -> None:
        if not (path := self._picker.file("Import labels", pick.kinds("Tables", [".csv", ".tsv", ".txt"]))):
            return
        before, nearby = (
            self._workspace.document,
            {Path(each).name: each for each in self._session.photo_frames},
        )

        def read(progress: Progress) -> tuple[Document, int]:
            from attention_viewer.project.label_table import import_labels

            scratch = Project(before)
            added = import_labels(scratch, path, nearby)
            return scratch.document, added

        def keep(result: tuple[Document, int]) -> None:
            if self._workspace.work is not before.work or self._workspace.document.media is not before.media:
                raise AttentionViewerError("The labels were edited during the import. Import them again.")
            self._workspace.project.update(media=result[0].media)
            self._workspace.project.edit("Import labels", result[0].work)
            self._notices.tell(f"Imported {result[1]:,} new points.")

        self._session.jobs.start("Importing labels", read, keep)

    def _export_labels(self) -> None:
        if not (path := self._picker.target("Export labels", "labels.csv")):
            return
        document = self._workspace.document

        def write(progress: Progress) -> None:
            from attention_viewer.project.label_table import export_labels

            export_labels(document, path)

        self._session.jobs.start("Exporting labels", write, lambda _: announce(self._session, path))
