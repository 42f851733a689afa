"""The part of a picture that a window shows, at the size at which it is shown, and the ways to draw on it."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from attention_viewer.arrays import Array, Box, Image, Size, resized, size_of
from attention_viewer.render.palettes import Colour

_FONT = cv2.FontFace("sans")
_FONT_LOCK = threading.Lock()
"""The font holds its current size, so two threads would draw each other's letters."""
_WEIGHT = 500
_BITS = 3
_INK = (14, 16, 22)


@dataclass(frozen=True)
class View:
    size: Size | None = None
    """The output's size. The default is the crop's own."""
    crop: Box | None = None
    """The part of the frame, in its pixels. The default is all of it."""
    unit: float | None = None
    """Output pixels to one unit of line width and text size. The default suits the output's size."""
    mirror: bool = False
    wipe: float = 0.0
    """The share of the width, from the left, that shows the bare picture."""
    heat_scale: float | None = None
    """The density that gets the brightest colour, where several pictures share a scale."""
    caption: bool = True
    """Whether to draw the legend, and the words that say what is predicted."""


class Scaler:
    """Crops and scales, and keeps its last result: a large photo is drawn many times."""

    def __init__(self) -> None:
        self._last: tuple[Image, Box, Size, Image] | None = None

    def __call__(self, image: Image, crop: Box, size: Size) -> Image:
        if not (self._last and self._last[0] is image and self._last[1:3] == (crop, size)):
            left, top, right, bottom = crop
            self._last = image, crop, size, resized(image[top:bottom, left:right], size)
        return self._last[3]


