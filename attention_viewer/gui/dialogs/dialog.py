"""What the dialogs have in common."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import configured, label
from attention_viewer.live.jobs import Job
from attention_viewer.parallel import Progress


class Dialog(QDialog):
    """Deleted when it closes, which also cancels its jobs. Mistakes show in `message`."""

    def __init__(self, parent: QWidget, session: Session, title: str, size: tuple[int, int]) -> None:
        super().__init__(parent.window())
        configured(self, windowTitle=title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(*size)
        self.session = session
        self.message = label(role="warning")
        self._jobs: dict[str, Job] = {}
        self._is_open = True

    def work(self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> None:
        """Start a job, in place of an earlier one of that title."""
        self.cancel(title)
        self._jobs[title] = self.session.jobs.start(title, work, done, self.failed)

    def cancel(self, title: str) -> None:
        if job := self._jobs.pop(title, None):
            job.cancel()

    def failed(self, error: Exception) -> None:
        if isinstance(error, AttentionViewerError) and not isinstance(error, Cancelled) and self._is_open:
            self.message.setText(str(error))
        else:
            self.session.notices.report(error)

    def guarded(self, run: Callable[[], object]) -> None:
        try:
            run()
        except AttentionViewerError as error:
            self.failed(error)

    def done(self, result: int) -> None:
        self._is_open = False
        for title in list(self._jobs):
            self.cancel(title)
        super().done(result)
