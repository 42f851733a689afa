"""Choosing which masks to export, and in which formats."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtWidgets import QWidget

from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.planner import Plan, Task
from attention_viewer.export.segment_files import FORMATS
from attention_viewer.export.segments import Segments, export_segments, of_project
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.menus.exporting import announce
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import Choice, button, check, column, label, row, two_columns
from attention_viewer.parallel import Progress


class MaskExport(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Export masks", (460, 300))
        source = session.playback.source if session.playback.reopen else None
        scopes = {"The whole project": False} | ({source.name: True} if source else {})
        self.scope = Choice(scopes, lambda _: None, "What to export")
        self.formats = {name: check(title, lambda _: None) for name, title in FORMATS.items()}
        for name in session.preferences.text("mask formats").split() or ["coco"]:
            if name in self.formats:
                self.formats[name].setChecked(True)
        self.predicts = check("Predict the frames that have no accepted or carried mask", lambda _: None)
        self.predicts.setChecked(not any(each.masks.items for each in session.workspace.work.label_sets))
        scope = row(label("From "), self.scope)
        scope.setStretch(1, 1)
        self.setLayout(
            column(
                scope,
                self.predicts,
                label("Formats", "heading"),
                two_columns(list(self.formats.values())),
                label("The last four show only the active label set.", "hint"),
                self.message,
                None,
                row(
                    None,
                    button("Cancel", self.reject),
                    button("Export…", partial(self.guarded, self._export), primary=True),
                ),
                spacing=8,
                margin=16,
            )
        )

    def _export(self) -> None:
        session, playback, predicts = self.session, self.session.playback, self.predicts.isChecked()
        if not (formats := [name for name, box in self.formats.items() if box.isChecked()]):
            raise AttentionViewerError("Tick at least one format.")
        document, source, own = session.workspace.document, playback.source, None
        if self.scope.value and source and playback.reopen:
            task = Task(source.location, source.name, Path(source.name).stem, playback.reopen)
            own = (
                replace(task, span=(source.time_of(playback.span[0]), source.time_of(playback.span[1])))
                if playback.span
                else task
            )
        if not (parent := Picker(self, session).folder("Export the masks into")):
            return
        session.preferences.put("mask formats", " ".join(formats))
        names = ("masks" + f" {n}" * (n > 1) for n in count(1))
        folder = next(parent / name for name in names if not (parent / name).exists())

        def work(progress: Progress) -> Segments:
            wanted, plan = of_project(document, formats, predicts)
            return export_segments(wanted, Plan([own]) if own else plan, folder, False, progress)

        session.jobs.start(
            "Exporting masks", work, lambda made: announce(session, folder, " ".join(made.problems))
        )
        self.accept()
