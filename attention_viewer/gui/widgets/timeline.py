"""The timeline: where playback is, and what is known about each part of the clip."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from attention_viewer.arrays import Array
from attention_viewer.attention.paths import JUMPING
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.controls import configured, tip
from attention_viewer.live.overview import Overview
from attention_viewer.regions.masks import StoredMask
from attention_viewer.render.style import DOUBT, STATE_COLOURS, set_colour

_INSET = 6


class Timeline(QWidget):
    grabbed = Signal()
    scrubbed = Signal(int)
    released = Signal()

    def __init__(self) -> None:
        super().__init__()
        configured(self, accessibleName="Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            tip(
                "Blue: how focused attention is. Lines: cuts. Triangles: attention shifts. Red: "
                "labelled frames. Yellow dots: keyframes. "
                "The band in the label set’s colour: carried masks, "
                "amber where doubtful, and white where accepted."
            )
        )
        self.setFixedHeight(34)
        self.setMinimumWidth(80)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.times: Array = np.empty(0)
        self.overview: Overview | None = None
        self.span: tuple[int, int] | None = None
        self.labelled: Sequence[int] = ()
        self.keyframes: Sequence[int] = ()
        self.masks: Sequence[StoredMask] = ()
        """The active label set's, on this clip."""
        self.set_number = self._index = 0
        self._backdrop: QPixmap | None = None

    def redraw(self) -> None:
        self._backdrop = None
        self.update()

    def show_index(self, index: int) -> None:
        """Only the strip that the playhead crosses is painted again."""
        before, after = self._x([self._index, index]).round().astype(int).tolist()
        self._index = index
        if before != after:
            self.update(min(before, after) - _INSET, 0, abs(after - before) + 2 * _INSET, self.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.grabbed.emit()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if len(self.times) > 1:
            share = (event.position().x() - _INSET) / (self.width() - 2 * _INSET)
            self.scrubbed.emit(int(np.abs(self.times - share * self.times[-1]).argmin()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.released.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._backdrop is None or self._backdrop.size() != self.size() * self.devicePixelRatioF():
            self._backdrop = self._drawn()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            if len(self.times) > 1:
                painter.fillRect(
                    QRectF(round(self._x([self._index])[0]) - 1, 0, 2, self.height()), colour("text")
                )

    def _x(self, indices: Sequence[int]) -> Array:
        if len(self.times) < 2:
            return np.zeros(len(indices))
        times = self.times.take(np.asarray(indices, int), mode="clip")
        return _INSET + times / self.times[-1] * (self.width() - 2 * _INSET)

    def _drawn(self) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(colour("window"))
        track = QRectF(self.rect()).adjusted(_INSET, 3, -_INSET, -3)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour("base"))
            painter.drawRoundedRect(track, 4, 4)
            if self.overview:
                self._draw_overview(painter, track, self.overview)
            if self.span:
                left, right = self._x([self.span[0], self.span[1] - 1])
                painter.setPen(QPen(colour("accent"), 1.5))
                painter.setBrush(colour("text", 28))
                painter.drawRect(QRectF(left, track.top(), right - left, track.height()))
            painter.setPen(Qt.PenStyle.NoPen)
            self._draw_masks(painter, track)
            for marks, ink, y in (
                (self.labelled, "important", track.bottom() - 2),
                (self.keyframes, "warning", 5),
            ):
                painter.setBrush(colour(ink))
                for x in np.unique(self._x(marks).round()):
                    painter.drawEllipse(QPointF(x, y), 3, 3)
        return pixmap

    def _draw_masks(self, painter: QPainter, track: QRectF) -> None:
        bands = (
            (QColor(*set_colour(self.set_number)), 7, [each.frame for each in self.masks if each.mask]),
            (QColor(*DOUBT), 7, [each.frame for each in self.masks if each.is_doubtful]),
            (colour("text"), 13, [each.frame for each in self.masks if each.is_accepted]),
        )
        for ink, height, frames in bands:
            known = np.unique(np.array(frames, int))
            for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else ():
                left, right = self._x([run[0], run[-1] + 1])
                painter.fillRect(
                    QRectF(left, track.center().y() - height / 2, max(right - left, 3), height), ink
                )

    def _draw_overview(self, painter: QPainter, track: QRectF, overview: Overview) -> None:
        xs = np.arange(track.left(), track.right(), 3)
        starts = np.searchsorted(self.times, (xs - track.left()) / track.width() * self.times[-1])
        focus = np.add.reduceat(overview.focus, starts) / np.maximum(
            np.diff(starts, append=len(self.times)), 1
        )
        known = np.isfinite(focus)
        if known.any():
            # Scores crowd towards 1, so the cube spreads them out.
            xs, ys = xs[known], track.bottom() - focus[known] ** 3 * (track.height() - 2)
            corners = [(xs[0], track.bottom()), *zip(xs, ys, strict=True), (xs[-1], track.bottom())]
            painter.setBrush(colour("accent", 85))
            painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
        painter.setPen(QPen(colour("muted"), 1))
        painter.drawLines([QLineF(x, track.top(), x, track.bottom()) for x in self._x(overview.cuts[:])])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(*STATE_COLOURS[JUMPING]))
        for x in self._x(overview.shifts[:]):
            painter.drawPolygon(
                [QPointF(x - 4, track.top()), QPointF(x + 4, track.top()), QPointF(x, track.top() + 7)]
            )
