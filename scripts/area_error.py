"""Measure how far areas' predicted figures lie from recorded viewers', and store that beside the front end.

python -m scripts.area_error DATA [--saliency NAME]

DATA is a study that the model has never seen. For the built-in front ends that is the public data's test
split. Run it after a change to a front end or its fitted parameters.
"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import cv2
import msgspec
import numpy as np

from attention_viewer.areas.comparison import verdict
from attention_viewer.areas.figures import FIGURES, Accuracy, AreaFigures, ErrorCurve, ErrorFile, figure_text
from attention_viewer.areas.placement import AreaPlacer
from attention_viewer.areas.shapes import Area, keyframe
from attention_viewer.arrays import Array, size_of
from attention_viewer.files import Blob, fingerprint_of
from attention_viewer.gaze import Stimulus, read_study, to_bytes
from attention_viewer.pipeline.passes import Pass
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.pipeline.summary import Totals
from attention_viewer.project.inputs import chosen_settings
from attention_viewer.render.scene import Scene
from attention_viewer.saliency import FRONT_ENDS
from attention_viewer.saliency.front_end import FrontEnd
from attention_viewer.settings import Settings
from attention_viewer.sources import Frame
from attention_viewer.units import TICK

MEASURED = ("share", "seen", "first_look", "dwell")
PERCENTILE = 80
# Finer at the top, where values are spread widest.
BIN_EDGES = (0, 0.15, 0.3, 0.45, 0.6, 0.73, 0.84, 0.93, 1)
RANGE_SECONDS = (2, 5, math.inf)
AREAS = 15
SIZES = (0.005, 0.25)
FEWEST_VIEWERS = 10
FOLDS = 4


class Sample(NamedTuple):
    stimulus: int
    area: AreaFigures


def predict(stimulus: Stimulus, models: list[Settings]) -> list[list[Scene]]:
    """Each model's scenes, without their pixels."""
    first, *rivals = map(Inputs, models)
    scenes: list[list[Scene]] = [[] for _ in models]
    with stimulus.open() as source:
        for step in Pass(source, first, stride=source.stride_for(1 / TICK), rivals=rivals).steps():
            frame = step.scene.frame
            blank = Frame(frame.index, frame.time, np.broadcast_to(np.uint8(0), frame.image.shape))
            for kept, scene in zip(scenes, step.scenes, strict=True):
                kept.append(replace(scene, frame=blank))
    return scenes


def random_areas(stimulus: Stimulus, scenes: list[Scene], random: np.random.Generator) -> Iterator[Area]:
    """In turn: anywhere, where a real person looked, and where a simulated one did."""
    size = np.array(size_of(scenes[0].frame.image))
    times = stimulus.gaze["time"].to_numpy()
    points = stimulus.gaze.select("x", "y").to_numpy()
    for number in range(AREAS):
        scene = scenes[random.integers(len(scenes))]
        assert scene.attention is not None
        reach = 3 if scene.is_photo else 0.5
        recorded = points[np.abs(times - scene.frame.time) <= reach]
        places = (random.random((1, 2)) * size, recorded, scene.attention.particles)[number % 3]
        centre = np.clip(random.choice(places) / size, 0, 1)
        share, aspect = np.exp(random.uniform(*np.log(SIZES))), np.exp(random.uniform(-0.9, 0.9))
        half = np.sqrt(share * size.prod() * np.array([aspect, 1 / aspect])) / size / 2
        corners = keyframe(0, np.array([centre - half, centre + half]))
        yield Area(str(number), "", "", ("rectangle", "ellipse")[number % 2], (corners,))


def figures_of(areas: list[Area], scenes: list[Scene], inputs: Inputs) -> tuple[AreaFigures, ...]:
    """The areas stand still, so each is placed once."""
    first, totals = scenes[0], Totals(inputs)
    assert first.density is not None
    placed = [AreaPlacer().place(area, first.frame.image, 0, first.density) for area in areas]
    grid = size_of(first.density)
    covers = [cv2.resize(each.mask.astype(np.float32), grid, interpolation=cv2.INTER_AREA) for each in placed]
    for scene in scenes:
        shares = np.tensordot(covers, scene.density).tolist()
        now = tuple(replace(each, share=share) for each, share in zip(placed, shares, strict=True))
        totals.add(replace(scene, areas=now))
    return totals.figures()


