"""Whole studies: many gaze files, matched to their media."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.gaze.importer import FolderImporter, Importer, Study
from attention_viewer.gaze.media import MEDIA_SUFFIXES, files_in
from attention_viewer.gaze.options import GAZE_SUFFIXES, GazeOptions
from attention_viewer.gaze.table import Stimulus
from attention_viewer.parallel import Progress, no_progress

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
) -> Study:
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
