"""An area's figures, their measured error, and the one way in which they are written out."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from itertools import chain, count, repeat
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Stamp, fingerprint_of, read_bytes, stamp_of
from attention_viewer.saliency.front_end import FrontEnd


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


UNMEASURED_NOTE = "This model's error has not been measured, so its figures have no range."


class Measurement(NamedTuple):
    """A predicted figure, and the range that holds the recorded value four times in five.

    `value` is None where there is no such figure. `low` and `high` are None where the model's error has not
    been measured.
    """

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, repr=False)
class AreaFigures:
    """One area's figures. Shares are 0 to 1, and times are seconds.

    `share`, `relative`, `seen`, `first_look` and `dwell` are each a `Measurement`. `recorded` holds the same
    five, as plain numbers, where there is recorded gaze.
    """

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

    @property
    def share(self) -> Measurement:
        """The part of all looking that falls in the area."""
        return self._measurement(self.predicted.share, self.error.share, 1)

    @property
    def relative(self) -> Measurement:
        """The share divided by the area's size. 1 is chance."""
        return self._measurement(self.predicted.relative, self.error.relative, 1 / (self.size or 1))

    @property
    def seen(self) -> Measurement:
        """The share of viewers whose gaze rests in the area at least once."""
        return self._measurement(self.predicted.seen, self.error.seen, 1)

    @property
    def first_look(self) -> Measurement:
        """The median time until then, among those who see it."""
        return self._measurement(self.predicted.first_look, self.error.first_look, self.seconds)

    @property
    def dwell(self) -> Measurement:
        """The mean time for which their gaze rests in it, in all."""
        return self._measurement(self.predicted.dwell, self.error.dwell, self.seconds)

    @property
    def has_error(self) -> bool:
        return self.error.share is not None

    def __repr__(self) -> str:
        return f"<{self.name}: {', '.join(f'{figure} {self.text(figure)}' for figure in FIGURES)}>"

    def _repr_html_(self) -> str:
        return MeasuredAreas([self])._repr_html_()

    @staticmethod
    def _measurement(value: float | None, error: float | None, most: float) -> Measurement:
        if value is None or error is None:
            return Measurement(value)
        return Measurement(value, max(value - error, 0.0), max(min(value + error, most), value))

    def text(self, figure: str) -> str:
        """The prediction with its error, such as "23 ± 9%"."""
        return figure_text(figure, getattr(self.predicted, figure), getattr(self.error, figure))

    def recorded_text(self, figure: str) -> str:
        return figure_text(figure, getattr(self.recorded or Figures(), figure))


class MeasuredAreas(dict[str, AreaFigures]):
    """Each area's figures, by its name. A notebook shows them as a table."""

    def __init__(self, areas: Iterable[AreaFigures]) -> None:
        super().__init__()
        for area in areas:  # A project's areas may share a name.
            names = (area.name + f" ({number})" * (number > 1) for number in count(1))
            self[next(name for name in names if name not in self)] = area

    def _repr_html_(self) -> str:
        rows = [["Area", *(figure.title for figure in FIGURES.values())]]
        for name, area in self.items():
            rows.append([name, *map(area.text, FIGURES)])
            if area.recorded:
                rows.append([f"{name}, recorded", *map(area.recorded_text, FIGURES)])
        return html_table(rows, error_note(self.values()))


def error_note(areas: Collection[AreaFigures]) -> str:
    """What to say under a table of these areas."""
    notes = (
        (ERROR_NOTE, any(area.has_error for area in areas)),
        (UNMEASURED_NOTE, not all(area.has_error for area in areas)),
        (EXTRAPOLATED_NOTE, any(area.extrapolated for area in areas)),
    )
    return " ".join(note for note, applies in notes if applies)


def html_table(rows: Sequence[Sequence[str]], note: str) -> str:
    """For a notebook. The first row is the heading."""
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(chain(["th"], repeat("td")), rows, strict=False)
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table><p>{escape(note)}</p>"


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


class ErrorCurve(msgspec.Struct):
    """The 80th percentile of the absolute error, among areas with about each predicted value."""

    predicted: list[Annotated[float, msgspec.Meta(ge=0)]]
    error: list[Annotated[float, msgspec.Meta(ge=0)]]

    def __post_init__(self) -> None:
        if len(self.predicted) != len(self.error) or not any(self.predicted[-1:]):
            raise ValueError("a curve needs one error for each predicted value, up to one above 0")

    def at(self, value: float, grows: bool) -> float:
        """A time has no upper bound, so beyond the measured values its error `grows` in proportion."""
        stretch = max(1.0, value / self.predicted[-1]) if grows else 1.0
        return stretch * float(np.interp(value, self.predicted, self.error))


class Accuracy(msgspec.Struct):
    """For one front end, on stills or on video."""

    longest_seconds: float
    curves: dict[Literal["share", "seen", "first_look", "dwell"], ErrorCurve]

    def error_of(self, predicted: Figures, size: float) -> Figures:
        errors: dict[str, float] = {
            figure: curve.at(value, grows=FIGURES[figure].unit == "s")
            for figure, curve in self.curves.items()
            if (value := getattr(predicted, figure)) is not None
        }
        return Figures(**errors, relative=errors["share"] / size if size and "share" in errors else None)


def measured_accuracy(front_end: FrontEnd, is_photo: bool) -> Accuracy | None:
    """None until it has been measured, and again once the model's file changes."""
    if not (front_end.error and (stamp := stamp_of(front_end.error))):
        return None
    measured = _error_file(front_end.error, stamp)
    if front_end.file and measured.model != fingerprint_of(front_end.file):
        return None
    return measured.stills if is_photo else measured.video


class ErrorFile(msgspec.Struct, omit_defaults=True):
    stills: Accuracy | None = None
    video: Accuracy | None = None
    model: str = ""
    """The fingerprint of the user's model file that was measured."""


@lru_cache(8)
def _error_file(path: Path, stamp: Stamp) -> ErrorFile:
    try:
        return msgspec.json.decode(read_bytes(path, 1_000_000), type=ErrorFile)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise AttentionViewerError(f"{path} is not a file of measured errors: {error}.") from error
