"""The stimuli that a folder or a media file holds, for the commands."""

from pathlib import Path

import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze import Stimulus, import_study, read_study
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
