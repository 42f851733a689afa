"""Pupil Cloud and Neon Player exports: in the scene video, on a surface or on a reference image."""

from pathlib import Path

import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.events import run_starts, stretches, without_blinks
from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gaze.readers import columns
from attention_viewer.gaze.readers.columns import column
from attention_viewer.gaze.recording import Recording, make_recording, numbered
from attention_viewer.gaze.table import FIXATION, SACCADE, UNKNOWN, sample_period
from attention_viewer.tables import Layout, name_key, read_table

_TIME = ("timestamp [ns]", "start timestamp [ns]")
_POSITIONS = (
    "gaze position on surface {} [normalized]",
    "gaze position in reference image {} [px]",
    "gaze {} [px]",
    "fixation {} [normalized]",
    "fixation {} [px]",
)
_DETECTED = [
    f"{what} detected {where}"
    for what in ("gaze", "fixation")
    for where in ("on surface", "in reference image")
]
_SCENE_DEGREES = 100


def recognises(keys: set[str]) -> bool:
    has_gaze = any(name_key(position.format("x")) in keys for position in _POSITIONS)
    is_vendors = not keys.isdisjoint(["sectionid", "recordingid", "fixationid", "worn", "azimuthdeg"])
    return has_gaze and is_vendors and not keys.isdisjoint(map(name_key, _TIME))


def read(layout: Layout, options: GazeOptions) -> Recording:
    path = Path(layout.path)
    time, x, y = columns.needed(
        layout,
        time=column(layout, options, "time", *_TIME),
        x=column(layout, options, "x", *(position.format("x") for position in _POSITIONS)),
        y=column(layout, options, "y", *(position.format("y") for position in _POSITIONS)),
    )
    detected, worn, blink = layout.find(*_DETECTED), layout.find("worn"), layout.find("blink id")
    labels = {
        "subject": column(layout, options, "subject", "recording id"),
        # Every recording has its own scene video, while all share one surface or reference image.
        "stimulus": column(layout, options, "stimulus", *([] if detected else ["recording id"])),
        "viewing": layout.find("section id" if detected else "recording id"),
    }
    measures = {
        "x": x,
        "y": y,
        "fixation": layout.find("fixation id"),
        "duration": layout.find("duration [ms]"),
    }
    table = layout.read([time, detected, worn, blink, *labels.values(), *measures.values()])
    rows = pl.DataFrame(
        {"time": columns.clock(table, time)}
        | columns.numbers(table, **measures)
        | columns.texts(table, **labels)
    )
    for name in filter(None, (detected, worn)):
        rows = columns.only_where(rows, columns.flag(table, name))
    if blink:
        rows = columns.only_where(rows, table.numbers(blink).is_null())
    if detected:
        starts = _starts(path.with_name("sections.csv"), "section start time [ns]", "section id")
    else:
        starts = _starts(path.with_name("world_timestamps.csv"), "timestamp [ns]", "recording id")
    viewing = pl.col("viewing") if "viewing" in rows.columns else pl.lit("")
    onset = viewing.replace_strict(starts, default=starts.get(""), return_dtype=pl.Float64)
    rows = numbered(rows).with_columns(
        (pl.col("time") - onset.fill_null(pl.col("time").min().over("trial"))) / 1e9
    )
    if "duration" in rows.columns:
        rows = rows.with_columns(pl.col("duration") / 1e3)
    elif "fixation" in rows.columns:
        rows = _saccades_between_fixations(rows)
    beside = "sections.csv" if detected else "world_timestamps.csv"
    return make_recording(
        path,
        rows,
        coordinates=options.coordinates or ("normalised" if "normalized" in x.casefold() else "pixels"),
        on_stimulus=True,
        field_of_view=None if detected else _SCENE_DEGREES,
        notes=[] if starts else [f"Without {beside} beside the file, time counts from the first sample."],
    )


def _saccades_between_fixations(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `kind` from a tracker's fixation numbers: what lies between is a saccade, unless it blinks."""
    rows = numbered(rows).with_columns(period=sample_period()).drop_nulls(["time", "x", "y"])
    trial, time, period = (rows[name].to_numpy() for name in ("trial", "time", "period"))
    if rows["fixation"].is_null().all():
        return rows
    is_between = rows["fixation"].is_null()
    # Pursuit and poor tracking also fall between fixations, but last longer than any saccade.
    span = (pl.col("time").max() - pl.col("time").min()).over(
        pl.lit(run_starts(trial, is_between.to_numpy()).cumsum())
    )
    kinds = rows.select(pl.when(~is_between).then(FIXATION).when(span < 0.3).then(SACCADE).otherwise(UNKNOWN))
    return rows.with_columns(
        kind=without_blinks(kinds.to_series().to_numpy(), trial, stretches(trial, time, period))
    )


def _starts(path: Path, time: str, key: str) -> dict[str, float]:
    """The earliest `time` for each `key` in a file of the same export, if it is there."""
    if not path.is_file():
        return {}
    table = read_table(path, lambda cells: name_key(time) in map(name_key, cells), f"the column {time!r}")
    times, keys = table.find(time), table.find(key)
    if times is None or not len(table):
        raise AttentionViewerError(f"{path} holds no times.")
    rows = pl.DataFrame({"time": columns.clock(table, times)}).with_columns(
        key=table.text(keys) if keys else pl.lit("")
    )
    return dict(rows.drop_nulls().group_by("key").agg(pl.col("time").min()).iter_rows())
