"""What the readers of tables share: finding columns, and reading clocks, flags and labels."""

import re

import polars as pl

from attention_viewer.gaze.options import ChoiceNeeded, GazeOptions, Role, TimeUnit
from attention_viewer.gaze.recording import changed, numbered
from attention_viewer.gaze.table import FIXATION, SACCADE, UNKNOWN
from attention_viewer.tables import Layout, Table

PER_SECOND: dict[TimeUnit, float] = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}

UNIT_WORDS: dict[str, TimeUnit] = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "μs", "usec", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nanoseconds"], "ns"),
}
MEDIA_NAME = r"(?i)\.(jpe?g|png|bmp|gif|tiff?|webp|mp4|avi|mov|mkv|webm|wmv|mpe?g|m4v|xvd)$"

_TRUE = ["1", "true", "t", "yes", "y", "valid", "wahr", "vrai", "verdadero", "vero", "waar"]
_FALSE = ["0", "false", "f", "no", "n", "invalid", "falsch", "faux", "falso", "onwaar", "", "na", "nan"]


def column(layout: Layout, options: GazeOptions, role: Role, *aliases: str) -> str | None:
    """The column that the user named for `role`, or else the first of `aliases`."""
    choice = options.columns.get(role)
    if choice is None:
        return layout.find(*aliases)
    if isinstance(choice, int):
        found = layout.find(layout.names[choice]) if choice < len(layout.names) else None
    else:
        found = layout.find(choice)
    if found is None:
        raise ChoiceNeeded(
            "columns", f"{layout.path} has no column {choice!r} for {role}. {_listing(layout)}"
        )
    return found


def needed(layout: Layout, **found: str | None) -> list[str]:
    """The names in `found`, or an error that lists the roles that have no column."""
    if missing := [role for role, name in found.items() if name is None]:
        raise ChoiceNeeded(
            "columns",
            f"{layout.path} has no gaze column recognised as {' or '.join(missing)}. {_listing(layout)} "
            "If it holds gaze, name the columns, by name or by position from 0: "
            "columns={'time': 0, 'x': 1, 'y': 2}.",
        )
    return [name for name in found.values() if name is not None]


def unit_in(name: str) -> TimeUnit | None:
    """The unit that a name such as `time_ms`, `timeMs` or `Time [ms]` ends with."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return UNIT_WORDS.get(words[-1]) if words and "\ufffd" not in name else None


def clock(table: Table, name: str) -> pl.Series:
    """A column of times in the file's unit."""
    times = table.numbers(name)
    if 2 * (times.head(2000).diff() == 0).sum() >= min(len(times), 2000) - 1:
        table.refuse(
            name,
            table.cells[name].str.contains(r"^\d([.,]\d{1,9})?[eE]\+(0[5-9]|[1-9]\d)$"),
            "has lost its digits: a spreadsheet rounded the timestamps. Use the original export",
        )
    return times


def flag(table: Table, name: str) -> pl.Series:
    words = table.cells[name].fill_null("")
    distinct = words.unique()
    lower = distinct.str.to_lowercase().str.replace(r"[.,]0*$", "")
    strange = distinct.filter(~lower.is_in(_TRUE + _FALSE))
    if len(strange):
        table.refuse(name, words.is_in(strange.to_list()), "is neither true nor false")
    return words.is_in(distinct.filter(lower.is_in(_TRUE)).to_list())


def kinds_of(labels: pl.Series) -> pl.Series:
    """Kinds from words such as Fixation, FIX or saccade."""
    words = labels.unique().drop_nulls().to_list()
    kinds = {word: FIXATION for word in words if re.fullmatch(r"(?i)fix(a|ations?)?", word)}
    kinds |= {word: SACCADE for word in words if re.fullmatch(r"(?i)sac(c|cades?)?", word)}
    if {"f", "s"} <= {word.lower() for word in words}:
        kinds |= {"f": FIXATION, "F": FIXATION, "s": SACCADE, "S": SACCADE}
    return labels.replace_strict(kinds, default=UNKNOWN, return_dtype=pl.UInt8).fill_null(UNKNOWN)


def texts(table: Table, **names: str | None) -> dict[str, pl.Series]:
    return {role: table.text(name) for role, name in names.items() if name}


def numbers(table: Table, **names: str | None) -> dict[str, pl.Series]:
    return {role: table.numbers(name) for role, name in names.items() if name}


def only_where(rows: pl.DataFrame, is_valid: pl.Series | pl.Expr) -> pl.DataFrame:
    """Blank the position in the other rows. They stay, as they still tell the onset and sampling rate."""
    return rows.with_columns(x=pl.when(is_valid).then("x"))


def from_first_row(rows: pl.DataFrame) -> pl.DataFrame:
    """Count each trial's time from its first row."""
    return numbered(rows).with_columns(pl.col("time") - pl.col("time").min().over("trial"))


def viewings(rows: pl.DataFrame, restarts: pl.Expr) -> pl.DataFrame:
    """Number a new `viewing` at `restarts`, and wherever the subject, stimulus or viewing changes."""
    keys = [changed(name) for name in ("subject", "stimulus", "viewing") if name in rows.columns]
    return rows.with_columns(viewing=pl.any_horizontal(restarts.fill_null(False), *keys).cum_sum())


def laid_end_to_end(rows: pl.DataFrame, gap: pl.Series | float = 0.0) -> pl.DataFrame:
    """Add `time` to fixations that have only a duration and the `gap` before each."""
    rows = numbered(rows).with_columns(step=pl.col("duration").fill_null(0) + gap)
    return rows.with_columns(time=(pl.col("step").cum_sum().over("trial") - pl.col("duration")).round(9))


def trial_names(labels: pl.Series) -> pl.Series:
    """A bare trial number says nothing of the picture, and must not be matched to one named 1.jpg."""
    return labels.replace(
        {label: f"trial {label}" for label in labels.unique().drop_nulls() if label.isdigit()}
    )


def _listing(layout: Layout) -> str:
    if not layout.is_recognised and layout.names[0] == "1":
        return f"It has {len(layout.names)} columns and no header row."
    names = ", ".join(name[:40] for name in layout.names[:10])
    return f"Its columns are {names}{' and more' if len(layout.names) > 10 else ''}."
