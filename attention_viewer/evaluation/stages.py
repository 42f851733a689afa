"""The stages of a fit. Each takes settings and returns better ones."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention import TICK
from attention_viewer.evaluation.likelihood import StepLikelihood
from attention_viewer.evaluation.noise import MOST_ITERATIONS, expectation_maximisation
from attention_viewer.evaluation.people import EyeMovements
from attention_viewer.evaluation.search import Iteration, Range, maximised, whole_range
from attention_viewer.evaluation.takes import Take
from attention_viewer.parallel import Progress
from attention_viewer.settings import CHANNELS, CONTROLS, Settings

_NOISE_TICKS = 600
_LEAST_DRIFT = 0.007
"""Trackers often export a fixation as one point. Viewers fitted to that could not follow a moving thing."""
_FEWEST_STEPS = 100
_FEWEST_SACCADES = 20
_WEIGHT_RANGE = (0.4, 4.0)
"""Gaze on video would switch the static channels off, and then an odd colour would no longer pop out."""
_STEP_PARAMETERS = (
    "to_active", "to_passive", "passive_radius", "passive_width", "active_radius", "active_width",
)  # fmt: skip


def mean_score(takes: Sequence[Take], settings: Settings, progress: Callable[[], None]) -> Array:
    """NSS and information gain, averaged over takes."""
    scores = []
    for take in takes:
        progress()
        scores.append(take.score(settings))
    return np.mean(scores, axis=0)


class Stages:
    """Runs stages and keeps their trace."""

    def __init__(self, on_iteration: Callable[[Iteration], None] | None) -> None:
        self.trace: list[Iteration] = []
        self._on_iteration = on_iteration
        self._counts: Counter[str] = Counter()

    def noise(self, clips: Sequence[Take], settings: Settings, progress: Progress) -> Settings:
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

    def steps(self, clips: Sequence[Take], settings: Settings, progress: Progress) -> Settings:
        """Φ and both rings, by the normalised likelihood of the recorded steps."""
        if not settings.eye_movements:
            return settings
        likelihood = StepLikelihood(clips, settings)
        if likelihood.steps < _FEWEST_STEPS:
            return settings
        ranges = whole_range(*_STEP_PARAMETERS)
        if settings.saliency == "learned":  # Itti's broad maps score better on held-out clips without it.
            ranges["passive_width"] = _LEAST_DRIFT, ranges["passive_width"][1]
        return maximised(likelihood, settings, ranges, 250, self._reporter("eye movements", progress))

    def pace(self, takes: Sequence[Take], settings: Settings, progress: Progress) -> Settings:
        """Scale restlessness and jumps until the median fixation and saccade are the recorded ones.

        People's durations are not geometric, nor their saccades a ring, so the likelihood misses both.
        """
        people = EyeMovements.pooled(take.movements for take in takes)
        if not settings.eye_movements or len(people.lengths) < _FEWEST_SACCADES or not people.lengths.any():
            return settings
        paces, reaches = ["to_active"], ["active_radius", "active_width"]
        if takes[0].is_photo:
            paces, reaches = ["photo_pace_factor"], ["photo_reach_factor"]
        rounds = 6
        for number in range(rounds):
            progress(number / rounds)
            simulated = EyeMovements.pooled(take.simulate(settings) for take in takes)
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

    def maps(self, takes: Sequence[Take], settings: Settings, progress: Progress) -> Settings:
        """What shapes the density, by how well the whole chain predicts gaze."""
        ranges = _map_ranges(settings, takes[0])
        reached = 0.0

        def keep_alive(share: float | None = None) -> None:
            nonlocal reached
            reached = reached if share is None else share
            progress(reached)

        def score(trial: Settings) -> float:
            # NSS is what is judged. The log-likelihood keeps the density honest where few people look.
            nss, bits = mean_score(takes, trial, keep_alive)
            return float(nss + bits * np.log(2))

        stage = "photo heatmap" if takes[0].is_photo else "video heatmap"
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


def _map_ranges(settings: Settings, take: Take) -> dict[str, Range]:
    """A centre bias or a channel that is switched off stays off."""
    on_photos = take.is_photo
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
    if take.maps.shape[1] == len(CHANNELS):
        ranges |= {f"{name}_weight": _WEIGHT_RANGE for name in CHANNELS if settings.channel_weights[name]}
    return ranges


def _shots(clip: Take, settings: Settings, length: int) -> list[Array]:
    """About `length` ticks from the middle of a clip, parted at cuts."""
    start = max((len(clip.maps) - length) // 2, 0)
    ticks = np.arange(start, min(start + length, len(clip.maps)))
    runs = np.split(ticks, np.flatnonzero(clip.fresh[ticks]))
    return [np.stack([clip.saliency(tick, settings) for tick in run]) for run in runs if len(run) > 1]


def _median_between_ticks(durations: Array) -> float:
    """Spread over each tick, so that the median responds to small changes."""
    return float(np.median(durations + np.random.default_rng(0).uniform(-TICK / 2, TICK / 2, len(durations))))
