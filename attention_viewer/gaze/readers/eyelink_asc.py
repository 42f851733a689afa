"""EyeLink ASC files: samples, events and messages mixed in one text. Times are milliseconds."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from attention_viewer.arrays import Array
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.events import interval_at
from attention_viewer.gaze.options import ChoiceNeeded, GazeOptions
from attention_viewer.gaze.readers.eyelink_trials import Facts, Segment, marks_onset, segments_of, showings
from attention_viewer.gaze.recording import Recording, changed, make_recording
from attention_viewer.gaze.table import FIXATION, SACCADE, UNKNOWN
from attention_viewer.tables import split_rows

_SIGNATURE = re.compile(rb"(?m)^(\*\* (CONVERTED FROM|TYPE: EDF)|MSG\s+\d+\s|START\s+\d+\s+(LEFT|RIGHT))")
_EVENT = (
    r"^[SE](?<what>FIX|SACC|BLINK)\s+(?<eye>[LR])\s+(?<start>\S+)"
    r"\s*(?<end>\S*)\s*(?<length>\S*)\s*(?<x>\S*)\s*(?<y>\S*)"
)
# Pictures shown together each get a copy of the samples.
_MOST_COPIES = 12


def recognises(data: bytes) -> bool:
    return _SIGNATURE.search(data[:20_000]) is not None


def read(path: Path, data: bytes, options: GazeOptions) -> Recording:
    lines = split_rows(data, "\x1f", 1, [0], None).rename({"0": "text"}).drop_nulls()
    is_sample = lines["text"].str.contains("^[0-9]")
    others = lines.filter(~is_sample)
    segments = segments_of(others.filter(pl.col("text").str.contains(r"^(MSG|START|END)\s")).iter_rows())
    if not segments:
        raise AttentionViewerError(
            f"{path} has no START line. Convert the EDF file with its events and messages."
        )
    blocks = _blocks(path, others)
    events = _events(others)
    rows = _samples(lines.filter(is_sample), blocks, events)
    if rows.is_empty():
        rows = _fixations(events, blocks)
    is_marked = any(marks_onset(segment, options) for segment in segments)
    return make_recording(
        path,
        _by_stimulus(path, rows, segments, options),
        coordinates=options.coordinates or "pixels",
        notes=[]
        if is_marked
        else ["Time counts from each trial's START. Name the onset message if there is one."],
    )


def _blocks(path: Path, others: pl.DataFrame) -> pl.DataFrame:
    """From each line on: whether a sample holds both eyes, and what its positions are to be divided by."""
    text = pl.col("text")
    if others.select(text.str.contains(r"^SAMPLES\s+(HREF|PUPIL)").any()).item():
        raise AttentionViewerError(
            f"{path} holds head-referenced or raw positions. Convert it with edf2asc -sg."
        )
    return others.filter(text.str.contains(r"^(START|SAMPLES|PRESCALER)\s")).select(
        "line",
        is_binocular=pl.when(~text.str.starts_with("P"))
        .then(text.str.contains(r"LEFT\s+RIGHT"))
        .forward_fill(),
        is_left=pl.when(~text.str.starts_with("P")).then(text.str.contains("LEFT")).forward_fill(),
        scale=text.str.extract(r"^PRESCALER\s+([1-9][0-9]{0,5})")
        .cast(pl.Float64)
        .forward_fill()
        .fill_null(1),
    )


def _events(others: pl.DataFrame) -> pl.DataFrame:
    """Each eye's fixations, saccades and blinks. One whose end was cut off lasts until the next begins."""
    events = (
        others.select("line", pl.col("text").str.extract_groups(_EVENT)).unnest("text").drop_nulls("what")
    )
    events = events.with_columns(pl.col("start", "end", "length", "x", "y").cast(pl.Float64, strict=False))
    events = events.filter(pl.col("start").is_finite())
    return events.unique(["what", "eye", "start"], keep="last").sort("line")


