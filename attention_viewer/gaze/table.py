"""The gaze table: its columns and its fixations."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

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
