"""The picture, with zoom and pan, and the base of the tools that work on it."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QCursor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QRegion,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from attention_viewer.arrays import Array, Size, size_of
from attention_viewer.gui.theme import colour
from attention_viewer.live.messages import Picture
from attention_viewer.render.surface import Viewport


class Tool:
    """Points are (x, y) in the frame's pixels, and may lie outside it."""

    cursor = Qt.CursorShape.ArrowCursor
    follows_pointer = False
    """Whether `paint` depends on where the pointer is."""

    def press(self, point: Array, event: QMouseEvent) -> bool:
        """Returns whether the tool takes this drag. If not, it is a pan or a click."""
        return False

    def drag(self, point: Array) -> None: ...

    def release(self) -> None: ...

    def click(self, point: Array, button: Qt.MouseButton) -> None: ...

    def enter(self, point: Array) -> None:
        """The Enter key."""
        self.click(point, Qt.MouseButton.LeftButton)

    def finish(self) -> bool:
        """A double click. Returns whether it ended something."""
        return False

    def cancel(self) -> None: ...

    def paint(self, painter: QPainter) -> None: ...


def as_qimage(pixels: Array) -> QImage:
    """A view of RGB or four-byte pixels, valid while the array lives."""
    kind = QImage.Format.Format_RGBX8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)


class Canvas(QWidget):
    """A drag belongs to the tool if the tool takes it, and otherwise pans. The middle button always pans."""

    viewport_changed = Signal()
    painted = Signal(object)

    def __init__(self, empty_text: str = "") -> None:
        super().__init__(mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus, accessibleName="Picture")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 135)
        self.viewport = Viewport()
        self.empty_text = empty_text
        self.picture: Picture | None = None
        self.on_screen: Picture | None = None
        """The last one painted. A newer one may be waiting for its turn."""
        self.pointer: QPointF | None = None
        self._tool, self.stage_tool = Tool(), Tool()
        self._press: tuple[Qt.MouseButton, QPointF] | None = None
        self._taken = self._panning = False

    @property
    def frame_size(self) -> Size:
        return size_of(self.picture.scene.frame.image) if self.picture else (16, 9)

    @property
    def tool(self) -> Tool:
        return self._tool if self.picture and self.picture.crop else self.stage_tool

    @property
    def scale(self) -> float:
        return self.viewport.placement(self.frame_size)[1]

    def use(self, tool: Tool) -> None:
        self._tool.cancel()
        self._tool, self._press = tool, None
        self.setCursor(tool.cursor)
        self.update()

    def show_picture(self, picture: Picture | None) -> None:
        self.picture = picture
        self.update()

    def change_viewport(self, **changes: Any) -> None:
        self._set_viewport(replace(self.viewport, **changes))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.rect()).center() if about is None else about
        self._set_viewport(self.viewport.zoomed(self.frame_size, factor, _array(about)))

    def pan_by(self, shift: QPointF) -> None:
        self._set_viewport(self.viewport.panned(self.frame_size, _array(shift)))

    def fit(self) -> None:
        self.change_viewport(zoom=1.0, centre=(0.5, 0.5))

    def to_image(self, position: QPointF) -> Array:
        corner, scale = self.viewport.placement(self.frame_size)
        return (_array(position) - corner) / scale

    def to_widget(self, points: Array) -> Array:
        corner, scale = self.viewport.placement(self.frame_size)
        return points * scale + corner

    def is_on_picture(self, point: Array) -> bool:
        return bool(((point >= 0) & (point < self.frame_size)).all())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture is None:
                painter.fillRect(self.rect(), colour("stage"))
                painter.setPen(colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.empty_text)
            else:
                self._paint_picture(painter, self.picture)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self.tool.paint(painter)
        self.on_screen = self.picture
        if self.picture:
            self.painted.emit(self.picture)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.change_viewport(size=(self.width(), self.height()), pixel_ratio=self.devicePixelRatioF())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self.change_viewport(pixel_ratio=self.devicePixelRatioF())
        elif (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._press:
            return
        self._press, self.pointer = (event.button(), event.position()), event.position()
        self._panning = event.button() == Qt.MouseButton.MiddleButton or bool(
            event.modifiers() & Qt.KeyboardModifier.AltModifier
        )
        self._taken = not self._panning and self.tool.press(self.to_image(event.position()), event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, last = event.position(), self.pointer
        if self._press and not (self._panning or self._taken):
            self._panning = (position - self._press[1]).manhattanLength() >= QApplication.startDragDistance()
            last = self._press[1]
        self.pointer = position
        if self._press and self._taken:
            self.tool.drag(self.to_image(position))
        elif self._press and self._panning and last is not None:
            self.pan_by(position - last)
        if self._tool.follows_pointer:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._press or event.button() != self._press[0]:
            return
        (button, start), self._press = self._press, None
        if self._taken:
            self.tool.release()
        elif not self._panning:
            self.tool.click(self.to_image(start), button)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.tool.finish():
            self.mousePressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = self.pointer if self._press else None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Alt with the arrows moves a pointer, and Enter clicks with it."""
        steps = {
            Qt.Key.Key_Left: (-1, 0),
            Qt.Key.Key_Right: (1, 0),
            Qt.Key.Key_Up: (0, -1),
            Qt.Key.Key_Down: (0, 1),
        }
        key, modifiers = Qt.Key(event.key()), event.modifiers()
        if key in steps and modifiers & Qt.KeyboardModifier.AltModifier:
            self._nudge(QPointF(*steps[key]) * (2 if modifiers & Qt.KeyboardModifier.ShiftModifier else 16))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.pointer is not None:
                self.tool.enter(self.to_image(self.pointer))
        elif key == Qt.Key.Key_Escape and self.tool.follows_pointer:
            self.tool.cancel()
        else:
            super().keyPressEvent(event)
        self.update()

    def _nudge(self, step: QPointF) -> None:
        moved = (QRectF(self.rect()).center() if self.pointer is None else self.pointer) + step
        if QRectF(self.rect()).contains(moved):
            self.pointer = moved
            QCursor.setPos(self.mapToGlobal(moved).toPoint())
        else:
            self.pan_by(-step)

    def _set_viewport(self, viewport: Viewport) -> None:
        if viewport != self.viewport:
            self.viewport = viewport
            self.viewport_changed.emit()
            self.update()

    def _paint_picture(self, painter: QPainter, picture: Picture) -> None:
        image, ratio = as_qimage(picture.pixels), self.devicePixelRatioF()
        target = QRectF(self.rect())
        if picture.crop:
            start, end = self.to_widget(np.reshape(picture.crop, (2, 2))) * ratio
            # Whole device pixels make the copy exact and quick.
            extent = (
                end - start
                if np.abs(end - start - size_of(picture.pixels)).max() > 1
                else size_of(picture.pixels)
            )
            target = QRectF(*(start.round() / ratio), *(np.array(extent) / ratio))
        inner = target.toAlignedRect().adjusted(1, 1, -1, -1)
        painter.setClipRegion(QRegion(self.rect()).subtracted(QRegion(inner)))
        painter.fillRect(self.rect(), colour("stage"))
        painter.setClipping(False)
        painter.drawImage(target, image)


def _array(point: QPointF) -> Array:
    return np.array([point.x(), point.y()])
