"""The stages of a fit, each of which returns better settings, and the search that they share."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from attention_viewer.arrays import Array
from attention_viewer.evaluation.likelihood import StepLikelihood
from attention_viewer.evaluation.noise import MOST_ITERATIONS, expectation_maximisation
from attention_viewer.evaluation.stimuli import EyeMovements
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.parallel import Progress
from attention_viewer.settings import CONTROLS, WEIGHTS, Settings
from attention_viewer.units import TICK


class Iteration(NamedTuple):
    """One point of the convergence plot. Higher is better, and each stage has a scale of its own."""

    stage: str
    number: int
    score: float


Range = tuple[float, float]


def whole_range(*names: str) -> dict[str, Range]:
    return {name: (CONTROLS[name].low, CONTROLS[name].high) for name in names}


def maximised(
    score: Callable[[Settings], float],
    start: Settings,
    ranges: Mapping[str, Range],
    trials: int,
    on_trial: Callable[[float, float], None],
) -> Settings:
    """The best settings found within `ranges`. `on_trial` gets the best score so far and the share done."""
    low, high = np.array(list(ranges.values()), float).T
    # Parameters move by factors. The offset lets one whose range starts at zero reach it.
    offset = np.where(low > 0, 0, high / 10)
    bounds = np.log([low + offset, high + offset])
    best, best_score, done = start, -np.inf, 0

    def cost(position: Array) -> float:
        nonlocal best, best_score, done
        values = np.clip(np.exp(position) - offset, low, high)
        settings = start.clamped(**dict(zip(ranges, values.tolist(), strict=True)))
        value, done = score(settings), done + 1
        if value > best_score:
            best, best_score = settings, value
        on_trial(best_score, min(done / trials, 1))
        return -value

    first = np.log(np.clip([getattr(start, name) for name in ranges], low, high) + offset)
    options = {"maxfev": trials, "initial_tr_radius": 0.4, "final_tr_radius": 0.002}
    minimize(cost, first, method="COBYQA", bounds=bounds.T, options=options)
    return best


_NOISE_TICKS = 600
_FEWEST_STEPS = 100
_FEWEST_SACCADES = 20
_WEIGHT_RANGE = (0.4, 4.0)
"""Gaze on video would switch the static channels off, and then an odd colour would no longer pop out."""
_STEP_PARAMETERS = (
    "to_active", "to_passive", "passive_radius", "passive_width", "active_radius", "active_width",
)  # fmt: skip


def mean_score(traces: Sequence[SaliencyTrace], settings: Settings, progress: Callable[[], None]) -> Array:
    """NSS and information gain, averaged over traces."""
    scores = []
    for trace in traces:
        progress()
        scores.append(trace.score(settings))
    return np.mean(scores, axis=0)


class Stages:
    """Runs stages and keeps their trace."""

    def __init__(self, on_iteration: Callable[[Iteration], None] | None) -> None:
        self.trace: list[Iteration] = []
        self._on_iteration = on_iteration
        self._counts: Counter[str] = Counter()

    def noise(self, clips: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """The three noise levels, by EM on the saliency maps alone."""
        length = max(_NOISE_TICKS // len(clips), 2)
        shots = [shot for clip in clips for shot in _shots(clip, settings, length)]
        if not shots or settings.field == "off":
            return settings
        coupled = settings.field != "independent"
        for number, (levels, likelihood) in enumerate(expectation_maximisation(shots, coupled)):
            self._note("noise levels", likelihood)
            progress(number / MOST_ITERATIONS)
            spatial = levels.spatial if coupled else settings.spatial_noise
            settings = settings.clamped(
                observation_noise=levels.observation, temporal_noise=levels.temporal, spatial_noise=spatial
            )
        return settings

    def steps(self, clips: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """Φ and both rings, by the normalised likelihood of the recorded steps."""
        if not settings.eye_movements:
            return settings
        likelihood = StepLikelihood(clips, settings)
        if likelihood.steps < _FEWEST_STEPS:
            return settings
        ranges = whole_range(*_STEP_PARAMETERS)
        least, most = ranges["passive_width"]
        ranges["passive_width"] = max(least, settings.front_end.least_drift), most
        return maximised(likelihood, settings, ranges, 250, self._reporter("eye movements", progress))

    def pace(self, traces: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """Scale restlessness and jumps until the median fixation and saccade are the recorded ones.

        People's durations are not geometric, nor their saccades a ring, so the likelihood misses both.
        """
        people = EyeMovements.pooled(trace.movements for trace in traces)
        if not settings.eye_movements or len(people.lengths) < _FEWEST_SACCADES or not people.lengths.any():
            return settings
        paces, reaches = ["to_active"], ["active_radius", "active_width"]
        if traces[0].is_photo:
            paces, reaches = ["photo_pace_factor"], ["photo_reach_factor"]
        rounds = 6
        for number in range(rounds):
            progress(number / rounds)
            simulated = EyeMovements.pooled(trace.simulate(settings) for trace in traces)
            if len(simulated.lengths) < _FEWEST_SACCADES:
                break
            pace = _median_between_ticks(simulated.durations) / np.median(people.durations)
            reach = np.median(people.lengths) / np.median(simulated.lengths)
            if max(abs(pace - 1), abs(reach - 1)) < 0.02:
                break
            factors = dict.fromkeys(paces, pace**1.3) | dict.fromkeys(reaches, reach)
            settings = settings.clamped(
                **{name: getattr(settings, name) * np.clip(by, 0.5, 2) for name, by in factors.items()}
            )
        return settings

    def maps(self, traces: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """What shapes the density, by how well the whole model predicts gaze."""
        ranges = _map_ranges(settings, traces[0])
        reached = 0.0

        def keep_alive(share: float | None = None) -> None:
            nonlocal reached
            reached = reached if share is None else share
            progress(reached)

        def score(trial: Settings) -> float:
            # NSS is what is judged. The log-likelihood keeps the density honest where few people look.
            nss, bits = mean_score(traces, trial, keep_alive)
            return float(nss + bits * np.log(2))

        stage = "photo heatmap" if traces[0].is_photo else "video heatmap"
        return maximised(score, settings, ranges, 5 * len(ranges) + 6, self._reporter(stage, keep_alive))

    def _reporter(self, stage: str, progress: Progress) -> Callable[[float, float], None]:
        def report(score: float, share: float) -> None:
            self._note(stage, score)
            progress(share)

        return report

    def _note(self, stage: str, score: float) -> None:
        self._counts[stage] += 1
        self.trace.append(Iteration(stage, self._counts[stage], float(score)))
        if self._on_iteration:
            self._on_iteration(self.trace[-1])


def _map_ranges(settings: Settings, trace: SaliencyTrace) -> dict[str, Range]:
    """A centre bias or a channel that is switched off stays off."""
    on_photos = trace.is_photo
    names = ["photo_noise_factor" if on_photos else "decision_noise"]
    if settings.centre_bias:
        names.append("photo_centre_factor" if on_photos else "centre_bias")
    if on_photos:
        return whole_range(*names)
    # The filter depends only on the levels' ratios, so the temporal noise keeps its value from stage one.
    if settings.field != "off":
        names += ["observation_noise"] + ["spatial_noise"] * (settings.field != "independent")
    ranges = whole_range(*names)
    if settings.centre_bias:
        ranges["centre_bias"] = 0.01, CONTROLS["centre_bias"].high
    if trace.maps.shape[1] > 1:
        ranges |= {
            WEIGHTS[name]: _WEIGHT_RANGE for name, weight in settings.channel_weights.items() if weight
        }
    return ranges


def _shots(clip: SaliencyTrace, settings: Settings, length: int) -> list[Array]:
    """About `length` ticks from the middle of a clip, parted at cuts."""
    start = max((len(clip.maps) - length) // 2, 0)
    ticks = np.arange(start, min(start + length, len(clip.maps)))
    runs = np.split(ticks, np.flatnonzero(clip.fresh[ticks]))
    return [np.stack([clip.saliency(tick, settings) for tick in run]) for run in runs if len(run) > 1]


def _median_between_ticks(durations: Array) -> float:
    """Spread over each tick, so that the median responds to small changes."""
    return float(np.median(durations + np.random.default_rng(0).uniform(-TICK / 2, TICK / 2, len(durations))))
