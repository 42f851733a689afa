"""Recorded gaze as examples for the region classifier: fixations matter, and what saccades skip does not."""

import hashlib
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.media import target_of
from attention_viewer.gaze.table import Stimulus, completed, fixations

CLEARANCE = 0.03
"""Saccade points closer than this share of the frame's longer side to a fixation are left out."""

# How far in time from a video frame its fixations, the fixations to keep clear of, and its saccades may be.
_FIXATION_SECONDS, _CLEARANCE_SECONDS, _SACCADE_SECONDS = 0.1, 0.5, 2.0
# A longer pause between two fixations held a blink or lost tracking.
_LONGEST_SACCADE = 0.12
_SLOW_SAMPLE = 0.02
_ALONG_SACCADE = (0.25, 0.5, 0.75)


class FramePoints(NamedTuple):
    frame: int
    important: Array  # float32 (k, 2)
    saccade: Array


def split_subjects(
    subjects: Iterable[str], held_out: float = 1 / 3, seed: int = 0
) -> tuple[list[str], list[str]]:
    """Viewers to train on, and viewers to measure on. A lone subject is trained on."""
    names = sorted(set(subjects), key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    count = min(max(round(len(names) * held_out), 1), len(names) - 1) if held_out > 0 else 0
    return sorted(names[count:]), sorted(names[:count])


def training_points(
    stimulus: Stimulus, subjects: Collection[str] | None = None, max_frames: int = 8, max_points: int = 200
) -> list[FramePoints]:
    """Points on up to `max_frames` spread-out frames, with at most `max_points` of each class on each.

    Only `subjects` are looked at, for the clearance too, so that held-out viewers leave no trace.
    """
    gaze = completed(stimulus.gaze)
    if subjects is not None:
        gaze = gaze.filter(pl.col("subject").is_in(list(subjects)))
    looks = fixations(gaze).with_columns(end=pl.col("start") + pl.col("duration"))
    size, edges = target_of(stimulus.path)
    if size is None or looks.is_empty():
        return []
    jumps = _saccade_points(gaze, looks)
    if edges is None:
        return [_frame_points(0, looks, looks, jumps, size, max_points)]
    points = []
    for frame in spread_frames(looks, edges, max_frames):
        time = (edges[frame] + edges[frame + 1]) / 2
        away = pl.max_horizontal(pl.col("start") - time, time - pl.col("end"))
        now, around = looks.filter(away <= _FIXATION_SECONDS), looks.filter(away <= _CLEARANCE_SECONDS)
        passing = jumps.filter((pl.col("time") - time).abs() <= _SACCADE_SECONDS)
        points.append(_frame_points(frame, now, around, passing, size, max_points))
    return [each for each in points if len(each.important)]


def spread_frames(looks: pl.DataFrame, edges: Array, count: int) -> list[int]:
    """Up to `count` frames, spread evenly over those during which somebody fixates."""
    if count < 1:
        raise AttentionViewerError(f"The number of frames must be at least 1, not {count}.")
    starts = looks["start"].to_numpy()
    begun = np.searchsorted(np.sort(starts), edges[1:])
    ended = np.searchsorted(np.sort(starts + looks["duration"].to_numpy()), edges[:-1], side="right")
    seen = np.flatnonzero(begun > ended)
    return [int(part[len(part) // 2]) for part in np.array_split(seen, count) if len(part)]


def _saccade_points(gaze: pl.DataFrame, looks: pl.DataFrame) -> pl.DataFrame:
    """Saccade samples or, in a trial that has none, points on the line from each fixation to the next."""
    # A slow tracker's saccade samples are mostly landing points.
    sampled = gaze.filter(pl.col("kind") == "saccade", pl.col("duration") < _SLOW_SAMPLE)
    pause = pl.col("start").shift(-1) - pl.col("end")
    is_jump = (pl.col("trial").shift(-1) == pl.col("trial")) & (pause <= _LONGEST_SACCADE)
    is_jump &= ~pl.col("trial").is_in(sampled["trial"].unique().to_list())
    between = [
        looks.with_columns(pl.col("x", "y") - share * pl.col("x", "y").diff(-1), time="end").filter(is_jump)
        for share in _ALONG_SACCADE
    ]
    return pl.concat(part.select("time", "x", "y") for part in (sampled, *between))


def _frame_points(
    frame: int, looks: pl.DataFrame, around: pl.DataFrame, jumps: pl.DataFrame, size: Size, limit: int
) -> FramePoints:
    saccade = _thinned(_inside(jumps, size), 20 * limit)
    is_clear = np.ones(len(saccade), bool)
    fixated = around.select("x", "y").to_numpy()
    for part in np.array_split(fixated, len(fixated) // 200 + 1):
        is_clear &= (np.linalg.norm(saccade[:, None] - part, axis=2) > CLEARANCE * max(size)).all(axis=1)
    return FramePoints(frame, _thinned(_inside(looks, size), limit), _thinned(saccade[is_clear], limit))


def _inside(rows: pl.DataFrame, size: Size) -> Array:
    points = rows.select("x", "y").to_numpy().astype(np.float32)
    return points[((points >= 0) & (points < size)).all(axis=1)]


def _thinned(points: Array, limit: int) -> Array:
    return points[np.linspace(0, len(points) - 1, min(len(points), limit)).round().astype(int)]
