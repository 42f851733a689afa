"""Single pictures: snapshots, heatmaps and contact sheets."""

import math
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from attention_viewer.arrays import Array, Image, Size, fitted, size_of
from attention_viewer.export.output import Output, provenance, provenance_of
from attention_viewer.export.staging import Protected, Staging, unique_name
from attention_viewer.files import PathLike
from attention_viewer.pipeline.summary import Summary
from attention_viewer.render.overlay import render, render_padded, shows_recorded_gaze
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style
from attention_viewer.render.surface import View
from attention_viewer.sources import encode_png

_PNG_HEADER_BYTES = 33
_OF_ONE_MOMENT = frozenset({"particles", "trails", "marker", "scanpath"})
_OF_DENSITY = frozenset({"heatmap", "spotlight", "contours"})


def save_snapshot(scene: Scene, style: Style, path: PathLike) -> None:
    """The whole frame under its layers, as a PNG file."""
    with Staging([Protected([scene.location])], overwrite=True) as staging:
        staging.file(Path(path)).write_bytes(labelled_png(render(scene, style), provenance_of(scene, style)))


def summed_style(style: Style) -> Style:
    """For a picture that stands for a stretch of time: it shows the density, and no single moment."""
    layers = style.layers - _OF_ONE_MOMENT
    return replace(style, layers=layers if layers & _OF_DENSITY else layers | {"heatmap"})


def size_within(scene: Scene, side: int) -> Size:
    """The frame's size, reduced if it is longer than `side`."""
    size = size_of(scene.frame.image)
    return fitted(size, (side, side)) if max(size) > side else size


def render_into(scene: Scene, style: Style, size: Size) -> Array:
    """RGBA of exactly this size, with black bars if the frame has another shape."""
    inner = size_of(scene.frame.image)
    if not (0 <= size[0] - inner[0] <= 1 and 0 <= size[1] - inner[1] <= 1):
        inner = fitted(inner, size)
    pixels = render_padded(scene, style, View(inner))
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


def page_picture(scene: Scene, style: Style, side: int, heat_scale: float | None = None) -> bytes:
    """A JPEG for a report. Its labels are sized for a screen with two pixels to a point, or nearly."""
    size = fitted(size_of(scene.frame.image), (side, side))
    return encode_jpeg(render(scene, style, View(size, unit=1.25, heat_scale=heat_scale)))


_PHOTO_SIDE = 1920
_TILE = (480, 360)
_MOST_TILES = 36
_GAP = 8
_PAPER = 24


class Heatmap(Output):
    def __init__(self, path: Path, style: Style) -> None:
        self._path, self._style = path, summed_style(style)

    def add_summary(self, summary: Summary) -> None:
        self._path.write_bytes(
            labelled_png(render(summary.scene, self._style), provenance_of(summary.scene, self._style))
        )


class PhotoHeatmaps(Output):
    def __init__(self, folder: Path, style: Style, staging: Staging) -> None:
        self._folder, self._style, self._staging = folder, summed_style(style), staging
        self._taken: set[str] = set()
        staging.folder(folder)

    def add_summary(self, summary: Summary) -> None:
        picture = render(summary.scene, self._style, View(size_within(summary.scene, _PHOTO_SIDE)))
        name = unique_name(Path(summary.name).stem, self._taken)
        self._staging.file(self._folder / f"{name}.jpg").write_bytes(encode_jpeg(picture, 92))


class ContactSheet(Output):
    """A folder's first photos on one picture."""

    def __init__(self, path: Path, style: Style) -> None:
        self._path, self._style = path, summed_style(style)
        self._tiles: list[Array] = []
        self._recorded, self._top_down = False, 0.0

    def add_summary(self, summary: Summary) -> None:
        self._top_down = summary.top_down
        self._recorded |= shows_recorded_gaze(summary.scene, self._style)
        if len(self._tiles) < _MOST_TILES:
            size = fitted(size_of(summary.scene.frame.image), _TILE)
            self._tiles.append(render(summary.scene, self._style, View(size)))

    def finish(self) -> None:
        columns = math.ceil(math.sqrt(len(self._tiles)))
        rows = math.ceil(len(self._tiles) / columns)
        across, down = np.max([size_of(tile) for tile in self._tiles], axis=0) + _GAP
        sheet = np.full((rows * down + _GAP, columns * across + _GAP, 3), _PAPER, np.uint8)
        for number, tile in enumerate(self._tiles):
            (row, column), (width, height) = divmod(number, columns), size_of(tile)
            left, top = (
                column * across + (across + _GAP - width) // 2,
                row * down + (down + _GAP - height) // 2,
            )
            sheet[top : top + height, left : left + width] = tile
        self._path.write_bytes(labelled_png(sheet, provenance(self._top_down, self._recorded)))
