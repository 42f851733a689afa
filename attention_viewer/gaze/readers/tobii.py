"""Tobii Pro Lab data exports, from screen trackers and glasses. Tobii Studio's names are read too."""

from pathlib import Path

import polars as pl

from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gaze.readers import columns
from attention_viewer.gaze.readers.columns import PER_SECOND, column
from attention_viewer.gaze.recording import Recording, changed, make_recording, numbered
from attention_viewer.gaze.table import FIXATION, SACCADE
from attention_viewer.tables import Layout, Table

_TIME = [
    f"{clock} timestamp {unit}"
    for clock in ("Recording", "Computer", "Eyetracker")
    for unit in ("", "ms", "μs", "us", "s")
]
_PIXELS = ("", "DACS px", "RCS px", "ADCS px", "px", "MCS px")
_OF_GLASSES = ("Gaze point 3D X", "Gaze point 3D X HUCS mm", "Gaze point X MCS px", "Recording media name")
_GLASSES_DEGREES = 95


def recognises(keys: set[str]) -> bool:
    has_clock = any(
        key.startswith(("recordingtimestamp", "computertimestamp", "eyetrackertimestamp")) for key in keys
    )
    return has_clock and any(
        key.startswith(("gazepoint", "fixationpoint", "participantname")) for key in keys
    )


def read(layout: Layout, options: GazeOptions) -> Recording:
    eyes, is_normalised = _gaze_columns(layout, options)
    time, *_ = columns.needed(
        layout, time=column(layout, options, "time", *_TIME), x=eyes[0][0], y=eyes[0][1]
    )
    labels = {
        "subject": column(layout, options, "subject", "Participant name", "Recording name"),
        "stimulus": column(
            layout, options, "stimulus", "Presented Stimulus name", "Presented Media name", "MediaName"
        ),
        "media": layout.find("Presented Media name", "Recording media name"),
        "viewing": layout.find("Recording name"),
        "label": column(layout, options, "kind", "Eye movement type", "GazeEventType"),
    }
    measures = _geometry_columns(layout, is_normalised) | {"fixation": layout.find("Eye movement type index")}
    sensor, event, value = layout.find("Sensor"), layout.find("Event"), layout.find("Event value")
    validities = [name for eye in ("left", "right") if (name := layout.find(f"Validity {eye}"))]
    gaze = [name for eye in eyes for name in eye] + validities
    table = layout.read([time, sensor, event, value, *gaze, *labels.values(), *measures.values()])
    rows = pl.DataFrame({"time": _seconds(table, time, options)} | columns.texts(table, **labels))
    rows = rows.with_columns(
        x=pl.mean_horizontal(table.numbers(x) for x, _ in eyes if x),
        y=pl.mean_horizontal(table.numbers(y) for _, y in eyes if y),
        **columns.numbers(table, **measures),
    )
    if len(validities) == 2:
        # Gap filling leaves made-up positions where neither eye was seen.
        left, right = (table.cells[name].is_in(["Invalid", "invalid", "INVALID"]) for name in validities)
        rows = columns.only_where(rows, ~(left & right).fill_null(False))
    is_sample = table.cells[event].fill_null("") == "" if event else pl.repeat(True, len(table), eager=True)
    if sensor:
        is_sample &= table.cells[sensor].fill_null("").str.contains(r"(?i)^(eye ?tracker)?$")
    rows = _with_onset_events(rows, table, event, value).filter(is_sample | pl.col("x").is_not_null())
    rows = _with_kinds(_by_stimulus(rows, is_from_start=time.casefold().startswith("recording")))
    if "norm_x" in rows.columns and "norm_y" in rows.columns:
        rows = _with_recovered_placement(rows)
    is_glasses = layout.find(*_OF_GLASSES) is not None
    return make_recording(
        Path(layout.path),
        rows,
        coordinates=options.coordinates or ("normalised" if is_normalised else "pixels"),
        on_stimulus=is_normalised or is_glasses or _is_on_media(eyes[0][0]),
        field_of_view=_GLASSES_DEGREES if is_glasses else None,
    )


def _seconds(table: Table, name: str, options: GazeOptions) -> pl.Series:
    """A timestamp without a unit in its name is in milliseconds or microseconds, as chosen on export."""
    stamps = columns.clock(table, name)
    steps = stamps.head(5000).diff()
    # No tracker samples as slowly as every 400 ms, or as fast as every 400 µs.
    is_fine = 2 * (steps > 400).sum() > (steps > 0).sum()
    return stamps / PER_SECOND[options.time_unit or columns.unit_in(name) or ("us" if is_fine else "ms")]


def _is_on_media(name: str | None) -> bool:
    return "mcs" in (name or "").casefold()


