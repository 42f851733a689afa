"""Starting the program."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable

import cv2
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from attention_viewer.errors import STOP_SIGNALS
from attention_viewer.gui.faults import Faults
from attention_viewer.gui.memory import Collector
from attention_viewer.gui.theme import apply_theme
from attention_viewer.gui.window import Window
from attention_viewer.project import Document
from attention_viewer.settings import Settings
from attention_viewer.sources import DEMO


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
    status = app.exec()
    if threading.active_count() > 1:
        # Work is saved by now. A thread that is compiling or connecting cannot be interrupted, and would
        # abort the process if the interpreter shut down under it.
        logging.shutdown()
        os._exit(status)
    return status