def measure(stimuli: list[Stimulus], models: list[Settings]) -> dict[tuple[str, str], list[Sample]]:
    samples: dict[tuple[str, str], list[Sample]] = {}
    for number, stimulus in enumerate(stimuli):
        gaze = {"": Blob(to_bytes(stimulus.gaze))}
        for settings, scenes in zip(models, predict(stimulus, models), strict=True):
            random, inputs = np.random.default_rng(number), Inputs(settings, gaze=gaze)
            name, kind = settings.saliency, "stills" if scenes[0].is_photo else "video"
            duration = np.mean([scene.seconds for scene in scenes])
            for seconds in RANGE_SECONDS if kind == "video" else [math.inf]:
                length = round(min(seconds / duration, len(scenes)))
                for _ in range(min(3, len(scenes) // length)):
                    start = random.integers(len(scenes) - length + 1)
                    part = scenes[start : start + length]
                    found = figures_of(list(random_areas(stimulus, part, random)), part, inputs)
                    samples.setdefault((name, kind), []).extend(Sample(number, area) for area in found)
    return samples


def pairs(samples: list[Sample], figure: str) -> Array:
    """Predicted and recorded values, (2, n), where both exist."""
    values = [(getattr(area.predicted, figure), getattr(area.recorded, figure, None)) for _, area in samples]
    return np.array([pair for pair in values if None not in pair]).T


def error_curve(predicted: Array, recorded: Array) -> ErrorCurve:
    bins = np.digitize(predicted, np.quantile(predicted, BIN_EDGES[1:-1]))
    groups = [bins == number for number in np.unique(bins)]
    errors = np.abs(predicted - recorded)
    return ErrorCurve(
        [round(float(np.median(predicted[group])), 4) for group in groups],
        [round(float(np.percentile(errors[group], PERCENTILE)), 4) for group in groups],
    )


def accuracy_of(samples: list[Sample]) -> Accuracy:
    longest = round(max(area.seconds for _, area in samples), 1)
    return Accuracy(longest, {figure: error_curve(*pairs(samples, figure)) for figure in MEASURED})


def held_out(samples: list[Sample]) -> list[Sample]:
    """Each area with the error that was measured on the other stimuli."""
    others = [
        accuracy_of([each for each in samples if each.stimulus % FOLDS != fold]) for fold in range(FOLDS)
    ]
    return [
        Sample(number, replace(area, error=others[number % FOLDS].error_of(area.predicted, area.size)))
        for number, area in samples
    ]


def table_row(samples: list[Sample], figure: str) -> list[str]:
    known = [each for each in samples if None not in values_of(each.area, figure)]
    predicted, recorded, stated = np.array([values_of(area, figure) for _, area in known]).T
    errors = np.abs(predicted - recorded)
    some = known[:: max(1, len(known) // 400)]
    calls = [(verdict(figure, a, b), a, b) for (i, a), (j, b) in combinations(some, 2) if i != j]
    right = [
        np.subtract(values_of(a, figure), values_of(b, figure))[:2].prod() > 0
        for call, a, b in calls
        if call in ("a", "b")
    ]
    close = sum(call == "close" for call, _, _ in calls)
    return [
        FIGURES[figure].title,
        f"{len(known):,}",
        f"{np.corrcoef(predicted, recorded)[0, 1]:.2f}",
        figure_text(figure, float(np.mean(predicted - recorded))),
        figure_text(figure, float(np.percentile(errors, PERCENTILE))),
        f"{np.mean(errors <= stated):.0%}",
        f"{len(right) / (len(right) + close):.0%}",
        f"{np.mean(right):.0%}" if right else "–",
    ]


def values_of(area: AreaFigures, figure: str) -> list[float | None]:
    return [getattr(figures, figure, None) for figures in (area.predicted, area.recorded, area.error)]


def store(front_end: FrontEnd, measured: dict[str, Accuracy]) -> None:
    assert front_end.error is not None
    model = fingerprint_of(front_end.file) if front_end.file else ""
    front_end.error.write_bytes(msgspec.json.encode(ErrorFile(**measured, model=model)) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder of media with gaze")
    parser.add_argument("--saliency", help="a front end or an .onnx file; the default is each built-in one")
    parser.add_argument("--settings", type=Path, help="fitted settings, for an .onnx file")
    arguments = parser.parse_args()
    models = [Settings(saliency=name) for name in FRONT_ENDS]
    if arguments.saliency or arguments.settings:
        models = [chosen_settings(arguments.settings, arguments.saliency)]
    # With few viewers, the error would be mostly the recording's own noise.
    stimuli = [each for each in read_study(arguments.data) if len(each.subjects) >= FEWEST_VIEWERS]
    if len(stimuli) < FOLDS:
        parser.error(f"This needs {FOLDS} or more stimuli that {FEWEST_VIEWERS} or more people watched.")
    samples = measure(stimuli, models)
    for each in models:
        own = {kind: accuracy_of(found) for (name, kind), found in samples.items() if name == each.saliency}
        store(each.front_end, own)
    print("| Front end | Source | Figure | Areas | r | Bias | 80th percentile | Within ± | Called | Right |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for (name, kind), figure in product(samples, FIGURES):
        print("|", " | ".join([name, kind, *table_row(held_out(samples[name, kind]), figure)]), "|")


if __name__ == "__main__":
    main()
