"""A stimulus as the front end saw it, kept so that fitting can replay the rest of the model many times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention import simulated_fixations
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.attention.state import AttentionState
from attention_viewer.evaluation.metrics import cells_of, centre_baseline, mean_z_score
from attention_viewer.evaluation.stimuli import EyeMovements, photo_gaze
from attention_viewer.gaze import GazeTrack, Stimulus
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.passes import Consumer, Pass, Step
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.saliency.front_end import weighted_sum
from attention_viewer.settings import Settings
from attention_viewer.units import TICK, VIEWING_TICKS

_UNSCORED_TICKS = 30
_SCORED_EVERY = 3
_BRIDGED_TICKS = 3
"""A gap in gaze of up to this many ticks is taken for a saccade, and not for lost tracking."""


@dataclass(frozen=True, eq=False)
class SaliencyTrace:
    """One row a tick. A photo has one row."""

    name: str
    is_photo: bool
    maps: Array
    """(ticks, layers, h, w): the weighted channels, whose weights are fitted too, or the one saliency map."""
    fresh: Array
    """(ticks,): where attention starts afresh."""
    gaze: Array
    """(ticks, viewers): flat cell indices, −1 where missing. For a photo, (1, fixations)."""
    movements: EyeMovements
    first_scored: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return self.maps.shape[2:]

    @property
    def has_gaze(self) -> bool:
        return bool((self.gaze[self.first_scored :: _SCORED_EVERY] >= 0).any())

    def saliency(self, tick: int, settings: Settings) -> Array:
        layers = self.maps[tick]
        if len(layers) == 1:
            return layers[0]
        weights = settings.channel_weights
        return weighted_sum(dict(zip(weights, layers, strict=True)), weights)

    def split(self) -> tuple["SaliencyTrace", "SaliencyTrace"]:
        """The first three quarters of the gaze, and the last quarter."""
        if self.is_photo:
            cut = max(3 * self.gaze.shape[1] // 4, 1)
            return replace(self, gaze=self.gaze[:, :cut]), replace(self, gaze=self.gaze[:, cut:])
        cut = max(3 * len(self.maps) // 4, 1)
        head = replace(self, maps=self.maps[:cut], fresh=self.fresh[:cut], gaze=self.gaze[:cut])
        return head, replace(self, first_scored=cut)

    def replay(self, settings: Settings, sampler: ParticleSampler | None = None) -> Iterator[AttentionState]:
        """The model's state after each tick of a video."""
        state = None
        for tick, fresh in enumerate(self.fresh):
            if fresh or state is None:
                state = AttentionState(settings, self.saliency(tick, settings), sampler=sampler)
            else:
                state.observe(self.saliency(tick, settings))
                state.move()
            yield state

    def score(self, settings: Settings) -> Array:
        """Mean NSS, and mean information gain over the centre baseline in bits."""
        baseline, scores = centre_baseline(self.shape).ravel(), []
        for density, row in self._predictions(settings):
            if len(cells := row[row >= 0]):
                predicted = density.ravel()[cells]
                scores.append((mean_z_score(density, predicted), np.log2(predicted / baseline[cells]).mean()))
        return np.mean(np.array(scores), axis=0)

    def simulate(self, settings: Settings) -> EyeMovements:
        """The fixations and saccades of about as many viewers as a study has."""
        settings, sampler = settings.replace(particles=64), ParticleSampler(np.random.default_rng(0))
        grid: Size = self.shape[1], self.shape[0]
        ticks = self._viewing(settings, sampler) if self.is_photo else self.replay(settings, sampler)
        states = [(sampler.gaze_points(grid, grid), sampler.active.copy()) for _ in ticks]
        return EyeMovements.simulated(simulated_fixations(*map(np.stack, zip(*states, strict=True))), grid)

    def _viewing(self, settings: Settings, sampler: ParticleSampler | None = None) -> Iterator[Array]:
        return AttentionState(settings.for_photos(), self.saliency(0, settings), sampler=sampler).viewing()

    def _predictions(self, settings: Settings) -> Iterator[tuple[Array, Array]]:
        if self.is_photo:
            *_, total = self._viewing(settings)
            yield total / VIEWING_TICKS, self.gaze[0]
            return
        for tick, state in enumerate(self.replay(settings)):
            if tick >= self.first_scored and (tick - self.first_scored) % _SCORED_EVERY == 0:
                yield state.density, self.gaze[tick]


def record(stimulus: Stimulus, settings: Settings, most_ticks: int, progress: Progress) -> SaliencyTrace:
    """Run the front end over a photo, or over a video from shortly before its gaze begins."""
    gaze, recorder = stimulus.gaze, _Recorder(settings.front_end.weighted_channels)
    with stimulus.open() as source:
        size, is_photo = source.size, not source.is_clip
        start = source.index_at(gaze["time"].to_numpy().min() - 1) if len(gaze) and not is_photo else 0
        run = Pass(source, Inputs(settings.replace(particles=1)), start, threaded=False)
        if is_photo:
            run = replace(run, stop=1)
        else:
            run = replace(run, seconds=most_ticks * TICK, stride=source.stride_for(1 / TICK))
        run.run([recorder], progress)
    maps, fresh, times = map(np.array, zip(*recorder.rows[:most_ticks], strict=True))
    if is_photo:
        cells = cells_of(photo_gaze(gaze)[0] if len(gaze) else np.empty((0, 2)), size, maps.shape[2:])[None]
        return SaliencyTrace(stimulus.name, True, maps, fresh, cells, _movements(stimulus, size, np.inf))
    cells, first_scored = (
        _tracks(stimulus, times, size, maps.shape[2:]),
        min(_UNSCORED_TICKS, len(times) // 4),
    )
    return SaliencyTrace(
        stimulus.name, False, maps, fresh, cells, _movements(stimulus, size, times[-1]), first_scored
    )


class _Recorder(Consumer):
    def __init__(self, channels: Sequence[str]) -> None:
        self.rows: list[tuple[Array, bool, float]] = []
        """Each tick's layers, whether attention starts afresh, and its time."""
        self._channels = channels

    def add(self, step: Step) -> None:
        assert step.scene.attention is not None
        seen = step.scene.attention.observation
        layers = np.stack([seen.channels[name] for name in self._channels] or [seen.saliency])
        self.rows += [
            (layers, seen.fresh, step.scene.time + n * TICK) for n in range(seen.ticks + seen.fresh)
        ]


def _movements(stimulus: Stimulus, size: Size, until: float) -> EyeMovements:
    if not len(stimulus.gaze):
        return EyeMovements(np.empty(0), np.empty(0))
    return EyeMovements.recorded(stimulus.gaze, size, until)


def _tracks(stimulus: Stimulus, times: Array, size: Size, shape: tuple[int, ...]) -> Array:
    if not len(stimulus.gaze):
        return np.empty((len(times), 0), np.intp)
    track = GazeTrack(stimulus.gaze)
    cells = np.full((len(times), len(track.subjects)), -1)
    for tick, time in enumerate(times):
        gaze = track.at(time, TICK)
        cells[tick, gaze.subjects] = cells_of(gaze.points, size, shape)
    # Across a short gap the eye is held where it was, so that the saccade shows as one jump.
    ticks, seen = np.arange(len(times))[:, None], cells >= 0
    before = np.maximum.accumulate(np.where(seen, ticks, -len(times)), axis=0)
    after = np.minimum.accumulate(np.where(seen, ticks, 2 * len(times))[::-1], axis=0)[::-1]
    held = np.take_along_axis(cells, np.maximum(before, 0), axis=0)
    return np.where(after - before <= _BRIDGED_TICKS + 1, held, cells)
