"""Recorded viewers, in the form in which looks are counted."""

from functools import lru_cache

import numpy as np
import polars as pl

from attention_viewer.analysis.looks import Glance
from attention_viewer.arrays import Size
from attention_viewer.gaze import GazeTrack, from_bytes
from attention_viewer.labels import Blob


class Audience:
    """Somebody who watched twice counts as two viewers."""

    def __init__(self, gaze: pl.DataFrame) -> None:
        viewing = pl.struct("subject", "trial").rank("dense").cast(pl.String)
        self._track = GazeTrack(gaze.with_columns(subject=viewing))

    def at(self, time: float, duration: float, size: Size) -> Glance:
        found, viewers = self._track.at(time, duration), len(self._track.subjects)
        on_picture = ((found.points >= 0) & (found.points < size)).all(axis=1)
        rows = found.subjects[on_picture]
        points, (present, resting) = np.zeros((viewers, 2)), np.zeros((2, viewers), bool)
        points[rows], present[rows] = found.points[on_picture], True
        resting[rows] = found.kinds[on_picture] != "saccade"
        return Glance(points, present, resting, duration)


@lru_cache(4)
def stored_audience(table: Blob, subject: str | None) -> Audience:
    gaze = from_bytes(table.data)
    return Audience(gaze if subject is None else gaze.filter(pl.col("subject") == subject))
