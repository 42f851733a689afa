"""Smooth shapes and text for the demo."""

from collections.abc import Sequence

import cv2
import numpy as np
import PIL.Image
from PIL import ImageColor, ImageDraw, ImageFont

from attention_viewer.arrays import Array, Image, Size

_SUBPIXEL_BITS = 4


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
