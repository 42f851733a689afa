"""The model's settings: their ranges and meanings, the fitted defaults, and the settings file."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_type_hints

import msgspec

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, read_bytes, replacing

FrontEndName = Literal["learned", "itti"]
FieldName = Literal["exact", "mean-field", "independent", "off"]

CHANNELS = ("intensity", "colour", "orientation", "flicker", "motion")
"""Itti's feature channels. Each has a setting named `<channel>_weight`."""

_VERSION = 1
_FILE_LIMIT = 1_000_000
_FITTED = float("nan")  # Known by identity, so that a caller's own NaN is still refused.


class Control(NamedTuple):
    """What a settings panel needs to show one setting. Only numbers have a range."""

    group: str
    title: str
    help: str
    low: float = 0
    high: float = 0
    logarithmic: bool = False


def _weight(channel: str, meaning: str) -> Control:
    return Control("Itti channels", channel, f"How much {meaning} draws attention.", 0, 4)


def _noise(title: str, meaning: str) -> Control:
    return Control("Smoothing", title, meaning, 1e-4, 100, True)


def _photo_factor(title: str) -> Control:
    return Control(
        "Photos", title, f"{title} on photos, as a multiple of its value on video.", 0.01, 100, True
    )


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every setting of the model. A parameter left out has the value fitted for the chosen front end.

    Lengths are fractions of the frame's longer side, and probabilities are per tick of 1/30 s.
    """

    saliency: Annotated[
        FrontEndName,
        Control("Model", "Saliency", "A network trained on people's gaze, or Itti's contrast features."),
    ] = "learned"
    particles: Annotated[
        int, Control("Model", "Simulated viewers", "How many viewers are simulated.", 1, 100_000, True)
    ] = 2000
    centre_bias: Annotated[
        float, Control("Model", "Centre bias", "How strongly viewers favour the middle of the picture.", 0, 5)
    ] = _FITTED
    decision_noise: Annotated[
        float,
        Control(
            "Model", "Spread", "Low: all look at the strongest spot. High: they spread out.", 0.02, 50, True
        ),
    ] = _FITTED
    top_down: Annotated[
        float, Control("Model", "Taught regions", "How strongly the regions you taught draw attention.", 0, 1)
    ] = 0.0

    intensity_weight: Annotated[float, _weight("Brightness", "a contrast in brightness")] = _FITTED
    colour_weight: Annotated[float, _weight("Colour", "a contrast in colour")] = _FITTED
    orientation_weight: Annotated[float, _weight("Orientation", "an edge at an odd angle")] = _FITTED
    flicker_weight: Annotated[float, _weight("Flicker", "a change in brightness")] = _FITTED
    motion_weight: Annotated[float, _weight("Motion", "movement against the background")] = _FITTED

    field: Annotated[
        FieldName,
        Control("Smoothing", "Filter", "How saliency is smoothed. Independent smooths over time alone."),
    ] = "exact"
    observation_noise: Annotated[
        float, _noise("Observation noise", "Higher trusts each frame less: a calmer, slower heatmap.")
    ] = _FITTED
    temporal_noise: Annotated[float, _noise("Temporal noise", "Higher follows changes sooner.")] = _FITTED
    spatial_noise: Annotated[float, _noise("Spatial noise", "Higher keeps finer detail.")] = _FITTED

    eye_movements: Annotated[
        bool,
        Control("Eye movements", "Simulate eye movements", "Off: viewers pick a new spot at every instant."),
    ] = True
    to_active: Annotated[
        float,
        Control(
            "Eye movements", "Restlessness", "How readily a fixating viewer moves on.", 0.001, 0.99, True
        ),
    ] = _FITTED
    to_passive: Annotated[
        float,
        Control("Eye movements", "Settling", "How readily a moving viewer starts to fixate.", 0.01, 0.99),
    ] = _FITTED
    passive_radius: Annotated[
        float, Control("Eye movements", "Drift", "The typical step of a fixating eye.", 0, 0.0125)
    ] = _FITTED
    passive_width: Annotated[
        float, Control("Eye movements", "Drift variation", "How much those steps vary.", 0.003, 0.015)
    ] = _FITTED
    active_radius: Annotated[
        float, Control("Eye movements", "Jump length", "The typical jump of a moving eye.", 0, 0.8)
    ] = _FITTED
    active_width: Annotated[
        float, Control("Eye movements", "Jump variation", "How much those jumps vary.", 0.03, 1, True)
    ] = _FITTED

    photo_centre_factor: Annotated[float, _photo_factor("Centre bias")] = _FITTED
    photo_noise_factor: Annotated[float, _photo_factor("Spread")] = _FITTED
    photo_pace_factor: Annotated[float, _photo_factor("Restlessness")] = _FITTED
    photo_reach_factor: Annotated[float, _photo_factor("Jump length")] = _FITTED

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if value is _FITTED:
                value = _fitted(self.saliency)[name]
            msgspec.structs.force_setattr(self, name, _checked(name, value))

    def replace(self, /, **changes: Any) -> "Settings":
        """A changed copy. A change of `saliency` brings that front end's fitted parameters with it."""
        values = msgspec.structs.asdict(self)
        if unknown := changes.keys() - values.keys():
            raise AttentionViewerError(f"There is no setting named {min(unknown)!r}.")
        if _checked("saliency", changes.get("saliency", self.saliency)) != self.saliency:
            values = {name: value for name, value in values.items() if name not in FITTED_NAMES}
        return Settings(**values | changes)

    def clamped(self, **changes: float) -> "Settings":
        """Like `replace`, with each number brought into its range."""
        return self.replace(
            **{name: min(max(x, CONTROLS[name].low), CONTROLS[name].high) for name, x in changes.items()}
        )

    def for_photos(self) -> "Settings":
        """The parameters as they act on a photo, which people scan faster and more widely than video."""
        return self.clamped(
            centre_bias=self.centre_bias * self.photo_centre_factor,
            decision_noise=self.decision_noise * self.photo_noise_factor,
            to_active=self.to_active * self.photo_pace_factor,
            active_radius=self.active_radius * self.photo_reach_factor,
            active_width=self.active_width * self.photo_reach_factor,
        )

    @property
    def channel_weights(self) -> dict[str, float]:
        return {channel: getattr(self, f"{channel}_weight") for channel in CHANNELS}

    def save(self, path: PathLike) -> None:
        document = {"version": _VERSION, "settings": msgspec.structs.asdict(self)}
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> "Settings":
        values = _read(path)
        try:
            # The front end comes first, because it supplies whatever the file leaves out.
            return cls(saliency=values["saliency"]).replace(**values)
        except AttentionViewerError as error:
            raise AttentionViewerError(f"{path}: {error}") from error


