"""Time the API and the command line on the inputs that the window is timed on."""

import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np

from attention_viewer import AttentionModel, RegionClassifier, open_source
from attention_viewer.saliency.learned.answers import large_answer
from scripts.benchmarks.harness import apart, bench, heading, line, peak_megabytes, seconds_of
from scripts.benchmarks.inputs import write_project, write_sources


def through_api(path: Path) -> list[str]:
    model, demo = AttentionModel(), open_source("demo")[0].image
    classifier = RegionClassifier().fit([(demo, [(1120, 330)], [(100, 650)])])
    classifier.predict(demo)
    model.step(demo, 0)
    opening = seconds_of(lambda: open_source(path).close())
    with open_source(path) as source:
        targets = np.random.default_rng(0).integers(len(source), size=9)
        seeks = [seconds_of(source.__getitem__, index) for index in targets]
        steps, maps = [], []
        for frame in source.frames(0, 20):
            large_answer.cache_clear()  # The same photo may come again.
            attend = (model.still, frame.image) if source.is_still else (model.step, frame.image, frame.time)
            steps.append(seconds_of(*attend))
            maps.append(seconds_of(classifier.predict, frame.image))
    times = opening, *map(statistics.median, (seeks, steps, maps))
    return [*(f"{seconds * 1000:,.1f} ms" for seconds in times), f"{peak_megabytes():.0f} MB"]


def command(*words: object) -> float:
    arguments = [sys.executable, "-m", "attention_viewer", *map(str, words)]
    return seconds_of(lambda: subprocess.run(arguments, check=True, capture_output=True))


def time_api(sources: dict[str, Path]) -> None:
    heading("API", "Open", "Any frame", "`step` or `still`", "`predict`", "Peak memory")
    for title, path in sources.items():
        line(title, *apart(through_api, path))


def time_commands(sources: dict[str, Path], folder: Path) -> None:
    heading("Command line, start-up included", "Seconds")
    line("`--help`", f"{statistics.median(command('--help') for _ in range(7)):.2f}")
    model, out = folder / "model", ("--out", folder / "out", "--overwrite")
    for points, frames in ((50_000, 100), (5000, 10), (100, 1)):
        project = apart(write_project, sources["640×480 clip"], "deep", points, frames)
        line(
            f"`train`, {points:,} points",
            f"{command('train', project, '--out', model, '--overwrite'):.1f}",
        )
    for title in ("160×120 clip", "4K clip", "50-megapixel photo", list(sources)[-1]):
        line(f"`analyze`, {title}", f"{command('analyze', sources[title], *out):.1f}")
    for title in ("50-megapixel photo", list(sources)[-1]):
        line(f"`segment`, {title}", f"{command('segment', model, sources[title], *out):.1f}")


def main() -> None:
    with bench(__doc__, display=False) as (arguments, folder):
        sources = apart(write_sources, folder, arguments)
        if arguments.only in "API":
            time_api(sources)
        if arguments.only in "commands":
            time_commands(sources, folder)


if __name__ == "__main__":
    main()
