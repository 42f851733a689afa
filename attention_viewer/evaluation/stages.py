"""The stages of a fit, each of which returns better settings, and the search that they share."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import lsq_linear, minimize

from attention_viewer.arrays import Array
from attention_viewer.evaluation.likelihood import GazeLikelihood, settling
from attention_viewer.evaluation.noise import MOST_ITERATIONS, expectation_maximisation
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.parallel import Progress, part_of
from attention_viewer.setting_fields import CONTROLS, PHOTO_FACTORS, PHOTO_VALUES, WEIGHTS
from attention_viewer.settings import Settings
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


def likeliest(
    log_likelihoods: Callable[[Settings], Array],
    start: Settings,
    names: Sequence[str],
    on_step: Callable[[float, float], None],
) -> Settings:
    """Maximum likelihood by the method of Berndt, Hall, Hall and Hausman, from each unit's own slopes.

    A weak prior around `start` holds whatever the data say nothing about.
    """
    is_log = np.array([CONTROLS[name].logarithmic for name in names])

    def scaled(values: Iterable[float]) -> Array:
        array = np.array(list(values), float)
        return np.where(is_log, np.log(np.where(is_log, array, 1)), array)

    low, high = (scaled(ends) for ends in zip(*whole_range(*names).values(), strict=True))

    def at(position: Array) -> Settings:
        values = low + position * (high - low)
        return start.clamped(
            **dict(zip(names, np.where(is_log, np.exp(values), values).tolist(), strict=True))
        )

    position = first = (scaled(getattr(start, name) for name in names) - low) / (high - low)
    units = log_likelihoods(start)
    best, damping = float(units.sum()), len(units) / 10
    for number in range(_MOST_STEPS):
        on_step(float(units.mean()), number / _MOST_STEPS)
        nudges = np.diag(np.where(position > 0.5, -_NUDGE, _NUDGE))
        slopes = np.array([(log_likelihoods(at(position + nudge)) - units) / nudge.sum() for nudge in nudges])
        slope = slopes.sum(axis=1) - _PRIOR * (position - first)
        curvature, before = slopes @ slopes.T + _PRIOR * np.eye(len(names)), best
        while best == before and damping < 1e8:  # As in Levenberg and Marquardt's method.
            root = np.linalg.cholesky(curvature + damping * np.eye(len(names)))
            step = lsq_linear(root.T, np.linalg.solve(root, slope), (-position, 1 - position), "bvls").x
            tried = log_likelihoods(at(trial := np.clip(position + step, 0, 1)))
            if (value := float(tried.sum() - _PRIOR * np.sum((trial - first) ** 2) / 2)) > best:
                best, position, units = value, trial, tried
            damping *= 0.2 if best > before else 5
        if best - before < 0.1:
            break
    return at(position)


_MOST_STEPS = 30
_NUDGE = 2e-4
_PRIOR = 16.0
"""The prior's deviation is a quarter of a setting's range."""
_STEADINESS = 0.5
"""What flicker costs. On accuracy alone, a fit would all but switch the field off."""
_NOISE_TICKS = 600
_FEWEST_SACCADES = 50
_WEIGHT_RANGE = (0.4, 4.0)
_POP_OUT_RANGE = (1.5, 4.0)
"""Gaze on video would switch these channels off, and then an odd colour or tilt would no longer pop out."""
_CROWD_RANGES = {"novelty": (0.0, 2.0), "foresight": (0.0, 1.0)}
"""More foresight would suit a plain pan, and act on the flow's mistakes when a camera tracks a subject."""
_PAPERS = ("to_active", "active_radius", "active_width")
_DURATIONS = (
    "to_active", "hold_time", "hold_strength", "absorption", "pace_variety", "pull", "alertness",
    "onset_haste", "catch_up",
)  # fmt: skip
_LANDINGS = (
    "active_radius", "active_width", "active_skew", "far_share", "horizontal_bias", "axis_bias", "momentum",
    "reversal", "inhibition", "inhibition_width", "return_pull", "memory", "onset_time", "onset_focus",
    "onset_centre", "refixation", "correction", "follow_through", "isolation",
)  # fmt: skip
_REACTION_TICKS = range(4, 8)
"""Free viewing barely constrains it. Even the quickest ordinary saccades take about 130 ms to start."""


def mean_score(traces: Sequence[SaliencyTrace], settings: Settings, progress: Callable[[], None]) -> Array:
    """NSS, information gain and flicker, averaged over traces."""
    return _scores(traces, settings, progress).mean(axis=0)


