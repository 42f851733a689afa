"""The pointer while watching: choosing a viewer to follow, and a stage to enlarge."""

from html import escape

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QTextDocument

from attention_viewer.arrays import Array, size_of
from attention_viewer.attention.paths import FOLLOWABLE
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import COLOURS
from attention_viewer.gui.widgets.canvas import Canvas, Tool
from attention_viewer.render.stages import EXPLANATION_HEIGHT, explanation_of, stage_boxes, stage_tiles

_REACH = 20
_TEXT_WIDTH = 760


class FollowTool(Tool):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        self._session, self._canvas = session, canvas

    def click(self, point: Array, button: Qt.MouseButton) -> None:
        shown, session = self._canvas.on_screen, self._session
        if shown and shown.scene.attention and "particles" in session.style.layers:
            distances = np.hypot(*(shown.scene.attention.particles[:FOLLOWABLE] - point).T)
            if distances.min() * self._canvas.scale <= _REACH:
                session.follow(int(distances.argmin()))
                session.workspace.change_style(
                    layers=session.workspace.document.style.layers | {"marker", "scanpath"}
                )


class StageTool(Tool):
    """A click enlarges a stage and explains it. Another, or Esc, goes back."""

    follows_pointer = True

    def __init__(self, session: Session, canvas: Canvas) -> None:
        self.enlarged: str | None = None
        self._session, self._canvas = session, canvas

    def click(self, point: Array, button: Qt.MouseButton) -> None:
        canvas = self._canvas
        if self.enlarged or not canvas.picture:
            self.cancel()
            return
        scene, ratio = canvas.picture.scene, canvas.viewport.pixel_ratio
        x, y = canvas.to_widget(point) * ratio
        boxes = stage_boxes(
            scene, list(stage_tiles(scene, self._session.style)), size_of(canvas.picture.pixels), ratio
        )
        self._show(
            next(
                (
                    title
                    for title, (left, top, right, bottom) in boxes.items()
                    if left <= x < right and top <= y < bottom
                ),
                None,
            )
        )

    def cancel(self) -> None:
        self._show(None)

    def paint(self, painter: QPainter) -> None:
        canvas = self._canvas
        if not (
            self.enlarged
            and canvas.picture
            and self.enlarged in stage_tiles(canvas.picture.scene, self._session.style)
        ):
            return
        symbol, words, equation = explanation_of(self.enlarged)
        text, width = QTextDocument(), min(canvas.width() - 24, _TEXT_WIDTH)
        text.setDefaultFont(canvas.font())
        text.setTextWidth(width)
        text.setHtml(
            f'<div style="color: {COLOURS["text"]}"><b>{escape(self.enlarged)}</b> &nbsp; '
            f"<i>{symbol}</i><br>{escape(words)}</div>"
            f'<p style="color: {COLOURS["accent"]}; font-size: large; margin: 6px 0">{equation}</p>'
            f'<div style="color: {COLOURS["muted"]}">Click, or press Esc, to see all the stages.</div>'
        )
        painter.translate(
            QPointF(
                (canvas.width() - width) / 2, canvas.height() - max(EXPLANATION_HEIGHT, text.size().height())
            )
        )
        text.drawContents(painter)

    def _show(self, title: str | None) -> None:
        self.enlarged = title
        self._session.playback.ask(enlarged=title)
