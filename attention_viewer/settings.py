"""The model's settings: their ranges and meanings, and the fitted defaults."""

import math
import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec

from attention_viewer.errors import AttentionViewerError, WrongCall
from attention_viewer.files import PathLike
from attention_viewer.presets import PRESETS
from attention_viewer.saliency import DEFAULT, FRONT_ENDS, front_end_for
from attention_viewer.saliency.custom import FunctionName, MapFunction
from attention_viewer.saliency.front_end import FrontEnd, Options
from attention_viewer.saliency.learned.terms import Adaptation
from attention_viewer.settings_file import read_settings, write_settings
from attention_viewer.units import TICK

FieldName = Literal["exact", "mean-field", "independent", "off"]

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
        int, Control("Viewers", "Simulated viewers", "How many viewers are simulated.", 1, 100_000, True)
    ] = 2000
    centre_bias: Annotated[
        float, Control("Model", "Centre bias", "How strongly viewers favour the middle of the picture.", 0, 5)
    ] = _FITTED
    centre_height: Annotated[
        float, Control("Model", "Centre's height", "How far above the middle viewers favour.", 0, 0.25)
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

    viewing_time: Annotated[
        float, Control("Photos", "Viewing time", "For how many seconds a photo is viewed.", 0.2, 10)
    ] = 3.0

    intensity_weight: Annotated[float, _weight("Brightness", "a contrast in brightness")] = _FITTED
    colour_weight: Annotated[float, _weight("Colour", "a contrast in colour")] = _FITTED
    orientation_weight: Annotated[float, _weight("Orientation", "an edge at an odd angle")] = _FITTED
    flicker_weight: Annotated[float, _weight("Flicker", "a change in brightness")] = _FITTED
    motion_weight: Annotated[float, _weight("Motion", "movement against the background")] = _FITTED
    channel_power: Annotated[
        float,
        Control(CHANNEL_GROUP, "Competition", "Lower lets weaker contrasts count too. Itti has 1.", 0.3, 1),
    ] = _FITTED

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
        Control("Viewers", "Simulate eye movements", "Off: viewers pick a new spot at every instant."),
    ] = True
    to_active: Annotated[
        float,
        Control("Fixations", "Restlessness", "How readily a fixating viewer moves on.", 0.001, 0.99, True),
    ] = _FITTED
    hold_time: Annotated[
        float, Control("Fixations", "Hold time", "For how many seconds a new fixation is held.", 0.03, 0.5)
    ] = _FITTED
    hold_strength: Annotated[
        float, Control("Fixations", "Hold", "How rarely a fixation ends in that time.", 0, 8)
    ] = _FITTED
    absorption: Annotated[
        float, Control("Fixations", "Absorption", "How much a long fixation tends to go on.", -1, 2)
    ] = _FITTED
    pace_variety: Annotated[
        float, Control("Fixations", "Variety", "How much viewers differ in pace.", 0, 1.5)
    ] = _FITTED
    pull: Annotated[
        float, Control("Fixations", "Pull", "How much stronger things elsewhere shorten a fixation.", 0, 1)
    ] = _FITTED
    pursuit_gain: Annotated[
        float, Control("Fixations", "Following", "How fully a resting eye follows what it is on.", 0, 1.2)
    ] = _FITTED
    catch_up: Annotated[
        float, Control("Fixations", "Catching up", "How much following something shortens a fixation.", 0, 3)
    ] = _FITTED
    passive_radius: Annotated[
        float, Control("Fixations", "Drift", "The typical step of a fixating eye.", 0, 0.0125)
    ] = _FITTED
    passive_width: Annotated[
        float, Control("Fixations", "Drift variation", "How much those steps vary.", 0.003, 0.015)
    ] = _FITTED

    to_passive: Annotated[
        float, Control("Saccades", "Settling", "How readily a moving viewer starts to fixate.", 0.01, 0.99)
    ] = _FITTED
    chained_jumps: Annotated[
        bool, Control("Saccades", "Jump at every active tick", "As in the paper. Off: a saccade is one jump.")
    ] = False
    active_radius: Annotated[
        float, Control("Saccades", "Jump length", "The radius of the ring on which saccades land.", 0, 0.8)
    ] = _FITTED
    active_width: Annotated[
        float, Control("Saccades", "Jump variation", "The width of that ring.", 0.003, 1, True)
    ] = _FITTED
    active_skew: Annotated[
        float, Control("Saccades", "Long jumps", "How far the ring's outer side is stretched.", 0, 2)
    ] = _FITTED
    far_share: Annotated[
        float,
        Control("Saccades", "Far jumps", "The share of the ring that reaches anywhere.", 0.001, 0.9, True),
    ] = _FITTED
    horizontal_bias: Annotated[
        float, Control("Saccades", "Sideways", "How much level saccades are preferred.", -2, 2)
    ] = _FITTED
    axis_bias: Annotated[
        float, Control("Saccades", "Along the axes", "How much diagonal saccades are avoided.", -2, 2)
    ] = _FITTED
    momentum: Annotated[
        float, Control("Saccades", "Momentum", "How much a saccade keeps the last one's direction.", -2, 2)
    ] = _FITTED
    reversal: Annotated[
        float, Control("Saccades", "Reversal", "How much a saccade turns straight back.", -2, 2)
    ] = _FITTED

    foresight: Annotated[
        float,
        Control("Saccades", "Foresight", "How much things that move towards the middle are preferred.", 0, 3),
    ] = _FITTED
    isolation: Annotated[
        float,
        Control(
            "Saccades", "Standing alone", "How much a lone thing is preferred to one among many.", 0, 1.5
        ),
    ] = _FITTED
    refixation: Annotated[
        float, Control("Saccades", "Small steps", "How much more the very nearest places weigh.", 0, 20)
    ] = _FITTED
    correction: Annotated[
        float,
        Control("Saccades", "Corrections", "How much more they weigh after a very short fixation.", 0, 100),
    ] = _FITTED
    follow_through: Annotated[
        float,
        Control("Saccades", "Follow-through", "How much a saccade goes on after such a fixation.", 0, 4),
    ] = _FITTED

    inhibition: Annotated[
        float,
        Control(
            "Memory", "Exploring", "How much the surroundings of earlier fixations are avoided.", 0, 0.95
        ),
    ] = _FITTED
    inhibition_width: Annotated[
        float, Control("Memory", "Avoided radius", "How far those surroundings reach.", 0.02, 0.2, True)
    ] = _FITTED
    return_pull: Annotated[
        float, Control("Memory", "Coming back", "How much their exact places draw the eye again.", 0, 20)
    ] = _FITTED
    memory: Annotated[
        float, Control("Memory", "Memory", "How much a fixation still counts after each later one.", 0, 1)
    ] = _FITTED

    reaction_time: Annotated[
        float, Control("Reactions", "Reaction time", "The seconds before a change can move an eye.", 0, 0.3)
    ] = _FITTED
    alertness: Annotated[
        float,
        Control(
            "Reactions", "Alertness", "How much sooner viewers leave a place that has lost its draw.", 0, 4
        ),
    ] = _FITTED
    novelty: Annotated[
        float, Control("Reactions", "Novelty", "How much saccades favour what few have reached yet.", 0, 3)
    ] = _FITTED
    onset_time: Annotated[
        float,
        Control("Reactions", "First impression", "For how many seconds a picture is new.", 0.1, 3, True),
    ] = _FITTED
    onset_haste: Annotated[
        float, Control("Reactions", "Haste at first", "How much shorter fixations are in that time.", -1, 3)
    ] = _FITTED
    onset_focus: Annotated[
        float,
        Control("Reactions", "Focus at first", "How much more the strongest places win in that time.", 0, 3),
    ] = _FITTED

    onset_centre: Annotated[
        float,
        Control("Reactions", "Middle at first", "How much the first saccades favour the middle.", 0, 12),
    ] = _FITTED

    photo_centre_factor: Annotated[float, _photo_factor("Centre bias")] = _FITTED
    photo_noise_factor: Annotated[float, _photo_factor("Spread")] = _FITTED
    photo_pace_factor: Annotated[float, _photo_factor("Restlessness")] = _FITTED
    photo_reach_factor: Annotated[float, _photo_factor("Jump length")] = _FITTED
    photo_settling_factor: Annotated[float, _photo_factor("Settling")] = _FITTED
    photo_absorption: Annotated[float, Control("Photos", "Absorption", "Its value on photos.", -1, 2)] = (
        _FITTED
    )
    photo_refixation: Annotated[float, Control("Photos", "Small steps", "Its value on photos.", 0, 20)] = (
        _FITTED
    )
    photo_inhibition: Annotated[float, Control("Photos", "Exploring", "Its value on photos.", 0, 0.95)] = (
        _FITTED
    )

    adaptation: Annotated[
        Adaptation | None,
        Control("Model", "Learned from your gaze", "A last layer for the learned networks, from `fit`."),
    ] = None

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

    @classmethod
    def preset(cls, name: str) -> "Settings":
        """By name: "people" (the defaults), "itti" (on Itti's saliency) or "kimura" (as published)."""
        titles = {preset.title.lower(): key for key, preset in PRESETS.items()}
        if (key := titles.get(str(name).lower(), str(name).lower())) not in PRESETS:
            raise WrongCall.unknown("There is no preset", str(name), PRESETS)
        return cls(**PRESETS[key].values)

    def upgraded(self) -> "Settings":
        """For settings stored in format version 1: each that had its default then takes its default now."""
        old, new = (
            _fitted(self.front_end.defaults.with_name(name)) for name in ("defaults-1.json", "defaults.json")
        )
        return self.replace(
            **{name: new[name] for name in FITTED_NAMES if getattr(self, name) == old.get(name)}
        )

    def moved(self, file: str) -> "Settings":
        """The same settings, for the same model file at another path."""
        return msgspec.structs.replace(self, saliency=_checked("saliency", file))

    def clamped(self, **changes: float) -> "Settings":
        """Like `replace`, with each number brought into its range."""
        return self.replace(
            **{name: min(max(x, CONTROLS[name].low), CONTROLS[name].high) for name, x in changes.items()}
        )

    @property
    def viewing_ticks(self) -> int:
        return round(self.viewing_time / TICK)

    @property
    def takes_papers_step(self) -> bool:
        """Chained jumps mark the paper's viewers, whom nothing of ours may change behind the user's back."""
        return self.chained_jumps

    def for_photos(self) -> "Settings":
        """The parameters as they act on a photo, which people scan faster and more widely than video."""
        return _for_photos(self)

    @property
    def channel_weights(self) -> dict[str, float]:
        """How much each of the front end's weighted channels counts."""
        return {channel: getattr(self, WEIGHTS[channel]) for channel in self.front_end.weighted_channels}

    @property
    def front_end_options(self) -> Options:
        return Options(
            self.channel_weights, self.channel_power, self.field == "exact", adaptation=self.adaptation
        )

    def as_plain(self) -> dict[str, Any]:
        """Every setting, in the types that JSON has."""
        return msgspec.structs.asdict(self) | {"adaptation": msgspec.to_builtins(self.adaptation)}

    def save(self, path: PathLike) -> None:
        """Write every setting as JSON. A model file is named by its whole path."""
        saved = self.moved(os.path.abspath(file)) if (file := self.front_end.file) else self  # noqa: PTH100
        write_settings(path, saved.as_plain())

    @classmethod
    def load(cls, path: PathLike) -> "Settings":
        """Read a settings file. A model file's relative path counts from that file's folder."""
        version, values = read_settings(path)
        try:
            # The front end comes first, because it supplies whatever the file leaves out.
            start = cls(saliency=values.pop("saliency"))
            if file := start.front_end.file:
                start = start.moved(os.path.abspath(Path(path).parent / file))  # noqa: PTH100
            stored = start.replace(**values)
            return stored.upgraded() if version == 1 else stored
        except AttentionViewerError as error:
            raise AttentionViewerError(f"{path}: {error}") from error


