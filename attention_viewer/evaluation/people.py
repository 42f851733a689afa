"""What scoring and fitting need to know about the recorded viewers, and the frames that they saw."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.attention import TICK, SimulatedFixations
from attention_viewer.gaze import fixations
from attention_viewer.parallel import Progress
from attention_viewer.sources import Frame, Source

_MOST_SAMPLES = 2000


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


def is_photo(source: Source) -> bool:
    return source.is_still


def photo_gaze(gaze: pl.DataFrame) -> tuple[Array, Array]:
    """The points that count on a photo and each one's viewer: fixations, or else a share of the samples."""
    rows = fixations(gaze)
    if rows.is_empty():
        rows = gaze.gather_every(len(gaze) // _MOST_SAMPLES + 1)
    return rows.select("x", "y").to_numpy(), rows["subject"].rank("dense").to_numpy()


def frame_stride(source: Source) -> int:
    """Every how many frames to take for about 30 a second."""
    return max(1, round(source.fps * TICK))


def thinned(source: Source, count: int, progress: Progress, start: int = 0) -> Iterator[Frame]:
    """Up to `count` frames at about 30 a second, from the frame numbered `start`."""
    stride = frame_stride(source)
    stop = min(len(source), start + count * stride)
    for frame in source.frames(start, stop):
        if (frame.index - start) % stride == 0:
            progress((frame.index - start) / (stop - start))
            yield frame
