"""Small line plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

# After PySide6, which it then chooses as its binding.
import pyqtgraph  # isort: skip

from attention_viewer.arrays import Array
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.controls import column

Values = Sequence[float] | Array


class Plot(QWidget):
    """`lines` gives each line's colour by name. `ticks` fixes the left axis, and labels it by value.
    `titles` name the bottom and the left axis.

    It is built when first shown, which keeps start-up short.
    """

    def __init__(
        self,
        name: str,
        lines: Mapping[str, QColor],
        ticks: Mapping[float, str] | None = None,
        titles: tuple[str, str] | None = None,
    ) -> None:
        super().__init__(accessibleName=name)
        self.data: dict[str, tuple[Values, Values]] = {}
        self._lines, self._ticks, self._titles = lines, ticks, titles
        self._curves: dict[str, Any] = {}
        self._x_range: tuple[float, float] | None = None
        self._plot: Any = None

    def show_lines(
        self, data: Mapping[str, tuple[Values, Values]], x_range: tuple[float, float] | None = None
    ) -> None:
        self.data, self._x_range = dict(data), x_range
        for name, curve in self._curves.items():
            x, y = self.data.get(name, ([], []))
            curve.setData(np.asarray(x, float), np.asarray(y, float), connect="finite")
        if self._plot and x_range and x_range != tuple(self._plot.viewRange()[0]):
            self._plot.setXRange(*x_range, padding=0)

    def show_ticks(self, ticks: Mapping[float, str]) -> None:
        if ticks != self._ticks:
            self._ticks = ticks
            self._fix_axis()

    def _fix_axis(self) -> None:
        if self._plot and self._ticks:
            self._plot.getAxis("left").setTicks([list(self._ticks.items())])
            self._plot.setYRange(min(self._ticks), max(self._ticks), padding=0.2)

    def showEvent(self, event: QShowEvent) -> None:
        if self._plot is None:
            self._build()
            self.show_lines(self.data, self._x_range)

    def _build(self) -> None:
        widget = pyqtgraph.PlotWidget(background=colour("base"), enableMenu=False)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._plot = plot = widget.getPlotItem()
        plot.hideButtons()
        plot.showAxis("bottom", bool(self._titles))
        plot.setMouseEnabled(False, False)
        for side, title in zip(("bottom", "left"), self._titles or ("", ""), strict=True):
            axis = plot.getAxis(side)
            axis.setPen(colour("line"))
            axis.setTextPen(colour("muted"))
            axis.setStyle(maxTickLevel=0)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title or None)
        self._fix_axis()
        for name, ink in self._lines.items():
            pen = pyqtgraph.mkPen(ink, width=round(self.devicePixelRatioF()))
            self._curves[name] = pyqtgraph.PlotCurveItem(pen=pen, antialias=True)
            plot.addItem(self._curves[name])
        self.setLayout(column(widget))
