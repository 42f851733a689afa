"""A gaze table as bytes, for the project file."""

import zlib
from typing import Any

import msgspec
import numpy as np
import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.table import KINDS, SCHEMA, completed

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
