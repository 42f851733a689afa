"""Plain tables of samples or fixations, by time or by frame."""

import math
from pathlib import Path

import polars as pl

from attention_viewer.gaze.options import ChoiceNeeded, Coordinates, GazeOptions, TimeUnit
from attention_viewer.gaze.readers import columns
from attention_viewer.gaze.readers.columns import PER_SECOND, UNIT_WORDS, column
from attention_viewer.gaze.recording import Recording, make_recording, numbered
from attention_viewer.gaze.table import FIXATION, KINDS, UNKNOWN
from attention_viewer.tables import Layout, Table


def _with_units(*names: str) -> list[str]:
    return [name + unit for name in names for unit in ("", *UNIT_WORDS)]


def _axis(axis: str) -> list[str]:
    stems = ["{}", "gaze{}", "{}gaze", "gazepoint{}", "gazepos{}", "gazeposition{}", "g{}", "pos{}", "{}pos"]
    stems += ["{}position", "position{}", "{}coord", "eye{}", "por{}", "fix{}", "fixation{}", "{}fix"]
    units = ("", "px", "pix", "pixel", "pixels", "norm", "normalised", "normalized")
    return [stem.format(axis) + unit for stem in stems for unit in units]


_X, _Y = _axis("x"), _axis("y")
_TIME = _with_units(
    "time", "timestamp", "t", "ts", "onset", "start", "starttime", "trialtime", "fixationstart"
)
_TIME += ["seconds", "ms", "milliseconds"]
_FRAME = ["frame", "frameindex", "frameidx", "framenumber", "frameno", "framenr", "frameid", "videoframe"]
_DURATION = _with_units("duration", "dur", "fixationduration", "fixduration", "fixdur")
_SUBJECT = [
    stem + end
    for stem in ("subject", "participant", "subj", "sub", "viewer", "observer", "user", "person")
    for end in ("", "id", "name", "nr", "number")
] + ["pid"]
_STIMULUS = [
    stem + end
    for stem in ("stimulus", "stim", "image", "img", "video", "clip", "movie", "media", "picture", "photo")
    for end in ("", "name", "file", "id")
] + ["filename", "file"]
_TRIAL = ["trial", "trialid", "trialindex", "trialnumber", "trialnr"]
_KIND = ["kind", "event", "eventtype", "eyemovementtype", "type", "label"]

_LOST_CODES = [-1.0, -99.0, -999.0, -9999.0, 9999.0]
# Times that start later than this are a computer's clock.
_LATEST_START = 600
_USUAL_FIXATION = 0.25


def recognises(keys: set[str]) -> bool:
    return not keys.isdisjoint(_X) and not keys.isdisjoint(_Y)


