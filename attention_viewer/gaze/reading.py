"""Reading one gaze file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.files import PathLike
from attention_viewer.gaze.convert import Target, converted, is_placed, keeps_pixels
from attention_viewer.gaze.media import target_of, video_beside
from attention_viewer.gaze.options import (
    FORMAT_NAMES,
    ChoiceNeeded,
    Coordinates,
    Format,
    GazeOptions,
    Placement,
    Role,
    TimeUnit,
)
from attention_viewer.gaze.readers import open_gaze
from attention_viewer.gaze.recording import Recording

PREVIEW_ROWS = 20


@dataclass
class Preview:
    """What the import dialog shows of one file."""

    format: Format
    columns: list[str]
    rows: list[list[str]]
    subjects: list[str] = field(default_factory=list)
    stimuli: list[str] = field(default_factory=list)
    # What was assumed, for the user to check.
    notes: list[str] = field(default_factory=list)
    # The missing choice (an option's name, or "size"), and a message about it.
    needs: dict[str, str] = field(default_factory=dict)
    # The converted table, once nothing is missing.
    gaze: pl.DataFrame | None = None

    @property
    def format_name(self) -> str:
        return FORMAT_NAMES[self.format]


@public
def read_gaze(
    path: PathLike,
    size: Size | None = None,
    *,
    format: Format | None = None,
    columns: Mapping[Role, str | int] | None = None,
    time_unit: TimeUnit | None = None,
    time_zero: Literal["file", "first_sample"] | None = None,
    fps: float | None = None,
    onset_message: str | None = None,
    time_shift: float | None = None,
    coordinates: Coordinates | None = None,
    flip_y: bool | None = None,
    screen: Size | None = None,
    placement: Placement | tuple[float, float, float, float] | None = None,
    screen_width_cm: float | None = None,
    distance_cm: float | None = None,
    velocity_threshold: float | None = None,
    tracker_labels: bool | None = None,
    min_confidence: float | None = None,
    subjects: Sequence[str] | str | None = None,
    stimuli: Sequence[str] | str | None = None,
    media: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """Read an eye tracker's export, or a plain table.

    Args:
        path: The file. Its format is recognised from its content.
        size: The stimulus's width and height in pixels. It is needed where a file is normalised.

    The other options are the fields of `GazeOptions`, which docs/gaze.md describes. None leaves a choice to
    the file, or to its default.

    Returns:
        One row a valid sample: subject, stimulus, time in seconds from the stimulus's onset, x and y in its
        pixels, and kind ("fixation", "saccade" or "unknown").

    Raises:
        ChoiceNeeded: If the file leaves something open. Its `option` names what to give.
        AttentionViewerError: If the file cannot be read, or holds no valid gaze.

    Example:
        >>> gaze = read_gaze("clip.gaze.csv")
        >>> {"subject", "time", "x", "y"} <= set(gaze.columns)
        True
    """
    given = {name: value for name, value in locals().items() if value is not None}
    options = GazeOptions().replace(**{name: given[name] for name in given.keys() - {"path", "size"}})
    return _table(open_gaze(path, options).read(options), size, options)


def preview_gaze(path: PathLike, options: GazeOptions | None = None, size: Size | None = None) -> Preview:
    """Describe a file. A missing choice is reported in `needs`, while a damaged file raises."""
    options = (options or GazeOptions()).replace()
    file = open_gaze(path, options)
    if isinstance(file.content, bytes):
        lines = file.content[:20_000].decode(errors="replace").splitlines()
        preview = Preview(file.format, ["line"], [[line] for line in lines[:PREVIEW_ROWS]])
    else:
        preview = Preview(file.format, file.content.names, file.content.first_rows[:PREVIEW_ROWS])
    try:
        recording = file.read(options)
        preview.subjects, preview.stimuli = recording.subjects, recording.stimuli
        preview.notes = assumptions(recording, options)
        preview.gaze = _table(recording, size, options)
    except ChoiceNeeded as need:
        preview.needs[need.option] = str(need)
    return preview


def assumptions(recording: Recording, options: GazeOptions) -> list[str]:
    """What the user should check, as the file leaves it open."""
    trial = recording.trials[0]
    if is_placed(recording, trial, options):
        return recording.notes
    if keeps_pixels(recording, trial, options):
        return [
            *recording.notes,
            "Positions are taken as the stimulus's own pixels. If not, set the screen size.",
        ]
    return [*recording.notes, "The stimulus is taken to fill the screen. If not, set the placement."]


def chosen_trials(recording: Recording, options: GazeOptions) -> list[int]:
    subjects = set(recording.subjects if options.subjects is None else options.subjects)
    stimuli = set(recording.stimuli if options.stimuli is None else options.stimuli)
    return [
        number
        for number, trial in enumerate(recording.trials)
        if recording.subject_of(trial) in subjects and recording.stimulus_of(trial) in stimuli
    ]


def _table(recording: Recording, size: Size | None, options: GazeOptions) -> pl.DataFrame:
    for option, wanted, found in (
        ("subjects", options.subjects, recording.subjects),
        ("stimuli", options.stimuli, recording.stimuli),
    ):
        if absent := sorted(set(wanted or ()) - set(found)):
            listing = ", ".join(found[:20])
            raise ChoiceNeeded(option, f"{recording.path} has no {absent[0]!r}. Its {option} are {listing}.")
    target = Target(_checked(size))
    if (
        "time" not in recording.samples.columns
        and not options.fps
        and (video := video_beside(recording.path))
    ):
        known = target_of(video)
        target = known._replace(size=target.size or known.size)
    gaze = converted(recording, dict.fromkeys(chosen_trials(recording, options), target), options)
    if gaze.is_empty():
        raise AttentionViewerError(f"{recording.path} holds no valid gaze after the stimulus's onset.")
    return gaze


def _checked(size: Size | None) -> Size | None:
    if size is None:
        return None
    try:
        return GazeOptions().replace(screen=[int(length) for length in size]).screen
    except (AttentionViewerError, TypeError, ValueError, OverflowError):
        raise AttentionViewerError(
            f"The size must be a width and a height in pixels, not {size!r}."
        ) from None
