import gc
import threading

import cv2
import pytest
import shiboken6
from PySide6.QtWidgets import QApplication, QInputDialog

from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.theme import apply_theme
from scripts.driver import Driver
from tests.devices import StandInCamera
from tests.media import write_video


@pytest.fixture(scope="session")
def themed(qapp):
    apply_theme(qapp)


@pytest.fixture
def start(themed, qtbot):
    """Opens windows. The test fails on an unexpected error, or if a thread or a window is left behind."""
    drivers, faults, threads = [], [], set(threading.enumerate())
    gc.disable()  # As in the program.

    def start():
        drivers.append(Driver())
        drivers[-1].session.notices.faulted.connect(faults.append)
        return drivers[-1]

    yield start
    for driver in drivers:
        if shiboken6.isValid(driver.window):
            driver.close()
    gc.collect()
    gc.enable()
    for fault in faults:
        raise fault
    assert set(threading.enumerate()) <= threads
    assert not [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]


@pytest.fixture
def app(start):
    return start()


@pytest.fixture
def clip(tmp_path):
    return write_video(tmp_path / "clip.mp4", 90)


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", device := StandInCamera(30))
    return device


@pytest.fixture
def answers(monkeypatch):
    """What the user gives to the next file dialogs and text prompts."""
    queue = []
    monkeypatch.setattr(Picker, "_ask", lambda *arguments, **options: [queue.pop(0)])
    monkeypatch.setattr(QInputDialog, "getText", lambda *arguments, **options: (queue.pop(0), True))
    return queue
