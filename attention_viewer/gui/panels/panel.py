"""What the tabs have in common."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QScrollArea

from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.canvas import Tool
from attention_viewer.gui.widgets.controls import (
    Part,
    boxed,
    button,
    check,
    column,
    configured,
    later,
    two_columns,
)
from attention_viewer.render.style import LAYERS


class Panel(QScrollArea):
    """Shows the session's state while it is visible. Its `tool` is the pointer's while it is in front."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        configured(self, widgetResizable=True, focusPolicy=Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.session = session
        self.tool = Tool()
        self.layer_checks: dict[str, QCheckBox] = {}
        self._soon = later(self, 60, self._refresh_all)

    def fill(self, *parts: Part) -> None:
        self.setWidget(boxed(column(*parts, spacing=7, margin=12)))
        self.follow(self.session.workspace.changed)

    def follow(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.refresh_soon)

    def refresh_soon(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def brought_up(self, in_front: bool) -> None:
        """Called when the tab comes to the front, and when it leaves."""

    def refresh(self) -> None:
        """Bring the widgets up to date."""

    def button(
        self, text: str, run: Callable[[], object], help: str = "", primary: bool = False
    ) -> QPushButton:
        return button(text, partial(self.guarded, run), help, primary)

    def guarded(self, run: Callable[[], object]) -> None:
        with self.session.notices.catching():
            run()

    def layers(self, names: Iterable[str]) -> QGridLayout:
        show = self.session.workspace.show_layer
        checks = {
            name: check(LAYERS[name].title, partial(show, name), LAYERS[name].caption) for name in names
        }
        self.layer_checks |= checks
        return two_columns(list(checks.values()))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_all()

    def _refresh_all(self) -> None:
        for name, box in self.layer_checks.items():
            box.setChecked(name in self.session.workspace.document.style.layers)
        self.refresh()
