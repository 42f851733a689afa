"""Which of two versions is ahead, area by area."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from attention_viewer.analysis.figures import FIGURES, AreaFigures
from attention_viewer.analysis.summary import Summary
from attention_viewer.render.palettes import heat_scale

Verdict = Literal["a", "b", "close", "lengths", "missing"]

VERDICTS: dict[Verdict, str] = {
    "a": "A is ahead",
    "b": "B is ahead",
    "close": "Too close to call",
    "lengths": "Lengths differ",
    "missing": "Nothing to compare",
}
"""Each verdict in words."""
VERDICT_NOTE = (
    "Ahead means more attention, or an earlier first look. A difference is too close to call unless it "
    "exceeds the two errors combined (the root of the sum of their squares)."
)

_GROW_WITH_LENGTH = ("seen", "first_look", "dwell")
_SAME_LENGTH = 0.1


@dataclass(frozen=True)
class AreaComparison:
    name: str
    a: AreaFigures | None
    b: AreaFigures | None
    verdicts: dict[str, Verdict]
    """By the names in `FIGURES`."""


def compare(a: Summary, b: Summary) -> list[AreaComparison]:
    return compare_areas(a.areas, b.areas)


def compare_areas(a: Sequence[AreaFigures], b: Sequence[AreaFigures]) -> list[AreaComparison]:
    """Pair areas by name, whatever its case and spacing. Namesakes pair up in order."""
    unpaired, comparisons = list(b), []
    for area in a:
        other = next((other for other in unpaired if _key(other) == _key(area)), None)
        if other:
            unpaired.remove(other)
        comparisons.append(_compared(area.name, area, other))
    return comparisons + [_compared(area.name, None, area) for area in unpaired]


def shared_scale(a: Summary, b: Summary) -> tuple[float, float]:
    """Each side's `View.heat_scale`, so that a colour means the same multiple of chance on both."""
    top = max(heat_scale(side.density) * side.density.size for side in (a, b))
    return top / a.density.size, top / b.density.size


def verdict(figure: str, a: AreaFigures, b: AreaFigures) -> Verdict:
    first, second = getattr(a.predicted, figure), getattr(b.predicted, figure)
    if first is None or second is None:
        return "missing"
    if figure in _GROW_WITH_LENGTH and not math.isclose(a.seconds, b.seconds, rel_tol=_SAME_LENGTH):
        return "lengths"
    if abs(first - second) <= math.hypot(getattr(a.error, figure), getattr(b.error, figure)):
        return "close"
    return "a" if (first > second) != (figure == "first_look") else "b"


def _key(area: AreaFigures) -> list[str]:
    return area.name.casefold().split()


def _compared(name: str, a: AreaFigures | None, b: AreaFigures | None) -> AreaComparison:
    verdicts: dict[str, Verdict] = {name: verdict(name, a, b) if a and b else "missing" for name in FIGURES}
    return AreaComparison(name, a, b, verdicts)
