"""Keeping the window's memory small, and freeing it on the right thread."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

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