def read(layout: Layout, options: GazeOptions) -> Recording:
    frame = column(layout, options, "frame", *_FRAME)
    time = column(layout, options, "time", *([] if "frame" in options.columns else _TIME))
    duration = column(layout, options, "duration", *_DURATION)
    order, fixation = layout.find("order", "fixationindex", "fixindex"), layout.find("fixation")
    x, y, _ = columns.needed(
        layout,
        x=column(layout, options, "x", *_X),
        y=column(layout, options, "y", *_Y),
        time=time or frame or duration or order,
    )
    labels = {
        "subject": column(layout, options, "subject", *_SUBJECT),
        "stimulus": column(layout, options, "stimulus", *_STIMULUS),
        "viewing": column(layout, options, "trial", *_TRIAL),
        "label": column(layout, options, "kind", *_KIND),
    }
    confidence, valid = column(layout, options, "confidence", "confidence"), layout.find("valid", "isvalid")
    table = layout.read([x, y, time, frame, duration, confidence, valid, order, fixation, *labels.values()])
    rows = pl.DataFrame(columns.numbers(table, x=x, y=y, duration=duration) | columns.texts(table, **labels))
    rows = _without_lost_samples(rows)
    if confidence:
        rows = columns.only_where(rows, table.numbers(confidence) >= options.min_confidence)
    if valid:
        rows = columns.only_where(rows, columns.flag(table, valid))
    if fixation and "label" in rows.columns:
        rows = rows.with_columns(fixation=table.cells[fixation].cast(pl.Float64, strict=False))
    rows = _with_names_and_kinds(rows)
    notes: list[str] = []
    if order and not (time or frame) and not (duration and rows["duration"].is_not_null().any()):
        rows = rows.with_columns(duration=_USUAL_FIXATION)
        notes.append(f"The file has no durations, so each fixation is taken to last {_USUAL_FIXATION} s.")
    elif duration:
        unit = (
            columns.unit_in(duration)
            or options.time_unit
            or ("ms" if _median(rows["duration"]) >= 10 else "s")
        )
        rows = rows.with_columns(pl.col("duration") / PER_SECOND[unit])
    if time:
        rows = _timed(table, time, rows, options, notes)
    elif frame:
        rows = _split_at_restarts(rows.with_columns(frame=_stamps(table, frame, rows)), "frame")
    else:
        if order:
            rows = (
                numbered(rows)
                .with_columns(order=table.numbers(order))
                .sort("trial", "order", maintain_order=True)
            )
        rows = columns.laid_end_to_end(rows)
        notes.append("The file has no start times, so each fixation starts where the one before it ends.")
    if duration and _lists_samples(rows):
        rows = rows.drop("duration")
    coordinates = options.coordinates or _coordinates(layout, rows)
    return make_recording(Path(layout.path), rows, coordinates=coordinates, notes=notes)


def _without_lost_samples(rows: pl.DataFrame) -> pl.DataFrame:
    """Many programs write a code such as (−1, −1) or (0, 0) while they see no eye."""
    x, y = pl.col("x"), pl.col("y")
    is_zero = (x == 0) & (y == 0)
    # A lone (0, 0) is real if gaze goes on from near that corner.
    is_lost = is_zero & (
        is_zero.shift(1) | is_zero.shift(-1) | ((x.shift(-1) > x.max() / 10) & (pl.len() > 20))
    )
    return columns.only_where(rows, ~(is_lost | ((x == y) & x.is_in(_LOST_CODES))).fill_null(False))


def _with_names_and_kinds(rows: pl.DataFrame) -> pl.DataFrame:
    if "viewing" in rows.columns and "stimulus" not in rows.columns and rows["viewing"].n_unique() > 1:
        rows = rows.with_columns(stimulus=columns.trial_names(rows["viewing"]))
    if "label" not in rows.columns:
        return rows
    blinks = [label for label in rows["label"].unique().drop_nulls() if "blink" in label.casefold()]
    rows = columns.only_where(rows, ~pl.col("label").is_in(blinks).fill_null(False))
    kinds = columns.kinds_of(rows["label"])
    is_ours = rows["label"].is_in(KINDS).all(ignore_nulls=False) and (kinds != UNKNOWN).any()
    return rows.with_columns(kind=kinds) if is_ours or (kinds == FIXATION).any() else rows


def _stamps(table: Table, name: str, rows: pl.DataFrame) -> pl.Series:
    stamps = columns.clock(table, name)
    table.refuse(name, stamps.is_null() & rows["x"].is_not_null(), "is not a number, though the row has gaze")
    return stamps


def _timed(
    table: Table, name: str, rows: pl.DataFrame, options: GazeOptions, notes: list[str]
) -> pl.DataFrame:
    rows = _split_at_restarts(rows.with_columns(time=_stamps(table, name, rows)), "time")
    unit = options.time_unit or columns.unit_in(name)
    if unit is None:
        unit = _evident_unit(rows)
        notes.append(f"Going by the sampling rate, column {name!r} is in {unit}.")
    spans = rows.group_by("trial").agg(
        pl.col("subject").first() if "subject" in rows.columns else pl.lit("").alias("subject"),
        start=pl.col("time").min() / PER_SECOND[unit],
        end=pl.col("time").max() / PER_SECOND[unit],
    )
    if options.time_zero == "first_sample" or (options.time_zero is None and _is_running_clock(spans)):
        rows = columns.from_first_row(rows)
        notes.append("Time counts from each trial's first row.")
    return rows.with_columns(pl.col("time") / PER_SECOND[unit])


