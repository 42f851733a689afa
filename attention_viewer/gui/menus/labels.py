"""The File menu's part for taking points and masks in and out."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.dialogs import pick
from attention_viewer.gui.dialogs.mask_export import MaskExport
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.menus.exporting import announce
from attention_viewer.gui.state.session import Session
from attention_viewer.parallel import Progress
from attention_viewer.project import Document, Project
from attention_viewer.sources import name_of


class LabelFiles:
    def __init__(self, window: QWidget, session: Session, picker: pick.Picker) -> None:
        self._window, self._session, self._picker = window, session, picker

    def add_to(self, menu: QMenu, exports: QMenu, commands: Commands) -> None:
        add = partial(commands.add, menu)
        add("&Import labels…", self._import_labels)
        add("&Export labels…", self._export_labels)
        add("Import &masks…", self._import_masks)
        masks = add("Export mas&ks…", lambda: MaskExport(self._window, self._session).open(), "Ctrl+M")
        exports.insertAction(next(each for each in exports.actions() if each.isSeparator()), masks)

    def _import_labels(self) -> None:
        if not (path := self._picker.file("Import labels", pick.kinds("Tables", [".csv", ".tsv", ".txt"]))):
            return
        nearby = {name_of(each): each for each in self._session.photo_frames}

        def read(project: Project, progress: Progress) -> str:
            from attention_viewer.project.label_table import import_labels

            return f"Imported {import_labels(project, path, nearby):,} new points."

        self._import("labels", read)

    def _import_masks(self) -> None:
        if not (
            paths := self._picker.files(
                "Import masks", pick.kinds("COCO, labelme and PNG", [".json", ".png"])
            )
        ):
            return
        clip = self._session.labelling.shown_media() if self._session.playback.is_clip else None
        nearby = [] if clip else list(self._session.photo_frames)

        def read(project: Project, progress: Progress) -> str:
            from attention_viewer.project.mask_import import import_masks

            masks, pictures, unmatched = import_masks(project, paths, nearby, clip, progress)
            lost = (
                f" {len(unmatched):,} more pictures were not found, such as {unmatched[0]}."
                if unmatched
                else ""
            )
            return f"Masks imported: {masks:,}. Pictures: {pictures:,}.{lost}"

        self._import("masks", read)

    def _import(self, what: str, read: Callable[[Project, Progress], str]) -> None:
        """`read` works on a copy of the project, and returns what to tell the user."""
        workspace = self._session.workspace
        before = workspace.document

        def work(progress: Progress) -> tuple[str, Document]:
            return read(scratch := Project(before), progress), scratch.document

        def keep(result: tuple[str, Document]) -> None:
            if workspace.work is not before.work or workspace.document.media is not before.media:
                raise AttentionViewerError(
                    f"The project was edited during the import. Import the {what} again."
                )
            workspace.project.update(media=result[1].media)
            workspace.project.edit(f"Import {what}", result[1].work)
            if not workspace.document.label_set.frames and not workspace.document.label_set.masks.items:
                workspace.project.update(active_set=workspace.work.label_sets[-1].id)
            self._session.notices.tell(result[0], seconds=10)

        self._session.jobs.start(f"Importing {what}", work, keep)

    def _export_labels(self) -> None:
        if not (path := self._picker.target("Export labels", "labels.csv")):
            return
        document = self._session.workspace.document

        def write(progress: Progress) -> None:
            from attention_viewer.project.label_table import export_labels

            export_labels(document, path)

        self._session.jobs.start("Exporting labels", write, lambda _: announce(self._session, path))
