"""Whole studies: many gaze files, matched to their media."""

import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import polars as pl
from natsort import natsorted

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, readable
from attention_viewer.gaze.convert import Target, converted, keeps_pixels
from attention_viewer.gaze.media import MEDIA_SUFFIXES, MediaIndex, files_in, target_of, video_beside
from attention_viewer.gaze.options import GAZE_SUFFIXES, ChoiceNeeded, GazeOptions
from attention_viewer.gaze.readers import open_gaze
from attention_viewer.gaze.reading import assumptions, chosen_trials
from attention_viewer.gaze.recording import Recording, Trial
from attention_viewer.gaze.table import Stimulus
from attention_viewer.parallel import Progress, no_progress, part_of
from attention_viewer.sources import name_of

# What Pupil Labs exports beside the gaze.
_COMPANIONS = frozenset({
    "3d_eye_states.csv", "annotations.csv", "blinks.csv", "events.csv", "export_info.csv", "imu.csv",
    "pupil_positions.csv", "saccades.csv", "sections.csv", "surface_positions.csv", "world_timestamps.csv",
})  # fmt: skip
# Beside one of these, fixations.csv holds the same gaze again.
_SAMPLE_FILES = ("gaze.csv", "gaze_positions.csv")


def import_study(
    gaze: PathLike | Sequence[PathLike],
    media: Sequence[PathLike],
    options: GazeOptions | None = None,
    progress: Progress = no_progress,
) -> "Study":
    """Read gaze files, or folders of them, into the pixels and times of the `media` files or folders."""
    options = (options or GazeOptions()).replace()
    places = [gaze] if isinstance(gaze, str | os.PathLike) else gaze
    files = [file for place in places for file in _gaze_files(Path(place))]
    if not files:
        raise AttentionViewerError(f"No gaze files were found in {', '.join(map(str, places))}.")
    return Importer(files_in(media, MEDIA_SUFFIXES), options).run(list(dict.fromkeys(files)), progress)


def read_study(folder: PathLike, progress: Progress = no_progress) -> list[Stimulus]:
    """Each `<clip>.gaze.csv` beside its video and `fixations.csv` beside its images, in or below `folder`."""
    if not Path(folder).is_dir():
        raise AttentionViewerError(f"{folder} is not a folder.")
    tables = files_in([folder], frozenset({".csv"}))
    media = files_in([folder], MEDIA_SUFFIXES)
    folders = {path.parent for path in media}
    files = [
        path
        for path in tables
        if path.name.lower().endswith(".gaze.csv") or path.name.lower() == "fixations.csv"
    ]
    study = FolderImporter(media, GazeOptions()).run(
        [path for path in files if path.parent in folders], progress
    )
    if study.unreadable:
        raise AttentionViewerError(next(iter(study.unreadable.values())))
    reason = next(iter(study.unmatched.values()), "")
    if not study.stimuli:
        raise AttentionViewerError(
            reason
            or f"{folder} holds no video beside its <name>.gaze.csv, nor images beside a fixations.csv."
        )
    if reason:
        logging.getLogger(__name__).warning("Stimuli left out: %d. %s", len(study.unmatched), reason)
    return study.stimuli


def _gaze_files(place: Path) -> list[Path]:
    files = files_in([place], GAZE_SUFFIXES)
    if not place.is_dir():
        return files
    present = set(files)

    def is_companion(path: Path) -> bool:
        if path.name in _COMPANIONS:
            return True
        if path.name == "fixations.csv":
            return any(path.with_name(name) in present for name in _SAMPLE_FILES)
        samples = path.name.replace("_fixations.", "_all_gaze.").replace(
            "fixations_on_", "gaze_positions_on_"
        )
        return samples != path.name and path.with_name(samples) in present

    return [path for path in files if not is_companion(path)]


_LEAST_INSIDE = 0.75


@dataclass
class Study:
    """The outcome of an import."""

    stimuli: list[Stimulus] = field(default_factory=list)
    # Why a stimulus, by its name in the gaze files, was left out.
    unmatched: dict[str, str] = field(default_factory=dict)
    # Why a gaze file was left out.
    unreadable: dict[Path, str] = field(default_factory=dict)
    # The choices that would let more be read, each with a message.
    needs: dict[str, str] = field(default_factory=dict)
    # What was assumed, for the user to check.
    notes: list[str] = field(default_factory=list)
    # The media file of each stimulus that was matched.
    matches: dict[str, Path] = field(default_factory=dict)
    # The only media file, for a stimulus of another name. The `media` option confirms it.
    suggested: dict[str, Path] = field(default_factory=dict)


