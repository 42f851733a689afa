"""Every choice that importing gaze can need."""

import math
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from attention_viewer.errors import AttentionViewerError

Format = Literal["plain", "tobii", "eyelink_asc", "eyelink_report", "pupil_core", "pupil_cloud", "gazepoint"]
Role = Literal["time", "frame", "x", "y", "subject", "stimulus", "trial", "kind", "duration", "confidence"]
TimeUnit = Literal["s", "ms", "us", "ns"]
Coordinates = Literal["pixels", "normalised", "centred"]
Placement = Literal["fit", "stretch", "centre"]

GAZE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".asc", ".xls"})
FORMAT_NAMES: dict[Format, str] = {
    "plain": "Plain table",
    "tobii": "Tobii Pro Lab",
    "eyelink_asc": "EyeLink ASC",
    "eyelink_report": "EyeLink Data Viewer report",
    "pupil_core": "Pupil Core",
    "pupil_cloud": "Pupil Cloud",
    "gazepoint": "Gazepoint",
}

_Positive = Annotated[float, Meta(ge=1e-3, le=1e6)]
_Pixels = Annotated[int, Meta(gt=0, le=1_000_000)]
_Offset = Annotated[float, Meta(ge=-1e12, le=1e12)]


class ChoiceNeeded(AttentionViewerError):
    """The file cannot be read without `option`: a field of `GazeOptions`, or `size`."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(message)
        self.option = option


class GazeOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Import choices. `None` leaves a choice to the file. docs/gaze.md describes each."""

    format: Format | None = None
    columns: dict[Role, str | Annotated[int, Meta(ge=0)]] = {}
    time_unit: TimeUnit | None = None
    time_zero: Literal["file", "first_sample"] | None = None
    fps: _Positive | None = None
    onset_message: str | None = None
    time_shift: _Offset = 0.0
    coordinates: Coordinates | None = None
    flip_y: bool = False
    screen: tuple[_Pixels, _Pixels] | None = None
    placement: Placement | tuple[_Offset, _Offset, _Positive, _Positive] | None = None
    screen_width_cm: _Positive = 53.0
    distance_cm: _Positive = 65.0
    velocity_threshold: _Positive = 30.0
    tracker_labels: bool = True
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.6
    subjects: tuple[str, ...] | None = None
    stimuli: tuple[str, ...] | None = None
    media: dict[str, str] = {}

    def replace(self, **changes: Any) -> "GazeOptions":
        """A checked copy with `changes`."""
        for name in ("subjects", "stimuli"):
            if isinstance(changes.get(name), str):
                changes[name] = [changes[name]]
        try:
            fields = msgspec.to_builtins({**msgspec.structs.asdict(self), **changes}, enc_hook=_plain)
            return msgspec.convert(fields, GazeOptions)
        except msgspec.ValidationError as error:
            raise AttentionViewerError(f"Bad gaze option: {error}.") from error

    @property
    def screen_degrees(self) -> float:
        """The screen's width in degrees, at the scale that holds at its centre."""
        return math.degrees(self.screen_width_cm / self.distance_cm)


def _plain(value: Any) -> Any:
    """NumPy values as Python's, and paths as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
