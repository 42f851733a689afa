"""Turning what the user names into sources to work on, for `analyze`, `segment` and the gallery."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from pathlib import Path

from attention_viewer.areas.figures import clock_text
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.staging import Protected
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.project import SUFFIX, Document, Media, read_document
from attention_viewer.project.inputs import scene_inputs
from attention_viewer.project.media import is_live, is_path, open_media, trouble_with
from attention_viewer.render.style import Style
from attention_viewer.sources import (
    Source,
    file_of,
    is_stream,
    kind_of,
    list_folder,
    locate,
    open_source,
    redacted,
)
from attention_viewer.sources.colour import AUTO, checked_backdrop
from attention_viewer.sources.locations import host_of, split_page
from attention_viewer.sources.photos import left_out_note, open_listing
from attention_viewer.sources.source import SourceOptions


@dataclass(frozen=True)
class Task:
    """One source, with what its project says about it."""

    location: str
    """Without a stream's secrets."""
    name: str
    """As the user gave it, where they named it themselves."""
    stem: str
    """The name for its results."""
    open: Callable[[], Source]
    inputs: Inputs = field(default_factory=Inputs)
    style: Style = field(default_factory=Style)
    span: tuple[float, float] = (0.0, math.inf)
    """Seconds into a clip."""
    project: Document | None = None


def frames_in(source: Source, span: tuple[float, float]) -> range:
    """The frames of a file that lie in this stretch of seconds. Stills are taken whole."""
    if not source.is_clip:
        return range(len(source))
    if span[0] >= source.duration:
        raise AttentionViewerError(
            f"{source.name} ends at {clock_text(source.duration)}, before the range starts."
        )
    return source.frames_between(*span)


def checked_span(
    start: float | None, end: float | None, duration: float | None = None
) -> tuple[float, float] | None:
    """The stretch of seconds that a caller's options ask for, or None if they ask for none."""
    given = [each for each in (start, end, duration) if each is not None]
    if not all(isinstance(each, Real) and 0 <= each < math.inf for each in given):
        raise AttentionViewerError(f"A range is given in seconds from 0 up, not as {given!r:.60}.")
    if duration is not None:
        if end is not None:
            raise AttentionViewerError("Give --end or --duration, not both.")
        end = (start or 0.0) + duration
    if end is not None and end <= (start or 0.0):
        raise AttentionViewerError("The range must end after it starts.")
    return (start or 0.0, math.inf if end is None else end) if given else None


@dataclass
class Plan:
    tasks: list[Task] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """Why some names gave no task."""
    notes: list[str] = field(default_factory=list)
    """What folders hold besides their photos and clips."""

    @property
    def protected(self) -> Protected:
        return Protected(file_of(task.location) for task in self.tasks if is_path(task.location))


def plan(names: Sequence[str], sequence_fps: float | None = None, backdrop: str | None = None) -> Plan:
    """A folder gives one task for its photos and one for each clip, and a project one for each medium.

    A file that is named twice is taken once. `backdrop` overrules a project's.
    """
    found, seen = Plan(), set()
    options = SourceOptions(sequence_fps, checked_backdrop(backdrop or AUTO))
    for name in dict.fromkeys(names):
        is_project = is_path(name) and name.lower().endswith(SUFFIX)
        # A project brings its own areas, and two streams may differ only in their secrets.
        origin = name if is_live(name) else locate(name) if is_project else ""
        try:
            if is_project:
                tasks = _project_tasks(Path(name), backdrop and options.backdrop)
            else:
                tasks = _source_tasks(name, options, found.notes)
        except AttentionViewerError as error:
            found.failures.append(str(error))
            continue
        found.tasks += [task for task in tasks if (origin, task.location) not in seen]
        seen |= {(origin, task.location) for task in tasks}
    return found


def _source_tasks(name: str, options: SourceOptions, notes: list[str]) -> list[Task]:
    def task(name: str) -> Task:
        opener = partial(open_source, name, backdrop=options.backdrop)
        if kind_of(name).is_path:
            return Task(locate(name), name, _file_stem(name), opener)
        return Task(redacted(name), redacted(name), host_of(name) if is_stream(name) else name, opener)

    if not name:
        raise AttentionViewerError("A source's name is empty.")
    if not (kind_of(name).is_path and os.path.isdir(name)):  # noqa: PTH112  It never raises.
        return [task(name)]
    listing, folder = list_folder(name), locate(name)
    note = left_out_note(folder, listing.others) if listing.others else ""
    if not (listing.photos or listing.clips):
        raise AttentionViewerError(f"There are no photos or videos in {name}. {note}".strip())
    notes += filter(None, [note])
    photos = Task(folder, name, Path(folder).name, partial(open_listing, folder, listing, options))
    return [photos] * bool(listing.photos) + [task(str(Path(name, clip.name))) for clip in listing.clips]


def _project_tasks(path: Path, backdrop: str | None) -> list[Task]:
    if not (tasks := project_tasks(read_document(path), backdrop)):
        raise AttentionViewerError(f"{path} holds no file or picture to analyse.")
    return tasks


def project_tasks(document: Document, backdrop: str | None = None) -> list[Task]:
    inputs = scene_inputs(document)
    in_use, shown = document.work.media_in_use(), document.showing
    media = {each.location: each for each in filter(None, [shown])} | {
        each.location: each
        for each in document.media
        if each.id in in_use or (shown and each.location == shown.location and not trouble_with(each))
    }
    # A changed photo can still be reached through its folder, but its areas and gaze no longer fit it.
    sound = {location for location, each in media.items() if not trouble_with(each)}
    inputs = replace(
        inputs,
        areas={location: areas for location, areas in inputs.areas.items() if location in sound},
        gaze={location: gaze for location, gaze in inputs.gaze.items() if location in sound},
    ).without_masks(media.keys() - sound)
    usable = [each for each in media.values() if each.id in in_use or not is_live(each.location)]
    return [
        Task(
            each.location,
            each.name,
            _stem(each),
            partial(open_media, each, backdrop or document.backdrop),
            inputs,
            document.style,
            each.span or (0.0, math.inf),
            document,
        )
        for each in usable
    ]


def _stem(media: Media) -> str:
    if media.picture:
        return media.name
    is_folder = os.path.isdir(media.location)  # noqa: PTH112  It never raises.
    return Path(media.location).name if is_folder else _file_stem(media.location)


def _file_stem(location: str) -> str:
    file, page = split_page(location)
    return Path(file).stem + (f" page {page + 1}" if page else "")
