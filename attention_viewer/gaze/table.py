"""The gaze table: its columns, its fixations, and its bytes in a project file."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.recording import changed, numbered
from attention_viewer.sources import Source, open_source

KINDS = ("unknown", "fixation", "saccade")
UNKNOWN, FIXATION, SACCADE = range(3)

SCHEMA = pl.Schema(
    {
        "subject": pl.String(),
        "stimulus": pl.String(),
        "time": pl.Float64(),
        "x": pl.Float64(),
        "y": pl.Float64(),
        "kind": pl.String(),
        # How long the row holds: one sample, one video frame, or a whole fixation.
        "duration": pl.Float64(),
        # Numbers one viewing of one stimulus. Rows are sorted by trial, then time.
        "trial": pl.UInt32(),
        # Numbers the fixation that the row belongs to, and is null outside one.
        "fixation": pl.UInt32(),
    }
)

LONE_SAMPLE_SECONDS = 1 / 30


@dataclass(frozen=True, eq=False)
class Stimulus:
    """A media file, and gaze in its pixels and seconds."""

    name: str
    path: Path
    gaze: pl.DataFrame
    backdrop: str = "auto"
    """The colour behind a transparent picture."""
    kind: Literal["auto", "photo", "design"] = "auto"
    """What a still is."""

    def open(self) -> Source:
        return open_source(self.path, backdrop=self.backdrop)

    @property
    def subjects(self) -> list[str]:
        return self.gaze["subject"].unique(maintain_order=True).to_list()


def completed(gaze: pl.DataFrame) -> pl.DataFrame:
    """A table with only subject, stimulus, time, x, y and kind, given the remaining columns."""
    if "trial" not in gaze.columns:
        gaze = numbered(gaze).sort("trial", "time", maintain_order=True)
    if "duration" not in gaze.columns:
        gaze = gaze.with_columns(duration=sample_period())
    if "fixation" not in gaze.columns:
        starts = changed("trial") | changed("kind") | (pl.col("time").diff() > 1.5 * pl.col("duration"))
        gaze = gaze.with_columns(fixation=pl.when(pl.col("kind") == "fixation").then(starts.cum_sum()))
    return gaze.select(*SCHEMA).cast(SCHEMA)


def sample_period() -> pl.Expr:
    """The usual time between a trial's samples."""
    step = pl.col("time").diff()
    return step.filter(step > 0).median().over("trial").fill_null(LONE_SAMPLE_SECONDS)


def fixations(gaze: pl.DataFrame) -> pl.DataFrame:
    """One row a fixation, in order: subject, stimulus, start, duration, x, y and trial."""
    return (
        completed(gaze)
        .drop_nulls("fixation")
        .group_by("subject", "stimulus", "trial", "fixation", maintain_order=True)
        .agg(
            pl.col("x", "y").mean(),
            start=pl.col("time").min(),
            duration=(pl.col("time") + pl.col("duration")).max() - pl.col("time").min(),
        )
        .select("subject", "stimulus", "start", "duration", "x", "y", "trial")
    )


VERSION = 1
ROW_LIMIT = 50_000_000

_NAMES = ("subject", "stimulus", "kind")
_COLUMNS: dict[str, np.dtype[Any]] = {
    **dict.fromkeys(("subject", "stimulus", "kind", "trial", "fixation"), np.dtype("<u4")),
    **dict.fromkeys(("time", "x", "y", "duration"), np.dtype("<f8")),
}
_NO_FIXATION = 2**32 - 1


class _Version(msgspec.Struct):
    version: int


class _Stored(_Version):
    rows: int
    # Text columns hold indices of these lists.
    names: dict[str, list[str]]
    # Deflated, with the first byte of every value first, then the second, as that packs far better.
    columns: dict[str, bytes]


def to_bytes(gaze: pl.DataFrame) -> bytes:
    if len(gaze) > ROW_LIMIT:
        raise AttentionViewerError(f"A stimulus's gaze is over the limit of {ROW_LIMIT:,} samples.")
    gaze = completed(gaze)
    names = {name: gaze[name].unique(maintain_order=True).to_list() for name in _NAMES}
    gaze = gaze.with_columns(
        *(pl.col(name).cast(pl.Enum(names[name])).to_physical() for name in _NAMES),
        pl.col("fixation").fill_null(_NO_FIXATION),
    )
    columns = {
        name: zlib.compress(
            gaze[name].to_numpy().astype(dtype).view(np.uint8).reshape(-1, dtype.itemsize).T.tobytes(), 1
        )
        for name, dtype in _COLUMNS.items()
    }
    return msgspec.msgpack.encode(_Stored(VERSION, len(gaze), names, columns))


def from_bytes(data: bytes) -> pl.DataFrame:
    try:
        version = msgspec.msgpack.decode(data, type=_Version).version
        if version > VERSION:
            raise AttentionViewerError(
                f"This gaze has format version {version}. Update Attention Viewer to open it."
            )
        return _decoded(msgspec.msgpack.decode(data, type=_Stored))
    except (msgspec.DecodeError, zlib.error, KeyError, ValueError, RecursionError) as error:
        raise AttentionViewerError(f"The stored gaze is damaged: {error}.") from error


def _decoded(stored: _Stored) -> pl.DataFrame:
    if not 0 <= stored.rows <= ROW_LIMIT:
        raise ValueError(f"it claims {stored.rows:,} rows")
    columns = {}
    for name, dtype in _COLUMNS.items():
        # One byte more than is due shows a column that is too long, without inflating all of it.
        inflater = zlib.decompressobj()
        planes = np.frombuffer(
            inflater.decompress(stored.columns[name], stored.rows * dtype.itemsize + 1), np.uint8
        )
        if len(planes) != stored.rows * dtype.itemsize or not inflater.eof:
            raise ValueError(f"column {name} has the wrong length")
        values = planes.reshape(dtype.itemsize, -1).T.ravel().view(dtype)
        limit = len(stored.names[name]) if name in _NAMES else 1e13
        if not (np.abs(values) < limit).all():
            raise ValueError(f"column {name} holds an impossible value")
        columns[name] = (
            pl.Series(stored.names[name], dtype=pl.String).gather(values) if name in _NAMES else values
        )
    if not set(stored.names["kind"]) <= set(KINDS) or (columns["duration"] < 0).any():
        raise ValueError("it holds an unknown kind or a negative duration")
    return pl.DataFrame(columns).with_columns(pl.col("fixation").replace(_NO_FIXATION, None)).select(*SCHEMA)
