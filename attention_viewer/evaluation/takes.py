"""A stimulus as the front end saw it, kept so that fitting can replay the chain many times."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention import TICK, VIEWING_TICKS, simulated_fixations
from attention_viewer.attention.chain import Chain
from attention_viewer.attention.crowd import Crowd
from attention_viewer.attention.itti import combined
from attention_viewer.attention.perception import Percept, Perception
from attention_viewer.evaluation.metrics import cells_of, centre_baseline, mean_z_score
from attention_viewer.evaluation.people import EyeMovements, is_photo, photo_gaze, thinned
from attention_viewer.gaze import GazeTrack, Stimulus
from attention_viewer.parallel import Progress
from attention_viewer.settings import CHANNELS, Settings

_UNSCORED_TICKS = 30
_SCORED_EVERY = 3
_BRIDGED_TICKS = 3
"""A gap in gaze of up to this many ticks is taken for a saccade, and not for lost tracking."""


@dataclass(frozen=True, eq=False)
class Take:
    """One row a tick. A photo has one row."""

    name: str
    is_photo: bool
    maps: Array
    """(ticks, layers, h, w): Itti's channels, whose weights are fitted too, or the one saliency map."""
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
        return combined(dict(zip(CHANNELS, layers, strict=True)), settings.channel_weights)

    def split(self) -> tuple["Take", "Take"]:
        """The first three quarters of the gaze, and the last quarter."""
        if self.is_photo:
            cut = max(3 * self.gaze.shape[1] // 4, 1)
            return replace(self, gaze=self.gaze[:, :cut]), replace(self, gaze=self.gaze[:, cut:])
        cut = max(3 * len(self.maps) // 4, 1)
        head = replace(self, maps=self.maps[:cut], fresh=self.fresh[:cut], gaze=self.gaze[:cut])
        return head, replace(self, first_scored=cut)

    def replay(self, settings: Settings, crowd: Crowd | None = None) -> Iterator[Chain]:
        """The chain after each tick of a video."""
        chain = None
        for tick, fresh in enumerate(self.fresh):
            if fresh or chain is None:
                chain = Chain(settings, self.saliency(tick, settings), crowd=crowd)
            else:
                chain.observe(self.saliency(tick, settings))
                chain.move()
            yield chain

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
        settings, crowd = settings.replace(particles=64), Crowd(np.random.default_rng(0))
        grid: Size = self.shape[1], self.shape[0]
        ticks = self._viewing(settings, crowd) if self.is_photo else self.replay(settings, crowd)
        states = [(crowd.gaze_points(grid, grid), crowd.active.copy()) for _ in ticks]
        return EyeMovements.simulated(simulated_fixations(*map(np.stack, zip(*states, strict=True))), grid)

    def _viewing(self, settings: Settings, crowd: Crowd | None = None) -> Iterator[Array]:
        return Chain(settings.for_photos(), self.saliency(0, settings), crowd=crowd).viewing()

    def _predictions(self, settings: Settings) -> Iterator[tuple[Array, Array]]:
        if self.is_photo:
            *_, total = self._viewing(settings)
            yield total / VIEWING_TICKS, self.gaze[0]
            return
        for tick, chain in enumerate(self.replay(settings)):
            if tick >= self.first_scored and (tick - self.first_scored) % _SCORED_EVERY == 0:
                yield chain.density, self.gaze[tick]


def record(stimulus: Stimulus, settings: Settings, most_ticks: int, progress: Progress) -> Take:
    """Run the front end over a photo, or over a video from shortly before its gaze begins."""
    perception = Perception(settings)
    with stimulus.open() as source:
        size = source.size
        if is_photo(source):
            maps = _layers(perception.see(source[0].image, 0.0), settings)[None]
            points = photo_gaze(stimulus.gaze)[0] if len(stimulus.gaze) else np.empty((0, 2))
            gaze = cells_of(points, size, maps.shape[2:])[None]
            return Take(stimulus.name, True, maps, np.ones(1, bool), gaze, _movements(stimulus, size, np.inf))
        rows: list[tuple[Array, bool, float]] = []
        start = source.index_at(stimulus.gaze["time"].to_numpy().min() - 1) if len(stimulus.gaze) else 0
        for frame in thinned(source, most_ticks, progress, start):
            percept = perception.see(frame.image, frame.time)
            layers = _layers(percept, settings)
            rows += [
                (layers, percept.fresh, frame.time + n * TICK) for n in range(percept.ticks + percept.fresh)
            ]
            if len(rows) >= most_ticks:
                break
    maps, fresh, times = map(np.array, zip(*rows, strict=True))
    gaze = _tracks(stimulus, times, size, maps.shape[2:])
    first_scored = min(_UNSCORED_TICKS, len(times) // 4)
    return Take(stimulus.name, False, maps, fresh, gaze, _movements(stimulus, size, times[-1]), first_scored)


def _layers(percept: Percept, settings: Settings) -> Array:
    if settings.saliency == "itti":
        return np.stack([percept.channels[name] for name in CHANNELS])
    return percept.saliency[None]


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