_HINTS = {name: get_args(hint) for name, hint in get_type_hints(Settings, include_extras=True).items()}

CONTROLS: dict[str, Control] = {name: control for name, (_, control) in _HINTS.items()}
"""Every setting's label, tooltip and range, in the order for a panel."""
CHOICES: dict[str, tuple[str, ...]] = {
    name: get_args(kind) for name, (kind, _) in _HINTS.items() if get_args(kind)
}
"""The allowed values of the settings that are words."""
FITTED_NAMES = tuple(field.name for field in msgspec.structs.fields(Settings) if field.default is _FITTED)
"""The settings whose defaults depend on the front end."""


def _checked(name: str, value: Any) -> Any:
    kind, control = _HINTS[name]
    if getattr(value, "shape", None) == ():  # A NumPy scalar.
        value = value.item()
    if name in CHOICES:
        if isinstance(value, str) and value.lower() in CHOICES[name]:
            return value.lower()
        expected = "one of " + ", ".join(CHOICES[name])
    elif kind is bool:
        if isinstance(value, bool):
            return value
        expected = "true or false"
    else:
        in_range = type(value) in (int, float) and control.low <= value <= control.high
        if in_range and (kind is float or value == math.floor(value)):
            return kind(value)
        expected = f"a {'whole ' if kind is int else ''}number from {control.low:g} to {control.high:g}"
    raise AttentionViewerError(f"The setting {name} must be {expected}, not {value!r:.40}.")


def _read(path: PathLike) -> dict[str, Any]:
    try:
        document = json.loads(read_bytes(path, _FILE_LIMIT))
    except (ValueError, RecursionError) as error:
        raise AttentionViewerError(f"{path} is not a settings file: {error}.") from error
    match document:
        case {"version": int(version)} if version > _VERSION:
            raise AttentionViewerError(
                f"{path} has format version {version}, and this release reads up to {_VERSION}. "
                "Update Attention Viewer to open it."
            )
        case {"version": int(), "settings": {"saliency": _} as values}:
            return dict(values)
    raise AttentionViewerError(
        f'{path} is not a settings file: it needs a whole "version", and "settings" with a "saliency".'
    )


@cache
def _fitted(saliency: str) -> dict[str, Any]:
    return _read(Path(__file__).parent / "fitted" / f"{saliency}.json")
