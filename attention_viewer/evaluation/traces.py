"""A stimulus as the front end saw it, kept so that fitting can replay the rest of the model many times."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention.observer import Evidence
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.attention.state import AttentionState
from attention_viewer.evaluation.fixations import RecordedFixations
from attention_viewer.evaluation.metrics import cells_of, centre_baseline, mean_z_score
from attention_viewer.evaluation.stimuli import photo_gaze
from attention_viewer.gaze import GazeTrack, Stimulus
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.passes import Consumer, Pass, Step
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.saliency.front_end import weighted_sum
from attention_viewer.saliency.learned.terms import Terms
from attention_viewer.setting_fields import CONTROLS
from attention_viewer.settings import Settings
from attention_viewer.units import TICK, grid_for

_UNSCORED_TICKS = 30
_SCORED_EVERY = 3
_TERMS_EVERY = 15


@dataclass(frozen=True, eq=False)
class SaliencyTrace:
    """One row a tick. A photo has one row."""

    name: str
    is_photo: bool
    ticks: Sequence[Evidence]
    """The first has a map. Where a map has channels, they are the weighted ones, and stand for its scene."""
    gaze: Array
    """(ticks, viewers): flat cell indices, −1 where missing. For a photo, (1, fixations)."""
    fixations: RecordedFixations
    first_scored: int = 0
    terms: Mapping[int, Terms] = field(default_factory=dict)
    """By tick, for a few ticks, if they were asked for."""

    @property
    def shape(self) -> tuple[int, ...]:
        assert self.ticks[0].saliency is not None
        return self.ticks[0].saliency.scene.shape

    @property
    def has_gaze(self) -> bool:
        return bool((self.gaze[self.first_scored :: _SCORED_EVERY] >= 0).any())

    def evidence(self, tick: int, settings: Settings) -> Evidence:
        evidence = self.ticks[tick]
        if not ((saliency := evidence.saliency) and saliency.channels):
            return evidence
        return evidence._replace(
            saliency=saliency._replace(scene=weighted_sum(saliency.channels, settings.front_end_options))
        )

    def split(self) -> tuple["SaliencyTrace", "SaliencyTrace"]:
        """The first three quarters of the gaze, and the last quarter."""
        if self.is_photo:
            cut = max(3 * self.gaze.shape[1] // 4, 1)
            head = replace(self, gaze=self.gaze[:, :cut], fixations=self.fixations.first(cut))
            return head, replace(self, gaze=self.gaze[:, cut:])
        cut = max(3 * len(self.ticks) // 4, 1)
        return replace(self, ticks=self.ticks[:cut], gaze=self.gaze[:cut]), replace(self, first_scored=cut)

    def start(self, settings: Settings, sampler: ParticleSampler | None = None) -> AttentionState:
        saliency = self.evidence(0, settings).saliency
        assert saliency is not None
        return AttentionState(settings, saliency, sampler=sampler, is_photo=self.is_photo)

    def replay(self, settings: Settings, sampler: ParticleSampler | None = None) -> Iterator[AttentionState]:
        """The model's state after each tick of a video."""
        yield (state := self.start(settings, sampler))
        for tick in range(1, len(self.ticks)):
            state.advance(self.evidence(tick, settings))
            yield state

    def score(self, settings: Settings) -> Array:
        """The means of NSS, of the information gain over the centre baseline in bits, and of flicker."""
        baseline, scores = centre_baseline(self.shape).ravel(), []
        for density, row, flicker in self._predictions(settings):
            if len(cells := row[row >= 0]):
                predicted = np.maximum(density.ravel()[cells], 1e-12)
                scores.append(
                    (mean_z_score(density, predicted), np.log2(predicted / baseline[cells]).mean(), flicker)
                )
        return np.mean(np.array(scores), axis=0)

    def _predictions(self, settings: Settings) -> Iterator[tuple[Array, Array, float]]:
        """Flicker is the share of the peak probability that departs from a steady change, in one tick."""
        if self.is_photo:
            yield deque(self.start(settings).viewing(), maxlen=1)[0], self.gaze[0], 0.0
            return
        targets = deque[Array](maxlen=3)
        for tick, state in enumerate(self.replay(settings)):
            targets.append(state.target)
            if tick >= self.first_scored and (tick - self.first_scored) % _SCORED_EVERY == 0:
                yield state.density, self.gaze[tick], float(np.abs(np.diff(targets, 2, axis=0)).sum() / 2)


def record(
    stimulus: Stimulus, settings: Settings, most_ticks: int, progress: Progress, keep_terms: bool = False
) -> SaliencyTrace:
    """Run the front end over a photo, or over a video from shortly before its gaze begins."""
    gaze, recorder = stimulus.gaze, _Recorder(settings.front_end.weighted_channels, keep_terms)
    with stimulus.open() as source:
        size, is_photo = source.size, not source.is_clip
        start = source.index_at(gaze["time"].to_numpy().min() - 1) if len(gaze) and not is_photo else 0
        quick = settings.replace(particles=1, eye_movements=False, viewing_time=CONTROLS["viewing_time"].low)
        run = Pass(source, Inputs(quick, common_kind=stimulus.kind), start, threaded=False)
        if is_photo:
            run = replace(run, stop=1)
        else:
            run = replace(run, seconds=most_ticks * TICK, stride=source.stride_for(1 / TICK))
        run.run([recorder], progress)
        begins = source.time_of(start)
    ticks, shape = recorder.ticks[:most_ticks], grid_for(size)[::-1]
    fixations = RecordedFixations.of(gaze, size, begins, is_photo, settings.for_photos().to_passive)
    if is_photo:
        cells = cells_of(photo_gaze(gaze)[0] if len(gaze) else np.empty((0, 2)), size, shape)[None]
        return SaliencyTrace(stimulus.name, True, ticks, cells, fixations, terms=recorder.terms)
    cells = _tracks(stimulus, begins + np.arange(len(ticks)) * TICK, size, shape)
    return SaliencyTrace(
        stimulus.name, False, ticks, cells, fixations, min(_UNSCORED_TICKS, len(ticks) // 4), recorder.terms
    )


class _Recorder(Consumer):
    def __init__(self, channels: Sequence[str], keep_terms: bool) -> None:
        self.ticks: list[Evidence] = []
        self.terms: dict[int, Terms] = {}
        self._channels, self._keep_terms = channels, keep_terms

    def add(self, step: Step) -> None:
        assert step.scene.attention is not None
        seen = step.scene.attention.observation
        for evidence in [Evidence(seen.saliency, is_cut=True)] if seen.fresh else seen.ticks:
            if saliency := evidence.saliency:
                is_due = len(self.ticks) >= next(reversed(self.terms), 0) + _TERMS_EVERY and saliency.is_new
                if self._keep_terms and saliency.terms and (is_due or step.scene.is_photo):
                    self.terms[len(self.ticks)] = saliency.terms
                channels = {name: saliency.channels[name] for name in self._channels}
                saliency = saliency._replace(channels=channels, fine=None, terms=None)
            self.ticks.append(evidence._replace(saliency=saliency))


def _tracks(stimulus: Stimulus, times: Array, size: Size, shape: tuple[int, ...]) -> Array:
    if not len(stimulus.gaze):
        return np.empty((len(times), 0), np.intp)
    track = GazeTrack(stimulus.gaze)
    cells = np.full((len(times), len(track.subjects)), -1)
    for tick, time in enumerate(times):
        gaze = track.at(time, TICK)
        cells[tick, gaze.subjects] = cells_of(gaze.points, size, shape)
    return cells
