"""Small line plots. pyqtgraph is slow to import, so it loads on another thread after the first picture."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy, QWidget

from attention_viewer.arrays import Array
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets import column

Values = Sequence[float] | Array


class _Library(QObject):
    loaded = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.module: Any = None
        threading.Thread(target=self._load, name="plot loader").start()

    def _load(self) -> None:
        import pyqtgraph

        self.module = pyqtgraph
        self.loaded.emit()


_library = cache(_Library)


class Plot(QWidget):
    """`lines` gives each line's colour by name. `ticks` fixes the left axis, and labels it by value."""

    def __init__(
        self, name: str, lines: Mapping[str, QColor], ticks: Mapping[float, str] | None = None
    ) -> None:
        super().__init__(accessibleName=name)
        self.data: dict[str, tuple[Values, Values]] = {}
        self._lines, self._ticks = lines, ticks
        self._x_range: tuple[float, float] | None = None
        self._curves: dict[str, Any] = {}
        self._plot: Any = None
        self._asked = False

    def show_lines(
        self, data: Mapping[str, tuple[Values, Values]], x_range: tuple[float, float] | None = None
    ) -> None:
        self.data, self._x_range = dict(data), x_range
        if not self._asked:
            self._asked = True
            _library().loaded.connect(self._draw, Qt.ConnectionType.QueuedConnection)
        self._draw()

    def _draw(self) -> None:
        if not (graphs := _library().module):
            return
        if self._plot is None:
            self._build(graphs)
        for name, curve in self._curves.items():
            x, y = self.data.get(name, ([], []))
            curve.setData(np.asarray(x, float), np.asarray(y, float), connect="finite")
        if self._x_range and self._x_range != tuple(self._plot.viewRange()[0]):
            self._plot.setXRange(*self._x_range, padding=0)

    def _build(self, graphs: Any) -> None:
        widget = graphs.PlotWidget(background=colour("base"), enableMenu=False)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._plot = plot = widget.getPlotItem()
        plot.hideButtons()
        plot.hideAxis("bottom")
        plot.setMouseEnabled(False, False)
        axis = plot.getAxis("left")
        axis.setPen(colour("line"))
        axis.setTextPen(colour("muted"))
        axis.setStyle(maxTickLevel=0)
        axis.enableAutoSIPrefix(False)
        if self._ticks:
            axis.setTicks([list(self._ticks.items())])
            plot.setYRange(min(self._ticks), max(self._ticks), padding=0.16)
        for name, ink in self._lines.items():
            self._curves[name] = graphs.PlotCurveItem(pen=graphs.mkPen(ink), antialias=True)
            plot.addItem(self._curves[name])
        self.setLayout(column(widget))
