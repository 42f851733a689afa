"""The built-in demo: three drawn scenes, with a cut between each."""

from collections.abc import Sequence
from functools import cache
from math import cos, pi, sin

import cv2
import numpy as np
import PIL.Image
from PIL import ImageColor, ImageDraw, ImageFont

from attention_viewer.arrays import Array, Image, Size
from attention_viewer.sources.source import Frame, SeekableSource

DEMO = "demo"

_SIZE = (1280, 720)
_SCENE_SECONDS = 8
_SHORE = 500
_SUBPIXEL_BITS = 4


class Demo(SeekableSource):
    size = _SIZE
    fps = 30.0

    def __init__(self) -> None:
        super().__init__("Demo", DEMO)
        self.times = np.arange(len(_SCENES) * _SCENE_SECONDS * self.fps) / self.fps

    def read(self, index: int) -> Frame:
        time = float(self.times[index])
        scene, elapsed = divmod(time, _SCENE_SECONDS)
        return Frame(index, time, _SCENES[int(scene)](elapsed), ref=self.ref(index))

    def reopen(self) -> "Demo":
        return self


@cache
def _lake_backdrop() -> Image:
    image = gradient(_SIZE, {0: "#16224a", 0.35: "#45508c", 0.58: "#b9808f", 0.7: "#f0b48a", 1: "#f0b48a"})
    glow(image, 900, 400, 190, "#50401c")
    disc(image, 900, 392, 44, "#ffe9c2")
    random = np.random.default_rng(4)
    xs = np.arange(-8, _SIZE[0] + 9, 8.0)
    for base, height, colour in [(425, 46, "#7d6a96"), (458, 34, "#575180"), (484, 18, "#363b63")]:
        waves = np.sum([np.sin(xs * 2**k / 210 + random.uniform(0, 7)) / 2.1**k for k in range(5)], axis=0)
        polygon(
            image, [*zip(xs, base - height * waves / 1.4, strict=True), (1290, _SHORE), (-9, _SHORE)], colour
        )
    water = gradient((_SIZE[0], _SIZE[1] - _SHORE), {0: "#35426f", 1: "#111b3a"})
    image[_SHORE:] = water // 3 * 2 + image[_SHORE - 1 : 2 * _SHORE - _SIZE[1] - 1 : -1] // 4
    text(image, 72, 128, "Where will people look?", 58, "#ffffff")
    text(image, 74, 172, "Colour, movement and words all compete for a glance.", 23, "#c3cbea")
    return image


def _lake(time: float) -> Image:
    image = _lake_backdrop().copy()
    for row in range(9):
        bar(image, 900 + 14 * sin(time + row * 2), 514 + row * 15, 110 - row * 9, 2.4, "#8d7f90")
    _balloon(image, 1120 - 46 * time, 330 - 13 * time + 7 * sin(time * 1.3))
    x, y = 190 + 48 * time, 612 + 2.5 * sin(time * 2.2)
    polygon(image, [(x - 58, y), (x + 66, y), (x + 44, y + 20), (x - 46, y + 20)], "#c8553d")
    polygon(image, [(x, y - 124), (x, y - 7), (x - 54, y - 7)], "#f6efe4")
    polygon(image, [(x + 6, y - 106), (x + 56, y - 7), (x + 6, y - 7)], "#d8d3d6")
    return image


def _balloon(image: Image, x: float, y: float) -> None:
    along = np.linspace(0, 1, 30)
    half_width = 62 * np.sqrt(np.sin(along**0.72 * pi * 0.985).clip(0)) * (1 - 0.42 * along**2.5)
    ys = y - 70 + 142 * along
    for share, colour in [(1, "#e63946"), (0.68, "#ffd166"), (0.26, "#e63946")]:
        right = np.column_stack([x + share * half_width, ys])
        polygon(image, np.vstack([right, right[::-1] * (-1, 1) + (2 * x, 0)]), colour)
    for side in (-7, 7):
        bar(image, x + side, y + 79, 1.4, 18, "#2b2440")
    bar(image, x, y + 93, 22, 16, "#6b4226", corner=3)


@cache
def _board_backdrop() -> Image:
    image = gradient(_SIZE, {0: "#101a24", 1: "#1a2a38"})
    text(image, 640, 84, "The odd one out pops out", 36, "#8fa3b5", anchor="ms")
    return image


