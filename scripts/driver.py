"""Works the real window by mouse and keyboard, for the tests, the benchmarks and the fault trials."""

import os
import subprocess
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from attention_viewer.gui.app import prepare
from attention_viewer.gui.window import Window

LEFT, RIGHT, MIDDLE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton
_NO_KEYS = Qt.KeyboardModifier.NoModifier

Place = tuple[float, float]


def application() -> QApplication:
    """Set the process up as the program does."""
    app = QApplication([])
    prepare(app)
    app.setQuitOnLastWindowClosed(False)
    return app


def resident_megabytes() -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) * 1024 / 1e6


def idle(seconds: float) -> None:
    """Run the event loop. Unlike QTest's wait, this leaves the interpreter to the other threads."""
    loop = QEventLoop()
    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(round(seconds * 1000))
    loop.exec()


def until(condition: Callable[[], Any], seconds: float = 15) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Nothing happened within {seconds} s.")
        idle(0.002)
    return result


class Driver:
    def __init__(self, size: tuple[int, int] = (1366, 740)) -> None:
        self.window = Window()
        self.session, self.canvas, self.side = self.window.session, self.window.canvas, self.window.side
        self.playback, self.workspace = self.session.playback, self.session.workspace
        self.window.resize(*size)
        self.window.show()
        self.activate()

    @property
    def notices(self) -> str:
        return "\n".join(self.session.notices.texts.values())

    def activate(self, window: QWidget | None = None) -> None:
        (window or self.window).activateWindow()
        QTest.qWaitForWindowActive(window or self.window, 500)

    def open(self, location: object, paused: bool = True) -> None:
        before = self.playback.source
        self.window.opening.open(str(location))
        until(lambda: self.playback.source not in (before, None))
        self.settled()
        if paused:
            self.playback.pause()
            self.settled()

    def settled(self) -> None:
        """Wait until the frame that was asked for is on screen, with its overlay."""

        def arrived() -> bool:
            shown, playback = self.canvas.on_screen, self.playback
            if not (shown and shown.scene.attention and shown.delivery.source is playback.source):
                return False
            if shown.scene.is_provisional:
                return False
            return playback.playing or (
                shown is playback.picture and shown.scene.frame.index == playback.index
            )

        until(arrived)

    def seek(self, index: int) -> None:
        self.playback.seek(index)
        self.settled()

    def keys(self, *sequences: str) -> None:
        for sequence in sequences:
            QTest.keySequence(QApplication.focusWidget() or self.canvas, QKeySequence(sequence))

    def command(self, title: str) -> None:
        self.window.commands.by_title[title].trigger()

    def press(self, text: str, within: QWidget | None = None) -> None:
        """Click the visible button or check box with this text."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        button = until(
            lambda: next((b for b in buttons if b.text() == text and b.isVisible() and b.isEnabled()), None),
            60,
        )
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    def on_canvas(self, place: Place) -> QPoint:
        return QPoint(*self.canvas.to_widget(np.array(place)).round().astype(int).tolist())

    def click(self, place: Place, button: Qt.MouseButton = LEFT) -> None:
        QTest.mouseClick(self.canvas, button, pos=self.on_canvas(place))

    def drag(self, *places: Place, button: Qt.MouseButton = LEFT) -> None:
        points = [self.on_canvas(place) for place in places]
        QTest.mousePress(self.canvas, button, _NO_KEYS, points[0])
        for point in points[1:]:
            QTest.mouseMove(self.canvas, point)
        QTest.mouseRelease(self.canvas, button, _NO_KEYS, points[-1])

    def trained(self) -> None:
        """Wait until the overlay on screen comes from the labels as they are."""
        training = self.session.training

        def shown() -> bool:
            scene = self.canvas.on_screen and self.canvas.on_screen.scene
            if not (training.is_current and scene and scene.regions):
                return False
            used, newest = scene.regions.classifier, training.classifier
            return used is None or (newest is not None and used.model is newest.model)

        until(shown)

    def jobs_done(self) -> None:
        until(lambda: not self.session.jobs.visible, 600)

    def close(self) -> None:
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