def _samples(lines: pl.DataFrame, blocks: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text")
    if not lines["text"].head(100).str.contains("\t", literal=True).any():
        text = text.str.replace_all(r"\s+", "\t")
    fields = lines.select("line", text.str.splitn("\t", 7)).unnest("text")
    places = (
        {"time": 0, "x": 1, "y": 2, "x2": 4, "y2": 5}
        if blocks["is_binocular"].any()
        else {"time": 0, "x": 1, "y": 2}
    )
    # A line cut off before the pupil size may have lost digits of y too.
    rows = fields.filter(pl.col("field_3").is_not_null()).select(
        "line",
        **{
            name: pl.col(f"field_{at}").str.strip_chars().cast(pl.Float64, strict=False)
            for name, at in places.items()
        },
    )
    rows = rows.filter(pl.col("time").is_finite()).join_asof(blocks, on="line")
    if len(events):
        uses_left = pl.col("is_left") & (pl.col("x").is_not_null() | ~pl.col("is_binocular"))
        left, right = (_labels(rows, events.filter(pl.col("eye") == eye)) for eye in "LR")
        rows = rows.with_columns(kind=pl.when(uses_left).then(left).otherwise(right))
    if "x2" in places:
        rows = rows.with_columns(
            pl.mean_horizontal(axis, pl.when("is_binocular").then(f"{axis}2")) for axis in "xy"
        )
    # At 2,000 Hz each millisecond is listed twice.
    return rows.with_columns(
        pl.col("x", "y") / pl.col("scale"), pl.col("time") + 0.5 * (~changed("time")).cast(pl.Float64)
    )


def _labels(rows: pl.DataFrame, events: pl.DataFrame) -> pl.Series:
    """Kinds from one eye's events. The tracker wraps every blink in a saccade, which is then none."""
    blinks = events.filter(pl.col("what") == "BLINK")["start"].to_numpy()
    events = events.filter(pl.col("what") != "BLINK")
    starts, ends = events["start"].to_numpy(), events["end"].fill_null(np.inf).to_numpy()
    kinds = np.where(events["what"] == "FIX", FIXATION, SACCADE)
    blinked = interval_at(blinks, starts, ends).drop_nulls().to_numpy()
    kinds[blinked[kinds[blinked] == SACCADE]] = UNKNOWN
    return pl.Series(kinds).gather(interval_at(rows["time"].to_numpy(), starts, ends)).fill_null(UNKNOWN)


def _fixations(events: pl.DataFrame, blocks: pl.DataFrame) -> pl.DataFrame:
    """For a file without samples. Of two eyes the left is taken, so that no fixation counts twice."""
    rows = events.filter(pl.col("what") == "FIX", pl.col("length").is_finite()).join_asof(blocks, on="line")
    rows = rows.filter(~pl.col("is_binocular") | (pl.col("eye") == pl.col("eye").min()))
    return rows.select(
        "line", pl.col("x", "y") / pl.col("scale"), time="start", duration=pl.col("length") / 1e3
    )


def _by_stimulus(
    path: Path, rows: pl.DataFrame, segments: list[Segment], options: GazeOptions
) -> pl.DataFrame:
    line, time = rows["line"].to_numpy().astype(np.int64), rows["time"].to_numpy()
    ends = time + rows["duration"].to_numpy() * 1e3 if "duration" in rows.columns else time
    chosen: list[Array] = []
    facts: list[Facts] = []
    total = 0
    for number, segment in enumerate(segments):
        first, last = np.searchsorted(line, [segment.first, segment.last])
        for showing in showings(segment, number, options):
            start = first + np.searchsorted(ends[first:last], showing.onset)
            chosen.append(np.arange(start, first + np.searchsorted(time[first:last], showing.end)))
            facts.append(showing.facts | {"onset": showing.onset, "viewing": len(facts)})
            total += len(chosen[-1])
            if total > _MOST_COPIES * max(len(rows), 100_000):
                raise AttentionViewerError(f"{path} shows more than {_MOST_COPIES} pictures at a time.")
    if not facts:
        raise ChoiceNeeded("onset_message", f"No trial of {path} has the message {options.onset_message!r}.")
    trials = pl.DataFrame(facts, infer_schema_length=None)[
        np.repeat(np.arange(len(facts)), list(map(len, chosen)))
    ]
    rows = rows.select(name for name in ("time", "x", "y", "kind", "duration") if name in rows.columns)
    return rows[np.concatenate(chosen)].hstack(trials).with_columns((pl.col("time") - pl.col("onset")) / 1e3)