class Surface:
    def __init__(self, image: Image, view: View, scaler: Scaler | None = None) -> None:
        self.frame_size = size_of(image)
        left, top, right, bottom = view.crop or (0, 0, *self.frame_size)
        self.size = view.size or (right - left, bottom - top)
        self.unit = view.unit or max(0.7, max(self.size) / 1000)
        self._crop = np.array([(left, top), (right, bottom)]) / self.frame_size
        self._mirror = view.mirror
        scaled = (scaler or Scaler())(image, (left, top, right, bottom), self.size)
        self.pixels: Array = cv2.cvtColor(scaled, cv2.COLOR_RGB2RGBA)
        if view.mirror:
            cv2.flip(self.pixels, 1, dst=self.pixels)

    def place(self, fractions: Array) -> Array:
        """Points given as fractions of the frame, in output pixels."""
        inside = (fractions - self._crop[0]) / (self._crop[1] - self._crop[0])
        if self._mirror:
            inside[..., 0] = 1 - inside[..., 0]
        return inside * self.size - 0.5

    def place_pixels(self, points: Array) -> Array:
        return self.place(points / np.array(self.frame_size))

    def tint(self, levels: Array, table: Array) -> None:
        """Colour the picture by a 0 to 1 map over the whole frame."""
        from attention_viewer.render.kernels import tint

        # Smooth interpolation is slow, so it goes only part of the way, and bytes go the rest.
        coarse = max(2, self.size[0] // 4), max(2, self.size[1] // 4)
        fine = levels.shape[1] * (self._crop[1, 0] - self._crop[0, 0]) > coarse[0]
        cropped = self.resampled(
            levels, self.size if fine else coarse, cv2.INTER_LINEAR if fine else cv2.INTER_CUBIC
        )
        as_bytes = cv2.convertScaleAbs(cv2.max(cropped, 0), alpha=255)
        tint(self.pixels, cv2.resize(as_bytes, self.size, interpolation=cv2.INTER_LINEAR), table)

    def resampled(self, values: Array, size: Size, interpolation: int) -> Array:
        """The visible part of a map over the whole frame, at `size`."""
        if not self._mirror and self._crop.tolist() == [[0, 0], [1, 1]]:
            return cv2.resize(values, size, interpolation=interpolation)
        start, end = self._crop * size_of(values)
        if self._mirror:
            start[0], end[0] = end[0], start[0]
        step = (end - start) / size
        matrix = np.column_stack([np.diag(step), start + step / 2 - 0.5])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def lines(self, paths: Sequence[Array], colour: Colour, width: float = 2.2, closed: bool = True) -> None:
        """Paths in output pixels, with a dark edge so that they show on any picture."""
        from attention_viewer.render.kernels import strokes

        pairs = [np.hstack([path, np.roll(path, -1, axis=0)])[: None if closed else -1] for path in paths]
        segments = np.concatenate([np.empty((0, 4)), *pairs], dtype=np.float64).copy(order="C")
        for ink, extra in ((_INK, 0.7), (colour, 0.0)):
            strokes(self.pixels, segments, np.array(ink, np.uint8), (width / 2 + extra) * self.unit)

    def fill(self, paths: Sequence[Array], colour: Colour, opacity: float) -> None:
        """Inside the paths, but for their holes."""
        points = np.concatenate(paths)
        (left, top), (right, bottom) = (
            np.clip(each, 0, self.size).astype(int) for each in (points.min(axis=0), points.max(axis=0) + 2)
        )
        if (part := self.pixels[top:bottom, left:right]).size:
            inside = np.zeros(part.shape[:2], np.uint8)
            cv2.fillPoly(inside, [np.rint(path - (left, top)).astype(np.int32) for path in paths], (1,))
            mixing = np.column_stack([np.eye(4) * (1 - opacity), np.multiply((*colour, 255), opacity)])
            cv2.copyTo(cv2.transform(part, mixing), inside, part)

    def ring(
        self, centre: Array, radius: float, colour: Colour, width: float = 2, fill: Colour | None = None
    ) -> None:
        x, y = (np.clip(centre, -1e6, 1e6) * 2**_BITS).round().astype(int).tolist()
        reach, thickness = round(radius * self.unit * 2**_BITS), max(1, round(width * self.unit))
        strokes = [(_INK, thickness + 2), *([(fill, cv2.FILLED)] if fill else []), (colour, thickness)]
        for ink, weight in strokes:
            cv2.circle(self.pixels, (x, y), reach, (*ink, 255), weight, cv2.LINE_AA, _BITS)

    def text_width(self, words: str, size: float = 12) -> int:
        with _FONT_LOCK:
            return cv2.getTextSize((0, 0), words, (0, 0), _FONT, self.scaled(size), _WEIGHT)[2]

    def text(self, words: str, x: float, middle: float, colour: Colour, size: float = 12) -> None:
        origin = round(x), round(middle + 0.37 * self.scaled(size))
        with _FONT_LOCK:
            cv2.putText(self.pixels, words, origin, (*colour, 255), _FONT, self.scaled(size), _WEIGHT)

    def plate(self, x: float, y: float, width: int) -> tuple[int, int]:
        """Darken a strip for one line of text, kept inside the output. Returns its left and its middle."""
        height = self.scaled(22)
        left = int(max(0, min(x, self.size[0] - width)))
        top = int(max(0, min(y, self.size[1] - height)))
        strip = self.pixels[top : top + height, left : left + width]
        strip[:] = cv2.add(strip >> 2, np.array((4.0, 5.0, 8.0, 255.0)))
        return left, top + height // 2

    def tag(self, words: str, x: float, y: float, colour: Colour) -> None:
        padding = self.scaled(7)
        left, middle = self.plate(x, y, self.text_width(words) + 2 * padding)
        self.text(words, left + padding, middle, colour)

    def shows(self, points: Array) -> bool:
        """Whether the box around these output points reaches into the output."""
        return bool((points.max(axis=0) >= 0).all() and (points.min(axis=0) < self.size).all())

    def scaled(self, length: float) -> int:
        return max(1, round(length * self.unit))


_LARGEST_PIXEL = 64.0
"""Zooming stops when one pixel of the picture is this wide."""


@dataclass(frozen=True)
class Viewport:
    size: Size = (960, 540)
    """In the window's own units, which `pixel_ratio` turns into the screen's pixels."""
    pixel_ratio: float = 1.0
    zoom: float = 1.0
    """1 fits the whole picture."""
    centre: tuple[float, float] = (0.5, 0.5)
    """The point of the picture that lies in the middle, as fractions."""
    magnify: float = 1.0
    """How much larger than usual lines and text are."""
    mirror: bool = False
    wipe: float = 0.0
    heat_scale: float | None = None

    def placement(self, frame: Size) -> tuple[Array, float]:
        """The window position of the picture's corner, and window units to a pixel of the picture."""
        scale = self._allowed(self.zoom, frame) * self._fitting_scale(frame)
        extent, room = np.array(frame) * scale, np.array(self.size)
        wanted = np.clip(room / 2 - extent * self.centre, room - extent, 0)
        return np.where(extent > room, wanted, (room - extent) / 2), scale

    def view(self, frame: Size) -> View:
        """What to render so that the window can copy it pixel for pixel."""
        corner, scale = self.placement(frame)
        left, top = (math.floor(edge + 1e-6) for edge in np.maximum(-corner / scale, 0))
        right, bottom = (math.ceil(edge - 1e-6) for edge in np.minimum((self.size - corner) / scale, frame))
        width, height = (
            max(1, round(span * scale * self.pixel_ratio)) for span in (right - left, bottom - top)
        )
        unit = self.pixel_ratio * self.magnify
        return View(
            (width, height), (left, top, right, bottom), unit, self.mirror, self.wipe, self.heat_scale
        )

    def panned(self, frame: Size, shift: Array) -> "Viewport":
        return self._with_corner(frame, self.placement(frame)[0] + shift)

    def zoomed(self, frame: Size, factor: float, about: Array) -> "Viewport":
        """The window position `about` keeps showing the same point."""
        before = self._allowed(self.zoom, frame)
        zoom = self._allowed(before * factor, frame)
        corner = about + (self.placement(frame)[0] - about) * zoom / before
        return replace(self, zoom=zoom)._with_corner(frame, corner)

    def _fitting_scale(self, frame: Size) -> float:
        return min(self.size[0] / frame[0], self.size[1] / frame[1])

    def _allowed(self, zoom: float, frame: Size) -> float:
        return max(1.0, min(zoom, _LARGEST_PIXEL / self._fitting_scale(frame)))

    def _with_corner(self, frame: Size, corner: Array) -> "Viewport":
        x, y = (np.array(self.size) / 2 - corner) / (np.array(frame) * self.placement(frame)[1])
        return replace(self, centre=(float(x), float(y)))
