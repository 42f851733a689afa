"""The public model: a front end, then the random field and the viewers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.attention.detail import Detail
from attention_viewer.attention.observer import Evidence, Observation, Observer
from attention_viewer.attention.result import AttentionResult
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.attention.state import AttentionState
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.saliency import FRONT_ENDS
from attention_viewer.saliency.custom import MapFunction
from attention_viewer.saliency.front_end import StillKind
from attention_viewer.settings import Settings, checked_settings
from attention_viewer.units import TICK


class AttentionModel:
    """Predicts where people look. The same frames, settings and seed give the same results.

    One thread at a time may use a model. Images are uint8 RGB, (height, width, 3). `top_down` is always an
    optional map of any size over the whole frame, 0 to 1, which draws attention as strongly as
    `Settings.top_down` says.

    Args:
        settings: The default is `Settings()`.
        seed: Decides the simulated viewers' random choices.
        front_end: Your own saliency model, in place of `settings.saliency`. It is called with an image, and
            returns a 2-D map of any size that is proportional to attention.

    Raises:
        AttentionViewerError: For a bad setting, image or map, or a model file that cannot be run.

    Example:
        >>> model = AttentionModel(front_end=lambda image: image[..., 0])  # Red draws attention.
        >>> result = model.step(open_source("demo")[0].image, time=0.0)
        >>> result.density.shape, result.particles.shape
        ((45, 80), (2000, 2))
    """

    _settings: Settings
    _seed: int

    @public
    def __init__(
        self, settings: Settings | None = None, seed: int = 0, *, front_end: MapFunction | None = None
    ) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise AttentionViewerError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        self._settings, self._function = checked_settings(settings, front_end), front_end
        self._seed = seed
        self.reset()

    def __repr__(self) -> str:
        return f"<AttentionModel: {self._settings.front_end.name}, {self._settings.particles:,} viewers>"

    @property
    def settings(self) -> Settings:
        """New settings act on the next step. Only a change of front end starts attention afresh."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        if settings is self._settings:
            return
        old, settings = self._settings, checked_settings(settings, self._function)
        if settings.saliency != old.saliency:
            self._start(settings)
        elif settings != old:
            self._settings = settings
            self._observer.configure(settings)
            if self._state:
                self._state.configure(settings)

    def reset(self) -> None:
        """Forget earlier frames."""
        self._start(self._settings)

    def _start(self, settings: Settings) -> None:
        # The observer comes first: a model file that cannot be run must leave this model as it was.
        self._observer, self._settings = Observer(settings), settings
        self._sampler = ParticleSampler(np.random.default_rng(self._seed))
        self._state: AttentionState | None = None

    @public
    def step(self, image: Image, time: float, top_down: Array | None = None) -> AttentionResult:
        """Show the viewers the next frame, at `time` seconds."""
        top_down, ticks = _checked_top_down(top_down), []
        observation = self._observer.see(image, time)
        if observation.fresh or self._state is None:
            self._state = AttentionState(self._settings, observation.saliency, top_down, self._sampler)
            ticks.append(_viewers(observation, self._sampler))
        for evidence in observation.ticks:
            self._state.advance(evidence, top_down)
            ticks.append(_viewers(observation, self._sampler))
        return _result(observation, self._state, top_down, ticks)

    def skip(self, image: Image, time: float) -> None:
        """Pass over a frame but for looking for a cut in it. Between far-apart frames, a pan seems one."""
        self._observer.skip(image, time)

    @public
    def settle(
        self,
        image: Image,
        time: float,
        top_down: Array | None = None,
        previous: tuple[Image, float] | None = None,
    ) -> AttentionResult:
        """Reset, and give this frame's result as if viewers had been watching. `previous` supplies motion."""
        top_down = _checked_top_down(top_down)
        self.reset()
        if previous is not None:
            self._observer.see(*previous)
        observation = self._observer.see(image, time)
        last = observation.ticks[-1] if observation.ticks else Evidence(None)
        self._state = AttentionState(
            self._settings, observation.saliency, top_down, self._sampler, is_static=last.is_static
        )
        self._state.settle(last.shift)
        return _result(observation, self._state, top_down)

    @public
    def still(
        self,
        image: Image,
        top_down: Array | None = None,
        *,
        seconds: float | None = None,
        kind: StillKind = "auto",
        quick: bool = False,
    ) -> AttentionResult:
        """The result for a photo or a design, with the density averaged over its viewing.

        Args:
            seconds: How long it is viewed, up to 10. The default is the setting `viewing_time`, at first 3.
            kind: "photo" or "design" overrules the learned front end's own judgement.
            quick: Use the small network, which is less accurate, and the coarser grid of video.
        """
        settings = self._settings if seconds is None else self._settings.replace(viewing_time=seconds)
        observation = Observer(settings).see_still(image, kind, quick)
        return next(self._view(observation, top_down, settings, settings.viewing_ticks))

    def viewing(
        self, image: Image, top_down: Array | None = None, *, kind: StillKind = "auto", quick: bool = False
    ) -> Iterator[AttentionResult]:
        """A still's result at each tick, with the density averaged so far. The last equals `still`."""
        observation = Observer(self._settings).see_still(image, kind, quick)
        return self._view(observation, top_down, self._settings, first_tick=1)

    def _view(
        self, observation: Observation, top_down: Array | None, settings: Settings, first_tick: int
    ) -> Iterator[AttentionResult]:
        sampler, count = ParticleSampler(np.random.default_rng(self._seed)), settings.viewing_ticks
        top_down, detail = (
            _checked_top_down(top_down),
            observation.saliency.fine and Detail(observation.saliency),
        )
        state = AttentionState(settings, observation.saliency, top_down, sampler, is_photo=True)
        paths = np.empty((count, settings.particles, 2), np.float32)
        active = np.empty((count, settings.particles), np.bool_)
        for ticks, mean in enumerate(state.viewing(), start=1):
            paths[ticks - 1], active[ticks - 1] = _viewers(observation, sampler)
            if ticks >= first_tick:
                result = replace(
                    _result(observation, state, top_down),
                    density=mean,
                    scanpaths=paths[:ticks],
                    scanpath_active=active[:ticks],
                    is_whole_viewing=ticks == count,
                )
                yield detail.refined(result) if detail else result


