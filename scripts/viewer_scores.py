"""How like people the simulated viewers move. It needs scikit-learn.

python -m scripts.viewer_scores DATA [--split train] [--settings FILE | --saliency NAME] [MEASURE...]
"""

import argparse
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from attention_viewer import AttentionModel, Settings
from attention_viewer.arrays import Array, Image
from attention_viewer.attention import simulated_fixations
from attention_viewer.gaze import GazeTrack, Stimulus, fixations, read_study
from attention_viewer.pipeline.passes import Pass
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.project.inputs import chosen_settings
from attention_viewer.units import TICK
from scripts.public_data import in_split

SIZE = (640, 480)


def traits(path: Array, height: float, shortest: int) -> list[float]:
    """A path is (fixations, 4): x and y as shares of the frame's width, and the start and the duration."""
    points, logs = path[:, :2], np.log(np.maximum(np.round(path[:, 3] / TICK), shortest))
    steps = np.diff(points, axis=0)
    lengths = np.hypot(*steps.T)
    units = steps / np.maximum(lengths, 1e-9)[:, None]
    apart = np.hypot(*(points[:, None] - points).T)
    return [
        len(path),
        *(measure(values) for values in (logs, lengths) for measure in (np.mean, np.std, np.min)),
        np.abs(units[:, 0]).mean(),
        (units[1:] * units[:-1]).sum(axis=1).mean(),
        np.hypot(*points.std(axis=0)),
        np.mean([apart[number, : number - 1].min() < 0.05 for number in range(2, len(path))]),
        *np.hypot(*(points[[0, 1, -1]] - (0.5, height / 2)).T),
    ]


def first_looks(paths: list[Array], height: float) -> Array:
    """The median time of the first look at each cell of a 4×3 grid that a fifth of the viewers reach."""
    times = np.full((len(paths), 12), np.inf)
    for row, path in zip(times, paths, strict=True):
        column, line = np.clip(path[:, :2] / (0.25, height / 3), 0, (3, 2)).astype(int).T
        np.minimum.at(row, 4 * line + column, path[:, 2])
    return np.array(
        [np.median(cell[cell < np.inf]) if np.mean(cell < np.inf) >= 0.2 else np.nan for cell in times.T]
    )


def photos(stimuli: list[Stimulus], settings: Settings) -> Iterator[tuple[str, float]]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import GroupKFold, cross_val_predict

    examples, order = [], []
    for number, stimulus in enumerate(stimuli):
        image = stimulus.open()[0].image
        height, width = image.shape[:2]
        result = AttentionModel(settings, number).still(image)
        found = simulated_fixations(result.scanpaths, result.scanpath_active)
        table = np.column_stack([found.x / width, found.y / width, found.start, found.duration])
        paths = np.split(table, np.flatnonzero(np.diff(found.viewer)) + 1)
        simulated = [path[path[:, 2] > 0] for path in paths]  # OSIE drops the one under way at the onset.
        recorded = [
            each.select("x", "y", "start", "duration").to_numpy() / (width, width, 1, 1)
            for each in fixations(stimulus.gaze).partition_by("subject")
        ]
        for label, group in enumerate((recorded, [path for path in simulated if len(path) >= 4][:15])):
            examples += [(path, height / width, label, number) for path in group if len(path) >= 4]
        order.append(
            [
                first_looks(group, height / width)
                for group in (simulated, recorded, recorded[::2], recorded[1::2])
            ]
        )
    labels, groups = np.array([each[2:] for each in examples]).T
    for shortest, remark in ((2, ""), (1, ", with people's one-tick fixations left as they are")):
        rows = np.array([traits(path, height, shortest) for path, height, *_ in examples])
        guesses = cross_val_predict(
            HistGradientBoostingClassifier(),
            rows,
            labels,
            groups=groups,
            cv=GroupKFold(5),
            method="predict_proba",
        )
        yield f"simulated or recorded scanpath, AUC{remark}", roc_auc_score(labels, guesses[:, 1])
    for title, pair in zip(
        ("", ", half of the people against the rest"), np.split(np.concatenate(order, axis=1), 2), strict=True
    ):
        yield f"order of first looks, r{title}", np.corrcoef(pair[:, ~np.isnan(pair).any(axis=0)])[0, 1]


