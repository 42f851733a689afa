"""Turning decoded video frames into upright RGB images with square pixels."""

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter

from attention_viewer.arrays import Image, Size, fitted

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


class Upright:
    """The conversion for one stream. Later frames of another size are scaled to the first one's."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self._width = max(1, round(first.width * aspect)) if 0.1 < aspect < 10 else first.width
        self._height = first.height
        self._reformatter = VideoReformatter()
        matrix = first.side_data.get(Type.DISPLAYMATRIX)
        (a, b), (c, d) = (
            np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
        )
        self._transposed = abs(b) > abs(a)
        self._flip = _FLIP_CODES.get((c < 0, b < 0) if self._transposed else (a < 0, d < 0))

    def limit(self, side: int) -> None:
        if max(self._width, self._height) > side:
            self._width, self._height = fitted((self._width, self._height), (side, side))

    @property
    def size(self) -> Size:
        return (self._height, self._width) if self._transposed else (self._width, self._height)

    def __call__(self, frame: av.VideoFrame) -> Image:
        rgb = self._reformatter.reformat(frame, self._width, self._height, "rgb24", threads=1)
        image: Image = rgb.to_ndarray()
        if self._transposed:
            image = cv2.transpose(image)
        if self._flip is not None:
            image = cv2.flip(image, self._flip)
        # Kept for long, FFmpeg's aligned buffers fragment the heap, so the frame gets memory of its own.
        return image if image.flags.owndata else image.copy()
