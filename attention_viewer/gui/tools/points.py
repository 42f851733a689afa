"""The labelling tools that place and move points."""

from functools import cache
from typing import Literal

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPixmap, QPolygonF

from attention_viewer.arrays import Array
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.canvas import Canvas, Tool
from attention_viewer.regions.labels import FrameLabels, Point

Mode = Literal["point", "brush", "erase", "select", "box", "mask"]

# In the window's units, so that they feel the same at any zoom.
_GRAB, _ERASER, _SPACING, _SLACK = 8, 16, 12, 3
_MANY = 400


class PointTool(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, session: Session, canvas: Canvas) -> None:
        self.mode: Mode = "point"
        self.important = True
        """What the left button marks. The right one marks the other kind."""
        self._session, self._canvas, self._labelling = session, canvas, session.labelling
        self._gesture: object = None
        self._before: FrameLabels | None = None
        self._start = self._last = np.zeros(2)
        self._doing: Literal["move", "brush", "erase", "select"] | None = None
        self._kind, self._stroke = True, 0

    @property
    def follows_pointer(self) -> bool:  # type: ignore[override]
        return self.mode == "erase" or self._doing == "select"

    def hold(self) -> None:
        """Pause on the frame that is on screen, which is the one to label."""
        playback, shown = self._session.playback, self._canvas.on_screen
        if shown is None or playback.scene is None:
            return
        frame = shown.scene.frame
        if playback.playing or playback.index != frame.index or playback.scene.frame is not frame:
            playback.pause(shown)
            self._canvas.show_picture(shown)
            self._labelling.refresh()

    def mark(self, point: Array, important: bool) -> None:
        self.hold()
        if self._canvas.is_on_picture(point) and (labels := self._labelling.editable()):
            x, y = point.round(2).tolist()
            new = Point(x, y, important, "click", labels.next_stroke())
            self._labelling.commit("Add point", labels.adding([new]))

    def press(self, point: Array, event: QMouseEvent) -> bool:
        self.hold()
        self._gesture, self._start, self._last = object(), point, point
        self._before, self._doing = self._labelling.labels, None
        is_left = event.button() == Qt.MouseButton.LeftButton
        extend = bool(
            event.modifiers() & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier)
        )
        if self.mode == "brush":
            self._doing, self._kind = "brush", self.important == is_left
            self._stroke = self._before.next_stroke() if self._before else 0
            self._paint_points(point[None])
        elif self.mode == "erase":
            self._doing = "erase"
            self.drag(point)
        elif is_left and (grabbed := self._near(point, _GRAB)[:1]):
            selected = self._labelling.selected
            kept = selected if selected >= {*grabbed} else frozenset(grabbed)
            self._labelling.select(selected ^ {*grabbed} if extend else kept)
            self._doing = "move"
        elif is_left and (self.mode == "select" or extend):
            self._labelling.select(self._labelling.selected if extend else frozenset())
            self._doing = "select"
        return self._doing is not None

    def drag(self, point: Array) -> None:
        scale, labels = self._canvas.scale, self._labelling.labels
        distance = float(np.linalg.norm(point - self._last)) * scale
        if self._doing == "brush":
            steps = np.arange(_SPACING, distance, _SPACING)[:, None] / max(distance, 1)
            self._paint_points(self._last + (point - self._last) * steps)
        elif self._doing == "erase":
            path = np.linspace(self._last, point, int(distance / _ERASER * 2) + 2)
            gone = {index for place in path for index in self._near(place, _ERASER)}
            if labels and gone:
                self._labelling.commit("Erase points", labels.without(gone), self._gesture)
            self._last = point
        elif self._doing == "select":
            self._last = point
        elif self._doing == "move" and self._is_unchanged(labels) and self._before:
            if distance < _SLACK and self._last is self._start:
                return  # A click on a point only selects it.
            self._last = point
            moved = self._before.moved(self._labelling.selected, *(point - self._start).round(2))
            self._labelling.commit("Move points", moved, self._gesture)

    def release(self) -> None:
        if self._doing == "select" and (labels := self._labelling.labels):
            low, high = np.sort([self._start, self._last], axis=0)
            inside = ((labels.positions() >= low) & (labels.positions() <= high)).all(axis=1)
            self._labelling.select(self._labelling.selected | set(np.flatnonzero(inside).tolist()))
        self._doing = None

    def click(self, point: Array, button: Qt.MouseButton) -> None:
        if self.mode in ("point", "brush"):
            self.mark(point, self.important == (button == Qt.MouseButton.LeftButton))
        elif button == Qt.MouseButton.LeftButton:
            self._labelling.select(frozenset(self._near(point, _ERASER)[:1]))
            if self.mode == "erase":
                self._labelling.delete_selected()

    def cancel(self) -> None:
        self._doing = None

    def paint(self, painter: QPainter) -> None:
        if labels := self._labelling.labels:
            self._paint_markers(painter, labels)
        painter.setPen(QPen(colour("text"), 1, Qt.PenStyle.DashLine))
        if self._doing == "select":
            corners = self._canvas.to_widget(np.array([self._start, self._last]))
            painter.setBrush(colour("accent", 40))
            painter.drawRect(QRectF(QPointF(*corners[0]), QPointF(*corners[1])))
        elif self.mode == "erase" and self._canvas.pointer is not None:
            painter.drawEllipse(self._canvas.pointer, _ERASER, _ERASER)

    def _is_unchanged(self, labels: FrameLabels | None) -> bool:
        """A key such as undo or step may have been pressed in the middle of the drag."""
        before = self._before
        return bool(
            labels and before and labels.key == before.key and len(labels.points) == len(before.points)
        )

    def _near(self, point: Array, reach: float) -> list[int]:
        """Nearest first."""
        if not (labels := self._labelling.labels):
            return []
        distances = np.linalg.norm(labels.positions() - point, axis=1) * self._canvas.scale
        return [int(index) for index in np.argsort(distances)[: np.count_nonzero(distances <= reach)]]

    def _paint_points(self, places: Array) -> None:
        self._last = places[-1] if len(places) else self._last
        inside = [place.round(2).tolist() for place in places if self._canvas.is_on_picture(place)]
        if inside and (labels := self._labelling.editable()):
            points = [Point(x, y, self._kind, "click", self._stroke) for x, y in inside]
            self._labelling.commit("Paint points", labels.adding(points), self._gesture)

    def _paint_markers(self, painter: QPainter, labels: FrameLabels) -> None:
        training = self._session.training
        selected = self._labelling.selected
        ratio = self._canvas.devicePixelRatioF()
        disputed = (
            training.outcome.disputed.get(labels.key) if training.outcome and training.is_current else None
        )
        flags = [False] * len(labels.points) if disputed is None else disputed.tolist()
        places = self._canvas.to_widget(labels.positions()) - REACH
        visible = np.flatnonzero(((places > -2 * REACH) & (places < self._canvas.viewport.size)).all(axis=1))
        for index, (x, y) in zip(visible.tolist(), places[visible].round().astype(int).tolist(), strict=True):
            point = labels.points[index]
            look = (
                point.important,
                point.origin == "model",
                index in selected,
                flags[index],
                len(visible) > _MANY,
            )
            painter.drawPixmap(x, y, marker(*look, ratio))


