"""The status bar, with the frame rate, latency and dropped frames as counted at the screen."""

import time
from collections import deque

from PySide6.QtWidgets import QStatusBar

from attention_viewer.gui.state.jobs import JobBar
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import COLOURS
from attention_viewer.gui.widgets.controls import label, later, tip
from attention_viewer.live.messages import Delivery, Picture
from attention_viewer.render.style import GAZE_LAYERS

_PREDICTED = "Predicted attention: nobody's eyes are being tracked."
_RECORDED = "Blue is recorded gaze. The rest is predicted."


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.meter = Meter()
        self._pace, self._saving, self._top_down = label(), label(), label()
        self.basis = label()
        self._top_down.setStyleSheet(f"color: {COLOURS['warning']}")
        self._pace.setToolTip(
            tip("Frames shown each second, the time from capture to screen, and frames skipped.")
        )
        self.addWidget(self.basis)
        self.addWidget(self._top_down)
        for widget in (JobBar(session.jobs), self._saving, self._pace):
            self.addPermanentWidget(widget)
        self._soon = later(self, 500, self._refresh)
        workspace, playback = session.workspace, session.playback
        for signal in (session.inputs_changed, workspace.changed, workspace.saving_changed, playback.changed):
            signal.connect(self._refresh)
        playback.opened.connect(self._count_afresh)
        self._refresh()

    def count(self, picture: Picture) -> None:
        self.meter.painted(picture.delivery)
        if not self._soon.isActive():
            self._soon.start()

    def _count_afresh(self) -> None:
        self.meter = Meter()

    def _refresh(self) -> None:
        session, recent = self._session, self.meter.recent()
        pace = (
            f"{recent[0]:.0f} fps · {recent[1] * 1000:.0f} ms"
            if recent and session.playback.playing
            else "– fps · – ms"
        )
        is_recorded = session.location in session.inputs.gaze and session.style.layers & GAZE_LAYERS
        self.basis.setText(_RECORDED if is_recorded else _PREDICTED)
        self._pace.setText(f"{pace} · {self.meter.dropped} dropped")
        self._top_down.setText(
            f"Top-down on: {session.inputs.top_down:.0%}" if session.inputs.top_down else ""
        )
        workspace = session.workspace
        kept = (
            "Autosaved"
            if workspace.autosave.path
            else "Kept for recovery"
            if workspace.has_unsaved_work
            else ""
        )
        self._saving.setText("Not saved" if workspace.autosave.failure else kept)


_WINDOW_SECONDS = 2.0


class Meter:
    def __init__(self) -> None:
        self.shown = self.dropped = 0
        self.latency = 0.0
        """From capture to paint, for the newest frame."""
        self._recent: deque[tuple[float, float]] = deque()
        self._last: tuple[int, int] | None = None

    def painted(self, delivery: Delivery) -> bool:
        """Count a frame that reached the screen while playing. Returns whether it was a new one."""
        if delivery.serial is None or self._last == (delivery.generation, delivery.serial):
            return False
        if self._last and self._last[0] == delivery.generation:
            self.dropped += max(0, delivery.serial - self._last[1] - 1)
        self._last = delivery.generation, delivery.serial
        now = time.perf_counter()
        self.shown += 1
        self.latency = now - delivery.captured
        self._recent.append((now, self.latency))
        while self._recent[0][0] < now - _WINDOW_SECONDS:
            self._recent.popleft()
        return True

    def recent(self) -> tuple[float, float] | None:
        """Frames a second and mean latency, or None when nothing has played lately."""
        if len(self._recent) < 2 or time.perf_counter() - self._recent[-1][0] > _WINDOW_SECONDS / 2:
            return None
        rate = (len(self._recent) - 1) / (self._recent[-1][0] - self._recent[0][0])
        return rate, sum(latency for _, latency in self._recent) / len(self._recent)
