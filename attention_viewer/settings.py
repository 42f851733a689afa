"""The model's settings: their ranges and meanings, the fitted defaults, and the settings file."""

import json
import math
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_type_hints

import msgspec

from attention_viewer.errors import AttentionViewerError, WrongCall
from attention_viewer.files import PathLike, read_bytes, replacing
from attention_viewer.saliency import DEFAULT, FRONT_ENDS, front_end_for
from attention_viewer.saliency.custom import FunctionName, MapFunction
from attention_viewer.saliency.front_end import FrontEnd

FieldName = Literal["exact", "mean-field", "independent", "off"]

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


CHANNEL_GROUP = "Itti channels"


def _weight(channel: str, meaning: str) -> Control:
    return Control(CHANNEL_GROUP, channel, f"How much {meaning} draws attention.", 0, 4)


def _noise(title: str, meaning: str) -> Control:
    return Control("Smoothing", title, meaning, 1e-4, 100, True)


def _photo_factor(title: str) -> Control:
    return Control(
        "Photos", title, f"{title} on photos, as a multiple of its value on video.", 0.01, 100, True
    )


class _NamingMistakes(msgspec.StructMeta):
    def __call__(cls, *arguments: Any, **values: Any) -> Any:
        if arguments:
            raise WrongCall('Settings are given by name, as in Settings(saliency="itti").')
        _refuse_unknown(values)
        return super().__call__(**values)


class Settings(
    msgspec.Struct, metaclass=_NamingMistakes, frozen=True, kw_only=True, forbid_unknown_fields=True
):
    """Every setting of the model. A parameter left out has the value fitted for the chosen front end.

    `saliency` is "learned", "itti", or the path of your own ONNX file. Lengths are fractions of the frame's
    longer side, and probabilities are per tick of 1/30 s. docs/model.md describes each field.

    Raises:
        AttentionViewerError: For an unknown setting, or a value outside its range.

    Example:
        >>> Settings(saliency="itti", particles=500).replace(centre_bias=0).particles
        500
    """

    saliency: Annotated[
        str,
        Control(
            "Model", "Saliency", "A network trained on people's gaze, Itti's features, or your own model."
        ),
    ] = DEFAULT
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
                value = _fitted(self.front_end.defaults)[name]
            msgspec.structs.force_setattr(self, name, _checked(name, value))

    @property
    def front_end(self) -> FrontEnd:
        """What the chosen front end declares about itself."""
        return front_end_for(self.saliency)

    def replace(self, /, **changes: Any) -> "Settings":
        """A changed copy. A change of `saliency` brings that front end's fitted parameters with it."""
        values = msgspec.structs.asdict(self)
        _refuse_unknown(changes)
        if _checked("saliency", changes.get("saliency", self.saliency)) != self.saliency:
            values = {name: value for name, value in values.items() if name not in FITTED_NAMES}
        return Settings(**values | changes)

    def moved(self, file: str) -> "Settings":
        """The same settings, for the same model file at another path."""
        return msgspec.structs.replace(self, saliency=_checked("saliency", file))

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
        """How much each of the front end's weighted channels counts."""
        return {channel: getattr(self, WEIGHTS[channel]) for channel in self.front_end.weighted_channels}

    def save(self, path: PathLike) -> None:
        """Write every setting as JSON. A model file is named by its whole path."""
        saved = self.moved(os.path.abspath(file)) if (file := self.front_end.file) else self  # noqa: PTH100
        document = {"version": _VERSION, "settings": msgspec.structs.asdict(saved)}
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: PathLike) -> "Settings":
        """Read a settings file. A model file's relative path counts from that file's folder."""
        values = _read(path)
        try:
            # The front end comes first, because it supplies whatever the file leaves out.
            start = cls(saliency=values.pop("saliency"))
            if file := start.front_end.file:
                start = start.moved(os.path.abspath(Path(path).parent / file))  # noqa: PTH100
            return start.replace(**values)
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


WEIGHTS = {
    "intensity": "intensity_weight",
    "colour": "colour_weight",
    "orientation": "orientation_weight",
    "flicker": "flicker_weight",
    "motion": "motion_weight",
}
"""The setting that weighs each channel."""


def checked_settings(settings: Settings | None, function: MapFunction | None = None) -> Settings:
    """A caller's settings or the defaults, with `function` as their front end if there is one."""
    if not isinstance(settings := Settings() if settings is None else settings, Settings):
        raise AttentionViewerError(f"The settings must be a Settings object, not {settings!r:.60}.")
    if function is None:
        return settings
    if not callable(function):
        raise AttentionViewerError(f"front_end must be a function of an image, not {function!r:.60}.")
    # What the caller has set stays. The rest was fitted to the other front end's units.
    usual = Settings(saliency=settings.saliency)
    kept = {
        name: getattr(settings, name)
        for name in FITTED_NAMES
        if getattr(settings, name) != getattr(usual, name)
    }
    return settings.replace(saliency=FunctionName(function), **kept)


def _refuse_unknown(names: Iterable[str]) -> None:
    if unknown := set(names).difference(CONTROLS):
        raise WrongCall.unknown("There is no setting named", min(unknown), CONTROLS)


def _checked(name: str, value: Any) -> Any:
    kind, control = _HINTS[name]
    if name == "saliency":
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        front_end = front_end_for(value)
        return front_end.name if front_end in FRONT_ENDS.values() else value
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
def _fitted(path: Path) -> dict[str, Any]:
    return _read(path)
