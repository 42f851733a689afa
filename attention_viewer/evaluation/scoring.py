"""Running models over stimuli, and scoring them against the recorded gaze."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.areas.totals import GazeSample
from attention_viewer.arrays import Array, Size, size_of
from attention_viewer.attention import simulated_fixations
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.evaluation import metrics
from attention_viewer.evaluation.scores import (
    CENTRE,
    MEASURES,
    VIEWERS,
    Estimate,
    Evaluation,
    Medians,
    Scores,
    ScoreTable,
)
from attention_viewer.evaluation.stimuli import EyeMovements, photo_gaze
from attention_viewer.gaze import GazeTrack, Stimulus, human_density
from attention_viewer.parallel import Progress, cores, in_parallel, no_progress
from attention_viewer.pipeline.passes import Consumer, Pass, Step
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.regions import RegionClassifier
from attention_viewer.regions.sets import alone
from attention_viewer.saliency import FRONT_ENDS
from attention_viewer.settings import Settings, checked_settings
from attention_viewer.units import TICK, grid_for

FIRST_SCORED, SCORED_EVERY = 30, 10
"""In thinned frames. People spend the first second leaving the fixation cross."""
RECORDED = "recorded"

_SIMULATED_VIEWERS = 64
"""Scores come from the exact density, so viewers serve the eye-movement medians alone."""
_SHUFFLED_POINTS = 1000
_LONGEST_FRAME = 0.125
"""A longer frame is scored tick by tick."""


@dataclass
class _StimulusScores:
    kind: str
    scores: Scores
    movements: dict[str, EyeMovements]


@public
def evaluate(
    stimuli: Sequence[Stimulus],
    models: Settings | Mapping[str, Settings] | None = None,
    *,
    classifier: RegionClassifier | None = None,
    last_frame: int | None = None,
    quick: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score named settings (by default both front ends) beside the centre and the viewers' agreement.

    Video is thinned to about 30 frames a second, run from its start and scored at frames 30, 40 and so on,
    up to `last_frame`. Each model is also scored by its saliency map and without its eye movements.
    `quick` scores the small network on stills.
    `classifier` steers each model as strongly as its `top_down` setting says. To score your own
    function, pass `AttentionModel(front_end=function).settings`.

    Raises:
        AttentionViewerError: If media cannot be read, or no scored frame has recorded gaze.
    """
    if models is None:
        models = {name: Settings(saliency=name) for name in FRONT_ENDS}
    elif isinstance(models, Settings):
        models = {models.front_end.name: models}
    if not (isinstance(models, Mapping) and models):
        raise AttentionViewerError("The models must be Settings, or a mapping from names to Settings.")
    inputs = [
        Inputs(
            checked_settings(each).replace(particles=_SIMULATED_VIEWERS),
            alone(classifier),
            show_regions=False,
            quick=quick,
        )
        for each in models.values()
    ]
    watched = [stimulus for stimulus in stimuli if len(stimulus.gaze)]
    samples = in_parallel(lambda each, _: _gaze_sample(each, len(watched)), watched, lambda _: progress(0))

    def score(number: int, progress: Progress) -> _StimulusScores:
        # A lone stimulus has only its own other moments to shuffle with.
        others = np.concatenate(samples[:number] + samples[number + 1 :] or samples)
        first, *rivals = (replace(each, common_kind=watched[number].kind) for each in inputs)
        with watched[number].open() as source:
            run = Pass(source, first, seed=seed, rivals=rivals, threaded=len(watched) < cores())
            scorer = Scorer(source.size, others * source.size)
            return _Scoring(list(models), watched[number], scorer).run(run, last_frame, progress)

    outcomes = dict(
        zip(_distinct_names(watched), in_parallel(score, range(len(watched)), progress), strict=True)
    )
    scored = {name: outcome for name, outcome in outcomes.items() if outcome.scores}
    if not scored:
        raise AttentionViewerError("There is no recorded gaze on any scored frame.")
    progress(1.0)
    kinds = sorted({outcome.kind for outcome in scored.values()}, reverse=True)
    return Evaluation(
        {kind: _table({name: each for name, each in scored.items() if each.kind == kind}) for kind in kinds},
        [name for name in outcomes if name not in scored]
        + [each.name for each in stimuli if not len(each.gaze)],
    )


