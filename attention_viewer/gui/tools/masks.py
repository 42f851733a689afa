"""The labelling tools that work on the mask itself: the box, the mask brush, and clicks that correct."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QPolygonF

from attention_viewer.arrays import Array
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.tools.points import PointTool
from attention_viewer.gui.widgets.canvas import Canvas
from attention_viewer.regions.labels import Point
from attention_viewer.regions.masks import united
from attention_viewer.regions.tidying import painted
from attention_viewer.render.style import set_colour

BRUSH_SIZES = (2.0, 80.0)


class LabelTool(PointTool):
    def __init__(self, session: Session, canvas: Canvas) -> None:
        super().__init__(session, canvas)
        self.brush_size = 18.0
        """Its width in the window's units, so that zooming in gives a finer one."""
        self._masking = session.masking
        self._path: list[Array] = []
        self._adds = True

    @property
    def follows_pointer(self) -> bool:  # type: ignore[override]
        return self.mode in ("box", "mask") or super().follows_pointer

    def mark(self, point: Array, important: bool) -> None:
        """On a carried frame, a click changes the mask, since no classifier speaks there."""
        self.hold()
        if not self._is_carried:
            super().mark(point, important)
        elif self._canvas.is_on_picture(point) and (scene := self._session.playback.scene):
            from attention_viewer.regions.prompts import corrected

            with self._session.notices.catching():
                mask = corrected(scene.frame.image, self._masking.mask(), point, important)
                self._masking.store("Correct mask", mask, accept=False)

    def press(self, point: Array, event: QMouseEvent) -> bool:
        if self.mode not in ("box", "mask"):
            return super().press(point, event)
        self.hold()
        self._path, self._adds = [point], event.button() == Qt.MouseButton.LeftButton
        return True

    def drag(self, point: Array) -> None:
        self._path.append(point) if self._path else super().drag(point)

    def release(self) -> None:
        path, self._path = np.array(self._path), []
        with self._session.notices.catching():
            if not len(path):
                super().release()
            elif self.mode == "box":
                self._box(path[[0, -1]])
            else:
                self._paint(path, self._adds)

    def enter(self, point: Array) -> None:
        """From the keyboard, a box takes one press for each corner."""
        if self.mode == "box" and not self._path:
            self.hold()
            self._path = [point]
        elif self.mode in ("box", "mask"):
            self._path, self._adds = [*self._path, point], self.important
            self.release()
        else:
            super().enter(point)

    def cancel(self) -> None:
        self._path = []
        super().cancel()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        canvas, document = self._canvas, self._session.workspace.document
        own = QColor(*set_colour(document.set_number), 130)
        path = [QPointF(*each) for each in canvas.to_widget(np.reshape(self._path, (-1, 2)))]
        if self.mode == "mask" and path:
            ink = own if self._adds else QColor(0, 0, 0, 150)
            painter.setPen(QPen(ink, self.brush_size, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(QPolygonF([*path, path[-1] + QPointF(0.01, 0)]))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if (pointer := canvas.pointer) is None:
            return
        for pen in (QPen(QColor(0, 0, 0, 160), 3), QPen(colour("text"), 1)):
            painter.setPen(pen)
            if self.mode == "mask":
                painter.drawEllipse(pointer, self.brush_size / 2, self.brush_size / 2)
            elif self.mode == "box" and path:
                painter.drawRect(QRectF(path[0], pointer))

    @property
    def _is_carried(self) -> bool:
        return any(not stored.is_accepted for stored in self._masking.stored)

    def _paint(self, path: Array, adds: bool) -> None:
        if (
            mask := painted(old := self._masking.mask(), path, self.brush_size / 2 / self._canvas.scale, adds)
        ) != old:
            self._masking.store("Paint mask" if adds else "Erase from mask", mask)

    def _box(self, corners: Array) -> None:
        """It gives points, so that clicks can go on from there. A stored mask grows instead."""
        from attention_viewer.regions.prompts import boxed, points_for

        if (scene := self._session.playback.scene) is None:
            return
        left, top, right, bottom = (
            np.sort(corners, axis=0).clip(0, self._canvas.frame_size).round().astype(int).ravel().tolist()
        )
        found = boxed(scene.frame.image, (left, top, right, bottom))
        if self._masking.stored:
            self._masking.store(
                "Add object", united([self._masking.mask(), found], found.size), not self._is_carried
            )
        elif labels := self._labelling.editable():
            # What was outlined by this frame's own points stays so.
            known = [self._masking.mask()] if labels.importance().any() else []
            places, important = points_for(scene.frame.image, united([found, *known], found.size))
            gone = np.flatnonzero(~labels.importance() & found.holds(labels.positions()))
            first = labels.next_stroke()
            points = (
                Point(x, y, bool(kind), "box", first + n)
                for n, ((x, y), kind) in enumerate(zip(places.round(2).tolist(), important, strict=True))
            )
            self._labelling.commit("Box an object", labels.without(gone.tolist()).adding(points))
