"""The simulated crowd's eye states: a gauge, and a scrolling plot."""

from collections import deque

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.controls import column, label, later, row, tip
from attention_viewer.gui.widgets.plots import Plot
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import ACTIVE, PASSIVE

HISTORY_SECONDS = 10.0


class History:
    """The last seconds of some values, by media time."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=1200)
        self._location = ""

    def add(self, scene: Scene, *values: float) -> None:
        paths = scene.attention.scanpaths if scene.attention else None
        time, rows = scene.frame.time if paths is None else len(paths) / 30, self._rows
        if rows and (scene.location != self._location or not 0 <= time - rows[-1][0] < 2):
            rows.clear()
        while rows and rows[0][0] < time - HISTORY_SECONDS:
            rows.popleft()
        if rows and rows[-1][0] == time:
            rows.pop()
        rows.append((time, *values))
        self._location = scene.location

    def draw(self, plot: Plot, *names: str) -> None:
        table = np.array(self._rows).reshape(-1, len(names) + 1)
        ago = table[:, 0] - table[-1:, 0]
        plot.show_lines({name: (ago, table[:, 1 + n]) for n, name in enumerate(names)}, (-HISTORY_SECONDS, 0))


class Gauge(QWidget):
    """The shares of the crowd that are passive and active."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Eye states")
        self.active_share: float | None = None

    def show_share(self, active_share: float | None) -> None:
        self.active_share = active_share
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height()
        words, bar = QRectF(0, 0, self.width(), line), QRectF(0, line * 1.25, self.width(), line * 0.55)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if (share := self.active_share) is None:
                painter.fillRect(bar, colour("line"))
                return
            painter.fillRect(bar, QColor(*ACTIVE))
            painter.fillRect(bar.adjusted(0, 0, -bar.width() * share, 0), QColor(*PASSIVE))
            painter.setPen(QColor(*PASSIVE))
            painter.drawText(words, Qt.AlignmentFlag.AlignLeft, f"{1 - share:.0%} fixating")
            painter.setPen(QColor(*ACTIVE))
            painter.drawText(words, Qt.AlignmentFlag.AlignRight, f"{share:.0%} moving")


class Indicators(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._playback = session.playback
        self._history = History()
        self.gauge = Gauge()
        self.gauge.setFixedSize(230, 2 * self.fontMetrics().height())
        self.gauge.setToolTip(
            tip("A passive viewer's eyes rest on one spot. An active viewer's are on the move.")
        )
        lines = {"active": QColor(*ACTIVE), "focus": colour("accent")}
        self.plot = Plot("Active share and focus", lines, {0: "0%", 1: "100%"})
        self.plot.setMinimumHeight(58)
        self._focus, active = _key(lines["focus"]), _key(lines["active"])
        self._focus.setText("— Focus")
        active.setText("— Active share")
        self._focus.setToolTip(
            tip("How concentrated attention is: the share of the picture that it leaves out.")
        )
        self._focus.setFixedWidth(self.fontMetrics().horizontalAdvance("— Focus 100%") + 20)
        crowd = column(None, label("Simulated eyes: passive or active", "hint", wrap=False), self.gauge, None)
        key = column(None, self._focus, active, label("last 10 s", "hint", wrap=False), None, spacing=2)
        layout = row(crowd, self.plot, key, spacing=14, margin=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._redraw = later(self, 100, self._draw)
        session.playback.pictured.connect(self._note)

    def _note(self) -> None:
        if (scene := self._playback.scene) and scene.attention:
            self._history.add(scene, scene.attention.active_share, scene.attention.concentration)
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw(self) -> None:
        scene = self._playback.scene
        result = scene.attention if scene else None
        self.gauge.show_share(result.active_share if result else None)
        self._focus.setText(f"— Focus {result.concentration:.0%}" if result else "— Focus")
        if self.isVisible():
            self._history.draw(self.plot, "active", "focus")


def _key(ink: QColor) -> QLabel:
    made = label()
    made.setStyleSheet(f"color: {ink.name()}")
    return made