def _distinct_names(stimuli: Sequence[Stimulus]) -> list[str]:
    counts = Counter(stimulus.name for stimulus in stimuli)
    return [
        each.name if counts[each.name] == 1 else f"{each.name} ({n + 1})" for n, each in enumerate(stimuli)
    ]


def _gaze_sample(stimulus: Stimulus, among: int) -> Array:
    """This stimulus's share of the points for shuffled AUC, as fractions of its frame."""
    points = stimulus.gaze.select("x", "y").to_numpy()
    picked = np.random.default_rng(len(points)).choice(len(points), max(_SHUFFLED_POINTS // among, 2))
    with stimulus.open() as source:
        return points[picked] / source.size


class _Scoring(Consumer):
    """Scores each model's pass over one stimulus, and keeps its viewers' paths."""

    def __init__(self, names: list[str], stimulus: Stimulus, scorer: "Scorer") -> None:
        self._names, self._gaze, self._scorer = names, stimulus.gaze, scorer
        self._paths: list[list[GazeSample]] = [[] for _ in names]
        self._track: GazeTrack | None = None
        self._number = self._first_scored = 0
        self._frame_seconds = self._until = math.inf

    def run(self, run: Pass, last_frame: int | None, progress: Progress) -> _StimulusScores:
        source = run.source
        if source.is_clip:
            self._track, stride = GazeTrack(self._gaze), source.stride_for(1 / TICK)
            last = source.index_at(self._track.duration - 1e-3) // stride
            last = last if last_frame is None else min(last, last_frame)
            run = replace(run, stop=(last + 1) * stride, stride=stride)
            last = run.step_count - 1
            self._first_scored = FIRST_SCORED if last >= FIRST_SCORED else last // 2
            self._frame_seconds = min(1 / source.fps, _LONGEST_FRAME)
        else:
            run = replace(run, stop=1)
        run.run([self], progress)
        movements = {RECORDED: EyeMovements.recorded(self._gaze, source.size, self._until)}
        for name, path in zip(self._names, self._paths, strict=True):
            if path:
                found = simulated_fixations(
                    np.stack([tick.points for tick in path]), ~np.stack([tick.resting for tick in path])
                )
                movements[name] = EyeMovements.simulated(found, source.size)
        return _StimulusScores("video" if source.is_clip else "photos", self._scorer.scores, movements)

    def add(self, step: Step) -> None:
        for path, scene in zip(self._paths, step.scenes, strict=True):
            path += scene.ticks
        number, self._number = self._number - self._first_scored, self._number + 1
        if self._track is None:
            self._scorer.add(self._maps(step), *photo_gaze(self._gaze))
            return
        self._until = step.scene.time
        if number >= 0 and number % SCORED_EVERY == 0:
            gaze = self._track.at(step.scene.time, self._frame_seconds)
            self._scorer.add(self._maps(step), gaze.points, gaze.subjects)

    def _maps(self, step: Step) -> dict[str, Array]:
        maps = {}
        for name, scene in zip(self._names, step.scenes, strict=True):
            assert scene.attention is not None
            maps[name] = scene.attention.density
            maps[f"{name}, no eye movements"] = scene.attention.peak
            maps[f"{name}, saliency alone"] = scene.attention.saliency
        return maps


def _table(outcomes: dict[str, _StimulusScores]) -> ScoreTable:
    stimuli = {name: outcome.scores for name, outcome in outcomes.items()}
    summary: dict[str, dict[str, Estimate]] = {}
    for model in dict.fromkeys(model for scores in stimuli.values() for model in scores):
        rows = [scores[model] for scores in stimuli.values() if model in scores]
        columns = {measure: [row[measure] for row in rows if measure in row] for measure in MEASURES}
        summary[model] = {measure: Estimate.of(values) for measure, values in columns.items() if values}
    medians = {}
    for who in dict.fromkeys(who for outcome in outcomes.values() for who in outcome.movements):
        pooled = EyeMovements.pooled(
            outcome.movements[who] for outcome in outcomes.values() if who in outcome.movements
        )
        if len(pooled.lengths):
            medians[who] = Medians(float(np.median(pooled.durations)), float(np.median(pooled.lengths)))
    return ScoreTable(summary, medians, stimuli)


_UNSEEN_SHARE = 0.1
"""The centre baseline's share in the other viewers' map, or a lone look would cost unbounded bits."""
_MOST_LEFT_OUT = 16


def mean_scores(parts: Iterable[dict[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for part in parts:
        for measure, value in part.items():
            values[measure].append(value)
    return {measure: float(np.mean(each)) for measure, each in values.items()}


class Scorer:
    """Scores one stimulus. `elsewhere` holds gaze on other pictures, in this one's pixels."""

    def __init__(self, size: Size, elsewhere: Array) -> None:
        self._size, self._elsewhere = size, elsewhere
        self._grid = grid_for(size)
        self._centre = metrics.centre_baseline(self._grid[::-1])
        self._frames: dict[str, list[dict[str, float]]] = defaultdict(list)

    @property
    def scores(self) -> Scores:
        """The means over the frames so far."""
        return {model: mean_scores(frames) for model, frames in self._frames.items()}

    def add(self, maps: dict[str, Array], points: Array, viewers: Array) -> None:
        """Score each map, the centre and the viewers' agreement on one frame, if it has gaze."""
        inside = metrics.cells_of(points, self._size, self._centre.shape) >= 0
        points, viewers = points[inside], viewers[inside]
        if not len(points):
            return
        maps = {**maps, CENTRE: self._centre}
        humans = {grid: human_density(points, self._size, grid) for grid in set(map(size_of, maps.values()))}
        for model, values in maps.items():
            self._frames[model].append(
                self._at_points(values, points) | _against_heatmap(values, humans[size_of(values)])
            )
        if len(np.unique(viewers)) > 1:
            self._frames[VIEWERS].append(self._agreement(points, viewers))

    def _agreement(self, points: Array, viewers: Array) -> dict[str, float]:
        """One viewer against all others at points, and one half against the other between heatmaps."""
        everyone = np.unique(viewers)
        # With many viewers, each frame leaves out a different share of them in turn.
        stride = -(-len(everyone) // _MOST_LEFT_OUT)
        left_out = mean_scores(
            self._at_points(self._prediction(points[viewers != viewer]), points[viewers == viewer])
            for viewer in everyone[len(self._frames[CENTRE]) % stride :: stride]
        )
        half = np.isin(viewers, everyone[::2])
        return left_out | _against_heatmap(self._prediction(points[half]), self._heatmap(points[~half]))

    def _heatmap(self, points: Array) -> Array:
        return human_density(points, self._size, self._grid)

    def _prediction(self, points: Array) -> Array:
        return (1 - _UNSEEN_SHARE) * self._heatmap(points) + _UNSEEN_SHARE * self._centre

    def _at_points(self, values: Array, points: Array) -> dict[str, float]:
        scores = {
            "nss": metrics.nss(values, points, self._size),
            "paper_nss": metrics.paper_nss(values, points, self._size),
            "auc": metrics.auc(values, points, self._size),
            "shuffled_auc": metrics.shuffled_auc(values, points, self._size, self._elsewhere),
            "information_gain": metrics.information_gain(
                values, points, self._size, metrics.centre_baseline(values.shape)
            ),
        }
        return {measure: value for measure, value in scores.items() if value is not None}


def _against_heatmap(values: Array, human: Array) -> dict[str, float]:
    return {
        "cc": metrics.cc(values, human),
        "sim": metrics.sim(values, human),
        "kl": metrics.kl(values, human),
    }
