"""Recorded fixations in the model's cells and ticks, as the likelihood needs them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.gaze.table import completed
from attention_viewer.units import TICK, grid_for

_FIRST_LATENCY = 0.2


class RecordedFixations(NamedTuple):
    """One entry a fixation, ordered by viewer and then by time."""

    viewers: Array
    starts: Array
    """The first tick."""
    lengths: Array
    """In ticks."""
    gaps: Array
    """Seconds until the same viewer's next fixation. Infinite after the last, and NaN if not recorded."""
    points: Array
    """float32 (all their ticks, 2): x and y in cells, one fixation after another."""

    @classmethod
    def of(
        cls, gaze: pl.DataFrame, size: Size, begins: float, is_photo: bool, to_passive: float
    ) -> "RecordedFixations":
        """`begins` is the time of tick 0. `to_passive` spaces out a list of fixations that has no times."""
        viewer = pl.struct("subject", "trial").rank("dense")
        rows = completed(gaze).drop_nulls("fixation").with_columns(viewer=viewer).sort("viewer", "time")
        viewers, numbers, times, durations, x, y = (
            rows[name].to_numpy() for name in ("viewer", "fixation", "time", "duration", "x", "y")
        )
        is_first = (np.diff(numbers.astype(int), prepend=-1) != 0) | (
            np.diff(viewers.astype(int), prepend=-1) != 0
        )
        first = np.flatnonzero(is_first)
        last = np.append(first[1:], len(rows))[: len(first)] - 1
        viewers, starts, ends = viewers[first].astype(int), times[first], times[last] + durations[last]
        is_last = np.diff(viewers, append=-1) != 0
        gaps = np.where(is_last, np.inf, np.roll(starts, -1) - ends)
        lengths = np.maximum(np.round((ends - starts) / TICK), 1).astype(int)
        # Each tick takes the sample at the same share of the way through its fixation.
        share = (ticks_within(lengths) + 0.5) / np.repeat(lengths, lengths)
        samples = np.repeat(first, lengths) + (share * np.repeat(last + 1 - first, lengths)).astype(int)
        grid = np.array(grid_for(size))
        points = np.clip(np.column_stack([x, y])[samples] * grid / size, 0, grid - 0.01).astype(np.float32)
        if is_photo and (first == last).all() and np.abs(gaps[~is_last]).max(initial=0) < 1e-6:
            order = ticks_within(np.unique(viewers, return_counts=True)[1])
            starts, gaps = (
                starts + _FIRST_LATENCY + order * TICK / to_passive,
                np.where(is_last, np.inf, np.nan),
            )
        return cls(viewers, np.round((starts - begins) / TICK).astype(int), lengths, gaps, points)

    def first(self, count: int) -> "RecordedFixations":
        viewers, starts, lengths, gaps = (each[:count] for each in self[:-1])
        return RecordedFixations(viewers, starts, lengths, gaps, self.points[: lengths.sum()])


def ticks_within(lengths: Array) -> Array:
    """0, 1, 2 and so on, starting again for each run of these lengths."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
