"""Pupil Player exports: in the scene video or on a surface, normalised from the bottom left."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.events import interval_at
from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gaze.readers import columns
from attention_viewer.gaze.readers.columns import column
from attention_viewer.gaze.recording import Recording, make_recording
from attention_viewer.gaze.table import FIXATION
from attention_viewer.tables import Layout, Table, name_key, read_table

_SCENE_DEGREES = 100
_USUAL_FRAME_SECONDS = 1 / 30


def recognises(keys: set[str]) -> bool:
    return {"normposx", "normposy"} <= keys or {"xnorm", "ynorm", "gazetimestamp"} <= keys


def read(layout: Layout, options: GazeOptions) -> Recording:
    path = Path(layout.path)
    if layout.find("pupil_timestamp", "diameter"):
        raise AttentionViewerError(
            f"{path} holds pupil positions in the eye camera. Import gaze_positions.csv."
        )
    time, x, y = columns.needed(
        layout,
        time=column(layout, options, "time", "gaze_timestamp", "start_timestamp", "timestamp"),
        x=column(layout, options, "x", "norm_pos_x", "x_norm"),
        y=column(layout, options, "y", "norm_pos_y", "y_norm"),
    )
    frame = layout.find("world_index", "index", "start_frame_index", "start_frame", "world_frame_idx")
    confidence, on_surface = (
        column(layout, options, "confidence", "confidence"),
        layout.find("on_surf", "on_srf"),
    )
    duration, frame_time = layout.find("duration"), layout.find("world_timestamp")
    labels = {"subject": column(layout, options, "subject"), "stimulus": column(layout, options, "stimulus")}
    table = layout.read([time, x, y, frame, frame_time, confidence, on_surface, duration, *labels.values()])
    rows = pl.DataFrame(
        columns.numbers(table, time=time, x=x, y=y, duration=duration) | columns.texts(table, **labels)
    )
    rows = rows.with_columns(y=1 - pl.col("y"))
    if confidence:
        rows = columns.only_where(rows, table.numbers(confidence) >= options.min_confidence)
    if on_surface:
        rows = columns.only_where(rows, columns.flag(table, on_surface))
        if "stimulus" not in rows.columns and (surface := re.search(r"_on_surface_(.+)", path.stem)):
            rows = rows.with_columns(stimulus=pl.lit(surface[1]))
    if duration:
        # On a surface, a fixation is listed again for every scene frame.
        rows = rows.drop_nulls("x").unique("time", keep="first", maintain_order=True)
        rows = rows.with_columns(pl.col("duration") / 1e3)
    elif (found := _beside(path, "fixations.csv", "start_timestamp", "duration")) is not None:
        number = interval_at(rows["time"].to_numpy(), found[0], found[0] + found[1] / 1e3 + 1e-6)
        if number.is_not_null().any():
            rows = rows.with_columns(fixation=number, kind=number.is_not_null().cast(pl.UInt8) * FIXATION)
    exported = _beside(path, "world_timestamps.csv", "timestamps [seconds]")
    start = exported[0].min() if exported is not None else _first_frame_time(table, frame_time or time, frame)
    return make_recording(
        path,
        rows.with_columns(pl.col("time") - start),
        coordinates="normalised",
        on_stimulus=True,
        field_of_view=None if on_surface else _SCENE_DEGREES,
        marks_fixations_only=True,
        notes=[f"Time counts from the start of the {'recorded' if exported is None else 'exported'} video."],
    )


def _beside(path: Path, file_name: str, *names: str) -> np.ndarray | None:
    """Columns, one a row, from another file of the same export."""
    other = path.with_name(file_name)
    if not other.is_file():
        return None
    try:
        table = read_table(other, lambda cells: set(map(name_key, names)) <= set(map(name_key, cells)))
    except AttentionViewerError:
        # Another program's file of the same name.
        return None
    return (
        np.array([table.numbers(table.find(name) or name, required=True) for name in names])
        if len(table)
        else None
    )


def _first_frame_time(table: Table, time: str, frame: str | None) -> float:
    """Follow the scene frame numbers back to frame 0, which a trimmed export leaves out."""
    times = table.numbers(time)
    if frame is not None:
        # Frame 0 also collects all gaze from before the video began.
        pairs = pl.DataFrame({"time": times, "frame": table.numbers(frame)}).drop_nulls()
        pairs = pairs.filter(pl.col("frame").is_between(1, 1e9), pl.col("time").abs() < 1e12)
        frames, middles = pairs.group_by("frame").agg(pl.col("time").mean()).sort("frame").to_numpy().T
        if len(frames):
            period = (
                np.polyfit(frames - frames[0], middles, 1)[0] if len(frames) > 2 else _USUAL_FRAME_SECONDS
            )
            return float(np.median((middles - period * frames)[:30]))
    return float(np.min(times.drop_nulls().to_numpy(), initial=np.inf))
