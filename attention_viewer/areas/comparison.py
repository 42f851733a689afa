"""Which version is ahead, area by area."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from statistics import NormalDist, fmean
from typing import Literal

import numpy as np

from attention_viewer.areas.figures import FIGURES, AreaFigures
from attention_viewer.errors import AttentionViewerError, WrongCall, public

Call = Literal["a", "b", "close", "lengths", "missing", "unmeasured"]

CALLS: dict[Call, str] = {
    "a": "A is ahead",
    "b": "B is ahead",
    "close": "Too close to call",
    "lengths": "Lengths differ",
    "missing": "Nothing to compare",
    "unmeasured": "Error not measured",
}
"""Each outcome of comparing one figure of two versions, in words."""
VERDICT_NOTE = (
    "Ahead means more attention, or an earlier first look. A difference is too close to call unless it "
    "exceeds the two errors combined (the root of the sum of their squares)."
)

_GROW_WITH_LENGTH = ("seen", "first_look", "dwell")
_SAME_LENGTH = 0.1
_NORMAL = NormalDist()
_ERROR_IN_DEVIATIONS = _NORMAL.inv_cdf(0.9)
"""The measured error holds four values in five."""


@dataclass(frozen=True)
class Verdict:
    """Which version is ahead on one figure.

    Attributes:
        winner: The version's name, or None if that cannot be called.
        confidence: The chance, 0 to 1, that real viewers would put the leader ahead. It is None where the
            figures cannot be compared, or the model's error has not been measured.
        leader: The version with the best prediction, however narrowly.
        reason: The verdict in words.
    """

    winner: str | None
    confidence: float | None
    leader: str | None
    reason: str

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.reason)}</p>"


@public
def compare(versions: Mapping[str, AreaFigures], figure: str = "share") -> Verdict:
    """Which version of an area gets more attention, or an earlier first look.

    A version wins if it leads each other one by more than their two errors combined.

    Args:
        versions: Two or more areas' figures from `measure_areas`, each under a name for its version.
        figure: "share", "relative", "seen", "first_look" or "dwell".

    Raises:
        AttentionViewerError: For fewer than two versions, or an unknown figure.

    Example:
        >>> areas = [Area.rectangle("Left", 0, 0, 640, 720), Area.rectangle("Corner", 1240, 680, 1280, 720)]
        >>> compare(measure_areas("demo", areas, start=16, end=18)).winner
        'Left'
    """
    if not isinstance(versions, Mapping) or not all(
        isinstance(each, AreaFigures) for each in versions.values()
    ):
        raise AttentionViewerError(
            'compare() takes one area\'s figures for each version, as in {"A": a["Logo"], "B": b["Logo"]}.'
        )
    if len(versions) < 2:
        raise AttentionViewerError("compare() needs two or more versions.")
    if not isinstance(figure, str) or figure not in FIGURES:
        raise WrongCall.unknown("There is no figure", str(figure), FIGURES)
    if absent := [name for name, area in versions.items() if getattr(area.predicted, figure) is None]:
        return Verdict(None, None, None, f"{CALLS['missing']}: {absent[0]} has no such figure.")
    leader, *others = sorted(versions, key=lambda name: -_merit(versions[name], figure))
    calls = {verdict(figure, versions[leader], versions[name]) for name in others}
    if obstacles := calls - {"a", "close"}:
        return Verdict(None, None, leader, f"{CALLS[min(obstacles)]}, so there is no verdict.")
    chance = _chance_ahead(versions[leader], [versions[name] for name in others], figure)
    outcome = f"{leader} is ahead" if calls == {"a"} else f"{CALLS['close']}: {leader} leads"
    return Verdict(
        leader if calls == {"a"} else None,
        chance,
        leader,
        f"{outcome}, with a chance of {min(chance, 0.99):.0%}.",
    )


@dataclass(frozen=True)
class AreaComparison:
    name: str
    a: AreaFigures | None
    b: AreaFigures | None
    verdicts: dict[str, Call]
    """By the names in `FIGURES`."""


def compare_areas(a: Sequence[AreaFigures], b: Sequence[AreaFigures]) -> list[AreaComparison]:
    """Pair areas by name, whatever its case and spacing. Namesakes pair up in order."""
    unpaired, comparisons = list(b), []
    for area in a:
        other = next((other for other in unpaired if _key(other) == _key(area)), None)
        if other:
            unpaired.remove(other)
        comparisons.append(_compared(area.name, area, other))
    return comparisons + [_compared(area.name, None, area) for area in unpaired]


def verdict(figure: str, a: AreaFigures, b: AreaFigures) -> Call:
    first, second = getattr(a.predicted, figure), getattr(b.predicted, figure)
    if first is None or second is None:
        return "missing"
    if figure in _GROW_WITH_LENGTH and not math.isclose(a.seconds, b.seconds, rel_tol=_SAME_LENGTH):
        return "lengths"
    if None in (errors := (getattr(a.error, figure), getattr(b.error, figure))):
        return "unmeasured"
    if abs(first - second) <= math.hypot(*errors):
        return "close"
    return "a" if _merit(a, figure) > _merit(b, figure) else "b"


def _merit(area: AreaFigures, figure: str) -> float:
    """Higher is better."""
    return getattr(area.predicted, figure) * (-1 if figure == "first_look" else 1)


def _chance_ahead(leader: AreaFigures, others: Sequence[AreaFigures], figure: str) -> float:
    """Errors are taken to be normal and independent. The leader's is integrated over its quantiles."""
    ours, *theirs = (
        NormalDist(_merit(area, figure), max(getattr(area.error, figure), 1e-9) / _ERROR_IN_DEVIATIONS)
        for area in (leader, *others)
    )
    return fmean(
        math.prod(each.cdf(value) for each in theirs)
        for value in map(ours.inv_cdf, np.arange(0.0005, 1, 0.001).tolist())
    )


def _key(area: AreaFigures) -> list[str]:
    return area.name.casefold().split()


def _compared(name: str, a: AreaFigures | None, b: AreaFigures | None) -> AreaComparison:
    verdicts: dict[str, Call] = {name: verdict(name, a, b) if a and b else "missing" for name in FIGURES}
    return AreaComparison(name, a, b, verdicts)
