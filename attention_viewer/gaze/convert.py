"""From a recording to the gaze table: valid, classified samples in the stimulus's pixels and seconds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.gaze import events
from attention_viewer.gaze.geometry import mapping
from attention_viewer.gaze.options import ChoiceNeeded, GazeOptions
from attention_viewer.gaze.recording import Recording, changed
from attention_viewer.gaze.table import FIXATION, KINDS, SACCADE, SCHEMA, UNKNOWN, sample_period

# Beyond these a number is a tracker's code for "missing".
_FARTHEST = 30_000
_LATEST = 1e7
# No tracker samples this fast.
_SHORTEST = 1e-4


class Target(NamedTuple):
    """What is known of a trial's stimulus."""

    size: Size | None = None
    # When each frame starts, and then when the last one ends.
    frame_edges: Array | None = None


def converted(recording: Recording, targets: Mapping[int, Target], options: GazeOptions) -> pl.DataFrame:
    """The gaze table of the trials whose numbers are in `targets`."""
    rows = recording.samples
    if len(targets) < len(recording.trials):
        rows = rows.filter(pl.col("trial").is_in(list(targets)))
    mappings = np.zeros((len(recording.trials), 6))
    for number, target in targets.items():
        mappings[number] = mapping(recording, recording.trials[number], target.size, options)
    if "time" not in rows.columns:
        rows = _timed_by_frame(recording, rows, targets, options)
    rows = rows.with_columns(pl.col("time") + options.time_shift)
    rows = _in_order(rows.filter(pl.col("time").abs() < _LATEST))
    lists_fixations = "duration" in recording.samples.columns
    if "duration" not in rows.columns:
        rows = rows.with_columns(duration=sample_period())
    rows = rows.filter(
        pl.col("x").abs() < _FARTHEST,
        pl.col("y").abs() < _FARTHEST,
        pl.col("duration").is_between(0, _LATEST),
    )
    if rows.is_empty():
        return SCHEMA.to_frame()
    if 2 * (rows["duration"] < _SHORTEST).sum() > len(rows):
        raise ChoiceNeeded(
            "time_unit",
            f"The samples in {recording.path} are under 0.1 ms apart. Check the times and their unit.",
        )
    trial = rows["trial"].to_numpy()
    points = rows.select("x", "y").to_numpy()
    if lists_fixations:
        kinds = rows["kind"].to_numpy() if "kind" in rows.columns else np.full(len(rows), FIXATION)
        starts = np.ones(len(rows), bool)
    else:
        kinds, starts = _classified(recording, rows, points * mappings[:, 4:][trial], options)
    gaze = rows.select(
        subject=pl.Series([recording.subject_of(each) for each in recording.trials]).gather(trial),
        stimulus=pl.Series([recording.stimulus_of(each) for each in recording.trials]).gather(trial),
        time="time",
        x=points[:, 0] * mappings[trial, 0] + mappings[trial, 2],
        y=points[:, 1] * mappings[trial, 1] + mappings[trial, 3],
        kind=pl.Series(KINDS).gather(kinds),
        duration="duration",
        trial="trial",
        fixation=pl.when(pl.Series(kinds == FIXATION)).then(
            pl.Series(np.cumsum(starts & (kinds == FIXATION)))
        ),
    )
    if lists_fixations:
        # A fixation that began before the onset counts from the onset.
        early = pl.col("time").clip(upper_bound=0)
        gaze = gaze.with_columns(time=pl.col("time") - early, duration=pl.col("duration") + early)
    return gaze.filter(pl.col("time") >= 0, pl.col("duration") >= 0).cast(SCHEMA)


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    goes_back = (pl.col("time").diff() < 0) & ~changed("trial")
    if rows["trial"].is_sorted() and not rows.select(goes_back.any()).item():
        return rows
    return rows.sort("trial", "time", maintain_order=True)


def _timed_by_frame(
    recording: Recording, rows: pl.DataFrame, targets: Mapping[int, Target], options: GazeOptions
) -> pl.DataFrame:
    rows = rows.filter(pl.col("frame") >= 0).sort("trial", "frame", maintain_order=True)
    frame, trial = rows["frame"].to_numpy(), rows["trial"].to_numpy()
    start, end = np.empty((2, len(rows)))
    for number, target in targets.items():
        part = slice(*np.searchsorted(trial, np.array([number, number + 1], trial.dtype)))
        if options.fps:
            start[part], end[part] = frame[part] / options.fps, (frame[part] + 1) / options.fps
        elif (edges := target.frame_edges) is not None:
            start[part], end[part] = np.interp([frame[part], frame[part] + 1], np.arange(len(edges)), edges)
        else:
            raise ChoiceNeeded(
                "fps", f"{recording.path} counts in frames, so it needs the frame rate: fps=30, say."
            )
    # Several samples of one frame share its time evenly.
    run = np.cumsum(events.run_starts(trial, frame)) - 1
    length = (end - start) / np.bincount(run)[run]
    rows = rows.with_columns(time=start + length * (np.arange(len(run)) - np.searchsorted(run, run)))
    if "duration" not in rows.columns:
        rows = rows.with_columns(duration=length)
    return rows.filter(length > 0)


def _classified(
    recording: Recording, rows: pl.DataFrame, degrees: Array, options: GazeOptions
) -> tuple[Array, Array]:
    """Each sample's kind, and whether a new event starts at it."""
    trial, time, period = (rows[name].to_numpy() for name in ("trial", "time", "duration"))
    stretch = events.stretches(trial, time, period)
    is_labelled = options.tracker_labels and "kind" in rows.columns
    if events.holds_fixations(stretch, degrees[:, 0], degrees[:, 1], period):
        kinds = rows["kind"].to_numpy() if is_labelled else np.full(len(rows), FIXATION)
        return kinds, events.run_starts(stretch, kinds, *degrees.T)
    if not is_labelled or recording.marks_fixations_only:
        kinds = events.by_velocity(stretch, time, degrees, period, options.velocity_threshold)
        if is_labelled:
            kinds = np.where(rows["kind"] == FIXATION, FIXATION, np.where(kinds == SACCADE, SACCADE, UNKNOWN))
        kinds = events.without_blinks(kinds, trial, stretch)
    else:
        kinds = rows["kind"].to_numpy()
    if is_labelled and "fixation" in rows.columns:
        return kinds, events.run_starts(trial, kinds, rows["fixation"].fill_null(-1).to_numpy())
    return kinds, events.run_starts(stretch, kinds)