_HINTS = {name: get_args(hint) for name, hint in get_type_hints(Settings, include_extras=True).items()}

CONTROLS: dict[str, Control] = {name: control for name, (_, control) in _HINTS.items()}
"""Every setting's label, tooltip and range, in the order for a panel."""
CHOICES: dict[str, tuple[str, ...]] = {
    name: get_args(kind) for name, (kind, _) in _HINTS.items() if get_origin(kind) is Literal
}
"""The allowed values of the settings that are words."""
FITTED_NAMES = tuple(field.name for field in msgspec.structs.fields(Settings) if field.default is _FITTED)
"""The settings whose defaults depend on the front end."""


PHOTO_FACTORS = {
    "photo_centre_factor": ("centre_bias",),
    "photo_noise_factor": ("decision_noise",),
    "photo_pace_factor": ("to_active",),
    "photo_reach_factor": ("active_radius", "active_width"),
    "photo_settling_factor": ("to_passive",),
}
"""The settings that each factor multiplies."""
PHOTO_VALUES = {
    "photo_absorption": "absorption",
    "photo_refixation": "refixation",
    "photo_inhibition": "inhibition",
}
"""These take a setting's place on photos. No factor could, since on video it may be zero."""
WEIGHTS = {
    "intensity": "intensity_weight",
    "colour": "colour_weight",
    "orientation": "orientation_weight",
    "flicker": "flicker_weight",
    "motion": "motion_weight",
}
"""The setting that weighs each channel."""


