"""Recorded gaze on one frame, beside the prediction."""

from functools import lru_cache

import cv2
import numpy as np
import polars as pl
from natsort import natsorted

from attention_viewer.areas.totals import GazeSample
from attention_viewer.arrays import Array, Size, size_of
from attention_viewer.files import Blob
from attention_viewer.gaze import GazeTrack, fixations, from_bytes, human_density
from attention_viewer.gaze.track import LONGEST_SACCADE
from attention_viewer.render.scene import RecordedGaze, Scene
from attention_viewer.units import TICK

_RATE_BLUR = 0.15
"""In seconds. A few dozen people make too few saccades for a finer curve."""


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
    return RecordedGaze(
        points,
        human_density(points, result.size, size_of(result.density)),
        _subjects(table),
        float(np.interp(scene.time, *_saccade_rates(table, subject), np.nan, np.nan)),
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


@lru_cache(4)
def _saccade_rates(table: Blob, subject: str | None) -> tuple[Array, Array]:
    """Times, and the saccades a second at each, among the viewers who were being tracked then."""
    end = pl.col("start") + pl.col("duration")
    gap = (pl.col("start").shift(-1) - end).over("subject", "trial")
    found = (
        fixations(stored_gaze(table, subject))
        .sort("start")
        .select("start", end=end, gap=gap.fill_null(np.inf))
    )
    starts, ends, gaps = found.to_numpy().T
    is_saccade, times = gaps <= LONGEST_SACCADE, np.arange(0, ends.max(initial=0) + TICK, TICK)
    tracked = np.sort(starts).searchsorted(times, "right") - np.sort(
        ends + np.where(is_saccade, gaps, 0)
    ).searchsorted(times, "right")
    counts = np.diff(np.sort(ends[is_saccade]).searchsorted(times), prepend=0)
    counts, tracked = (
        cv2.GaussianBlur(each[None].astype(float), (31, 1), _RATE_BLUR / TICK)[0]
        for each in (counts, tracked)
    )
    return times, counts / np.where(tracked > 0.2, tracked, np.nan) / TICK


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
