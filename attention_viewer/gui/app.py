"""Starting the program."""

import ctypes
import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress

import cv2
from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from attention_viewer.gui.faults import Faults
from attention_viewer.gui.theme import apply_theme
from attention_viewer.gui.window import Window
from attention_viewer.settings import Settings
from attention_viewer.sources import DEMO

_ARENA_MAX = -8


class Collector(QObject):
    """Python's cycle collector runs on whichever thread allocates, and a Qt object freed off the GUI thread
    crashes. So it is switched off, and run from a timer here.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        gc.disable()
        self._rounds = 0
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self.collect)
        self._timer.start()

    def collect(self) -> None:
        if (young := gc.get_count()[0]) > 50_000:
            gc.freeze()  # A library was imported. Looking through it would stall the window.
        elif young > 100:
            self._rounds += 1
            gc.collect(2 if self._rounds % 60 == 0 else 1 if self._rounds % 6 == 0 else 0)


def prepare(app: QApplication) -> None:
    """Set up the process for the window."""
    app.setApplicationName("Attention Viewer")
    app.setDesktopFileName("attention-viewer")
    apply_theme(app)
    Collector(app)
    # Our threads fill the cores already, and each must get its turn well within a frame.
    cv2.setNumThreads(1)
    sys.setswitchinterval(0.001)
    if sys.platform == "linux":
        # glibc gives each thread a heap, and what one frees no other can use. One heap saves about 50 MB.
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(_ARENA_MAX, 1)


def run(location: str | None, settings: Settings | None) -> int:
    app = QApplication(sys.argv[:1])
    prepare(app)
    window = Window()
    Faults(window.session).setParent(app)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.show()
    window.commands.run(lambda: window.opening.open(location or DEMO))
    if settings:
        window.session.workspace.project.update(settings=settings)
    window.projects.offer_recovery()
    app.aboutToQuit.connect(window.close)
    status = app.exec()
    if threading.active_count() > 1:
        # Work is saved by now. A thread that is compiling or connecting cannot be interrupted, and would
        # abort the process if the interpreter shut down under it.
        logging.shutdown()
        os._exit(status)
    return status