REACH = 13
"""From a marker's middle to the edge of its pixmap."""


@cache
def marker(
    important: bool, suggested: bool, selected: bool, disputed: bool, small: bool, ratio: float
) -> QPixmap:
    pixmap = QPixmap(round(2 * REACH * ratio), round(2 * REACH * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    own, radius = colour("important" if important else "saccade"), 3.0 if small else 5.5
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(REACH, REACH)
        if selected or disputed:
            painter.setPen(QPen(QColor("white") if selected else colour("warning"), 2))
            painter.setBrush(QColor(0, 0, 0, 90))
            painter.drawEllipse(QPointF(), radius + 5, radius + 5)
        edges = [(QColor(0, 0, 0, 170), 2.8), (QColor("white"), 1.2)]
        for edge, width in [(QColor("white"), 4.0), (own, 2.4)] if suggested else edges:
            painter.setPen(QPen(edge, width * (0.6 if small else 1)))
            painter.setBrush(Qt.BrushStyle.NoBrush if suggested else own)
            if important:
                painter.drawEllipse(QPointF(), radius, radius)
            else:
                tips = [(0, -1), (1, 0), (0, 1), (-1, 0)]
                painter.drawPolygon(QPolygonF([QPointF(*tip) * radius * 1.25 for tip in tips]))
    return pixmap
