"""Controls that the panels share. A click leaves the keyboard with the picture; Tab reaches them all."""

import html
import math
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from attention_viewer.gui.theme import icon

Part = QWidget | QLayout | None
"""None is empty space that stretches."""

Made = TypeVar("Made", bound=QObject)

_TAB = Qt.FocusPolicy.TabFocus


def configured(made: Made, **properties: Any) -> Made:
    """Set Qt properties by name. Constructors take these too, but their stubs omit inherited ones."""
    for name, value in properties.items():
        if not made.setProperty(name, value.value if isinstance(value, Enum) else value):
            raise TypeError(f"{type(made).__name__} has no property {name} that takes {value!r}.")
    return made


def label(text: str = "", role: str = "", wrap: bool | None = None) -> QLabel:
    """Users' text stays text: it is never read as markup."""
    made = QLabel(
        text,
        textFormat=Qt.TextFormat.PlainText,
        wordWrap=role in ("hint", "warning") if wrap is None else wrap,
    )
    made.setProperty("role", role)
    made.setIndent(0)
    return made


def tip(text: str) -> str:
    """As markup, a tooltip wraps."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def _filled(layout: QBoxLayout, parts: Sequence[Part], spacing: int, margin: int) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: Part, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def button(text: str, clicked: Callable[[], object], help: str = "", primary: bool = False) -> QPushButton:
    made = configured(QPushButton(text), toolTip=tip(help), focusPolicy=_TAB, autoDefault=False)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: clicked())
    return made


def action_button(action: QAction, text: bool = False) -> QToolButton:
    made = configured(QToolButton(), focusPolicy=_TAB, iconSize=QSize(18, 18))
    made.setDefaultAction(action)
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def check(text: str, clicked: Callable[[bool], object], help: str = "") -> QCheckBox:
    made = configured(QCheckBox(text), toolTip=tip(help), focusPolicy=_TAB)
    made.clicked.connect(lambda: clicked(made.isChecked()))
    return made


def later(owner: QObject, milliseconds: int, then: Callable[[], object]) -> QTimer:
    """A timer that calls once, this long after it was last started."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(then)
    return timer


class Choice(QComboBox):
    """Values by their titles. `chosen` is called for the user's choices only."""

    def __init__(self, options: Mapping[str, Any], chosen: Callable[[Any], object], name: str = "") -> None:
        super().__init__()
        configured(self, focusPolicy=_TAB, accessibleName=name, minimumContentsLength=4)
        self._values: list[Any] = []
        self.offer(options)
        self.activated.connect(lambda index: chosen(self._values[index]))

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def offer(self, options: Mapping[str, Any]) -> None:
        if list(options.items()) != [(self.itemText(i), value) for i, value in enumerate(self._values)]:
            self.clear()
            self.addItems(list(options))
            self._values = list(options.values())

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The wheel scrolls the panel.


class _Groove(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(QWidget):
    """A titled slider over real numbers. `moved` is emitted for the user's changes only."""

    moved = Signal(float)
    _STEPS = 200

    def __init__(
        self,
        title: str,
        help: str,
        low: float = 0,
        high: float = 1,
        logarithmic: bool = False,
        form: Callable[[float], str] = "{:.0%}".format,
    ) -> None:
        super().__init__(toolTip=tip(help))
        self._warp: Callable[[float], float] = math.log if logarithmic else float
        self._unwarp: Callable[[float], float] = math.exp if logarithmic else float
        self._low, self._high, self._form = low, high, form
        self._span = self._warp(high) - self._warp(low)
        self.groove = configured(
            _Groove(Qt.Orientation.Horizontal), maximum=self._STEPS, focusPolicy=_TAB, accessibleName=title
        )
        self.groove.setSingleStep(2)
        self.groove.setPageStep(20)
        self._value = label(role="hint", wrap=False)
        self.setLayout(column(row(label(title), None, self._value), self.groove, spacing=1))
        self.groove.valueChanged.connect(self._slid)

    def show_value(self, value: float) -> None:
        self._value.setText(self._form(value))
        with QSignalBlocker(self.groove):
            self.groove.setValue(
                round((self._warp(value) - self._warp(self._low)) / self._span * self._STEPS)
            )

    def _slid(self, step: int) -> None:
        value = self._unwarp(self._warp(self._low) + self._span * step / self._STEPS)
        value = min(max(float(f"{value:.3g}"), self._low), self._high)
        self._value.setText(self._form(value))
        self.moved.emit(value)


class Fold(QWidget):
    """A heading that shows or hides what lies under it."""

    def __init__(self, title: str, *parts: Part) -> None:
        super().__init__()
        self.opener = configured(
            QToolButton(), text=title, checkable=True, focusPolicy=_TAB, icon=icon("next")
        )
        self.opener.setProperty("role", "fold")
        self.opener.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._content = boxed(column(*parts, spacing=7, margin=4))
        self._content.hide()
        self.opener.toggled.connect(self._show)
        self.setLayout(column(self.opener, self._content, spacing=2))

    def _show(self, is_open: bool) -> None:
        self.opener.setIcon(icon("down" if is_open else "next"))
        self._content.setVisible(is_open)


def two_columns(widgets: Sequence[QWidget]) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(6)
    for number, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(number, 2))
    return grid


def plain_table(table: QTableView, name: str) -> None:
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setFocusPolicy(_TAB)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 7)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)


class TextTable(QTableWidget):
    """A short table of text. The first column takes the spare width."""

    def __init__(self, name: str, titles: Sequence[str] = ()) -> None:
        super().__init__()
        plain_table(self, name)
        self.set_titles(titles)

    def set_titles(self, titles: Sequence[str], stretch: bool = True) -> None:
        self.setColumnCount(len(titles))
        self.setHorizontalHeaderLabels(list(titles))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        if titles and stretch:
            self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.setRowCount(len(rows))
        for number, cells in enumerate(rows):
            for place, text in enumerate(cells[: self.columnCount()]):
                if item := self.item(number, place):
                    item.setText(text)
                else:
                    self.setItem(number, place, QTableWidgetItem(text))

    def fit_rows(self, count: int) -> None:
        line = self.verticalHeader().defaultSectionSize()
        self.horizontalHeader().setFixedHeight(line + 2)
        self.setFixedHeight((count + 1) * line + 6)
