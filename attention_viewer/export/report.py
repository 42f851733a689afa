"""Reports: one HTML file each, with its pictures and line charts inside."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from msgspec.structs import replace

from attention_viewer import __version__
from attention_viewer.areas.comparison import CALLS, VERDICT_NOTE, compare_areas
from attention_viewer.areas.figures import FIGURES, AreaFigures, clock_text, error_note, figure_text
from attention_viewer.arrays import Array, size_of
from attention_viewer.export.output import Output, provenance
from attention_viewer.export.pictures import page_picture, summed_style
from attention_viewer.pipeline.passes import Pass, Step
from attention_viewer.pipeline.summary import Summary, shared_scale
from attention_viewer.render.style import AREA_COLOURS, GAZE_LAYERS, LAYERS, Style
from attention_viewer.units import TICK

_MOST_POINTS = 300
_MOST_CUTS = 60
"""More would hide the curve."""
_TIME_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


class Series(NamedTuple):
    name: str
    colour: str
    times: Array
    values: Array
    """Shares, 0 to 1."""


@dataclass(frozen=True)
class Chart:
    """Places are percentages of the plot, from its top left."""

    lines: list[tuple[str, str, str]]
    """Each one's name, colour and SVG points."""
    times: list[tuple[float, str]]
    levels: list[tuple[float, str]]
    cuts: list[float]


def chart(series: Sequence[Series], start: float, end: float, cuts: Sequence[float] = ()) -> Chart:
    span = max(end - start, 1e-3)
    thinned = [(_thinned(each.times), _thinned(each.values)) for each in series]
    highest = max(float(values.max()) for _, values in thinned)
    top = next((top for top in (0.04, 0.08, 0.2, 0.4, 0.6, 0.8) if highest <= top), 1.0)
    lines = [
        (each.name, each.colour, _points((times - start) / span, values / top))
        for each, (times, values) in zip(series, thinned, strict=True)
    ]
    step = next((step for step in _TIME_STEPS if span / step <= 8), 3600 * math.ceil(span / 28_800))
    marks = np.arange(math.ceil(start / step - 1e-6), math.floor(end / step + 1e-6) + 1) * step
    return Chart(
        lines,
        [(100 * (mark - start) / span, _time_text(mark, end)) for mark in marks.tolist()],
        [(100 - 25 * quarter, f"{top * quarter / 4:.0%}") for quarter in range(5)],
        [100 * (cut - start) / span for cut in cuts] if len(cuts) <= _MOST_CUTS else [],
    )


def _thinned(values: Array) -> Array:
    starts = np.arange(0, len(values), math.ceil(len(values) / _MOST_POINTS))
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))


def _points(across: Array, up: Array) -> str:
    return " ".join(f"{100 * x:.2f},{100 * (1 - y):.1f}" for x, y in zip(across, up, strict=True))


def _time_text(seconds: float, end: float) -> str:
    return f"{seconds:g} s" if end < 60 else clock_text(seconds).removesuffix(".0")


_KEY_FRAMES = 6
_CANDIDATES = 24
_PHOTO_SHARES = (1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)
"""Of a photo's viewing, after which its key frames are taken."""
_MOST_PHOTOS = 120
_LARGE, _MEDIUM, _SMALL = 1400, 900, 720
_FIRST, _SECOND = "#4338ca", "#d97706"
_EXPLAINED = frozenset({"heatmap", "spotlight", "contours", "hotspots"})


class _KeyFrame(NamedTuple):
    time: float
    concentration: float
    jpeg: bytes


class _Card(NamedTuple):
    name: str
    concentration: float
    areas: tuple[AreaFigures, ...]
    jpeg: bytes


