"""Making the actions behind menus, buttons and keys."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from attention_viewer.gui.theme import icon
from attention_viewer.gui.widgets.notices import Notices

Key = str | QKeySequence.StandardKey


class Commands:
    def __init__(self, owner: QWidget, notices: Notices) -> None:
        self._owner, self._notices = owner, notices
        self.by_title: dict[str, QAction] = {}

    def add(
        self,
        menu: QMenu | None,
        title: str,
        run: Callable[[], object],
        keys: Key | Sequence[Key] = (),
        picture: str = "",
        checked: bool | None = None,
        within: QWidget | None = None,
    ) -> QAction:
        """With `within`, the keys work only there, so that sliders and check boxes elsewhere keep theirs."""
        action = QAction(title, self._owner, checkable=checked is not None, checked=bool(checked))
        action.setShortcuts(list(dict.fromkeys(_sequences([keys] if isinstance(keys, Key) else keys))))
        plain = title.replace("&", "").rstrip("…")
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{plain} ({shortcut})" if shortcut else plain)
        if picture:
            action.setIcon(icon(picture))
            action.setIconVisibleInMenu(False)
        if within:
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        (within or self._owner).addAction(action)
        if menu:
            menu.addAction(action)
        action.triggered.connect(lambda: self.run(run))
        self.by_title[plain] = action
        return action

    def run(self, command: Callable[[], object]) -> None:
        with self._notices.catching():
            command()


def _sequences(keys: Sequence[Key]) -> list[QKeySequence]:
    return [
        sequence
        for key in keys
        for sequence in ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
    ]
