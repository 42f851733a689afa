"""Recorded gaze on one frame, beside the prediction."""

from functools import lru_cache

import numpy as np
import polars as pl
from natsort import natsorted

from attention_viewer.areas.totals import GazeSample
from attention_viewer.arrays import Array, Size, size_of
from attention_viewer.files import Blob
from attention_viewer.gaze import GazeTrack, fixations, from_bytes, human_density
from attention_viewer.render.scene import RecordedGaze, Scene
from attention_viewer.units import TICK


def recorded_gaze(table: Blob, subject: str | None, scene: Scene) -> RecordedGaze:
    """A clip's scene has each viewer's gaze at its time, and a photo has every fixation."""
    result = scene.attention
    assert result is not None
    points = (
        _fixation_points(table, subject)
        if scene.is_photo
        else _track(table, subject).at(scene.time, TICK).points
    )
    points = points[((points >= 0) & (points < result.size)).all(axis=1)]
    return RecordedGaze(points, human_density(points, result.size, size_of(result.density)), _subjects(table))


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


class RecordedViewers:
    """Somebody who watched twice counts as two viewers."""

    def __init__(self, gaze: pl.DataFrame) -> None:
        viewing = pl.struct("subject", "trial").rank("dense").cast(pl.String)
        self._track = GazeTrack(gaze.with_columns(subject=viewing))

    def at(self, time: float, size: Size) -> GazeSample:
        found, viewers = self._track.at(time, TICK), len(self._track.subjects)
        on_picture = ((found.points >= 0) & (found.points < size)).all(axis=1)
        rows = found.subjects[on_picture]
        points, (present, resting) = np.zeros((viewers, 2)), np.zeros((2, viewers), bool)
        points[rows], present[rows] = found.points[on_picture], True
        resting[rows] = found.kinds[on_picture] != "saccade"
        return GazeSample(time, points, present, resting)


@lru_cache(4)
def recorded_viewers(table: Blob, subject: str | None) -> RecordedViewers:
    return RecordedViewers(stored_gaze(table, subject))
