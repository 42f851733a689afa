"""How labelled points look: red discs and blue diamonds, hollow where the model suggested them."""

from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from attention_viewer.gui.theme import colour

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
