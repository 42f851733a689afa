"""EyeLink Data Viewer fixation and sample reports. Times are milliseconds, positions screen pixels."""

import re
from pathlib import Path

import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.events import run_starts
from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gaze.readers import columns
from attention_viewer.gaze.readers.columns import MEDIA_NAME, column
from attention_viewer.gaze.recording import Recording, changed, make_recording, numbered
from attention_viewer.gaze.table import FIXATION, SACCADE, UNKNOWN
from attention_viewer.tables import Layout, Table

_EYES = ("LEFT", "RIGHT")


def recognises(keys: set[str]) -> bool:
    has_samples = not keys.isdisjoint(["leftgazex", "rightgazex", "averagegazex"]) and not keys.isdisjoint(
        ["recordingsessionlabel", "trialindex", "triallabel", "sampleindex", "leftinblink", "rightinblink"]
    )
    return has_samples or not keys.isdisjoint(["currentfixx", "currentsacstartx"])


def read(layout: Layout, options: GazeOptions) -> Recording:
    notes: list[str] = []
    labels = {
        "subject": column(layout, options, "subject", "RECORDING_SESSION_LABEL", "DATA_FILE"),
        "stimulus": column(layout, options, "stimulus") or _media_column(layout),
        "viewing": column(layout, options, "trial", "TRIAL_INDEX", "TRIAL_LABEL"),
    }
    if layout.find("CURRENT_FIX_X"):
        rows = _fixations(layout, options, labels, notes)
    elif layout.find("CURRENT_SAC_START_X"):
        raise AttentionViewerError(f"{layout.path} is a saccade report. Export a fixation or sample report.")
    else:
        rows = _samples(layout, options, labels)
    if "stimulus" not in rows.columns:
        rows = rows.with_columns(stimulus=columns.trial_names(rows["viewing"].cast(pl.String)))
        notes.append(
            "Stimuli are known by trial number. Name the stimulus column if a trial variable holds it."
        )
    return make_recording(Path(layout.path), rows, coordinates=options.coordinates or "pixels", notes=notes)


def _media_column(layout: Layout) -> str | None:
    """The one variable that holds names of pictures or videos."""
    found = {
        name
        for row in layout.first_rows
        for name, cell in zip(layout.names, row, strict=False)
        if re.search(MEDIA_NAME, cell)
    }
    return found.pop() if len(found) == 1 else layout.find("VIDEO_NAME") if found else None


def _labelled(table: Table, labels: dict[str, str | None], **measures: pl.Series) -> pl.DataFrame:
    rows = pl.DataFrame(measures | columns.texts(table, **labels))
    if "viewing" not in rows.columns:
        # Without a trial column, a trial starts wherever time starts again or a recording is resumed.
        step = pl.col("time").diff() if "time" in rows.columns else pl.lit(0)
        is_new = (step < 0) if "duration" in rows.columns else ~step.is_between(0, 0.1)
        rows = rows.with_columns(viewing=pl.repeat(0, pl.len()) + is_new.fill_null(False))
        count = pl.col("viewing").cum_sum() - pl.col("viewing").first() + 1
        rows = rows.with_columns(count.over("subject") if "subject" in rows.columns else count)
    if "stimulus" in rows.columns:
        rows = rows.filter(pl.col("stimulus").ne_missing("."))
    return rows


def _fixations(
    layout: Layout, options: GazeOptions, labels: dict[str, str | None], notes: list[str]
) -> pl.DataFrame:
    start = column(layout, options, "time", "CURRENT_FIX_START")
    end, duration = (
        layout.find("CURRENT_FIX_END"),
        column(layout, options, "duration", "CURRENT_FIX_DURATION"),
    )
    x, y, _ = columns.needed(
        layout,
        x=column(layout, options, "x", "CURRENT_FIX_X"),
        y=column(layout, options, "y", "CURRENT_FIX_Y"),
        duration=duration or (start and end),
    )
    period, trial, saccade = map(layout.find, ("IP_START_TIME", "TRIAL_START_TIME", "PREVIOUS_SAC_DURATION"))
    table = layout.read([x, y, start, end, duration, period, trial, saccade, *labels.values()])
    read = columns.numbers(
        table, time=start, end=end, duration=duration, period=period, trial=trial, gap=saccade
    )
    seconds = {role: values / 1e3 for role, values in read.items()}
    measures = {"duration": seconds["duration"] if duration else seconds["end"] - seconds["time"]}
    if start or end:
        measures["time"] = seconds["time"] if start else seconds["end"] - seconds["duration"]
        if period and trial:
            # Fixations count from the start of recording, and the interest period marks the stimulus.
            measures["time"] -= (seconds["period"] - seconds["trial"]).fill_null(0)
    elif saccade:
        measures["gap"] = seconds["gap"].fill_null(0)
    rows = _labelled(table, labels, **measures, **columns.numbers(table, x=x, y=y))
    if "time" in rows.columns:
        return rows
    notes.append("The report has no CURRENT_FIX_START, so times are summed from durations and run early.")
    return columns.laid_end_to_end(rows, rows["gap"] if saccade else 0.0)


def _samples(layout: Layout, options: GazeOptions, labels: dict[str, str | None]) -> pl.DataFrame:
    def of_eyes(what: str) -> list[str]:
        return [name for eye in _EYES if (name := layout.find(f"{eye}_{what}"))]

    named_x, named_y = (
        column(layout, options, "x", "AVERAGE_GAZE_X"),
        column(layout, options, "y", "AVERAGE_GAZE_Y"),
    )
    xs = of_eyes("GAZE_X") if "x" not in options.columns else []
    ys = of_eyes("GAZE_Y") if xs else []
    time, x, y = columns.needed(
        layout,
        time=column(layout, options, "time", "TIMESTAMP"),
        x=xs[0] if xs else named_x,
        y=ys[0] if ys else named_y,
    )
    xs, ys, blinks, saccades = xs or [x], ys or [y], of_eyes("IN_BLINK"), of_eyes("IN_SACCADE")
    onset = layout.find("IP_START_TIME", "TRIAL_START_TIME")
    table = layout.read([time, onset, *xs, *ys, *blinks, *saccades, *labels.values()])

    def mean(names: list[str]) -> pl.Series:
        return pl.select(pl.mean_horizontal(map(table.numbers, names))).to_series()

    measures = {"time": columns.clock(table, time) / 1e3, "x": mean(xs), "y": mean(ys)}
    if onset:
        measures["onset"] = table.numbers(onset) / 1e3
    if blinks:
        measures["x"] = measures["x"].set(mean(blinks).fill_null(0) == 1, None)
    if saccades:
        measures["moving"] = mean(saccades).fill_null(0) > 0
    rows = numbered(_labelled(table, labels, **measures))
    # At 2,000 Hz each millisecond is listed twice.
    rows = rows.with_columns(pl.col("time") + 0.0005 * (~changed("time")).cast(pl.Float64))
    first = pl.col("time").min().over("trial")
    is_video = labels["stimulus"] is not None and labels["stimulus"] == layout.find("VIDEO_NAME")
    rows = rows.with_columns(
        pl.col("time") - (pl.col("onset").fill_null(first) if onset and not is_video else first)
    )
    if not saccades:
        return rows
    # The tracker wraps every blink in a saccade.
    run = pl.lit(run_starts(rows["trial"].to_numpy(), rows["moving"].to_numpy()).cumsum())
    is_blink = pl.col("x").is_null().any().over(run)
    return rows.with_columns(
        kind=pl.when(~pl.col("moving")).then(FIXATION).when(is_blink).then(UNKNOWN).otherwise(SACCADE)
    )
