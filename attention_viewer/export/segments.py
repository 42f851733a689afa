"""Masks for many images, in the formats asked for."""

import math
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from attention_viewer.annotations.coco import CocoFile
from attention_viewer.annotations.pictures import AnnotatedPicture, Instance
from attention_viewer.arrays import size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.frames import each_frame
from attention_viewer.export.planner import Plan, Task, project_tasks
from attention_viewer.export.ranking import TABLE, Match, earlier_files, write_table
from attention_viewer.export.segment_files import (
    USUAL,
    WITH_OBJECTS,
    Ranking,
    encoded,
    image_suffix,
    naming_files,
    object_files,
    set_pictures,
)
from attention_viewer.export.staging import Staging, unique_name
from attention_viewer.files import readable
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.project import Document
from attention_viewer.project.inputs import scene_inputs
from attention_viewer.project.media import troubled_media
from attention_viewer.regions.sets import Probabilities, TaughtSet, regions_on
from attention_viewer.sources import Frame, Source
from attention_viewer.sources.colour import checked_backdrop

COCO = "coco.json"
_SAME_OBJECT = 0.1
"""The IoU at which a predicted object continues one on the frame before."""


@dataclass
class Segments:
    matches: list[Match] = field(default_factory=list)
    """The best match first."""
    problems: list[str] = field(default_factory=list)
    """What could not be read."""


@dataclass(frozen=True)
class Segmenting:
    sets: tuple[TaughtSet, ...]
    active: int = 0
    """The set that the maps, masks, cut-outs and ranking show."""
    formats: Collection[str] = USUAL
    predicts: bool = True
    """Whether frames without a stored mask get the classifiers'. Otherwise they are left out."""

    def at(self, threshold: float | None) -> "Segmenting":
        """With this threshold in place of each classifier's own."""
        if threshold is None:
            return self
        sets = (
            replace(each, classifier=each.classifier and each.classifier.with_threshold(threshold))
            for each in self.sets
        )
        return replace(self, sets=tuple(sets))

    def stored_frames(self, source: Source) -> list[int]:
        """Those of a source on which any set has a stored mask."""
        if source.is_still:
            places = ((location, 0) for location in source.locations)
            return [
                index
                for index, place in enumerate(places)
                if any(each.stored_on(place) for each in self.sets)
            ]
        frames = {
            frame
            for each in self.sets
            for key, frame in each.masks.by_frame
            if key == each.media.get(source.location)
        }
        return sorted(frames)


def of_project(
    document: Document, formats: Collection[str], predicts: bool, backdrop: str | None = None
) -> tuple[Segmenting, Plan]:
    """A project's label sets, and its media: all that it uses or, without predictions, those with masks."""
    inputs = scene_inputs(document).without_masks({media.location for media, _ in troubled_media(document)})
    known = document.media_by_id()
    masked = {known[key].location for each in document.work.label_sets for key in each.masks.media}
    tasks = project_tasks(document, backdrop and checked_backdrop(backdrop))
    # A marked range is for figures. Masks outside it are somebody's work too.
    tasks = [replace(task, span=(0.0, math.inf)) for task in tasks if predicts or task.location in masked]
    if predicts and not any(each.classifier or each.masks.items for each in inputs.sets):
        raise AttentionViewerError(
            "The project has no classifier and no masks yet. Label something in the window."
        )
    return Segmenting(inputs.sets, inputs.active, formats, predicts), Plan(tasks)


