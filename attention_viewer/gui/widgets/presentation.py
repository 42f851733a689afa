"""Presentation mode: the picture alone, on a whole screen."""

from functools import partial

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QMouseEvent, QPainter, QPen, QScreen
from PySide6.QtWidgets import QWidget

from attention_viewer.arrays import Array
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import COLOURS, colour, icon
from attention_viewer.gui.widgets.canvas import Canvas, Tool
from attention_viewer.gui.widgets.controls import column, label, later, row
from attention_viewer.gui.widgets.indicators import Gauge
from attention_viewer.render.style import LAYERS

_LOOKS = [
    ("heatmap",),
    ("spotlight",),
    ("hotspots", "heatmap"),
    ("contours",),
    ("particles",),
    ("trails", "marker"),
    ("scanpath", "marker"),
]
_KEYS = (
    "↑ ↓ look   ·   W before and after   ·   M mirror   ·   N next screen   ·   Space pause   ·   Esc leave"
)


class Wipe(Tool):
    """Drags the border between the bare picture and the overlay."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas

    def press(self, point: Array, event: QMouseEvent) -> bool:
        self.drag(point)
        return True

    def drag(self, point: Array) -> None:
        if self._canvas.picture and (crop := self._canvas.picture.crop):
            self._canvas.change_viewport(wipe=min(max(float(point[0] - crop[0]) / (crop[2] - crop[0]), 0), 1))

    def paint(self, painter: QPainter) -> None:
        picture, share = self._canvas.picture, self._canvas.viewport.wipe
        if not (share and picture and picture.crop):
            return
        (left, top), (right, bottom) = self._canvas.to_widget(np.reshape(picture.crop, (2, 2)))
        x = left + share * (right - left)
        for ink, width in (("window", 5), ("text", 2)):
            painter.setPen(QPen(colour(ink), width))
            painter.drawLine(QPointF(x, top), QPointF(x, bottom))
        painter.setBrush(colour("window"))
        grip = QRectF(x - 22, (top + bottom) / 2 - 22, 44, 44)
        painter.drawEllipse(grip)
        painter.drawPixmap(grip.adjusted(8, 8, -8, -8).toRect(), icon("wipe").pixmap(72))


class Presentation(QWidget):
    """Its looks leave the project's own as they are."""

    closed = Signal()

    def __init__(self, session: Session, screen: QScreen) -> None:
        super().__init__(windowTitle="Attention Viewer", autoFillBackground=True)
        self._session, playback = session, session.playback
        self._index = 0
        self.canvas = Canvas()
        self.canvas.use(Wipe(self.canvas))
        self.caption, self._keys, self._gauge = label(wrap=True), label(_KEYS, "hint"), Gauge()
        bottom = row(column(self.caption, self._keys, spacing=2), self._gauge, spacing=30, margin=14)
        bottom.setStretch(0, 1)
        layout = column(self.canvas, bottom, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setPalette(colour("stage"))
        add = partial(Commands(self, session.notices).add, None)
        add("Leave", self.close, ["Esc", "F5"])
        add("Pause", playback.toggle, "Space")
        add("Next look", partial(self.cycle, 1), ["Down", "PgDown", "Tab"])
        add("Previous look", partial(self.cycle, -1), ["Up", "PgUp"])
        add("Next frame", partial(playback.step, 1), "Right")
        add("Previous frame", partial(playback.step, -1), "Left")
        add("Wipe", lambda: self.canvas.change_viewport(wipe=0.0 if self.canvas.viewport.wipe else 0.5), "W")
        add("Mirror", lambda: self.canvas.change_viewport(mirror=not self.canvas.viewport.mirror), "M")
        add("Next screen", self._next_screen, "N")
        self._gauge_soon = later(self, 200, self._show_gauge)
        self.canvas.viewport_changed.connect(lambda: playback.ask(viewport=self.canvas.viewport))
        playback.pictured.connect(self._show_picture)
        playback.ask(stages=False)
        self._move_to(screen)
        self.cycle(0)

    def cycle(self, step: int) -> None:
        session, inputs = self._session, self._session.inputs
        own = session.workspace.document.style
        looks = (
            _LOOKS
            + [("objects", "outlines")] * bool(inputs.classifier)
            + [("human", "gaze")] * (session.location in inputs.gaze)
        )
        self._index = (self._index + step) % len(looks)
        layers = looks[self._index]
        session.override_style(replace(own, layers=frozenset(layers) | (own.layers & {"areas"})))
        self.caption.setText(LAYERS[layers[0]].caption)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._session.playback.pictured.disconnect(self._show_picture)
        self._session.override_style(None)
        self.closed.emit()

    def _move_to(self, screen: QScreen) -> None:
        size = max(16, screen.size().height() // 36)
        self.caption.setStyleSheet(f"font-size: {size}px; color: {COLOURS['text']}")
        self._keys.setStyleSheet(f"font-size: {max(11, size * 5 // 9)}px")
        self._gauge.setStyleSheet(f"font-size: {size * 5 // 6}px")
        self._gauge.setFixedSize(size * 18, size * 2)
        self.canvas.change_viewport(magnify=size / 14)
        self.showNormal()
        self.setGeometry(screen.geometry())
        self.showFullScreen()
        self.activateWindow()

    def _next_screen(self) -> None:
        screens = QGuiApplication.screens()
        self._move_to(screens[(screens.index(self.screen()) + 1) % len(screens)])

    def _show_picture(self) -> None:
        self.canvas.show_picture(self._session.playback.picture)
        if not self._gauge_soon.isActive():
            self._gauge_soon.start()

    def _show_gauge(self) -> None:
        scene = self._session.playback.scene
        self._gauge.show_result(scene.attention if scene else None)
