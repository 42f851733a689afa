"""The split of the public data sets. Nothing is ever trained, fitted or selected on its test part.

python -m scripts.public_data copy DATA/video/buaa test OUT     A folder for `evaluate` and `fit`.
python -m scripts.public_data fit DATA --saliency itti --out SETTINGS
"""

import argparse
import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import polars as pl

from attention_viewer import Settings, evaluation
from attention_viewer.gaze import Stimulus, read_study

BUAA_TEST = frozenset({
    "BQMall", "BasketballPass", "Cactus", "FourPeople", "Keiba", "Male", "ParkScene", "SlideEditing",
    "Vidyo3",
})  # fmt: skip
SAME_FOOTAGE = {"RaceHorsesD": "RaceHorsesC", "BasketballDrillText": "BasketballDrill"}


def is_test(path: Path) -> bool:
    """A data set is known by its folder's name."""
    folder = path.absolute().parent.name
    if folder == "buaa":
        return path.stem in BUAA_TEST
    if folder == "osie":  # The last 100 of 1001 to 1700.
        return bool(re.fullmatch(r"\d+", path.stem)) and int(path.stem) > 1600
    return folder in ("sfu", "lund", "costela")


def in_split(stimuli: Iterable[Stimulus], split: str) -> list[Stimulus]:
    return [each for each in stimuli if is_test(each.path) == (split == "test")]


def by_footage(stimuli: Iterable[Stimulus]) -> list[Stimulus]:
    """Clips of the same footage get one name, and a fit holds namesakes out together."""
    return [replace(each, name=SAME_FOOTAGE.get(each.name, each.name)) for each in stimuli]


def with_saccade_times(stimulus: Stimulus) -> Stimulus:
    """OSIE lists only durations. They leave this much of the three seconds for each saccade, with blinks."""
    if stimulus.path.parent.name != "osie":
        return stimulus
    order = pl.int_range(pl.len()).over("subject", "trial")
    return replace(stimulus, gaze=stimulus.gaze.with_columns(pl.col("time") + 0.22 + 0.08 * order))


def copy_split(data: Path, split: str, out: Path) -> Path:
    paths = sorted(each.path for each in in_split(read_study(data), split))
    for folder, group in groupby(paths, lambda path: path.parent):
        media, target = list(group), out / folder.resolve().relative_to(data.resolve())
        target.mkdir(parents=True, exist_ok=True)
        for file in (*media, *filter(Path.exists, (path.with_suffix(".gaze.csv") for path in media))):
            shutil.copyfile(file, target / file.name)
        if (table := folder / "fixations.csv").exists():
            rows = pl.read_csv(table, infer_schema=False)
            rows.filter(pl.col("image").is_in([path.name for path in media])).write_csv(target / table.name)
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    copy, fit = commands.add_parser("copy"), commands.add_parser("fit")
    copy.add_argument("data", type=Path, help="a folder such as DATA/video")
    copy.add_argument("split", choices=["train", "test"])
    copy.add_argument("out", type=Path)
    fit.add_argument("data", type=Path, nargs="+")
    fit.add_argument("--saliency", default=Settings().saliency)
    fit.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    if arguments.command == "copy":
        copy_split(arguments.data, arguments.split, arguments.out)
        return
    stimuli = by_footage(each for data in arguments.data for each in in_split(read_study(data), "train"))
    stimuli = list(map(with_saccade_times, stimuli))
    fitted = evaluation.fit(
        stimuli, evaluation.unfitted(Settings(saliency=arguments.saliency)), only="viewers"
    )
    (fitted.rejected or fitted.settings).save(arguments.out)  # Neutral settings are no alternative.
    print(fitted.to_markdown())


if __name__ == "__main__":
    main()
