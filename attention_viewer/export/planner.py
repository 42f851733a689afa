"""Turning what the user names into the sources of a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.totals import public_name
from attention_viewer.errors import AttentionViewerError
from attention_viewer.project import SUFFIX, Media, read_document
from attention_viewer.project.inputs import scene_inputs, stored_classifier_of
from attention_viewer.project.media import is_live, open_media, trouble_with
from attention_viewer.render.look import Look
from attention_viewer.sources import DEMO, VIDEO_SUFFIXES, Source, list_photos, locate, open_source, redacted


@dataclass(frozen=True)
class Task:
    location: str
    """Without a stream's secrets."""
    stem: str
    """The name for its folder of results."""
    open: Callable[[], Source]
    inputs: Inputs
    look: Look


def find_tasks(names: Sequence[str], sequence_fps: float | None = None) -> tuple[list[Task], list[str]]:
    """The tasks, and why some names gave none. A file that is named twice is analysed once."""
    tasks: dict[tuple[str, str], Task] = {}
    failures = []
    for name in dict.fromkeys(names):
        # A project brings its own areas, and two streams may differ only in their secrets.
        origin = name if is_live(name) else locate(name) if name.lower().endswith(SUFFIX) else ""
        try:
            for task in _tasks_for(name, sequence_fps):
                tasks.setdefault((origin, task.location), task)
        except AttentionViewerError as error:
            failures.append(str(error))
    return list(tasks.values()), failures


def _tasks_for(name: str, sequence_fps: float | None) -> list[Task]:
    """A folder gives one task for its photos and one for each video, and a project one for each medium."""
    if name == DEMO or is_live(name):
        location = redacted(name)
        return [Task(location, public_name(location, name), partial(open_source, name), Inputs(), Look())]
    if not name:
        raise AttentionViewerError("A source's name is empty.")
    path = Path(name)
    try:
        if path.is_dir():
            return _folder_tasks(path, sequence_fps)
    except OSError as error:
        raise AttentionViewerError(f"Cannot read {path}: {error.strerror}.") from error
    return _project_tasks(path) if path.suffix.lower() == SUFFIX else [_task(path, path.stem)]


def _task(path: Path, stem: str, sequence_fps: float | None = None) -> Task:
    return Task(locate(path), stem, partial(open_source, path, sequence_fps), Inputs(), Look())


def _folder_tasks(folder: Path, sequence_fps: float | None) -> list[Task]:
    tasks = [_task(folder, Path(locate(folder)).name, sequence_fps)] if list_photos(folder) else []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".") and path.is_file():
            tasks.append(_task(path, path.stem))
    if not tasks:
        raise AttentionViewerError(f"There are no photos or videos in {folder}.")
    return tasks


def _project_tasks(path: Path) -> list[Task]:
    document = read_document(path)
    inputs = scene_inputs(document, stored_classifier_of(document, document.label_set))
    media = {each.location: each for each in filter(None, (document.showing, *document.pruned().media))}
    # A changed photo can still be reached through its folder, but its areas and gaze no longer fit it.
    sound = {location for location, each in media.items() if not trouble_with(each)}
    inputs = replace(
        inputs,
        areas={location: areas for location, areas in inputs.areas.items() if location in sound},
        gaze={location: gaze for location, gaze in inputs.gaze.items() if location in sound},
    )
    in_use = document.work.media_in_use()
    usable = [each for each in media.values() if each.id in in_use or not is_live(each.location)]
    if not usable:
        raise AttentionViewerError(f"{path} holds no file or picture to analyse.")
    return [
        Task(each.location, _stem(each), partial(open_media, each), inputs, document.look) for each in usable
    ]


def _stem(media: Media) -> str:
    if media.picture:
        return media.name
    path = Path(media.location)
    return path.stem if media.fingerprint else path.name  # A folder has no fingerprint.
