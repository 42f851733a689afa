"""Starting the program, with its garbage collector and its hooks for unexpected errors."""

import ctypes
import gc
import logging
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler

import cv2
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from attention_viewer.errors import STOP_SIGNALS, AttentionViewerError
from attention_viewer.files import user_folder
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import apply_theme
from attention_viewer.gui.window import Window
from attention_viewer.project import Document
from attention_viewer.settings import Settings
from attention_viewer.sources import DEMO, redacted


def prepare(app: QApplication) -> None:
    """Set up the process for the window."""
    app.setApplicationName("Attention Viewer")
    app.setDesktopFileName("attention-viewer")
    apply_theme(app)
    Collector(app)
    # Our threads fill the cores already, and each must get its turn well within a frame.
    cv2.setNumThreads(1)
    sys.setswitchinterval(0.001)


def run(location: str | None, adjust: Callable[[Document], Settings] | None) -> int:
    """`adjust` gives the settings that the command line asks for, which last for this run."""
    app = QApplication(sys.argv[:1])
    prepare(app)
    window = Window()
    Faults(window.session).setParent(app)
    for number in (signal.SIGINT, *STOP_SIGNALS):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    window.commands.run(lambda: window.opening.open(location or DEMO))
    if adjust:
        window.session.try_settings(adjust(window.session.workspace.document))
    window.projects.offer_recovery()
    app.aboutToQuit.connect(window.close)
    return app.exec()


_ARENA_MAX = -8
_LIBRARY_OBJECTS = 20_000
"""This many new objects that last mean that a library was imported."""


class Collector(QObject):
    """Python's cycle collector runs on whichever thread allocates, and a Qt object freed off the GUI thread
    crashes. So it is switched off, and run from a timer here.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        gc.freeze()
        self._rounds = 0
        libc = ctypes.CDLL(None) if sys.platform == "linux" else None
        self._glibc = libc if hasattr(libc, "malloc_trim") else None
        if self._glibc:  # It gives each thread a heap, and what one frees no other can use.
            self._glibc.mallopt(_ARENA_MAX, 1)
        self._timer = QTimer(self, interval=250)
        self._timer.timeout.connect(self.collect)
        self._timer.start()

    def collect(self) -> None:
        if (young := gc.get_count()[0]) < 100:
            return
        self._rounds += 1
        gc.collect(2 if self._rounds % 120 == 0 else 1 if self._rounds % 12 == 0 else 0)
        if young > _LIBRARY_OBJECTS:
            gc.freeze()  # Looking through them again and again would stall the window.
        if self._glibc:
            self._glibc.malloc_trim(0)


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redacted(super().format(record))


class Faults(QObject):
    """Takes over the hooks for uncaught errors, on every thread."""

    _raised = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._seen: set[str] = set()
        self.path = user_folder("logs") / "attention-viewer.log"
        self.handler = RotatingFileHandler(
            self.path,
            maxBytes=1_000_000,
            backupCount=2,
            encoding="utf-8",
            errors="backslashreplace",
            delay=True,
        )
        self.handler.setFormatter(_Redacting("%(asctime)s %(levelname)s %(threadName)s %(message)s"))
        logging.getLogger("attention_viewer").addHandler(self.handler)
        self._raised.connect(self._handle, Qt.ConnectionType.QueuedConnection)
        session.notices.faulted.connect(self._raised)
        sys.excepthook = lambda kind, error, trace: self._raised.emit(error)
        threading.excepthook = lambda raised: self._raised.emit(raised.exc_value)

    def _handle(self, error: BaseException) -> None:
        if isinstance(error, AttentionViewerError):
            self._session.notices.report(error)
            return
        place = "".join(traceback.format_tb(error.__traceback__))
        if place in self._seen:  # It may come again with every frame.
            return
        self._seen.add(place)
        with suppress(OSError):
            logging.getLogger(__name__).error("Unexpected error", exc_info=error)
        saved = (
            "Your work is saved."
            if self._session.workspace.autosave.flush()
            else "Your work could not be saved."
        )
        self._session.notices.warn(
            f"Something went wrong ({type(error).__name__}). {saved} The details are in {self.path}", "fault"
        )