def number_text(value: float) -> str:
    """A setting to three digits, never with an exponent."""
    rounded = round(float(f"{value:.3g}"), 5) + 0.0  # Adding zero takes the sign from −0.
    return f"{value:,.0f}" if abs(value) >= 100 else f"{rounded:.5f}".rstrip("0").rstrip(".")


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


@lru_cache(16)
def _for_photos(settings: Settings) -> Settings:
    return settings.clamped(
        **{name: getattr(settings, own) for own, name in PHOTO_VALUES.items()},
        **{
            name: getattr(settings, name) * getattr(settings, factor)
            for factor, names in PHOTO_FACTORS.items()
            for name in names
        },
    )


def _refuse_unknown(names: Iterable[str]) -> None:
    if unknown := set(names).difference(CONTROLS):
        raise WrongCall.unknown("There is no setting named", min(unknown), CONTROLS)


def _checked(name: str, value: Any) -> Any:
    kind, control = _HINTS[name]
    if name == "saliency":
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        front_end = front_end_for(value)
        return front_end.name if front_end in FRONT_ENDS.values() else value
    if name == "adaptation":
        try:
            return value if isinstance(value, Adaptation | None) else msgspec.convert(value, Adaptation)
        except msgspec.ValidationError as error:
            raise AttentionViewerError(
                f"The setting adaptation is not one that `fit` wrote: {error}."
            ) from error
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


@cache
def _fitted(path: Path) -> dict[str, Any]:
    return read_settings(path)[1]
