"""Cameras."""

import sys
import threading
import time
from collections.abc import Iterator
from itertools import count, islice

import cv2

from attention_viewer.arrays import Image, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.sources.source import Frame, Source

_BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_STALL_SECONDS = 5.0
"""A camera may take this long to wake, or to give its next frame."""
_HICCUP_SECONDS = 1.0
"""Once it has worked, reads that keep failing for this long mean that it is gone."""
_RETRY_SECONDS = 0.03


def list_cameras() -> dict[str, str]:
    """Each camera's name by its location, such as "camera:0". No camera is opened."""
    from cv2_enumerate_cameras import enumerate_cameras

    return {f"camera:{camera.index}": camera.name for camera in enumerate_cameras(_BACKEND)}


def ask_permission() -> None:
    """Have macOS show its prompt, which OpenCV can do only on the main thread. No camera is started."""
    if sys.platform == "darwin":
        import AVFoundation

        device, video = AVFoundation.AVCaptureDevice, AVFoundation.AVMediaTypeVideo
        if device.authorizationStatusForMediaType_(video) == AVFoundation.AVAuthorizationStatusNotDetermined:
            device.requestAccessForMediaType_completionHandler_(video, lambda granted: None)


def _number(location: str) -> int:
    digits = location.partition(":")[2].strip()
    if not digits.isdecimal() or int(digits) > 99:
        raise AttentionViewerError(f'A camera is named by its number, as in "camera:0", not "{location}".')
    return int(digits)


class Camera(Source):
    """A thread drains the driver's buffer, so a slow reader always gets the newest frame."""

    is_live = is_paced = True

    def __init__(self, location: str) -> None:
        number = _number(location)
        super().__init__(f"Camera {number}", f"camera:{number}")
        self._device = cv2.VideoCapture(number, _BACKEND)
        if not self._device.isOpened():
            self._device.release()
            raise AttentionViewerError(
                f"Cannot open camera {number}. It is unplugged, busy in another program, or not permitted."
            )
        # Uncompressed 720p is too much for USB 2 at 30 frames a second.
        self._device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        self._device.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
        self._device.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
        self.fps = max(self._device.get(cv2.CAP_PROP_FPS), 0) or 30.0
        self._newest: tuple[int, float, Image] | None = None
        self._running = True
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._drain, name="camera", daemon=True)
        self._thread.start()
        try:
            self.size = size_of(self._after(-1).image)
        except AttentionViewerError:
            self.close()
            raise

    def frames(self, start: int = 0, stop: int | None = None, stride: int = 1) -> Iterator[Frame]:
        return islice(self._newest_frames(), start, stop, stride)

    def close(self) -> None:
        self._running = False
        self._thread.join(_STALL_SECONDS)

    def _newest_frames(self) -> Iterator[Frame]:
        frame = self._after(-1)
        while True:
            yield frame
            frame = self._after(frame.index)

    def _after(self, index: int) -> Frame:
        with self._changed:
            self._changed.wait_for(
                lambda: not self._running or (self._newest is not None and self._newest[0] > index),
                _STALL_SECONDS,
            )
            newest = self._newest
        if newest is None or newest[0] <= index:
            raise AttentionViewerError(
                f"{self.name} sends no picture. It is unplugged, or busy in another program."
            )
        return Frame(
            newest[0], newest[1], cv2.cvtColor(newest[2], cv2.COLOR_BGR2RGB), ref=self.ref(newest[0])
        )

    def _read(self, patience: float) -> Image | None:
        deadline = time.perf_counter() + patience
        while self._running:
            delivered, image = self._device.read()
            if delivered and image is not None and image.size:
                return image
            if time.perf_counter() > deadline:
                break
            time.sleep(_RETRY_SECONDS)
        return None

    def _drain(self) -> None:
        began = None
        try:
            for index in count():
                if (image := self._read(_HICCUP_SECONDS if index else _STALL_SECONDS)) is None:
                    break
                now = time.perf_counter()
                began = began or now
                with self._changed:
                    self._newest = index, now - began, image
                    self._changed.notify_all()
        finally:
            self._device.release()
            with self._changed:
                self._running = False
                self._changed.notify_all()
