"""Generated pages, screens, slides, posters and end cards. The large network labels them."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageOps

from attention_viewer.arrays import Image

from .data import Example

FONTS = Path("/usr/share/fonts")
_Box = tuple[float, float, float, float]
"""Left, top, width and height, in fractions."""
_Colour = tuple[int, ...]


def layout(photos: list[Example], rng: np.random.Generator) -> Example:
    draw, sizes = _KINDS[rng.integers(len(_KINDS))]
    sheet = _Sheet(sizes[rng.integers(len(sizes))], photos, rng)
    draw(sheet)
    return Example(np.asarray(sheet.image), name=draw.__name__.strip("_"))


def collage(photos: list[Example], rng: np.random.Generator) -> Example:
    """Photos side by side or inset, so that things of unlike kinds and sizes compete."""
    sheet = _Sheet((800, 450) if rng.random() < 0.6 else (800, 600), photos, rng)
    sheet.photo((0, 0, 1, 1))
    for _ in range(rng.integers(1, 4)):
        width, height = rng.uniform(0.25, 0.55), rng.uniform(0.35, 1)
        sheet.photo((rng.choice([0, 1 - width]), rng.uniform(0, 1 - height), width, height))
    if rng.random() < 0.3:
        sheet.text((0.2, 0.87, 0.6, 0.1), 0.055, (255, 255, 255), centred=True)
    return Example(np.asarray(sheet.image), name="collage")


@cache
def _words() -> list[str]:
    return re.findall(r"\b[A-Za-z]{2,11}\b", " ".join(topics.values()))


@cache
def _fonts(monospaced: bool) -> list[Path]:
    found = [path for path in sorted(FONTS.rglob("*.ttf")) if "Math" not in path.name]
    return [path for path in found if ("Mono" in path.name) == monospaced]


class _Sheet:
    def __init__(self, size: tuple[int, int], photos: list[Example], rng: np.random.Generator) -> None:
        self.rng, self._photos, self._size = rng, photos, np.array(size)
        is_dark, tint = rng.random() < 0.3, rng.choice([0, 0.08, 0.5], p=[0.4, 0.35, 0.25])
        ground = (1 - tint) * (20 if is_dark else 255) + tint * rng.uniform(0, 255, 3)
        self.ink: _Colour = (240,) * 3 if is_dark else (int(rng.integers(70)),) * 3
        self.panel = tuple((0.9 * ground + 0.1 * self.ink[0]).astype(int))
        self.accent = self.colour()
        self.image = PIL.Image.new("RGB", size, tuple(ground.astype(int)))
        self._draw = PIL.ImageDraw.Draw(self.image)

    def colour(self) -> _Colour:
        return tuple(self.rng.permutation([self.rng.integers(90), *self.rng.integers(60, 256, 2)]))

    def fill(self, box: _Box, colour: _Colour, radius: float = 0) -> None:
        self._draw.rounded_rectangle(self._pixels(box), radius * self._size[1], colour)

    def photo(self, box: _Box) -> None:
        left, top, right, bottom = self._pixels(box)
        chosen: Image = self._photos[self.rng.integers(len(self._photos))].image
        self.image.paste(
            PIL.ImageOps.fit(PIL.Image.fromarray(chosen), (right - left, bottom - top)), (left, top)
        )

    def text(
        self, box: _Box, height: float, colour: _Colour | None = None, words: str = "", centred: bool = False
    ) -> None:
        left, top, right, bottom = self._pixels(box)
        font = self._font(height)
        for y in np.arange(top, max(bottom - font.size, top + 1), 1.35 * font.size):
            start = self.rng.integers(len(_words()) - 30)
            line = words.split() or _words()[start : start + 30]
            room = (right - left) * self.rng.uniform(0.7, 1)
            kept = np.cumsum([font.getlength(f"{word} ") for word in line]) <= room
            shown = " ".join(line[: max(1, kept.sum())]).capitalize()
            place = ((left + right) / 2 if centred else left, y)
            self._draw.text(place, shown, colour or self.ink, font, anchor="ma" if centred else "la")

    def code(self, box: _Box, height: float) -> None:
        left, top, right, bottom = self._pixels(box)
        font, lines = self._font(height, monospaced=True), inspect.getsource(inspect).splitlines()
        start = self.rng.integers(len(lines) - 100)
        for y, line in zip(np.arange(top, bottom - font.size, 1.3 * font.size), lines[start:], strict=False):
            colour = self.accent if self.rng.random() < 0.2 else self.ink
            self._draw.text((left, y), line[: int((right - left) / (0.61 * font.size))], colour, font)

    def button(self, left: float, top: float, height: float) -> None:
        width = 3.2 * height * self._size[1] / self._size[0]
        price = f"${self.rng.integers(3, 300)}.99" * (self.rng.random() < 0.4)
        self.fill((left, top, width, height), self.accent, self.rng.choice([0, 0.15, 0.5]) * height)
        self.text((left, top + 0.22 * height, width, 0), 0.45 * height, (255,) * 3, price, centred=True)

    def logo(self, left: float, top: float, height: float) -> None:
        radius, width = height * self._size[1] / 2, height * self._size[1] / self._size[0]
        centre = (np.array([left, top]) * self._size + radius).tolist()
        for scale, colour in ((1, self.accent), (0.5, self.colour())):
            self._draw.regular_polygon(
                (*centre, scale * radius), int(self.rng.choice([3, 4, 6, 40])), 0, colour
            )
        if self.rng.random() < 0.8:
            self.text((left + 1.15 * width, top + 0.15 * height, 2 * width, 0), 0.6 * height)

    def chart(self, box: _Box) -> None:
        left, top, width, height = box
        values, style = self.rng.uniform(0.15, 0.9, self.rng.integers(3, 9)), self.rng.integers(3)
        step = width / len(values)
        xs, ys = left + step * np.arange(len(values)), top + height * (0.92 - values)
        if style == 0:
            side = min(height, width * self._size[0] / self._size[1])
            disc = self._pixels((left, top, side * self._size[1] / self._size[0], side))
            for end in 360 * np.cumsum(values)[::-1] / values.sum():
                self._draw.pieslice(disc, 0, end, self.colour())
            return
        for x, y, value in zip(xs, ys, values, strict=True):
            self.fill((x, y, 0.7 * step, height * value * (style == 1)), self.accent)
            self.text((x, top + 0.94 * height, 0.7 * step, 0), 0.02, words=str(round(100 * value)))
        if style == 2:
            self._draw.line((np.column_stack([xs, ys]) * self._size).ravel().tolist(), self.accent, 4)

    def block(self, box: _Box, height: float) -> None:
        """A photo, a chart or text."""
        draw = self.rng.choice(
            [self.photo, self.chart, lambda box: self.text(box, height)], p=[0.5, 0.2, 0.3]
        )
        draw(box)

    def _pixels(self, box: _Box) -> tuple[int, ...]:
        corner = np.multiply(box[:2], self._size)
        return tuple(int(x) for x in (*corner, *(corner + np.multiply(box[2:], self._size) + 2)))

    def _font(self, height: float, monospaced: bool = False) -> PIL.ImageFont.FreeTypeFont:
        paths = _fonts(monospaced)
        return PIL.ImageFont.truetype(paths[self.rng.integers(len(paths))], max(7, height * self._size[1]))


def _page(sheet: _Sheet) -> None:
    rng = sheet.rng
    margin, top = rng.uniform(0.02, 0.16), rng.uniform(0.09, 0.14)
    sheet.fill((0, 0, 1, top), sheet.panel)
    sheet.logo(margin, 0.2 * top, 0.6 * top)
    for left in np.arange(0.45, 0.95 - margin, 0.09):
        sheet.text((left, 0.4 * top, 0.07, 0), 0.022)
    if rng.random() < 0.7:
        height, side = rng.uniform(0.35, 0.6), rng.integers(2)
        sheet.photo((0, top, 1, height) if rng.random() < 0.4 else (0.5 * side, top + 0.02, 0.5, height))
        left = margin if side else 0.55
        sheet.text((left, top + 0.06, 0.44 - margin, 0.4 * height), rng.uniform(0.045, 0.08))
        sheet.button(left, top + 0.7 * height, rng.uniform(0.05, 0.08))
        top += height
    step = (1 - 2 * margin) / rng.integers(2, 6)
    while top < 0.9:
        height = rng.uniform(0.15, 0.3)
        for left in np.arange(margin, 0.99 - margin, step):
            sheet.block((left, top + 0.04, 0.9 * step, height), 0.02)
            sheet.text((left, top + height + 0.05, 0.9 * step, 0), 0.028, sheet.accent)
            sheet.text((left, top + height + 0.09, 0.9 * step, 0.07), 0.018)
        top += height + 0.14


def _screen(sheet: _Sheet) -> None:
    rng, side = sheet.rng, sheet.rng.uniform(0.1, 0.25)
    sheet.fill((0, 0, side, 1), sheet.panel)
    sheet.fill((0, 0, 1, 0.09), sheet.panel)
    sheet.text((0.01, 0.008, 0.5, 0), 0.02)
    for left in np.arange(0.01, rng.uniform(0.2, 0.9), 0.028):
        sheet.fill((left, 0.048, 0.016, 0.028), sheet.colour(), 0.005)
    sheet.text((0.015, 0.12, side - 0.02, rng.uniform(0.3, 0.85)), 0.022)
    if rng.random() < 0.5:
        sheet.code((side + 0.02, 0.11, 0.96 - side, 0.87), rng.uniform(0.018, 0.035))
    else:
        width = (1 - side) / 2
        for left, top in np.ndindex(2, 2):
            sheet.block((side + 0.02 + left * width, 0.13 + 0.43 * top, width - 0.04, 0.38), 0.02)
    if rng.random() < 0.3:
        left, top = rng.uniform(0.15, 0.5, 2)
        sheet.fill((left, top, 0.34, 0.3), sheet.panel, 0.01)
        sheet.text((left + 0.02, top + 0.03, 0.3, 0.15), 0.027)
        sheet.button(left + 0.21, top + 0.22, 0.055)
    if rng.random() < 0.2:
        sheet.photo((0.77, 0.72, 0.22, 0.26))


def _slide(sheet: _Sheet) -> None:
    rng, side = sheet.rng, sheet.rng.integers(2)
    if rng.random() < 0.4:
        sheet.fill((0, 0, 1, 0.2), sheet.panel)
    colour = sheet.accent if rng.random() < 0.5 else None
    sheet.text((0.06, 0.05, 0.88, 0), rng.uniform(0.055, 0.09), colour, centred=rng.random() < 0.4)
    if has_figure := rng.random() < 0.7:
        sheet.block((0.05 + 0.48 * side, 0.27, 0.42, 0.6), 0.035)
    left, height = (0.54 if has_figure and not side else 0.08), rng.uniform(0.032, 0.055)
    for top in np.arange(0.27, rng.uniform(0.5, 0.88), 2.2 * height):
        sheet.fill((left - 0.025, top + 0.4 * height, 0.008, 0.014), sheet.accent)
        sheet.text((left, top, 0.42 if has_figure else 0.84, 0), height)
    if rng.random() < 0.5:
        sheet.logo(0.84, 0.91, 0.06)


def _poster(sheet: _Sheet) -> None:
    rng = sheet.rng
    headline, small = rng.permutation([0.06, 0.74])
    sheet.photo((0, 0, 1, 1) if rng.random() < 0.5 else (rng.uniform(0, 0.3), 0.27, 0.7, 0.45))
    sheet.text((0.06, headline, 0.88, 0.2), rng.uniform(0.05, 0.11), centred=rng.random() < 0.6)
    sheet.text((0.06, small, 0.55, 0.11), 0.025)
    sheet.button(0.06, small + 0.13, 0.06)
    sheet.logo(0.7, small + 0.1, rng.uniform(0.05, 0.1))


def _end_card(sheet: _Sheet) -> None:
    rng = sheet.rng
    left, top = rng.uniform(0.05, 0.5), rng.uniform(0.1, 0.45)
    if rng.random() < 0.4:
        sheet.photo((0, 0, 1, 1) if rng.random() < 0.5 else (0.62 * (left < 0.27), 0.15, 0.38, 0.7))
    sheet.logo(left, top, rng.uniform(0.1, 0.24))
    if rng.random() < 0.8:
        sheet.text((left - 0.03, top + 0.28, 0.5, 0), rng.uniform(0.04, 0.07), centred=True)
    if rng.random() < 0.5:
        sheet.button(left + 0.13, top + 0.41, 0.09)


_WIDE, _SQUAT = (1024, 576), (896, 672)
_KINDS: list[tuple[Callable[[_Sheet], None], list[tuple[int, int]]]] = [
    (_page, [_WIDE, _WIDE, _SQUAT]),
    (_screen, [_WIDE]),
    (_slide, [_WIDE, _SQUAT]),
    (_poster, [(600, 840), (750, 750), _SQUAT]),
    (_end_card, [_WIDE]),
]