class Report(Output):
    """Of a clip, or of one photo."""

    unfolds_photos = True

    def __init__(self, path: Path, run: Pass, style: Style) -> None:
        self._path, self._source = path, run.source
        self._style = replace(style, layers=style.layers - {"marker"})  # It makes sense only in motion.
        self._candidates: list[_KeyFrame] = []
        self._recorded = False
        self._photo_ticks = {round(share * run.inputs.settings.viewing_ticks) for share in _PHOTO_SHARES}
        self._count = 0
        self._stride = 1 if self._source.is_live else max(1, run.step_count // _CANDIDATES)

    def add(self, step: Step) -> None:
        scene, result = step.scene, step.scene.attention
        assert result is not None
        self._count += 1
        self._recorded |= scene.gaze is not None
        still = scene.is_photo
        if (
            self._count in self._photo_ticks
            if still
            else (self._count - 1) % self._stride == self._stride // 2
        ):
            time = self._count * TICK if still else scene.time
            self._candidates.append(
                _KeyFrame(time, result.concentration, page_picture(scene, self._style, _SMALL))
            )
        if len(self._candidates) > 2 * _CANDIDATES:  # A live source's length is unknown.
            self._candidates, self._stride = self._candidates[::2], 2 * self._stride

    def add_summary(self, summary: Summary) -> None:
        style, curve = summed_style(self._style), summary.curve
        attention = [
            Series("Focus", _FIRST, curve.times, curve.concentration),
            Series("Eyes on the move", _SECOND, curve.times, curve.active_share),
        ]
        page = _page(
            "report.html",
            summary,
            style,
            recorded=self._recorded,
            summary=summary,
            size=size_of(summary.scene.frame.image),
            picture=page_picture(summary.scene, style, _LARGE),
            key_frames=self._key_frames(),
            attention=chart(attention, summary.start_time, summary.end_time, curve.cuts),
            shares=_shares_chart(summary),
            problems=self._source.problems,
        )
        self._path.write_bytes(page)

    def _key_frames(self) -> list[_KeyFrame]:
        """The most focused moment of each equal part."""
        parts = np.array_split(np.arange(len(self._candidates)), _KEY_FRAMES)
        groups = [[self._candidates[index] for index in part] for part in parts if len(part)]
        return [max(group, key=lambda frame: frame.concentration) for group in groups]


class AlbumReport(Output):
    """Of a folder of photos. Past the first so many, only those with areas are shown."""

    def __init__(self, path: Path, run: Pass, style: Style) -> None:
        self._path, self._source, self._style = path, run.source, summed_style(style)
        self._cards: list[_Card] = []
        self._recorded = False
        self._summary: Summary | None = None
        self._count = 0

    def add_summary(self, summary: Summary) -> None:
        self._summary, self._count = summary, self._count + 1
        if self._count <= _MOST_PHOTOS or summary.areas:
            self._recorded |= summary.scene.gaze is not None
            jpeg = page_picture(summary.scene, self._style, _SMALL)
            self._cards.append(_Card(summary.name, summary.focus, summary.areas, jpeg))

    def finish(self) -> None:
        assert self._summary is not None
        source = self._source
        name = source.name
        values = {"name": name, "cards": self._cards, "count": self._count, "problems": source.problems}
        self._path.write_bytes(_page("album.html", self._summary, self._style, self._recorded, **values))


def comparison_page(a: Summary, b: Summary, style: Style) -> bytes:
    style = summed_style(style)
    scales = shared_scale(a, b)
    pictures = [
        page_picture(side.scene, style, _MEDIUM, scale) for side, scale in zip((a, b), scales, strict=True)
    ]
    focus = [
        Series(letter, colour, side.curve.times - side.start_time, side.curve.concentration)
        for letter, colour, side in (("A", _FIRST, a), ("B", _SECOND, b))
    ]
    return _page(
        "comparison.html",
        a,
        style,
        recorded=bool(a.scene.gaze or b.scene.gaze),
        sides=list(zip("AB", (a, b), pictures, strict=True)),
        comparisons=compare_areas(a.areas, b.areas),
        attention=chart(focus, 0, max(a.seconds, b.seconds)),
        verdicts=CALLS,
        verdict_note=VERDICT_NOTE,
    )


def _shares_chart(summary: Summary) -> Chart | None:
    curve = summary.curve
    series = [
        Series(area.name, _area_colour(number), curve.times, curve.shares[:, number])
        for number, area in enumerate(summary.areas)
    ]
    return chart(series, summary.start_time, summary.end_time, curve.cuts) if series else None


def _area_colour(number: int) -> str:
    """The overlay's colour, darkened for white paper."""
    return "#" + "".join(f"{round(0.82 * part):02x}" for part in AREA_COLOURS[number % len(AREA_COLOURS)])


def _page(template: str, run: Summary, style: Style, recorded: bool, **values: Any) -> bytes:
    """`run` is any summary from the run, for its settings."""
    shown = [(name, layer.caption) for name, layer in LAYERS.items() if name in style.layers]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        embedded=lambda jpeg: "data:image/jpeg;base64," + base64.b64encode(jpeg).decode(),
        percent=lambda share: figure_text("share", share),
        clock=clock_text,
        area_colour=_area_colour,
        provenance=provenance,
    )
    environment.globals.update(
        run=run,
        figures=FIGURES,
        error_note=error_note,
        captions=" ".join(caption for name, caption in shown if name in _EXPLAINED),
        gaze_captions=" ".join(caption for name, caption in shown if recorded and name in GAZE_LAYERS),
        version=__version__,
        today=date.today().isoformat(),
    )
    return environment.get_template(template).render(values).encode(errors="replace")