def _board(time: float) -> Image:
    """One item at a time differs: in colour, then in orientation, then in motion."""
    image = _board_backdrop().copy()
    phase = int(time / _SCENE_SECONDS * 3)
    for row in range(5):
        for column in range(11):
            x, y, colour, turn = 140.0 + column * 100, 190.0 + row * 108, "#35a596", 0.0
            if (phase, column, row) == (0, 8, 1):
                colour = "#ff4d5a"
            elif (phase, column, row) == (1, 2, 3):
                turn = pi / 2
            elif (phase, column, row) == (2, 7, 3):
                x, y = x + 22 * cos(time * 7), y + 14 * sin(time * 7)
            bar(image, x, y, 17, 66, colour, turn)
    return image


@cache
def _advert_backdrop() -> Image:
    image = gradient(_SIZE, {0: "#fbf5ea", 1: "#f1e2cb"})
    disc(image, 930, 370, 255, "#f6d9ac")
    disc(image, 112, 92, 26, "#0f766e")
    polygon(image, [(112, 75), (126, 102), (98, 102)], "#fbf5ea")
    text(image, 152, 104, "SUMMIT", 32, "#0f766e")
    text(image, 86, 300, "Fresh from", 84, "#22303c")
    text(image, 86, 392, "the mountain", 84, "#22303c")
    text(image, 88, 448, "Sparkling water with a hint of orange.", 26, "#77808a")
    bar(image, 206, 536, 240, 68, "#e4572e")
    text(image, 206, 536, "Try it today", 28, "#ffffff", anchor="mm")
    return image


def _advert(time: float) -> Image:
    image = _advert_backdrop().copy()
    for bubble in range(9):
        rise = (time * (0.07 + bubble * 0.006) + bubble * 0.37) % 1
        disc(
            image, 760 + bubble * 43 + 8 * sin(time + bubble), 540 - 350 * rise, 9 * sin(pi * rise), "#fdf1dc"
        )
    x, y = 930, 400 + 9 * sin(time * 1.6)
    bar(image, x, y - 175, 52, 120, "#12897f", corner=14)
    bar(image, x, y + 30, 150, 350, "#12897f", corner=56)
    bar(image, x, y - 238, 62, 30, "#22303c", corner=7)
    bar(image, x - 50, y - 70, 10, 70, "#5fb8ae")
    bar(image, x, y + 50, 150, 130, "#fffaf0", corner=0)
    disc(image, x, y + 50, 44, "#f58a1f")
    polygon(image, [(x, y + 22), (x + 25, y + 68), (x - 25, y + 68)], "#fffaf0")
    return image


_SCENES = [_lake, _board, _advert]


def gradient(size: Size, stops: dict[float, str]) -> Image:
    """A top-to-bottom blend through colours placed at shares of the height."""
    colours = np.array([ImageColor.getrgb(colour) for colour in stops.values()])
    rows = np.linspace(0, 1, size[1])
    column = np.stack([np.interp(rows, list(stops), channel) for channel in colours.T], axis=-1)
    return cv2.resize(column[:, None].astype(np.uint8), size, interpolation=cv2.INTER_NEAREST)


def polygon(image: Image, corners: Array | Sequence[tuple[float, float]], colour: str) -> None:
    fixed = np.round(np.asarray(corners) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(image, [fixed], ImageColor.getrgb(colour), cv2.LINE_AA, _SUBPIXEL_BITS)


def disc(image: Image, x: float, y: float, radius: float, colour: str) -> None:
    bar(image, x, y, 2 * radius, 2 * radius, colour)


def bar(
    image: Image,
    x: float,
    y: float,
    width: float,
    height: float,
    colour: str,
    turn: float = 0,
    corner: float = 999,
) -> None:
    """A rounded rectangle centred on (x, y), turned by `turn` radians."""
    corner = min(corner, width / 2, height / 2)
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 14)) * np.pi / 2
    centres = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])[:, None]
    inset = centres.real * (width / 2 - corner) + 1j * centres.imag * (height / 2 - corner)
    outline = ((inset + corner * np.exp(1j * angles)) * np.exp(1j * turn)).ravel()
    polygon(image, np.column_stack([x + outline.real, y + outline.imag]), colour)


def glow(image: Image, x: float, y: float, radius: float, colour: str) -> None:
    across = np.exp(-(((np.arange(image.shape[1], dtype=np.float32) - x) / radius) ** 2))
    down = np.exp(-(((np.arange(image.shape[0], dtype=np.float32) - y) / radius) ** 2))
    light = cv2.merge(
        [cv2.convertScaleAbs(np.outer(down * level, across)) for level in ImageColor.getrgb(colour)]
    )
    cv2.add(image, light, dst=image)


def text(image: Image, x: float, y: float, words: str, size: int, colour: str, anchor: str = "ls") -> None:
    picture = PIL.Image.fromarray(image)
    font = ImageFont.load_default(size)
    ImageDraw.Draw(picture).text((x, y), words, colour, font, anchor, stroke_width=size // 48)
    image[:] = np.asarray(picture)