class Importer:
    def __init__(self, media: list[Path], options: GazeOptions) -> None:
        self.study = Study()
        self._index = MediaIndex(media)
        self._options = options
        self._pairings: list[str] = []
        self._target_of = cache(target_of)
        self._parts: dict[Path, dict[Path, pl.DataFrame]] = defaultdict(dict)

    def run(self, files: list[Path], progress: Progress) -> Study:
        recordings = []
        for number, file in enumerate(files):
            part_of(progress, 0, 2)(number / len(files))
            try:
                recordings.append(open_gaze(file, self._options).read(self._options))
            except AttentionViewerError as error:
                self._fail(file, error)
        only = self._only_media(recordings)
        for number, recording in enumerate(recordings):
            self._add(recording, only, part_of(part_of(progress, 1, 2), number, len(recordings)))
        notes = (note for recording in recordings for note in assumptions(recording, self._options))
        self.study.notes = list(dict.fromkeys([*self._pairings, *notes]))
        stems = Counter(path.stem for path in self._parts)
        for path in natsorted(self._parts):
            name = readable(path.stem) if stems[path.stem] == 1 else _telling_name(path, self._parts)
            self.study.stimuli.append(Stimulus(name, path, _merged(self._parts[path], name)))
        progress(1)
        return self.study

    def _fail(self, file: Path, error: AttentionViewerError) -> None:
        self.study.unreadable[file] = str(error)
        if isinstance(error, ChoiceNeeded):
            self.study.needs.setdefault(error.option, str(error))

    def _only_media(self, recordings: list[Recording]) -> Path | None:
        """A single stimulus and a single media file belong together, unless the gaze names another."""
        if len(self._index.paths) != 1:
            return None
        names = {
            # Each head-mounted recording has a scene of its own.
            recording.trials[number].stimulus or (recording.path if recording.field_of_view else None)
            for recording in recordings
            for number in chosen_trials(recording, self._options)
        }
        # Where some files are named after the media, the others show something else.
        are_named = {self._index.mentioned_in(recording.path) is not None for recording in recordings}
        return self._index.paths[0] if len(names) == 1 and (names != {None} or len(are_named) == 1) else None

    def _add(self, recording: Recording, only: Path | None, progress: Progress) -> None:
        by_name: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for number in chosen_trials(recording, self._options):
            trial = recording.trials[number]
            by_name[recording.stimulus_of(trial), trial.media].append(number)
        targets: dict[int, Target] = {}
        paths: dict[int, Path] = {}
        for done, ((name, _), numbers) in enumerate(by_name.items()):
            progress(done / len(by_name))
            try:
                path = self._media_of(recording, recording.trials[numbers[0]], only)
                targets |= dict.fromkeys(numbers, self._target_of(path))
            except AttentionViewerError as error:
                self.study.unmatched[name] = str(error)
            else:
                paths |= dict.fromkeys(numbers, path)
                self.study.matches[name] = path
        if not paths:
            return
        try:
            self._distribute(recording, converted(recording, targets, self._options), paths)
        except AttentionViewerError as error:
            self._fail(recording.path, error)

    def _media_of(self, recording: Recording, trial: Trial, only: Path | None) -> Path:
        name, index, file = recording.stimulus_of(trial), self._index, recording.path
        if chosen := self._options.media.get(name):
            listed = None if Path(chosen).is_absolute() else index.named(chosen, file)
            return listed or Path(chosen).absolute()
        found = (index.named(trial.media, file) if trial.media else None) or index.named(name, file)
        if not found and recording.field_of_view and len(recording.stimuli) == 1:
            found = index.scene_video(file)
        if not found and trial.stimulus is None:
            found = index.mentioned_in(file)
        if not found and only:
            if other := _own_stimulus(recording, trial):
                self.study.suggested[name] = only
                raise AttentionViewerError(
                    f"The gaze is for {other!r}, and the media file is {name_of(str(only))}."
                )
            self._pairings.append(f"The gaze names no stimulus, so it is paired with {name_of(str(only))}.")
            return only
        if not found:
            raise AttentionViewerError(f"No media file is named like {name!r}.")
        return found

    def _keeps_pixels(self, recording: Recording, trials: Iterable[int]) -> bool:
        return all(keeps_pixels(recording, recording.trials[number], self._options) for number in trials)

    def _distribute(self, recording: Recording, gaze: pl.DataFrame, paths: dict[int, Path]) -> None:
        """Give each media file the gaze that fell on it while it lasted."""
        distinct = list(dict.fromkeys(paths.values()))
        places = {path: place for place, path in enumerate(distinct)}
        media = gaze["trial"].replace_strict(list(paths), [places[path] for path in paths.values()])
        parts = dict.fromkeys(distinct, gaze.clear())
        parts |= {distinct[key[0]]: part for key, part in gaze.group_by(media.alias("media"))}
        inside = {path: _inside(part, self._target_of(path)) for path, part in parts.items()}
        if self._keeps_pixels(recording, paths) and sum(map(len, inside.values())) < _LEAST_INSIDE * len(
            gaze
        ):
            raise ChoiceNeeded(
                "screen",
                f"Much of the gaze in {recording.path} lies outside its media, so it is probably in screen "
                "pixels. Set the screen's size.",
            )
        for path, part in inside.items():
            if (edges := self._target_of(path).frame_edges) is not None:
                part = part.filter(pl.col("time") < edges[-1])
            if len(part):
                self._parts[path][recording.path] = part
            else:
                name = next(recording.stimulus_of(recording.trials[at]) for at in paths if paths[at] == path)
                self.study.unmatched[name] = (
                    f"No gaze in {recording.path} falls on {path.name} while it is shown. "
                    "Check the screen size, the placement and the time shift."
                )


