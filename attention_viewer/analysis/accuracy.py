"""How far predicted figures lie from recorded ones, as measured by scripts/area_error.py."""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from attention_viewer.analysis.figures import FIGURES, Figures

ERROR_FILE = Path(__file__).with_name("area_error.json")


class ErrorCurve(msgspec.Struct):
    """The 80th percentile of the absolute error, among areas with about each predicted value."""

    predicted: list[float]
    error: list[float]

    def at(self, value: float, grows: bool) -> float:
        """A time has no upper bound, so beyond the measured values its error `grows` in proportion."""
        stretch = max(1.0, value / self.predicted[-1]) if grows else 1.0
        return stretch * float(np.interp(value, self.predicted, self.error))


class Accuracy(msgspec.Struct):
    """For one front end, on stills or on video."""

    longest_seconds: float
    curves: dict[str, ErrorCurve]

    def error_of(self, predicted: Figures, size: float) -> Figures:
        errors = {
            figure: curve.at(value, grows=FIGURES[figure].unit == "s")
            for figure, curve in self.curves.items()
            if (value := getattr(predicted, figure)) is not None
        }
        return Figures(**errors, relative=errors["share"] / size if size else None)


def measured_accuracy(saliency: str, is_still: bool) -> Accuracy:
    return _stored()[saliency]["stills" if is_still else "video"]


@cache
def _stored() -> dict[str, dict[str, Accuracy]]:
    return msgspec.json.decode(ERROR_FILE.read_bytes(), type=dict[str, dict[str, Accuracy]])
