"""Repeat the experiment of Kimura et al., cross-validated in three folds over the training clips.

python -m scripts.paper_experiment FOLDER [--chart resources/paper-experiment.svg]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from attention_viewer import AttentionModel, Settings, open_source
from attention_viewer.arrays import Array, size_of
from attention_viewer.attention.observer import Observer
from attention_viewer.evaluation import metrics, unfitted
from attention_viewer.evaluation.fitting import recorded
from attention_viewer.evaluation.scores import Estimate, markdown_table
from attention_viewer.evaluation.stages import Stages
from attention_viewer.evaluation.stimuli import folds
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.gaze import read_study
from attention_viewer.parallel import no_progress
from scripts.public_data import by_footage, in_split

FOLDS = 3
SCORED = range(30, 121, 10)
MODELS = {"Itti alone": None, "without the random field": "independent", "full model": "exact"}
# The paper's Itti map weighs its channels equally, so all three models get that map.
START = unfitted(Settings.preset("kimura"))

Scores = dict[tuple[str, bool], list[Array]]


def shortened(trace: SaliencyTrace) -> SaliencyTrace:
    ticks = [trace.evidence(tick, START) for tick in range(min(len(trace.ticks), SCORED.stop))]
    ticks = [each._replace(saliency=each.saliency and each.saliency._replace(channels={})) for each in ticks]
    return replace(trace, ticks=ticks, gaze=trace.gaze[: len(ticks)])


def with_eye_movements(traces: list[SaliencyTrace]) -> Settings:
    """Fitted once a fold, and shared by the stochastic models."""
    return Stages(None).viewers(traces, START, no_progress)


def itti_maps(trace: SaliencyTrace, centre_power: float) -> Iterator[Array]:
    saliency = None
    for tick in trace.ticks:
        saliency = tick.saliency or saliency
        yield saliency.scene * metrics.centre_baseline(trace.shape) ** centre_power


def both_scores(trace: SaliencyTrace, maps: Iterator[Array]) -> Array:
    """Standard NSS and the paper's."""
    scores = []
    for tick, values in enumerate(maps):
        cells = trace.gaze[tick][trace.gaze[tick] >= 0]
        if tick in SCORED and len(cells):
            points = np.column_stack(np.divmod(cells, trace.shape[1])[::-1]) + 0.5
            scores.append(
                [measure(values, points, size_of(values)) for measure in (metrics.nss, metrics.paper_nss)]
            )
    return np.mean(np.array(scores), axis=0)


def one_fold(
    training: list[SaliencyTrace],
    held_out: list[SaliencyTrace],
    start: Settings,
    field: str | None,
    centred: bool,
) -> list[Array]:
    if field is None:
        power = max(
            np.arange(0.25, 5, 0.25) if centred else [0.0],
            key=lambda power: sum(both_scores(trace, itti_maps(trace, power))[0] for trace in training),
        )
        return [both_scores(trace, itti_maps(trace, power)) for trace in held_out]
    start = start.replace(field=field, centre_bias=start.centre_bias * centred)
    settings = Stages(None).maps(training, start, no_progress)
    return [both_scores(trace, (state.density for state in trace.replay(settings))) for trace in held_out]


def cross_validated(traces: list[SaliencyTrace]) -> Scores:
    scores: Scores = defaultdict(list)
    numbers = folds([trace.name for trace in traces], FOLDS)
    for fold in range(FOLDS):
        held_out = [trace for trace, number in zip(traces, numbers, strict=True) if number == fold]
        training = [trace for trace in traces if trace not in held_out]
        start = with_eye_movements(training)
        for centred in (False, True):
            for model, field in MODELS.items():
                scores[model, centred] += one_fold(training, held_out, start, field, centred)
    return scores


def milliseconds(clip: Path, field: str | None) -> float:
    """CPU time a frame, at the paper's 640×480."""
    with open_source(clip) as source:
        images = [cv2.resize(frame.image, (640, 480)) for frame in source.frames(0, 120)]
    step = Observer(START).see if field is None else AttentionModel(START.replace(field=field)).step
    for _ in range(2):  # The first pass loads the kernels.
        start = time.process_time()
        for number, image in enumerate(images):
            step(image, number / 30)
    return (time.process_time() - start) * 1000 / len(images)


def chart(scores: Scores) -> str:
    """Bars with 95% intervals, as SVG."""
    parts = ['<rect width="760" height="290" fill="white"/>']
    for column, title in enumerate(["standard NSS", "the paper's 30-pixel NSS"]):
        left, scale = 250 + 255 * column, 62
        parts.append(f'<text x="{left}" y="24" font-weight="bold">{title}</text>')
        for row, ((model, centred), rows) in enumerate(scores.items()):
            top, value = 42 + 38 * row + 12 * centred, Estimate.of([each[column] for each in rows])
            low, high = (left + scale * end for end in (value.low, value.high))
            parts += [
                f'<rect x="{left}" y="{top}" width="{scale * value.mean:.0f}" height="26" '
                f'fill="{"#e69f00" if centred else "#56b4e9"}"/>',
                f'<path d="M{low:.0f} {top + 13}H{high:.0f}" stroke="black"/>',
                f'<text x="{high + 6:.0f}" y="{top + 18}">{value.mean:.2f}</text>',
            ]
            if column == 0:
                label = model + ", centre bias" * centred
                parts.append(f'<text x="{left - 10}" y="{top + 18}" text-anchor="end">{label}</text>')
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 290"'
    return "\n".join([f'{opening} font-family="sans-serif" font-size="13">', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="clips beside their .gaze.csv files")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    stimuli = by_footage(in_split(read_study(arguments.folder), "train"))
    traces = [shortened(trace) for trace in recorded(stimuli, START) if not trace.is_photo]
    scores = cross_validated(traces)
    times = {model: milliseconds(stimuli[0].path, field) for model, field in MODELS.items()}
    rows = [
        [
            model,
            "yes" if centred else "no",
            *(str(Estimate.of(each)) for each in np.transpose(values).tolist()),
            f"{times[model]:.1f}",
        ]
        for (model, centred), values in scores.items()
    ]
    print(f"Mean over {len(traces)} held-out clips [95% interval]\n")
    print(markdown_table(["model", "centre bias", "NSS", "NSS (30 px)", "ms a frame"], rows))
    if arguments.chart:
        arguments.chart.write_text(chart(scores), encoding="utf-8")


if __name__ == "__main__":
    main()