class FolderImporter(Importer):
    """In a data folder nothing is guessed: media lie beside their gaze, which is in their pixels."""

    def _media_of(self, recording: Recording, trial: Trial, only: Path | None) -> Path:
        name, file = recording.stimulus_of(trial), recording.path
        found = video_beside(file) or self._index.named(name, file)
        if found is None or file.parent not in found.parents:
            raise AttentionViewerError(f"No media file beside {file} is named like {name!r}.")
        return found

    def _keeps_pixels(self, recording: Recording, trials: Iterable[int]) -> bool:
        return False


def _own_stimulus(recording: Recording, trial: Trial) -> str | None:
    """What the gaze was recorded on, going by its rows, a name like `clip.gaze.csv`, or a namesake video."""
    if trial.media or (trial.stimulus and not re.fullmatch(r"(trial )?\d+", trial.stimulus)):
        return trial.media or trial.stimulus
    if recording.path.stem.lower().endswith(".gaze") or video_beside(recording.path):
        return recording.label
    return None


def _inside(gaze: pl.DataFrame, target: Target) -> pl.DataFrame:
    width, height = target.size or (0, 0)
    return gaze.filter(pl.col("x").is_between(0, width, "left"), pl.col("y").is_between(0, height, "left"))


def _merged(parts: dict[Path, pl.DataFrame], name: str) -> pl.DataFrame:
    """One table from several files'. Subjects that share a name get their file's added."""
    subjects = {file: part["subject"].unique().to_list() for file, part in parts.items()}
    counts = Counter(subject for names in subjects.values() for subject in names)
    tables, trials = [], 0
    for file, part in parts.items():
        apart = {
            each: f"{each} ({_telling_name(file, parts)})" for each in subjects[file] if counts[each] > 1
        }
        trial = pl.col("trial").rle_id() + trials
        tables.append(part.with_columns(pl.col("subject").replace(apart), stimulus=pl.lit(name), trial=trial))
        trials = tables[-1]["trial"][-1] + 1
    return pl.concat(tables)


def _telling_name(path: Path, among: Iterable[Path]) -> str:
    """The shortest end of `path` that no other path shares."""
    others = [other for other in among if other != path and other.name == path.name]
    length = next(
        n for n in range(1, len(path.parts) + 1) if all(o.parts[-n:] != path.parts[-n:] for o in others)
    )
    return readable("/".join(path.parts[-length:]))
