"""The geometry of a report's line charts, which its template draws as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attention_viewer.analysis.figures import clock_text
from attention_viewer.arrays import Array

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
