"""The base of all tools, which by itself lets every drag pan."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter

from attention_viewer.arrays import Array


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
