"""Where people were looking at one moment."""

from typing import NamedTuple

import cv2
import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.gaze.table import completed

BLUR = 0.03
"""The human heatmap's σ as a share of the frame's longer side: about one degree on a desktop screen."""

LONGEST_SACCADE = 0.17
"""In seconds. Across a longer gap the tracker lost the eye, and where it went in between is unknown."""

_ROUNDING = 1e-6


class GazePoints(NamedTuple):
    """One row for each viewer with valid gaze."""

    points: Array  # float32 (k, 2)
    subjects: Array  # (k,) indices of `GazeTrack.subjects`
    kinds: Array  # (k,) "fixation", "saccade" or "unknown"


class GazeTrack:
    """One stimulus's gaze, indexed by time. A subject who saw it twice has a point for each viewing."""

    def __init__(self, gaze: pl.DataFrame) -> None:
        gaze = completed(gaze)
        self.subjects: list[str] = gaze["subject"].unique(maintain_order=True).to_list()
        subject = pl.col("subject").cast(pl.Enum(self.subjects)).to_physical().cast(pl.Int64)
        gaze = gaze.with_columns(subject).sort("subject", "trial", "time")
        viewer = gaze.select(pl.struct("subject", "trial").rle_id()).to_series().to_numpy()
        self._starts = gaze["time"].to_numpy()
        self._ends = self._starts + gaze["duration"].to_numpy()
        self.duration = float(self._ends.max(initial=0))
        self._points = gaze.select("x", "y").to_numpy().astype(np.float32)
        self._subjects = gaze["subject"].to_numpy()
        self._kinds = gaze["kind"].to_numpy()
        _, self._first, counts = np.unique(viewer, return_index=True, return_counts=True)
        self._last = self._first + counts - 1
        # Viewers are laid end to end on one axis, so that one search serves them all.
        stride = self.duration - self._starts.min(initial=0) + 1
        self._axis = self._starts + stride * viewer
        self._offsets = stride * np.arange(len(counts))

    def at(self, time: float, duration: float) -> GazePoints:
        """Each viewer's gaze in the middle of the frame shown from `time`, or else elsewhere in it."""
        middle = time + max(duration / 2 - _ROUNDING, _ROUNDING)
        found = np.searchsorted(self._axis, self._offsets + middle, side="right")
        before, after = np.clip([found - 1, found], self._first, self._last)
        end = max(time + duration - _ROUNDING, middle)

        def overlaps(rows: Array) -> Array:
            return (self._starts[rows] <= end) & (self._ends[rows] > time + _ROUNDING)

        rows = np.where(overlaps(before), before, after)
        rows = rows[overlaps(rows)]
        return GazePoints(self._points[rows], self._subjects[rows], self._kinds[rows])


def human_density(points: Array, size: Size, grid: Size, blur: float = BLUR) -> Array:
    """The blurred heatmap of `points` in a frame of `size`: float32 (h, w), summing to 1, flat if empty."""
    points = np.asarray(points, np.float64).reshape(-1, 2)
    counts, _, _ = np.histogram2d(points[:, 1], points[:, 0], grid[::-1], [(0, size[1]), (0, size[0])])
    if not counts.any():
        counts += 1
    sigma_x, sigma_y = blur * max(size) * np.divide(grid, size)
    density = cv2.GaussianBlur(counts, (0, 0), sigma_x, sigmaY=sigma_y, borderType=cv2.BORDER_REFLECT)
    return (density / density.sum()).astype(np.float32)
