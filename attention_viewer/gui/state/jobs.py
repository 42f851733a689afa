"""Background jobs, and their progress bars."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QToolButton, QWidget

from attention_viewer.errors import Cancelled
from attention_viewer.gui.theme import icon
from attention_viewer.gui.widgets.controls import configured, label, row
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.live.jobs import Job
from attention_viewer.parallel import Progress


class Jobs(QObject):
    changed = Signal()
    _finished = Signal(object)

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self._callbacks: dict[Job, tuple[Callable[[Any], object], Callable[[Exception], object]]] = {}
        self.visible: list[Job] = []
        self._closed = False
        self._finished.connect(self._conclude, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> list[Job]:
        return list(self._callbacks)

    def start(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[Exception], object] | None = None,
        quiet: bool = False,
    ) -> Job:
        """Run `work` on a thread, and then `done` or `failed` on this one. A cancel counts as failing."""
        job = Job(title, work, self._finished.emit)
        if self._closed:  # A timer may still fire after the window has closed.
            return job
        self._callbacks[job] = done, failed or self._notices.report
        if not quiet:
            self.visible.append(job)
        job.start()
        self.changed.emit()
        return job

    def close(self) -> None:
        self._closed = True
        for job in self.running:
            job.cancel()
        for job in self.running:
            job.join()
        self._callbacks.clear()

    def _conclude(self, job: Job) -> None:
        if job not in self._callbacks:
            return
        done, failed = self._callbacks.pop(job)
        self.visible = [each for each in self.visible if each is not job]
        self.changed.emit()
        with self._notices.catching():
            if error := Cancelled() if job.cancelled else job.error:
                failed(error)
            else:
                done(job.result)


class JobBar(QWidget):
    """The newest job's progress, with a button that cancels it."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._title, self._bar = label(), QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(110)
        self.cancel = configured(QToolButton(), icon=icon("close"), toolTip="Cancel", accessibleName="Cancel")
        self.cancel.setStyleSheet("padding: 0")
        self.cancel.clicked.connect(self._cancel)
        self.setLayout(row(None, self._title, self._bar, self.cancel))
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._refresh)
        jobs.changed.connect(self._refresh)
        self.hide()

    def _cancel(self) -> None:
        if self._jobs.visible:
            self._jobs.visible[-1].cancel()

    def _refresh(self) -> None:
        jobs = self._jobs.visible
        self.setVisible(bool(jobs))
        if not jobs:
            self._timer.stop()
            return
        self._timer.start()
        self._title.setText(jobs[-1].name + (f" (and {len(jobs) - 1} more)" if len(jobs) > 1 else ""))
        self._bar.setValue(round(jobs[-1].share * 1000))
