"""The model's settings: checking, saving and loading them, and the fitted defaults."""

import math
import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from attention_viewer.errors import AttentionViewerError, WrongCall
from attention_viewer.files import PathLike
from attention_viewer.presets import PRESETS
from attention_viewer.saliency import FRONT_ENDS, front_end_for
from attention_viewer.saliency.custom import FunctionName, MapFunction
from attention_viewer.saliency.front_end import FrontEnd, Options
from attention_viewer.saliency.learned.terms import Adaptation
from attention_viewer.setting_fields import (
    CHOICES,
    CONTROLS,
    FITTED,
    FITTED_NAMES,
    HINTS,
    PHOTO_FACTORS,
    PHOTO_VALUES,
    WEIGHTS,
    Fields,
)
from attention_viewer.settings_file import read_settings, write_settings
from attention_viewer.units import TICK


class _NamingMistakes(msgspec.StructMeta):
    def __call__(cls, *arguments: Any, **values: Any) -> Any:
        if arguments:
            raise WrongCall('Settings are given by name, as in Settings(saliency="itti").')
        _refuse_unknown(values)
        return super().__call__(**values)


class Settings(Fields, metaclass=_NamingMistakes, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every setting of the model. A parameter left out has the value fitted for the chosen front end.

    `saliency` is "learned", "itti", or the path of your own ONNX file. Lengths are fractions of the frame's
    longer side, and probabilities are per tick of 1/30 s. docs/model.md describes each field.

    Raises:
        AttentionViewerError: For an unknown setting, or a value outside its range.

    Example:
        >>> Settings(saliency="itti", particles=500).replace(centre_bias=0).particles
        500
    """

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if value is FITTED:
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
    kind, control = HINTS[name]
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