def warm_up() -> None:
    """Compile every kernel, or load it from the cache, so that the first real step is quick."""
    for name in FRONT_ENDS:
        model = AttentionModel(Settings(saliency=name, particles=1))
        for frame in range(3):  # Something moves, so that pursuit runs too.
            model.step(np.full((8, 8, 3), 14 * frame, np.uint8), frame * 0.04)


def _viewers(observation: Observation, sampler: ParticleSampler) -> tuple[Array, Array]:
    return sampler.gaze_points(observation.size, size_of(observation.saliency.scene)), sampler.active


def _result(
    observation: Observation,
    state: AttentionState,
    top_down: Array | None,
    ticks: Sequence[tuple[Array, Array]] = (),
) -> AttentionResult:
    assert state.sampler is not None
    for_display = state.settings.front_end.for_display
    particles, active = ticks[-1] if ticks else _viewers(observation, state.sampler)
    leaving, jumping, following = state.shares
    return AttentionResult(
        size=observation.size,
        channels=observation.saliency.channels,
        saliency=for_display(observation.saliency.whole),
        filtered=for_display(state.filtered),
        peak=state.target.copy(),
        density=state.density.copy(),
        particles=particles,
        active=active,
        following=state.sampler.following,
        observation=observation,
        step=state.step,
        saccade_rate=leaving / TICK,
        jumping_share=jumping,
        following_share=following,
        shift=state.shift,
        ticks=tuple(ticks),
        top_down=0.0 if top_down is None else state.settings.top_down,
    )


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
