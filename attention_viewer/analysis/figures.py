"""An area's figures, and the one way in which they are written out."""

from dataclasses import dataclass
from typing import NamedTuple


class Figures(NamedTuple):
    """None stands for a figure that does not exist, such as the time to a look that never came."""

    share: float | None = None
    relative: float | None = None
    seen: float | None = None
    first_look: float | None = None
    dwell: float | None = None


class Figure(NamedTuple):
    title: str
    meaning: str
    unit: str


FIGURES = {
    "share": Figure("Share of attention", "The part of all looking that falls in the area.", "%"),
    "relative": Figure("For its size", "The share divided by the area's size. 1× is chance.", "×"),
    "seen": Figure("Seen by", "The share of viewers whose gaze rests in the area at least once.", "%"),
    "first_look": Figure("First look", "The median time until then, among those who see it.", "s"),
    "dwell": Figure("Dwell time", "The mean time for which their gaze rests in it, in all.", "s"),
}
"""By the names of the fields of `Figures`."""

ERROR_NOTE = (
    "± is the measured error: on test pictures and clips, four in five predictions came this close to "
    "recorded viewers. It was measured with the default settings and no top-down weighting."
)
EXTRAPOLATED_NOTE = (
    "This range is longer than the clips on which the error was measured, so it may be larger."
)


@dataclass(frozen=True)
class AreaFigures:
    id: str
    name: str
    size: float
    """The share of the frame that the area covers, on average."""
    seconds: float
    """How much time the figures cover."""
    predicted: Figures
    error: Figures
    extrapolated: bool = False
    """Whether `seconds` is beyond the ranges on which the error was measured."""
    recorded: Figures | None = None
    recorded_viewers: int = 0

    def text(self, figure: str) -> str:
        """The prediction with its error, such as "23 ± 9%"."""
        return figure_text(figure, getattr(self.predicted, figure), getattr(self.error, figure))

    def recorded_text(self, figure: str) -> str:
        return figure_text(figure, getattr(self.recorded or Figures(), figure))


def figure_text(figure: str, value: float | None, error: float | None = None) -> str:
    if value is None:
        return "–"
    unit = FIGURES[figure].unit
    scale = 100 if unit == "%" else 1
    numbers = [number * scale for number in (value, error) if number is not None]
    # No more digits than the error supports, and never an error that reads as zero.
    decimals = int(numbers[-1] < (1 if unit == "%" else 10) and (unit != "%" or numbers[-1] > 0))
    if error is not None:
        numbers[-1] = max(numbers[-1], 10**-decimals)
    return " ± ".join(f"{number:.{decimals}f}" for number in numbers) + (" s" if unit == "s" else unit)


def clock_text(seconds: float) -> str:
    """Such as 0:07.5 or 1:02:03.0."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    start = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else str(minutes)
    return f"{start}:{tenths / 10:04.1f}"
