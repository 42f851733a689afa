"""The public model: a front end, then the chain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.attention.chain import Chain
from attention_viewer.attention.crowd import Crowd
from attention_viewer.attention.grid import VIEWING_TICKS
from attention_viewer.attention.perception import Percept, Perception
from attention_viewer.attention.result import AttentionResult
from attention_viewer.errors import AttentionViewerError
from attention_viewer.settings import Settings

_SETTLING_TICKS = 30


class AttentionModel:
    """Predicts where people look. The same frames, settings and seed give the same results.

    One thread at a time may use a model. `top_down` is always an optional map of any size over the whole
    frame, 0 to 1, which draws attention as strongly as `Settings.top_down` says.
    """

    _settings: Settings
    _seed: int

    def __init__(self, settings: Settings | None = None, seed: int = 0) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise AttentionViewerError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        self._settings = _checked_settings(Settings() if settings is None else settings)
        self._seed = seed
        self.reset()

    @property
    def settings(self) -> Settings:
        """New settings act on the next step. Only a change of front end starts attention afresh."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        old, self._settings = self._settings, _checked_settings(settings)
        if settings.saliency != old.saliency:
            self.reset()
        elif settings != old:
            self._perception.configure(settings)
            if self._chain:
                self._chain.configure(settings)

    def reset(self) -> None:
        """Forget earlier frames."""
        self._perception = Perception(self._settings)
        self._crowd = Crowd(np.random.default_rng(self._seed))
        self._chain: Chain | None = None

    def step(self, image: Image, time: float, top_down: Array | None = None) -> AttentionResult:
        """Show the viewers the next frame, at `time` seconds."""
        top_down = _checked_top_down(top_down)
        percept = self._perception.see(image, time)
        if percept.fresh or self._chain is None:
            self._chain = Chain(self._settings, percept.saliency, top_down, self._crowd)
        for _ in range(percept.ticks):
            self._chain.observe(percept.saliency, top_down)
            self._chain.move()
        return _result(percept, self._chain, self._crowd)

    def settle(
        self,
        image: Image,
        time: float,
        top_down: Array | None = None,
        previous: tuple[Image, float] | None = None,
    ) -> AttentionResult:
        """Reset, and give this frame's result as after a second of viewing. `previous` supplies motion."""
        top_down = _checked_top_down(top_down)
        self.reset()
        if previous is not None:
            self._perception.see(*previous)
        percept = self._perception.see(image, time)
        self._chain = Chain(self._settings, percept.saliency, top_down, self._crowd)
        for _ in range(_SETTLING_TICKS):
            self._chain.move()
        return _result(percept, self._chain, self._crowd)

    def still(self, image: Image, top_down: Array | None = None) -> AttentionResult:
        """The result for a photo, with the density averaged over three seconds of viewing."""
        return next(self._view(image, top_down, first_tick=VIEWING_TICKS))

    def viewing(self, image: Image, top_down: Array | None = None) -> Iterator[AttentionResult]:
        """A photo's result at each tick, with the density averaged so far. The last equals `still`."""
        return self._view(image, top_down, first_tick=1)

    def _view(self, image: Image, top_down: Array | None, first_tick: int) -> Iterator[AttentionResult]:
        settings, crowd = self._settings.for_photos(), Crowd(np.random.default_rng(self._seed))
        percept = Perception(settings).see(image, 0.0)
        chain = Chain(settings, percept.saliency, _checked_top_down(top_down), crowd)
        paths = np.empty((VIEWING_TICKS, settings.particles, 2), np.float32)
        active = np.empty((VIEWING_TICKS, settings.particles), np.bool_)
        for ticks, total in enumerate(chain.viewing(), start=1):
            paths[ticks - 1] = crowd.gaze_points(percept.size, size_of(total))
            active[ticks - 1] = crowd.active
            if ticks >= first_tick:
                yield replace(
                    _result(percept, chain, crowd),
                    density=(total / ticks).astype(np.float32),
                    scanpaths=paths[:ticks],
                    scanpath_active=active[:ticks],
                )


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that the first real step is quick."""
    model = AttentionModel(Settings(saliency="itti", particles=1))
    for time in (0.0, 0.04):
        model.step(np.zeros((8, 8, 3), np.uint8), time)


def _result(percept: Percept, chain: Chain, crowd: Crowd) -> AttentionResult:
    saliency, filtered = percept.saliency, chain.filtered
    if chain.settings.saliency == "learned":  # A log-density.
        saliency, filtered = np.exp(saliency - saliency.max()), np.exp(filtered - filtered.max())
    return AttentionResult(
        size=percept.size,
        channels=percept.channels,
        saliency=saliency,
        filtered=np.clip(filtered, 0, 1),
        peak=chain.target.astype(np.float32),
        density=chain.density.astype(np.float32),
        particles=crowd.gaze_points(percept.size, size_of(saliency)),
        active=crowd.active.copy(),
        cut=percept.cut,
    )


def _checked_settings(settings: object) -> Settings:
    if not isinstance(settings, Settings):
        raise AttentionViewerError(f"The model needs a Settings object, not {settings!r}.")
    return settings


def _checked_top_down(top_down: Array | None) -> Array | None:
    if top_down is None:
        return None
    values = np.asarray(top_down)
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "biuf":
        raise AttentionViewerError(
            f"The top-down input must be a 2-D map of numbers, not shape {values.shape}."
        )
    if not (values.min() > -1e-3 and values.max() < 1 + 1e-3):
        raise AttentionViewerError("The top-down input must lie between 0 and 1.")
    return values.astype(np.float32, copy=False)
