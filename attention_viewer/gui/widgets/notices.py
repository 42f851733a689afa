"""Messages that float over the picture, so that nothing moves under the pointer and nothing blocks."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QFrame, QToolButton, QWidget

from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.files import readable
from attention_viewer.gui.theme import icon
from attention_viewer.gui.widgets.controls import button, configured, label, later, row
from attention_viewer.sources import redacted

Offers = Mapping[str, Callable[[], object]]

_MOST = 3
_WIDEST = 680


class Notices(QObject):
    """A new message replaces the one with the same key."""

    faulted = Signal(object)
    """An error that is no mistake of the user's."""

    def __init__(self) -> None:
        super().__init__()
        self._host: QWidget | None = None
        self._cards: dict[str, QFrame] = {}
        self.texts: dict[str, str] = {}

    def float_over(self, host: QWidget) -> None:
        if self._host:
            self._host.removeEventFilter(self)
        self._host = host
        host.installEventFilter(self)
        self._arrange()

    def tell(
        self, text: str, key: str = "news", offers: Offers | None = None, seconds: float | None = 5
    ) -> None:
        self._show(key, text, offers or {}, seconds, error=False)

    def warn(self, text: str, key: str = "error", offers: Offers | None = None) -> None:
        self._show(key, text, offers or {}, None, error=True)

    def clear(self, *keys: str) -> None:
        for key in keys:
            if card := self._cards.pop(key, None):
                del self.texts[key]
                card.hide()
                card.deleteLater()
        self._arrange()

    def report(self, error: BaseException) -> None:
        if not isinstance(error, AttentionViewerError):
            self.faulted.emit(error)
        elif not isinstance(error, Cancelled):
            self.warn(str(error))

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show a user's mistake, and carry on."""
        try:
            yield
        except AttentionViewerError as error:
            self.report(error)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._arrange()
        return False

    def _show(self, key: str, text: str, offers: Offers, seconds: float | None, error: bool) -> None:
        text = readable(redacted(text))[:700]
        if self.texts.get(key) == text and not (offers or seconds):
            return
        self.clear(key)
        card = configured(QFrame(self._host), objectName="notice")
        card.setProperty("error", error)
        card.setCursor(Qt.CursorShape.ArrowCursor)
        card.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        close = configured(
            QToolButton(), icon=icon("close"), accessibleName="Dismiss", focusPolicy=Qt.FocusPolicy.TabFocus
        )
        close.clicked.connect(lambda: self.clear(key))
        buttons = [button(title, partial(self._accept, key, offer)) for title, offer in offers.items()]
        layout = row(label(text, wrap=True), *buttons, close)
        layout.setContentsMargins(12, 5, 5, 5)
        layout.setStretch(0, 1)
        card.setLayout(layout)
        if seconds:
            later(card, round(seconds * 1000), close.click).start()
        self._cards[key], self.texts[key] = card, text
        self._arrange()

    def _accept(self, key: str, offer: Callable[[], object]) -> None:
        self.clear(key)
        with self.catching():
            offer()

    def _arrange(self) -> None:
        if not (host := self._host):
            return
        top = 8
        for number, (key, card) in enumerate(reversed(self._cards.items())):
            if card.parentWidget() is not host:
                card.setParent(host)
            card.ensurePolished()
            buttons = sum(child.sizeHint().width() + 6 for child in card.findChildren(QAbstractButton))
            width = min(
                card.fontMetrics().horizontalAdvance(self.texts[key]) + buttons + 30,
                _WIDEST,
                host.width() - 16,
            )
            card.setGeometry((host.width() - width) // 2, top, width, card.heightForWidth(width))
            card.setVisible(number < _MOST)
            top += card.height() + 6
