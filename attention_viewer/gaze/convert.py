"""From a recording to the gaze table: valid, classified samples in the stimulus's pixels and seconds."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from attention_viewer.arrays import Array, Size
from attention_viewer.gaze import events
from attention_viewer.gaze.options import ChoiceNeeded, GazeOptions
from attention_viewer.gaze.recording import Recording, Trial, changed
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


Extent = tuple[float, float]
Rectangle = tuple[float, float, float, float]

_USUAL_SCREEN = (1920, 1080)


class Transform(NamedTuple):
    """Stimulus pixel = coordinate × scale + offset, and degrees = coordinate × degrees."""

    scale_x: float
    scale_y: float
    offset_x: float
    offset_y: float
    degrees_x: float
    degrees_y: float


def mapping(recording: Recording, trial: Trial, size: Size | None, options: GazeOptions) -> Transform:
    """`size` is the stimulus's, if known."""
    target = size or _extent(trial.native_width, trial.native_height)
    screen = None if recording.on_stimulus else screen_of(trial, options)
    if screen is None and isinstance(options.placement, str) and not recording.on_stimulus:
        raise ChoiceNeeded(
            "screen", f"Placing the stimulus of {recording.path} needs the screen's size in pixels."
        )
    space = screen or target
    unit: Extent = (1, 1)
    origin: Extent = (0, 0)
    if recording.coordinates != "pixels" or options.flip_y:
        if space is None:
            reason = (
                "is to be flipped" if recording.coordinates == "pixels" else f"is {recording.coordinates}"
            )
            raise ChoiceNeeded(
                "size",
                f"The gaze in {recording.path} {reason}, so it needs the stimulus's size=(width, height).",
            )
        if recording.coordinates == "normalised":
            unit = space
        elif recording.coordinates == "centred":
            origin = space[0] / 2, space[1] / 2
        if options.flip_y:
            unit, origin = (unit[0], -unit[1]), (origin[0], space[1] - origin[1])
    left, top, scale_x, scale_y = 0.0, 0.0, 1.0, 1.0
    if shown := _shown(recording, trial, target, screen, options):
        left, top, width, height = shown
        if target:
            scale_x, scale_y = target[0] / width, target[1] / height
    if recording.field_of_view:
        degrees = recording.field_of_view / (space or _USUAL_SCREEN)[0]
    elif screen or shown or not target:
        degrees = options.screen_degrees / (screen or _USUAL_SCREEN)[0]
    else:
        degrees = options.screen_degrees / max(target[0], target[1] * _USUAL_SCREEN[0] / _USUAL_SCREEN[1])
    offsets = (origin[0] - left) * scale_x, (origin[1] - top) * scale_y
    return Transform(unit[0] * scale_x, unit[1] * scale_y, *offsets, unit[0] * degrees, unit[1] * degrees)


def screen_of(trial: Trial, options: GazeOptions) -> Extent | None:
    return options.screen or _extent(trial.screen_width, trial.screen_height)


def is_placed(recording: Recording, trial: Trial, options: GazeOptions) -> bool:
    """Whether the file or the user says where the stimulus was."""
    return bool(recording.on_stimulus or options.placement or (trial.left, trial.centre_x) != (None, None))


def keeps_pixels(recording: Recording, trial: Trial, options: GazeOptions) -> bool:
    """Whether the file's pixels are taken for the stimulus's, as nothing says how the two relate."""
    is_open = not is_placed(recording, trial, options) and screen_of(trial, options) is None
    return is_open and recording.coordinates == "pixels"


def _shown(
    recording: Recording, trial: Trial, target: Extent | None, screen: Extent | None, options: GazeOptions
) -> Rectangle | None:
    """Where the stimulus was on the screen, or None to leave the coordinates as they are."""
    if isinstance(options.placement, tuple):
        return options.placement
    if options.placement is None:
        extent = _extent(trial.width, trial.height) or target
        if trial.left is not None and trial.top is not None:
            width, height = extent or (1, 1)
            return trial.left, trial.top, width, height
        if trial.centre_x is not None and trial.centre_y is not None and extent:
            return trial.centre_x - extent[0] / 2, trial.centre_y - extent[1] / 2, *extent
    if screen is None or target is None:
        return None
    scale_x, scale_y = screen[0] / target[0], screen[1] / target[1]
    if options.placement is None:
        _refuse_doubtful_fit(recording, target, screen)
    placement = options.placement or "fit"
    if placement != "stretch":
        scale_x = scale_y = min(scale_x, scale_y) if placement == "fit" else 1
    width, height = target[0] * scale_x, target[1] * scale_y
    return (screen[0] - width) / 2, (screen[1] - height) / 2, width, height


def _refuse_doubtful_fit(recording: Recording, target: Extent, screen: Extent) -> None:
    """A stimulus of the screen's shape, or one too large for it, is taken to have filled it."""
    scales = sorted([screen[0] / target[0], screen[1] / target[1]])
    if scales[0] < 1.01 or scales[1] / scales[0] < 1.01:
        return
    raise ChoiceNeeded(
        "placement",
        f"{recording.path} does not say where the {target[0]:.0f}×{target[1]:.0f} stimulus was on the "
        f"{screen[0]:.0f}×{screen[1]:.0f} screen. Set the placement: fit, stretch, centre or a rectangle.",
    )


def _extent(width: float | None, height: float | None) -> Extent | None:
    return (width, height) if width and height and min(width, height) >= 1 else None