def saccade_rate(points: Array, width: int) -> Array:
    """The moves of over 5% of the width from one sample to the next, smoothed. `points` is (ticks, n, 2)."""
    counts = np.zeros(len(points))
    for path in points.swapaxes(0, 1):
        seen = np.flatnonzero(~np.isnan(path[:, 0]))
        counts[seen[1:]] += np.hypot(*np.diff(path[seen], axis=0).T) > 0.05 * width
    return gaussian_filter1d(counts, 0.1 / TICK)[30:]


def clips(stimuli: list[Stimulus], settings: Settings) -> Iterator[tuple[str, float]]:
    scores = []
    for stimulus in stimuli:
        track = GazeTrack(stimulus.gaze)
        with stimulus.open() as source:
            steps = Pass(
                source, Inputs(settings), stride=source.stride_for(30), seconds=track.duration
            ).steps()
            simulated = np.array([tick.points for step in steps for tick in step.scene.ticks])
        recorded = np.full((len(simulated), len(track.subjects), 2), np.nan)
        for tick, row in enumerate(recorded):
            gaze = track.at(tick * TICK, TICK)
            row[gaze.subjects] = gaze.points
        rates = [
            saccade_rate(each, source.size[0])
            for each in (simulated, recorded, recorded[:, ::2], recorded[:, 1::2])
        ]
        scores.append(np.corrcoef(rates)[(0, 2), (1, 3)])
    yield from zip(
        ("saccade rate over time, r", "the same, half of the people against the rest"),
        np.mean(scores, axis=0),
        strict=True,
    )


def disc_at(x: float, y: float, ground: Image | None = None) -> Image:
    image = np.full((SIZE[1], SIZE[0], 3), 110, np.uint8) if ground is None else ground.copy()
    return cv2.circle(image, (round(16 * x), round(16 * y)), 16 * 20, (255, 240, 40), -1, cv2.LINE_AA, 4)


def targets(settings: Settings) -> Iterator[tuple[str, float]]:
    """A lone disc that moves, one that jumps, and one that jumps as the whole picture is cut."""
    for speed in (60, 120, 240):
        model = AttentionModel(settings)
        results = [model.step(disc_at(320 + speed * (time - 1), 240), time) for time in np.arange(60) * TICK]
        moves = [(b.particles - a.particles)[~a.active & ~b.active, 0] for a, b in pairwise(results[20:])]
        yield f"pursuit gain at {speed} px/s", np.concatenate(moves).mean() / (speed * TICK)
    random = np.random.default_rng(0)
    grounds = [cv2.resize(random.integers(90, 130, (9, 12, 3), np.uint8), SIZE) for _ in range(2)]
    for event, (before, after) in {
        "jump": (None, None),
        "jump on a texture": grounds[:1] * 2,
        "cut": grounds,
    }.items():
        model, frames = (
            AttentionModel(settings),
            [disc_at(180, 240, before)] * 47 + [disc_at(460, 240, after)] * 45,
        )
        points = np.array([model.step(frame, tick * TICK).particles for tick, frame in enumerate(frames)])
        was_there, is_there = (
            np.hypot(*(points[46] - (180, 240)).T) < 60,
            np.hypot(*(points[47:] - (460, 240)).T) < 60,
        )
        yield (
            f"median reaction to a {event}, ms",
            1000 * TICK * np.median(np.where(is_there.any(axis=1), is_there.argmax(axis=1), 45)[was_there]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="*", default=["photos", "clips", "targets"])
    parser.add_argument("--split", default="test")
    parser.add_argument("--settings", type=Path)
    parser.add_argument("--saliency")
    arguments = parser.parse_args()
    settings = chosen_settings(arguments.settings, arguments.saliency)

    def stimuli(folder: str) -> list[Stimulus]:
        return in_split(read_study(arguments.data / folder), arguments.split)[-100:]

    measures = {
        "photos": lambda: photos(stimuli("images/osie"), settings),
        "clips": lambda: clips(stimuli("video/buaa"), settings),
        "targets": lambda: targets(settings),
    }
    for name in arguments.measures:
        for title, value in measures[name]():
            print(f"| {title} | {value:.3g} |", flush=True)


if __name__ == "__main__":
    main()