def export_segments(
    wanted: Segmenting,
    plan: Plan,
    folder: Path,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Segments:
    """Segment photos and clips. The files appear together, at the end."""
    result, names, tracks, formats = Segments(), _Names(), _Tracks(), wanted.formats
    categories = [each.name for each in wanted.sets]
    coco = CocoFile(categories)
    with Staging([plan.protected], overwrite) as staging:

        def write(files: Mapping[str, bytes]) -> None:
            for name, content in files.items():
                for parent in reversed(Path(name).parents[:-1]):
                    staging.folder(folder / parent)
                staging.file(folder / name).write_bytes(content)

        staging.folder(folder, may_hold_sources=True)
        table, listing = (
            staging.file(folder / name) if kind in formats else None
            for kind, name in (("ranking", TABLE), ("coco", COCO))
        )
        staging.supersede(folder, earlier_files(folder / TABLE) if table else ())
        write(naming_files(categories, formats))
        chosen = None if wanted.predicts else wanted.stored_frames
        with closing(
            each_frame(plan, partial(_segment, wanted), result.problems, progress, None, chosen)
        ) as segmented:
            for task, source, frame, (pictures, measures, instances, image) in segmented:
                stem = names.stem(task, source, frame).as_posix()
                files = {kind: f"{stem}-{kind}.png" for kind in pictures}
                clip = readable(source.name) if source.is_clip else None
                instances = tracks.linked(instances, task) if clip else instances
                picture = AnnotatedPicture(
                    stem + image_suffix(frame.name), size_of(frame.image), instances, clip, frame.index
                )
                write(
                    {files[kind]: pictures[kind] for kind in files}
                    | object_files(picture, image, categories, formats)
                )
                if listing:
                    coco.add(picture)
                name, time = frame.name or source.name, frame.time if source.is_clip else None
                result.matches.append(Match(readable(task.name), name, frame.index, time, *measures, files))
        if not result.matches:
            nothing = (
                "There is nothing to segment."
                if wanted.predicts
                else "There are no accepted or carried masks here."
            )
            raise AttentionViewerError(" ".join(result.problems) or nothing)
        result.matches.sort(key=lambda match: -match.score)
        if table:
            write_table(result.matches, table)
        if listing:
            listing.write_bytes(coco.to_bytes())
        progress(1)
    return result


class _Tracks:
    """Gives a predicted object the number of the one that it most overlaps on the frame before."""

    def __init__(self) -> None:
        self._task: Task | None = None
        self._before: list[Instance] = []
        self._last = 0

    def linked(self, instances: list[Instance], task: Task) -> list[Instance]:
        free, self._task = list(self._before) if task is self._task else [], task
        self._last = max([self._last, *(each.track or 0 for each in instances)])
        self._before = []
        for each in instances:
            if each.track is None:
                alike = (other for other in free if other.category == each.category)
                best = max(alike, key=lambda other: other.mask.iou(each.mask), default=None)
                if best and best.mask.iou(each.mask) > _SAME_OBJECT:
                    free.remove(best)
                    each = each._replace(track=best.track)
                else:
                    self._last += 1
                    each = each._replace(track=self._last)
            self._before.append(each)
        return self._before


class _Names:
    """How each frame's files begin. A source of several frames gets a folder."""

    def __init__(self) -> None:
        self._taken = {TABLE, COCO}
        self._task: Task | None = None
        self._top, self._inside = Path(), set[str]()

    def stem(self, task: Task, source: Source, frame: Frame) -> Path:
        if task is not self._task:
            self._task, self._top, self._inside = task, Path(unique_name(task.stem, self._taken)), set()
        if source.is_clip:
            return self._top / f"{frame.index:06d}"
        if source.locations == [source.location]:
            return self._top
        return self._top / unique_name(Path(frame.name).stem, self._inside)


def _segment(
    wanted: Segmenting, frame: Frame
) -> tuple[dict[str, bytes], Ranking, list[Instance], bytes | None]:
    """The part of a picture's work that needs no other picture."""
    found = regions_on(frame, wanted.sets, Probabilities() if wanted.predicts else None)
    formats = wanted.formats
    active = next((each for each in found if each.number == wanted.active), None)
    instances: list[Instance] = []
    # Enlarged maps may overlap by a pixel, so stored masks come first and keep theirs.
    for regions in (
        sorted(found, key=lambda each: not each.stored) if WITH_OBJECTS.intersection(formats) else ()
    ):
        for mask, track, score in regions.instances:
            if mask := mask.without(each.mask for each in instances):
                instances.append(Instance(regions.name, mask, track, score))
    image = (
        encoded(frame.image, image_suffix(frame.name))
        if "images" in formats or "labelme" in formats
        else None
    )
    return *set_pictures(frame.image, active, formats), instances, image
