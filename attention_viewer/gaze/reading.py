"""Reading one gaze file."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.gaze.convert import Target, converted
from attention_viewer.gaze.formats import open_gaze
from attention_viewer.gaze.geometry import is_placed, keeps_pixels
from attention_viewer.gaze.media import target_of, video_beside
from attention_viewer.gaze.options import FORMAT_NAMES, ChoiceNeeded, Format, GazeOptions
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


def read_gaze(path: PathLike, size: Size | None = None, **choices: Any) -> pl.DataFrame:
    """A tracker's export or a plain table as valid samples: subject, stimulus, time, x, y and kind.

    `size` is the stimulus's width and height. `choices` are the fields of `GazeOptions`.
    """
    options = GazeOptions().replace(**choices)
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
