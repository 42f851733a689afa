"""Reports: one HTML file each, with its pictures inside and no script."""

import base64
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from msgspec.structs import replace

from attention_viewer import __version__
from attention_viewer.analysis import comparison, figures
from attention_viewer.analysis.summary import Summary
from attention_viewer.analysis.sweep import Moment, Sweep
from attention_viewer.arrays import size_of
from attention_viewer.attention import TICK
from attention_viewer.export.charts import Chart, Series, chart
from attention_viewer.export.options import provenance
from attention_viewer.export.output import Output
from attention_viewer.export.pictures import page_picture, summed_look
from attention_viewer.render.look import AREA_COLOURS, GAZE_LAYERS, LAYERS, Look

_KEY_FRAMES = 6
_CANDIDATES = 24
_PHOTO_TICKS = (6, 15, 30, 45, 60, 90)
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
    areas: tuple[figures.AreaFigures, ...]
    jpeg: bytes


class Report(Output):
    """Of a clip, or of one photo."""

    takes_ticks = True

    def __init__(self, path: Path, sweep: Sweep, look: Look) -> None:
        self._path, self._source = path, sweep.source
        self._look = replace(look, layers=look.layers - {"marker"})  # It makes sense only in motion.
        self._candidates: list[_KeyFrame] = []
        self._recorded = False
        self._count = 0
        self._stride = 1 if self._source.is_live else max(1, len(sweep.frames) // _CANDIDATES)

    def add(self, moment: Moment) -> None:
        scene, result = moment.scene, moment.scene.attention
        assert result is not None
        self._count += 1
        self._recorded |= scene.gaze is not None
        still = self._source.is_still
        if self._count in _PHOTO_TICKS if still else (self._count - 1) % self._stride == self._stride // 2:
            time = self._count * TICK if still else scene.frame.time
            self._candidates.append(
                _KeyFrame(time, result.concentration, page_picture(scene, self._look, _SMALL))
            )
        if len(self._candidates) > 2 * _CANDIDATES:  # A live source's length is unknown.
            self._candidates, self._stride = self._candidates[::2], 2 * self._stride

    def add_summary(self, summary: Summary) -> None:
        look, curve = summed_look(self._look), summary.curve
        attention = [
            Series("Focus", _FIRST, curve.times, curve.concentration),
            Series("Eyes on the move", _SECOND, curve.times, curve.active_share),
        ]
        page = _page(
            "report.html",
            summary,
            look,
            recorded=self._recorded,
            summary=summary,
            size=size_of(summary.scene.frame.image),
            picture=page_picture(summary.scene, look, _LARGE),
            key_frames=self._key_frames(),
            attention=chart(attention, summary.start_time, summary.end_time, curve.cuts),
            shares=_shares_chart(summary),
            focus=_focus(summary),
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

    def __init__(self, path: Path, sweep: Sweep, look: Look) -> None:
        self._path, self._source, self._look = path, sweep.source, summed_look(look)
        self._cards: list[_Card] = []
        self._recorded = False
        self._summary: Summary | None = None
        self._count = 0

    def add_summary(self, summary: Summary) -> None:
        self._summary, self._count = summary, self._count + 1
        if self._count <= _MOST_PHOTOS or summary.areas:
            self._recorded |= summary.scene.gaze is not None
            jpeg = page_picture(summary.scene, self._look, _SMALL)
            self._cards.append(_Card(summary.name, _focus(summary), summary.areas, jpeg))

    def finish(self) -> None:
        assert self._summary is not None
        source = self._source
        name = source.name
        values = {"name": name, "cards": self._cards, "count": self._count, "problems": source.problems}
        self._path.write_bytes(_page("album.html", self._summary, self._look, self._recorded, **values))


def comparison_page(a: Summary, b: Summary, look: Look) -> bytes:
    look = summed_look(look)
    scales = comparison.shared_scale(a, b)
    pictures = [
        page_picture(side.scene, look, _MEDIUM, scale) for side, scale in zip((a, b), scales, strict=True)
    ]
    focus = [
        Series(letter, colour, side.curve.times - side.start_time, side.curve.concentration)
        for letter, colour, side in (("A", _FIRST, a), ("B", _SECOND, b))
    ]
    return _page(
        "comparison.html",
        a,
        look,
        recorded=bool(a.scene.gaze or b.scene.gaze),
        sides=list(zip("AB", (a, b), pictures, strict=True)),
        comparisons=comparison.compare(a, b),
        attention=chart(focus, 0, max(a.seconds, b.seconds)),
        verdicts=comparison.VERDICTS,
        verdict_note=comparison.VERDICT_NOTE,
    )


def _focus(summary: Summary) -> float:
    """A photo's curve is of the attention so far, so its end stands for the whole."""
    concentration = summary.curve.concentration
    return float(concentration[-1] if summary.is_still else concentration.mean())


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


def _page(template: str, run: Summary, look: Look, recorded: bool, **values: Any) -> bytes:
    """`run` is any summary from the run, for its settings."""
    shown = [(name, layer.caption) for name, layer in LAYERS.items() if name in look.layers]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        embedded=lambda jpeg: "data:image/jpeg;base64," + base64.b64encode(jpeg).decode(),
        percent=lambda share: figures.figure_text("share", share),
        clock=figures.clock_text,
        area_colour=_area_colour,
        provenance=provenance,
    )
    environment.globals.update(
        run=run,
        figures=figures.FIGURES,
        error_note=figures.ERROR_NOTE,
        extrapolated_note=figures.EXTRAPOLATED_NOTE,
        captions=" ".join(caption for name, caption in shown if name in _EXPLAINED),
        gaze_captions=" ".join(caption for name, caption in shown if recorded and name in GAZE_LAYERS),
        version=__version__,
        today=date.today().isoformat(),
    )
    return environment.get_template(template).render(values).encode(errors="replace")