def _scores(traces: Sequence[SaliencyTrace], settings: Settings, progress: Callable[[], None]) -> Array:
    scores = []
    for trace in traces:
        progress()
        scores.append(trace.score(settings))
    return np.array(scores)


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

    def viewers(
        self,
        traces: Sequence[SaliencyTrace],
        settings: Settings,
        progress: Progress,
        held: Sequence[str] = (),
    ) -> Settings:
        """How fixations end, where saccades land and how resting eyes move, each by its likelihood."""
        if not settings.eye_movements:
            return settings
        clips, photos = ([trace for trace in traces if trace.is_photo == kind] for kind in (False, True))
        likelihood = GazeLikelihood(traces, settings, lambda: progress(0))
        if likelihood.saccade_count < _FEWEST_SACCADES:
            return settings
        if clips and (chance := settling(clips)):
            settings = settings.clamped(to_passive=chance)
        if photos and (chance := settling(photos)):
            settings = settings.clamped(photo_settling_factor=chance / settings.to_passive)
        if gain := likelihood.pursuit_gain(settings.pursuit_gain):
            settings = settings.clamped(pursuit_gain=gain)
        parts = [
            ("saccades", likelihood.landings, _LANDINGS),
            ("fixations", likelihood.durations, _DURATIONS),
        ]
        for number, (stage, part, names) in enumerate(parts[: 1 + bool(likelihood.duration_count)]):
            free = _free(
                [
                    name
                    for name in names
                    if (name in _PAPERS or not settings.takes_papers_step) and name not in held
                ],
                clips,
                photos,
            )
            settings = likeliest(part, settings, free, self._reporter(stage, part_of(progress, number, 2)))
        if likelihood.drift_count >= _FEWEST_SACCADES:
            settings = likeliest(
                likelihood.drifts, settings, ["passive_radius", "passive_width"], lambda *_: progress(1)
            )
        return settings

    def reaction(self, clips: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """The reaction time, which is a whole number of ticks, by the likelihood at each."""
        if not settings.eye_movements or settings.takes_papers_step:
            return settings
        scores = {}
        for number, ticks in enumerate(_REACTION_TICKS):
            trial = settings.replace(reaction_time=ticks * TICK)
            likelihood = GazeLikelihood(clips, trial, partial(progress, number / len(_REACTION_TICKS)))
            if likelihood.saccade_count < 10 * _FEWEST_SACCADES:
                return settings
            scores[trial] = (
                likelihood.landings(trial).sum() + likelihood.durations(trial).sum()
            ) / likelihood.saccade_count
            self._note("reaction time", scores[trial])
        return max(scores, key=scores.__getitem__)

    def crowd(self, clips: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """What keeps the crowd up with the picture, by the likelihood of the gaze under its density."""
        if not settings.eye_movements or settings.takes_papers_step:
            return settings
        return self._searched(
            "crowd", lambda nss, bits, flicker: bits, clips, settings, _CROWD_RANGES, progress
        )

    def maps(self, traces: Sequence[SaliencyTrace], settings: Settings, progress: Progress) -> Settings:
        """What shapes the density, by how well the whole model predicts gaze."""

        def merit(nss: Array, bits: Array, flicker: Array) -> Array:
            # NSS is what is judged. Its logarithm keeps easy stimuli, such as talking heads, from deciding.
            # The log-likelihood keeps the density honest where few people look.
            return 2 * np.arcsinh(nss) - _STEADINESS * flicker + bits * np.log(2)

        stage = "photo heatmap" if traces[0].is_photo else "video heatmap"
        return self._searched(stage, merit, traces, settings, _map_ranges(settings, traces[0]), progress)

    def _searched(
        self,
        stage: str,
        merit: Callable[[Array, Array, Array], Array],
        traces: Sequence[SaliencyTrace],
        settings: Settings,
        ranges: Mapping[str, Range],
        progress: Progress,
    ) -> Settings:
        """`merit` takes each trace's NSS, information gain and flicker."""
        reached = 0.0

        def keep_alive(share: float | None = None) -> None:
            nonlocal reached
            reached = reached if share is None else share
            progress(reached)

        def score(trial: Settings) -> float:
            return float(merit(*_scores(traces, trial, keep_alive).T).mean())

        return maximised(score, settings, ranges, 7 * len(ranges), self._reporter(stage, keep_alive))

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


def _free(names: list[str], clips: Sequence[SaliencyTrace], photos: Sequence[SaliencyTrace]) -> list[str]:
    """With photos their factors are free too, and with photos alone, in place of what they multiply."""
    every = PHOTO_FACTORS | {own: (name,) for own, name in PHOTO_VALUES.items()}
    factors = {factor: bases for factor, bases in every.items() if photos and bases[0] in names}
    held = (
        set() if clips else {"alertness", "catch_up", *(base for bases in factors.values() for base in bases)}
    )
    return [name for name in names if name not in held] + list(factors)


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
    if not settings.takes_papers_step:  # The paper has neither of these.
        names += ["channel_power"] * bool(settings.channel_weights) + ["centre_height"] * bool(
            settings.centre_bias
        )
    ranges = whole_range(*names)
    if settings.centre_bias:
        ranges["centre_bias"] = 0.01, CONTROLS["centre_bias"].high
    ranges |= {
        WEIGHTS[name]: _POP_OUT_RANGE if name in ("colour", "orientation") else _WEIGHT_RANGE
        for name, weight in settings.channel_weights.items()
        if weight
    }
    return ranges


def _shots(clip: SaliencyTrace, settings: Settings, length: int) -> list[Array]:
    """About `length` ticks from the middle of a clip, parted at cuts."""
    start, shots = max((len(clip.ticks) - length) // 2, 0), [list[Array]()]
    for tick in range(start, min(start + length, len(clip.ticks))):
        evidence = clip.evidence(tick, settings)
        shots += [[]] * evidence.is_cut
        shots[-1] += [evidence.saliency.scene] if evidence.saliency else []
    return [np.stack(shot) for shot in shots if len(shot) > 1]
