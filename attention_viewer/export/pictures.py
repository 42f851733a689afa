"""Single pictures of scenes."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from attention_viewer.arrays import Array, Image, Size, fitted, size_of
from attention_viewer.export.options import provenance_of
from attention_viewer.export.staging import Protected, Staging
from attention_viewer.files import PathLike
from attention_viewer.render.look import Look
from attention_viewer.render.overlay import render, render_padded
from attention_viewer.render.scene import Scene
from attention_viewer.render.surface import View
from attention_viewer.sources import encode_png

_PNG_HEADER_BYTES = 33
_OF_ONE_MOMENT = frozenset({"particles", "trails", "marker"})
_OF_DENSITY = frozenset({"heatmap", "spotlight", "contours"})


def save_snapshot(scene: Scene, look: Look, path: PathLike) -> None:
    """The whole frame under its layers, as a PNG file."""
    with Staging([Protected([scene.location])], overwrite=True) as staging:
        staging.file(Path(path)).write_bytes(labelled_png(render(scene, look), provenance_of(scene, look)))


def summed_look(look: Look) -> Look:
    """For a picture that stands for a stretch of time: it shows the density, and no single moment."""
    layers = look.layers - _OF_ONE_MOMENT
    return replace(look, layers=layers if layers & _OF_DENSITY else layers | {"heatmap"})


def size_within(scene: Scene, side: int) -> Size:
    """The frame's size, reduced if it is longer than `side`."""
    size = size_of(scene.frame.image)
    return fitted(size, (side, side)) if max(size) > side else size


def render_into(scene: Scene, look: Look, size: Size) -> Array:
    """RGBA of exactly this size, with black bars if the frame has another shape."""
    inner = size_of(scene.frame.image)
    if not (0 <= size[0] - inner[0] <= 1 and 0 <= size[1] - inner[1] <= 1):
        inner = fitted(inner, size)
    pixels = render_padded(scene, look, View(inner))
    across, down = np.subtract(size, inner).tolist()
    if not (across or down):
        return pixels
    border = cv2.BORDER_REPLICATE if max(across, down) == 1 else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(pixels, down // 2, down - down // 2, across // 2, across - across // 2, border)


def labelled_png(image: Image, comment: str) -> bytes:
    """A small picture has no room for the drawn notice, so the file's comment says it too."""
    png, text = encode_png(image), b"tEXtComment\0" + comment.encode()
    chunk = struct.pack(">I", len(text) - 4) + text + struct.pack(">I", zlib.crc32(text))
    return png[:_PNG_HEADER_BYTES] + chunk + png[_PNG_HEADER_BYTES:]


def encode_jpeg(image: Image, quality: int = 88) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def page_picture(scene: Scene, look: Look, side: int, heat_scale: float | None = None) -> bytes:
    """A JPEG for a report. Its labels are sized for a screen with two pixels to a point, or nearly."""
    size = fitted(size_of(scene.frame.image), (side, side))
    return encode_jpeg(render(scene, look, View(size, unit=1.25, heat_scale=heat_scale)))
