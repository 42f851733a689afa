"""Decoding with PyAV: opening containers, and turning their frames into upright sRGB images."""

from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.video.reformatter import Colorspace, VideoReformatter

from attention_viewer.arrays import Array, Image, Size, fitted, resized
from attention_viewer.sources.colour import AUTO, choose_backdrop, flattened, is_transparent, srgb_converter

DEMUX_ERRORS = (av.FFmpegError, IndexError)
"""PyAV raises the second when damage makes a stream appear that the header did not list."""

PYAV = int(av.__version__.partition(".")[0])
"""The major version. Each Python and system that we support installs another."""
# Before version 19, a tag that is not UTF-8 would stop the whole file from opening.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if PYAV < 19 else {}
ONE_THREAD: dict[str, Any] = {"threads": 1} if PYAV >= 17 else {}
"""For `reformat`, which before version 17 never used more."""
# Before version 17, a frame's colour matrix is used only if the result is said to have another.
_REFORMAT = ONE_THREAD or {"dst_colorspace": Colorspace.ITU601}

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}
_UNTAGGED = 2


def open_input(address: str, options: dict[str, str], **more: Any) -> InputContainer:
    # Plain options also go to each stream, which crashes version 15 on an MPEG program stream.
    more["options" if PYAV >= 16 else "container_options"] = options
    return av.open(address, "r", **more, **_LENIENT_TAGS)


class FrameConverter:
    """The conversion for one stream. Later frames of another size are scaled to the first one's."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame, backdrop: str = AUTO) -> None:
        aspect = float(stream.sample_aspect_ratio or 1)
        self._size = max(1, round(first.width * aspect)) if 0.1 < aspect < 10 else first.width, first.height
        self._reformatter = VideoReformatter()
        matrix = first.side_data.get(Type.DISPLAYMATRIX)
        (a, b), (c, d) = (
            np.eye(2) if matrix is None else np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
        )
        self._transposed = abs(b) > abs(a)
        self._flip = _FLIP_CODES.get((c < 0, b < 0) if self._transposed else (a < 0, d < 0))
        codec = stream.codec_context
        self._to_srgb = srgb_converter(int(codec.color_primaries), int(codec.color_trc))
        self.backdrop = backdrop
        self.has_alpha = any(part.is_alpha for part in first.format.components) or first.format.has_palette
        self.is_transparent = self.has_alpha and is_transparent(first.to_ndarray(format="rgba"))

    @property
    def size(self) -> Size:
        return self._size[::-1] if self._transposed else self._size

    def limit(self, side: int) -> None:
        if max(self._size) > side:
            self._size = fitted(self._size, (side, side))

    def settle_backdrop(self, typical: av.VideoFrame) -> None:
        """Choose once, since a backdrop that changed on the way would draw attention itself."""
        if self.backdrop == AUTO:
            self.backdrop = choose_backdrop(typical.to_ndarray(format="rgba"))

    def __call__(self, frame: av.VideoFrame) -> Image:
        # Scaling would blend the two fields, so it waits until one is gone.
        size = (frame.width, frame.height) if frame.interlaced_frame else self._size
        image = self._in_srgb(frame, size)
        if frame.interlaced_frame:
            image = resized(_deinterlaced(image), self._size)
        if self._transposed:
            image = cv2.transpose(image)
        if self._flip is not None:
            image = cv2.flip(image, self._flip)
        # Kept for long, FFmpeg's aligned buffers fragment the heap, so the frame gets memory of its own.
        return image if image.flags.owndata else image.copy()

    def _in_srgb(self, frame: av.VideoFrame, size: Size) -> Image:
        # Players take untagged HD for BT.709, and FFmpeg would take it for BT.601.
        is_hd = max(frame.width, frame.height) >= 1280 or min(frame.width, frame.height) > 576
        matrix = (
            Colorspace.ITU709
            if is_hd and frame.colorspace == _UNTAGGED and "yuv" in frame.format.name
            else None
        )
        form = "rgb48le" if self._to_srgb else "rgba" if self.has_alpha else "rgb24"
        pixels = self._reformatter.reformat(frame, *size, form, matrix, **_REFORMAT).to_ndarray()
        if self._to_srgb:
            return self._to_srgb(pixels)
        if not self.has_alpha:
            return pixels
        if not is_transparent(pixels):
            return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
        self.settle_backdrop(frame)
        return flattened(pixels, self.backdrop)


def _deinterlaced(image: Array) -> Image:
    """Each odd line is held between its two neighbours, which keeps still detail and removes combing.

    It needs no other frame, so a seek gives exactly what playing does.
    """
    result = image.copy()
    if len(image) > 2:
        above, below = image[:-2:2], image[2::2]
        result[1:-1:2] = cv2.min(cv2.max(image[1:-1:2], cv2.min(above, below)), cv2.max(above, below))
        if len(image) % 2 == 0:
            result[-1] = image[-2]
    return result
