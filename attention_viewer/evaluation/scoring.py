"""Running models over stimuli, and scoring them against the recorded gaze."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention import AttentionModel, AttentionResult, simulated_fixations
from attention_viewer.errors import AttentionViewerError
from attention_viewer.evaluation.judge import Judge
from attention_viewer.evaluation.people import EyeMovements, frame_stride, is_photo, photo_gaze, thinned
from attention_viewer.evaluation.report import MEASURES, Estimate, Evaluation, Medians, Scores, Table
from attention_viewer.gaze import GazeTrack, Stimulus
from attention_viewer.parallel import Progress, in_parallel, no_progress
from attention_viewer.regions import RegionClassifier
from attention_viewer.settings import CHOICES, Settings
from attention_viewer.sources import Source

FIRST_SCORED, SCORED_EVERY = 30, 10
"""In thinned frames. People spend the first second leaving the fixation cross."""
RECORDED = "recorded"

_SIMULATED_VIEWERS = 64
"""Scores come from the exact density, so viewers serve the eye-movement medians alone."""
_SHUFFLED_POINTS = 1000


@dataclass
class _Outcome:
    kind: str
    scores: Scores
    movements: dict[str, EyeMovements]


def evaluate(
    stimuli: Sequence[Stimulus],
    models: Settings | Mapping[str, Settings] | None = None,
    *,
    classifier: RegionClassifier | None = None,
    last_frame: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score named settings (by default both front ends) beside the centre and the viewers' agreement.

    Video is thinned to about 30 frames a second, run from its start and scored at frames 30, 40 and so on,
    up to `last_frame`. Each model is also scored by its saliency map and without its eye movements.
    `classifier` steers each model as strongly as its `top_down` setting says.
    """
    if models is None:
        models = {name: Settings().replace(saliency=name) for name in CHOICES["saliency"]}
    elif isinstance(models, Settings):
        models = {models.saliency: models}
    chosen = {name: settings.replace(particles=_SIMULATED_VIEWERS) for name, settings in models.items()}
    watched = [stimulus for stimulus in stimuli if len(stimulus.gaze)]
    samples = in_parallel(lambda each, _: _gaze_sample(each, len(watched)), watched, lambda _: progress(0))

    def score(number: int, progress: Progress) -> _Outcome:
        # A lone stimulus has only its own other moments to shuffle with.
        others = np.concatenate(samples[:number] + samples[number + 1 :] or samples)
        running = {name: AttentionModel(settings, seed) for name, settings in chosen.items()}
        steering = classifier if any(settings.top_down for settings in chosen.values()) else None
        with watched[number].open() as source:
            judge = Judge(source.size, others * source.size)
            if is_photo(source):
                return _score_photo(source, watched[number], running, judge, steering)
            return _score_video(source, watched[number], running, judge, steering, last_frame, progress)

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


def _maps(results: Mapping[str, AttentionResult]) -> dict[str, Array]:
    maps = {}
    for name, result in results.items():
        maps[name] = result.density
        maps[f"{name}, no eye movements"] = result.peak
        maps[f"{name}, saliency alone"] = result.saliency
    return maps


def _score_photo(
    source: Source,
    stimulus: Stimulus,
    models: dict[str, AttentionModel],
    judge: Judge,
    steering: RegionClassifier | None,
) -> _Outcome:
    image = source[0].image
    top_down = steering.probability_map(image) if steering else None
    results = {name: model.still(image, top_down) for name, model in models.items()}
    judge.add(_maps(results), *photo_gaze(stimulus.gaze))
    movements = {RECORDED: EyeMovements.recorded(stimulus.gaze, source.size)}
    for name, result in results.items():
        assert result.scanpaths is not None and result.scanpath_active is not None
        found = simulated_fixations(result.scanpaths, result.scanpath_active)
        movements[name] = EyeMovements.simulated(found, source.size)
    return _Outcome("photos", judge.scores, movements)


def _score_video(
    source: Source,
    stimulus: Stimulus,
    models: dict[str, AttentionModel],
    judge: Judge,
    steering: RegionClassifier | None,
    last_frame: int | None,
    progress: Progress,
) -> _Outcome:
    track = GazeTrack(stimulus.gaze)
    last = source.index_at(track.duration - 1e-3) // frame_stride(source)
    last = last if last_frame is None else min(last, last_frame)
    first = FIRST_SCORED if last >= FIRST_SCORED else last // 2
    times: list[float] = []
    paths: dict[str, list[tuple[Array, Array]]] = {name: [] for name in models}
    for number, frame in enumerate(thinned(source, last + 1, progress)):
        top_down = steering.probability_map(frame.image) if steering else None
        results = {name: model.step(frame.image, frame.time, top_down) for name, model in models.items()}
        times.append(frame.time)
        for name, result in results.items():
            paths[name].append((result.particles, result.active))
        if number >= first and (number - first) % SCORED_EVERY == 0:
            gaze = track.at(frame.time, 1 / source.fps)
            judge.add(_maps(results), gaze.points, gaze.subjects)
    movements = {RECORDED: EyeMovements.recorded(stimulus.gaze, source.size, until=max(times, default=0))}
    for name, path in paths.items() if times else ():
        points, active = map(np.stack, zip(*path, strict=True))
        found = simulated_fixations(points, active, np.array(times))
        movements[name] = EyeMovements.simulated(found, source.size)
    return _Outcome("video", judge.scores, movements)


def _table(outcomes: dict[str, _Outcome]) -> Table:
    stimuli = {name: outcome.scores for name, outcome in outcomes.items()}
    summary: dict[str, dict[str, Estimate]] = {}
    for model in dict.fromkeys(model for scores in stimuli.values() for model in scores):
        rows = [scores[model] for scores in stimuli.values() if model in scores]
        columns = {measure: [row[measure] for row in rows if measure in row] for measure in MEASURES}
        summary[model] = {measure: Estimate.of(values) for measure, values in columns.items() if values}
    medians = {}
    for who in next(iter(outcomes.values())).movements:
        pooled = EyeMovements.pooled(outcome.movements[who] for outcome in outcomes.values())
        if len(pooled.lengths):
            medians[who] = Medians(float(np.median(pooled.durations)), float(np.median(pooled.lengths)))
    return Table(summary, medians, stimuli)
