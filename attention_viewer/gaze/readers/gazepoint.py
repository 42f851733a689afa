"""Gazepoint Analysis exports: `all_gaze.csv` and `fixations.csv`. Positions are shares of the screen."""

from pathlib import Path

import polars as pl

from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gaze.readers import columns
from attention_viewer.gaze.readers.columns import column
from attention_viewer.gaze.recording import Recording, make_recording
from attention_viewer.gaze.table import FIXATION
from attention_viewer.tables import Layout, name_key


def recognises(keys: set[str]) -> bool:
    return "bpogx" in keys or "fpogx" in keys


def read(layout: Layout, options: GazeOptions) -> Recording:
    # The time column's name holds the date of the recording.
    dated = [name for name in layout.names if name_key(name).rstrip("0123456789") == "time"]
    time, x, y = columns.needed(
        layout,
        time=column(layout, options, "time", *dated),
        x=column(layout, options, "x", "BPOGX", "FPOGX"),
        y=column(layout, options, "y", "BPOGY", "FPOGY"),
    )
    labels = {
        "subject": column(layout, options, "subject"),
        "stimulus": column(layout, options, "stimulus", "MEDIA_NAME", "MEDIA_ID"),
    }
    valid, blink, fixating, number = map(layout.find, (f"{x[:-1]}V", "BKID", "FPOGV", "FPOGID"))
    fixation = {"time": "FPOGS", "duration": "FPOGD", "x": "FPOGX", "y": "FPOGY"}
    found = {role: layout.find(name) for role, name in fixation.items()}
    table = layout.read([time, x, y, valid, blink, fixating, number, *labels.values(), *found.values()])
    rows = pl.DataFrame(columns.numbers(table, time=time, x=x, y=y) | columns.texts(table, **labels))
    rows = columns.viewings(rows, pl.col("time").diff() < 0)
    # Time restarts with each media item, except in logs from the tracker's API, whose clock runs on.
    runs_on = (pl.col("time").diff() > 0).fill_null("stimulus" not in rows.columns)
    rows = rows.with_columns(onset=pl.when(runs_on).then("time").otherwise(0))
    rows = rows.with_columns(pl.col("onset").first().over("viewing"))
    ids = table.numbers(number) if number else None
    # The fixation export has the same columns, with only the last sample of each fixation.
    is_sparse = 2 * (rows["time"].diff().abs() < 0.05).sum() < len(rows)
    if all(found.values()) and is_sparse and ids is not None and 2 * (ids.diff() == 0).sum() < len(ids):
        rows = rows.with_columns(**columns.numbers(table, **found))
    else:
        # Invalid rows repeat the last valid position.
        if valid:
            rows = columns.only_where(rows, columns.flag(table, valid))
        if blink:
            rows = columns.only_where(rows, table.numbers(blink).fill_null(0) == 0)
        if fixating:
            is_fixating = columns.flag(table, fixating)
            rows = rows.with_columns(
                fixation=pl.when(is_fixating).then(0 if ids is None else ids),
                kind=is_fixating.cast(pl.UInt8) * FIXATION,
            )
    rows = rows.with_columns(pl.col("time") - pl.col("onset"))
    coordinates = options.coordinates or "normalised"
    # The fixation flag lags the eye by a few samples, so the rows without it are mostly not saccades.
    return make_recording(Path(layout.path), rows, coordinates=coordinates, marks_fixations_only=True)