def _split_at_restarts(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """Time that starts again is another viewing. Rows that are merely out of order are not."""
    rows = numbered(rows)
    stamp = pl.col(name)
    if not rows.select(((stamp.diff() < 0) & (pl.col("trial").diff() == 0)).any()).item():
        return rows
    is_restart = ((stamp.diff() < 0) & (stamp - stamp.min() < -0.1 * stamp.diff())).fill_null(False)
    repeats, restarts = rows.select(
        repeats=is_restart.cum_sum().over("trial"), restarts=(stamp.diff() < 0).over("trial").sum()
    )
    if 5 * restarts[0] > len(rows):
        return rows
    return numbered(rows.with_columns(viewing=pl.col("trial").cast(pl.Int64) * len(rows) + repeats))


def _evident_unit(rows: pl.DataFrame) -> TimeUnit:
    steps = rows.head(100_000).select(pl.col("time").sort().diff().over("trial")).to_series()
    step = _median(steps.filter(steps > 0))
    if not 0 < step < math.inf:
        return "s"
    if "duration" in rows.columns and (duration := _median(rows["duration"])) > 0:
        misses = {
            unit: math.log(step) - math.log(duration) - math.log(per) for unit, per in PER_SECOND.items()
        }
        # Samples may each carry the duration of their fixation, which is up to a few hundred steps.
        return min(misses, key=lambda unit: abs(misses[unit] + 2.7))
    # A step near 1 is a fast tracker's millisecond in a long trial, and a second in a short list.
    longest = 0.4 if len(rows) >= 100 * rows["trial"].n_unique() else 1.5
    return next((unit for unit, per in PER_SECOND.items() if step < longest * per), "ns")


def _is_running_clock(spans: pl.DataFrame) -> bool:
    """Whether trials start absurdly late, or each subject's follow one another without starting again."""
    start, end = pl.col("start"), pl.col("end")
    follows = (start >= end.shift()).over("subject")
    is_late = ((start > _LATEST_START) & (start > 2 * (end - start))).all()
    is_serial = follows.any() & follows.all() & (end > start).all()
    return bool(spans.sort("start").select(is_late | is_serial).item())


def _lists_samples(rows: pl.DataFrame) -> bool:
    """Whether rows come faster than their durations allow, or last no longer than a sample does."""
    duration = _median(rows["duration"])
    if "time" not in rows.columns:
        return duration < 0.055
    steps = rows.head(100_000).select(pl.col("time").sort().diff().over("trial")).to_series()
    return duration < 0.055 or 0 < _median(steps) < duration / 3


def _coordinates(layout: Layout, rows: pl.DataFrame) -> Coordinates:
    x, y = rows.select("x", "y").drop_nulls()
    if x.is_empty():
        return "pixels"
    if 2 * ((x < 0) | (y < 0)).sum() > len(x) > 20 and min((x < 0).sum(), (y < 0).sum()) > 0.2 * len(x):
        raise ChoiceNeeded(
            "coordinates",
            f"Most gaze in {layout.path} is negative. Set coordinates to 'centred' if it counts pixels "
            "from the centre (with flip_y if y points up), or to 'pixels' if it counts from the top left.",
        )
    is_small = ((x.abs() <= 2) & (y.abs() <= 2)).sum() > 0.9 * len(x)
    return "normalised" if is_small and (x != x.round()).any() else "pixels"


def _median(values: pl.Series) -> float:
    middle = values.median()
    return middle if isinstance(middle, float) else 0.0
