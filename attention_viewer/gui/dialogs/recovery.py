"""Choosing among several projects that were never saved."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHeaderView, QWidget

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import TextTable, button, column, row
from attention_viewer.project import read_document
from attention_viewer.project.store import discard, recoverable


class RecoveryDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, restore: Callable[[Path], None]) -> None:
        super().__init__(parent, session, "Recover unsaved work", (680, 300))
        self._restore, self._paths = restore, list[Path]()
        self.table = TextTable("Unsaved projects", ["Sources", "Last changed", "Points", "Areas", "Gaze"])
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.activated.connect(lambda: self.guarded(self._open))
        buttons = row(
            button("Discard", partial(self.guarded, self._discard), "Delete the selected one for good."),
            None,
            button("Close", self.reject),
            button("Restore", partial(self.guarded, self._open), primary=True),
        )
        self.setLayout(column(self.table, self.message, buttons, margin=14))
        self._list()

    def _list(self) -> None:
        self._paths = recoverable()
        self.table.show_rows(list(map(_described, self._paths)))
        self.table.selectRow(0)

    def _open(self) -> None:
        if self._paths:
            self._restore(self._paths[self.table.currentRow()])
        self.accept()

    def _discard(self) -> None:
        if self._paths:
            discard(self._paths[self.table.currentRow()])
            self._list()


def _described(path: Path) -> list[str]:
    when = f"{datetime.fromtimestamp(path.stat().st_mtime):%d %B, %H:%M}"
    try:
        document = read_document(path)
    except AttentionViewerError:
        return ["Cannot be read", when, "", "", ""]
    work = document.work
    counts = work.amount() - len(work.areas) - len(work.gaze), len(work.areas), len(work.gaze)
    return [", ".join(media.name for media in document.media[:5]), when, *(f"{count:,}" for count in counts)]
