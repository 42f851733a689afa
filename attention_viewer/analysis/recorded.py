"""Recorded gaze on one frame, beside the prediction."""

from functools import lru_cache

import numpy as np
import polars as pl
from natsort import natsorted

from attention_viewer.arrays import Array, size_of
from attention_viewer.attention import TICK, AttentionResult
from attention_viewer.evaluation import metrics
from attention_viewer.gaze import GazeTrack, fixations, from_bytes, human_density
from attention_viewer.labels import Blob
from attention_viewer.render.scene import RecordedGaze


def recorded_gaze(table: Blob, subject: str | None, time: float, result: AttentionResult) -> RecordedGaze:
    """A video frame has each viewer's gaze at that moment, and a photo has every fixation."""
    is_photo = result.scanpaths is not None
    points = _fixation_points(table, subject) if is_photo else _track(table, subject).at(time, TICK).points
    points = points[((points >= 0) & (points < result.size)).all(axis=1)]
    score = metrics.nss(result.density, points, result.size) if len(points) else None
    return RecordedGaze(
        points, human_density(points, result.size, size_of(result.density)), _subjects(table), score
    )


@lru_cache(4)
def stored_gaze(table: Blob, subject: str | None = None) -> pl.DataFrame:
    if subject is None:
        return from_bytes(table.data)
    return stored_gaze(table).filter(pl.col("subject") == subject)


@lru_cache(4)
def _subjects(table: Blob) -> list[str]:
    return natsorted(stored_gaze(table)["subject"].unique())


@lru_cache(4)
def _track(table: Blob, subject: str | None) -> GazeTrack:
    return GazeTrack(stored_gaze(table, subject))


@lru_cache(4)
def _fixation_points(table: Blob, subject: str | None) -> Array:
    return np.asarray(fixations(stored_gaze(table, subject)).select("x", "y"), np.float32).reshape(-1, 2)
