"""The status bar."""

from PySide6.QtWidgets import QStatusBar

from attention_viewer.gui.jobs import JobBar
from attention_viewer.gui.session import Session
from attention_viewer.gui.theme import COLOURS
from attention_viewer.gui.widgets import label, later, tip
from attention_viewer.live.messages import Picture
from attention_viewer.live.meter import Meter
from attention_viewer.render.look import GAZE_LAYERS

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
        is_recorded = session.location in session.inputs.gaze and session.look.layers & GAZE_LAYERS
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
