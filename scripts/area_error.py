"""Measure how far areas' predicted figures lie from recorded viewers', and store that in the package.

It uses the test split of the public data, on which no model was trained or fitted. Run it after a change to
a front end or its fitted parameters.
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

from attention_viewer.analysis.accuracy import ERROR_FILE, Accuracy, ErrorCurve
from attention_viewer.analysis.comparison import verdict
from attention_viewer.analysis.figures import FIGURES, AreaFigures, figure_text
from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.placing import AreaPlacer
from attention_viewer.analysis.running import Totals
from attention_viewer.analysis.scenes import SceneMaker
from attention_viewer.arrays import Array, size_of
from attention_viewer.evaluation.split import in_split
from attention_viewer.gaze import Stimulus, read_study, to_bytes
from attention_viewer.labels import Area, Blob
from attention_viewer.labels.areas import keyframe
from attention_viewer.render.scene import Scene
from attention_viewer.settings import CHOICES, Settings
from attention_viewer.sources import Frame, open_source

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


def predict(stimulus: Stimulus, front_ends: list[str]) -> tuple[dict[str, list[Scene]], float]:
    """Each front end's scenes, without their pixels, and how long a frame lasts."""
    makers = {name: SceneMaker(Inputs(Settings(saliency=name))) for name in front_ends}
    scenes: dict[str, list[Scene]] = {name: [] for name in front_ends}
    with open_source(stimulus.path) as source:
        step = max(1, round(source.fps / 30))  # The model's own clock is no faster.
        for index in range(0, len(source), step):
            frame = source[index]
            blank = Frame(index, frame.time, np.broadcast_to(np.uint8(0), frame.image.shape))
            for name, maker in makers.items():
                scene = (maker.still if source.is_still else maker.step)(frame)
                scenes[name].append(replace(scene, frame=blank))
        return scenes, step / source.fps


def random_areas(stimulus: Stimulus, scenes: list[Scene], random: np.random.Generator) -> Iterator[Area]:
    """In turn: anywhere, where a real person looked, and where a simulated one did."""
    size = np.array(size_of(scenes[0].frame.image))
    times = stimulus.gaze["time"].to_numpy()
    points = stimulus.gaze.select("x", "y").to_numpy()
    for number in range(AREAS):
        scene = scenes[random.integers(len(scenes))]
        assert scene.attention is not None
        reach = 3 if scene.attention.scanpaths is not None else 0.5
        recorded = points[np.abs(times - scene.frame.time) <= reach]
        places = (random.random((1, 2)) * size, recorded, scene.attention.particles)[number % 3]
        centre = np.clip(random.choice(places) / size, 0, 1)
        share, aspect = np.exp(random.uniform(*np.log(SIZES))), np.exp(random.uniform(-0.9, 0.9))
        half = np.sqrt(share * size.prod() * np.array([aspect, 1 / aspect])) / size / 2
        corners = keyframe(0, np.array([centre - half, centre + half]))
        yield Area(str(number), "", "", ("rectangle", "ellipse")[number % 2], (corners,))


def figures_of(
    areas: list[Area], scenes: list[Scene], duration: float, inputs: Inputs
) -> tuple[AreaFigures, ...]:
    """The areas stand still, so each is placed once."""
    first, totals = scenes[0], Totals(inputs)
    assert first.density is not None
    placed = [AreaPlacer().place(area, first.frame.image, 0, first.density) for area in areas]
    grid = size_of(first.density)
    covers = [cv2.resize(each.mask.astype(np.float32), grid, interpolation=cv2.INTER_AREA) for each in placed]
    for scene in scenes:
        shares = np.tensordot(covers, scene.density).tolist()
        now = tuple(replace(each, share=share) for each, share in zip(placed, shares, strict=True))
        totals.add(replace(scene, areas=now), duration)
    return totals.figures()


def measure(stimuli: list[Stimulus], front_ends: list[str]) -> dict[tuple[str, str], list[Sample]]:
    samples: dict[tuple[str, str], list[Sample]] = {}
    for number, stimulus in enumerate(stimuli):
        gaze = {"": Blob(to_bytes(stimulus.gaze))}
        predictions, duration = predict(stimulus, front_ends)
        for name, scenes in predictions.items():
            random, inputs = np.random.default_rng(number), Inputs(Settings(saliency=name), gaze=gaze)
            kind = "stills" if len(scenes) == 1 else "video"
            for seconds in RANGE_SECONDS if kind == "video" else [math.inf]:
                length = round(min(seconds / duration, len(scenes)))
                for _ in range(min(3, len(scenes) // length)):
                    start = random.integers(len(scenes) - length + 1)
                    part = scenes[start : start + length]
                    found = figures_of(list(random_areas(stimulus, part, random)), part, duration, inputs)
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


def untrained_stimuli(data: Path) -> list[Stimulus]:
    """With few viewers, the error would be mostly the recording's own noise."""
    return [each for each in in_split(read_study(data), "test") if len(each.subjects) >= FEWEST_VIEWERS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--saliency", choices=CHOICES["saliency"], help="measure only this front end")
    arguments = parser.parse_args()
    front_ends = [arguments.saliency] if arguments.saliency else list(CHOICES["saliency"])
    samples = measure(untrained_stimuli(arguments.data), front_ends)
    stored = msgspec.json.decode(ERROR_FILE.read_bytes())
    for (name, kind), found in samples.items():
        stored[name][kind] = accuracy_of(found)
    ERROR_FILE.write_bytes(msgspec.json.encode(stored) + b"\n")
    print("| Front end | Source | Figure | Areas | r | Bias | 80th percentile | Within ± | Called | Right |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for (name, kind), figure in product(samples, FIGURES):
        print("|", " | ".join([name, kind, *table_row(held_out(samples[name, kind]), figure)]), "|")


if __name__ == "__main__":
    main()