def _gaze_columns(layout: Layout, options: GazeOptions) -> tuple[list[tuple[str | None, str | None]], bool]:
    """The (x, y) columns to average, and whether they are normalised. Users choose what an export holds."""
    if "x" in options.columns or "y" in options.columns:
        x, y = column(layout, options, "x"), column(layout, options, "y")
        return [(x, y)], "norm" in (x or "").casefold()
    for points in (["Gaze point"], ["Gaze point left", "Gaze point right"], ["Fixation point"]):
        for unit in (*_PIXELS, "MCS norm"):
            pairs = [(layout.find(f"{point} X {unit}"), layout.find(f"{point} Y {unit}")) for point in points]
            if eyes := [pair for pair in pairs if all(pair)]:
                return eyes, unit == "MCS norm"
    return [(None, None)], False


def _geometry_columns(layout: Layout, is_normalised: bool) -> dict[str, str | None]:
    def find(*names: str) -> str | None:
        return layout.find(*(f"{name} {unit}" for name in names for unit in _PIXELS[:-1]))

    found = {"native_width": find("Original Media width"), "native_height": find("Original Media height")}
    if is_normalised:
        return found
    found |= {
        "screen_width": find("Recording resolution width"),
        "screen_height": find("Recording resolution height"),
    }
    place = {
        "left": find("Presented Media position X", "MediaPosX"),
        "top": find("Presented Media position Y", "MediaPosY"),
        "width": find("Presented Media width", "MediaWidth"),
        "height": find("Presented Media height", "MediaHeight"),
    }
    if all(place.values()) or not find("Gaze point X"):
        return found | place
    return found | place | {f"norm_{axis}": layout.find(f"Gaze point {axis} MCS norm") for axis in "xy"}


def _with_onset_events(
    rows: pl.DataFrame, table: Table, event: str | None, value: str | None
) -> pl.DataFrame:
    """Add `onset`: the time of the stimulus start event that is in force in each row."""
    is_start = table.cells[event].str.contains("(?i)StimulusStart$") if event else None
    if event is None or is_start is None or not is_start.any():
        return rows.with_columns(onset=pl.lit(None, pl.Float64))
    is_end = table.cells[event].str.contains("(?i)StimulusEnd$|^RecordingStart$")
    # An end event may be listed just after the next stimulus's start event.
    is_end &= rows.select(
        pl.when(is_start).then("time").forward_fill().ne_missing(pl.col("time"))
    ).to_series()
    row = pl.int_range(pl.len())
    latest = rows.select(pl.when(is_start).then(row).when(is_end).then(-1).forward_fill()).to_series()
    latest = latest.set(latest.fill_null(0) < 0, None)
    rows = rows.with_columns(onset=rows["time"].gather(latest))
    if "stimulus" not in rows.columns and value:
        rows = rows.with_columns(
            stimulus=table.where(is_start)
            .text(value)
            .gather((is_start.fill_null(False).cum_sum() - 1).gather(latest))
        )
    return rows


def _by_stimulus(rows: pl.DataFrame, is_from_start: bool) -> pl.DataFrame:
    """Split into showings, each counted from its onset. Without stimuli, time stays that of the recording."""
    restarts = pl.col("time").diff() < -0.1
    if "stimulus" not in rows.columns or rows["stimulus"].is_null().all():
        if "viewing" in rows.columns:
            rows = rows.with_columns(stimulus="viewing")
        rows = columns.viewings(rows, restarts)
        return rows if is_from_start else columns.from_first_row(rows)
    # Where no column marks event rows, they show only by having neither a stimulus nor gaze.
    rows = rows.filter(pl.col("stimulus").is_not_null() | pl.col("x").is_not_null())
    rows = numbered(columns.viewings(rows, restarts | changed("onset")).drop_nulls("stimulus"))
    first = pl.col("time").min().over("trial")
    is_own_onset = first == pl.col("time").min().over("onset")
    return rows.with_columns(pl.col("time") - pl.when(is_own_onset).then("onset").fill_null(first))


def _with_kinds(rows: pl.DataFrame) -> pl.DataFrame:
    """The Raw gaze filter calls every sample a fixation of its own, which is no labelling at all."""
    if "label" not in rows.columns:
        return rows
    kinds = columns.kinds_of(rows["label"])
    if (kinds == SACCADE).any():
        return rows.with_columns(kind=kinds)
    fixating = rows.filter(kinds == FIXATION)
    if "fixation" in rows.columns:
        is_raw = 2 * fixating["fixation"].n_unique() > len(fixating) > 10
    else:
        is_raw = len(fixating) > 300
    return rows if is_raw else rows.with_columns(kind=kinds)


def _with_recovered_placement(rows: pl.DataFrame) -> pl.DataFrame:
    """Gaze given both on the screen and on the media tells where the media was, by a straight-line fit."""
    rows = numbered(rows)
    for axis, start, length in (("x", "left", "width"), ("y", "top", "height")):
        norm = pl.col(f"norm_{axis}")
        pixel = pl.when(norm.is_not_null()).then(axis)
        slope = ((pixel - pixel.mean()) * (norm - norm.mean())).sum() / ((norm - norm.mean()) ** 2).sum()
        slope = pl.when(slope.is_finite() & (slope >= 1)).then(slope)
        rows = rows.with_columns(
            slope.over("trial").alias(length), (pixel.mean() - slope * norm.mean()).over("trial").alias(start)
        )
    return rows
