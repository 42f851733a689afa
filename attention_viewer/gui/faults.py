"""Unexpected errors: logged, shown, and never the end of the user's work."""

import logging
import sys
import threading
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from PySide6.QtCore import QObject, Qt, Signal

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.session import Session
from attention_viewer.project.folders import user_folder
from attention_viewer.sources import redacted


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
