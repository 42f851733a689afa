"""What every format's reader returns: samples in the file's own coordinates, split into trials."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import readable
from attention_viewer.gaze.options import Coordinates

TRIAL_LIMIT = 200_000

_TRIAL_COLUMNS: dict[str, Any] = {
    "subject": pl.String,
    "stimulus": pl.String,
    "media": pl.String,
    **dict.fromkeys(["screen_width", "screen_height", "left", "top", "centre_x", "centre_y"], pl.Float64),
    **dict.fromkeys(["width", "height", "native_width", "native_height"], pl.Float64),
}
_SAMPLE_COLUMNS = ("trial", "time", "frame", "x", "y", "kind", "fixation", "duration")


@dataclass(frozen=True)
class Trial:
    """One subject's one viewing of one stimulus. Whatever the file does not say is None.

    The file `media` was drawn `width` by `height`, at `left` and `top` or around the centre.
    """

    subject: str | None
    stimulus: str | None
    media: str | None
    screen_width: float | None
    screen_height: float | None
    left: float | None
    top: float | None
    centre_x: float | None
    centre_y: float | None
    width: float | None
    height: float | None
    native_width: float | None
    native_height: float | None


@dataclass(frozen=True)
class Recording:
    """`samples` has `trial` (an index of `trials`), `time` or `frame`, and `x` and `y`, null where invalid.

    It may have the tracker's `kind` and `fixation` number, and in a list of fixations their `duration`.
    """

    path: Path
    samples: pl.DataFrame
    trials: list[Trial]
    coordinates: Coordinates = "pixels"
    # The coordinates already span the stimulus, and not a screen around it.
    on_stimulus: bool = False
    # Degrees across a head-mounted scene camera's picture.
    field_of_view: float | None = None
    # `kind` marks the fixations alone, and the rest is left to the velocity threshold.
    marks_fixations_only: bool = False
    notes: list[str] = field(default_factory=list)

    @cached_property
    def label(self) -> str:
        """The name for a subject or stimulus that the file leaves unnamed."""
        stem = (
            readable(self.path.stem)
            .removesuffix(".gaze")
            .removesuffix("_all_gaze")
            .removesuffix("_fixations")
        )
        if stem.casefold() not in ("gaze", "gaze_positions", "all_gaze", "fixations"):
            return stem
        folder = self.path.resolve().parent
        # Pupil Player exports to <recording>/exports/000.
        is_export = folder.parent.name == "exports" and folder.name.isdigit()
        return readable((folder.parent.parent if is_export else folder).name) or stem

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(map(self.subject_of, self.trials)))

    @property
    def stimuli(self) -> list[str]:
        return list(dict.fromkeys(map(self.stimulus_of, self.trials)))

    def subject_of(self, trial: Trial) -> str:
        return trial.subject or self.label

    def stimulus_of(self, trial: Trial) -> str:
        return trial.stimulus or self.label


def make_recording(path: Path, rows: pl.DataFrame, **facts: Any) -> Recording:
    """Split `rows` into trials by whichever of `subject`, `stimulus` and `viewing` they have."""
    rows = rows.drop_nulls("time" if "time" in rows.columns else "frame")
    if rows.is_empty():
        raise AttentionViewerError(f"{path} holds no gaze samples.")
    rows = numbered(rows)
    known = [name for name in _TRIAL_COLUMNS if name in rows.columns]
    firsts = rows.filter(pl.col("trial").is_first_distinct()).select("trial", *known)
    if firsts.height > TRIAL_LIMIT:
        raise AttentionViewerError(f"{path} has more than the limit of {TRIAL_LIMIT:,} trials.")
    firsts = firsts.with_columns(
        (pl.col(name) if name in known else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _TRIAL_COLUMNS.items()
    )
    trials = [Trial(*row) for row in firsts.select(*_TRIAL_COLUMNS).iter_rows()]
    return Recording(
        path, rows.select(name for name in _SAMPLE_COLUMNS if name in rows.columns), trials, **facts
    )


def numbered(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `trial`, counting from 0 in order of appearance."""
    keys = [name for name in ("subject", "stimulus", "viewing") if name in rows.columns]
    if not keys or rows.is_empty():
        return rows.with_columns(trial=pl.lit(0, pl.UInt32))
    # Looking up only the rows where a key changes spares hashing a million names.
    changes = rows.select(pl.any_horizontal(changed(key) for key in keys)).to_series().scatter(0, True)
    starts = rows.select(keys).filter(changes).with_row_index("run")
    trials = starts.select((pl.col("run").min().over(keys).rank("dense") - 1).cast(pl.UInt32)).to_series()
    return rows.with_columns(trial=trials.gather(changes.cum_sum() - 1))


def changed(name: str) -> pl.Expr:
    """True in each row whose value differs from the row before."""
    return pl.col(name).ne_missing(pl.col(name).shift())
