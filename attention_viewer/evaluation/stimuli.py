"""Finding stimuli, and what scoring and fitting need to know of their recorded viewers."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.attention import SimulatedFixations
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze import Stimulus, fixations, import_study, read_study
from attention_viewer.gaze.media import files_in
from attention_viewer.gaze.table import SCHEMA
from attention_viewer.sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES


def without_gaze(path: Path) -> Stimulus:
    """A video for stage one of a fit."""
    return Stimulus(path.stem, path, pl.DataFrame(schema=SCHEMA))


def stimuli_in(path: Path) -> list[Stimulus]:
    """A study's folder, a folder of video without gaze, or one video with or without its `.gaze.csv`."""
    if not path.exists():
        raise AttentionViewerError(f"{path} does not exist.")
    if path.is_dir():
        tables = [table.name.lower() for table in files_in([path], frozenset({".csv"}))]
        videos = files_in([path], frozenset(VIDEO_SUFFIXES))
        has_gaze = any(name.endswith(".gaze.csv") or name == "fixations.csv" for name in tables)
        return read_study(path) if has_gaze or not videos else [without_gaze(video) for video in videos]
    if path.suffix.lower() in IMAGE_SUFFIXES | {".csv"}:
        raise AttentionViewerError(f"Give the folder that holds {path.name} and the rest of its study.")
    tables_beside = [
        each for each in path.parent.iterdir() if each.name.lower() == f"{path.stem.lower()}.gaze.csv"
    ]
    if not tables_beside:
        return [without_gaze(path)]
    study = import_study(tables_beside, [path])
    if not study.stimuli:
        raise AttentionViewerError(" ".join([*study.unreadable.values(), *study.unmatched.values()]))
    return study.stimuli


_MOST_SAMPLES = 2000
_MOST_PHOTOS = 160


class EyeMovements(NamedTuple):
    """Fixation durations in seconds, and saccade lengths as shares of the frame's longer side."""

    durations: Array
    lengths: Array

    @classmethod
    def recorded(cls, gaze: pl.DataFrame, size: Size, until: float = np.inf) -> "EyeMovements":
        found = fixations(gaze).filter(pl.col("start") < until)
        length = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt().over("subject", "trial")
        lengths = found.select(length).to_series().drop_nulls().to_numpy()
        return cls(found["duration"].to_numpy(), lengths / max(size))

    @classmethod
    def simulated(cls, found: SimulatedFixations, size: Size) -> "EyeMovements":
        return cls(found.duration, found.saccade_lengths / max(size))

    @classmethod
    def pooled(cls, parts: Iterable["EyeMovements"]) -> "EyeMovements":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def photo_gaze(gaze: pl.DataFrame) -> tuple[Array, Array]:
    """The points that count on a photo and each one's viewer: fixations, or else a share of the samples."""
    rows = fixations(gaze)
    if rows.is_empty():
        rows = gaze.gather_every(len(gaze) // _MOST_SAMPLES + 1)
    return rows.select("x", "y").to_numpy(), rows["subject"].rank("dense").to_numpy()


def chosen_for_fit(
    stimuli: Sequence[Stimulus], most_clips: int, most_ticks: int
) -> tuple[list[Stimulus], int]:
    """An even choice of the clips and then of the stills, and how many ticks of each clip to use."""
    photos = [each for each in stimuli if each.path.suffix.lower() in IMAGE_SUFFIXES]
    clips = _spread([each for each in stimuli if each.path.suffix.lower() not in IMAGE_SUFFIXES], most_clips)
    return clips + _spread(photos, _MOST_PHOTOS), most_ticks // max(len(clips), 1)


def folds(names: Sequence[str], count: int) -> list[int]:
    """Each stimulus's fold, dealt in turn. Namesakes are taken to show the same thing, and share one."""
    order = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return [order[name] % count for name in names]


def _spread(items: list[Stimulus], most: int) -> list[Stimulus]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]
