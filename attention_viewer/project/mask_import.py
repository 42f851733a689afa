"""Taking other tools' masks into a project, as accepted masks."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from msgspec.structs import replace

from attention_viewer.annotations.pictures import AnnotatedPicture
from attention_viewer.annotations.reading import read_annotations
from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.project.document import Media, Work, new_id
from attention_viewer.project.mask_edits import taken_from_others
from attention_viewer.project.media import is_live, open_media
from attention_viewer.project.project import Project
from attention_viewer.regions.labels import LabelSet
from attention_viewer.regions.masks import Mask, StoredMask
from attention_viewer.sources import locate, name_of

_SAME_OBJECT = 0.2
"""The IoU at which a mask without a track continues one on the frame before."""
_PICTURES = (".jpg", ".jpeg", ".png", ".JPG", ".JPEG", ".PNG")


class Imported(NamedTuple):
    masks: int
    pictures: int
    unmatched: list[str]
    """The pictures that were not found."""


def import_masks(
    project: Project,
    paths: Sequence[Path],
    nearby: Sequence[str] = (),
    clip: Media | None = None,
    progress: Progress = no_progress,
) -> Imported:
    """Add the files' masks as one undoable step. They replace their sets' masks on those frames.

    A picture is looked for among `nearby` locations, in the project, and beside its file. One that is named
    by a number is that frame of a clip: the one that it or its folder is named after, or else `clip`.
    """
    finder, unmatched = _Finder(Project(project.document), nearby, clip), []
    found: dict[tuple[str, int], list[AnnotatedPicture]] = defaultdict(list)
    for number, path in enumerate(paths):
        for picture in read_annotations(path):
            progress(number / len(paths))
            if place := finder.find(picture, path):
                found[place].append(picture)
            else:
                unmatched.append(PureWindowsPath(picture.file).name)
    if not found:
        names = ", ".join(unmatched[:3]) + ", …" * (len(unmatched) > 3)
        raise AttentionViewerError(
            f"The pictures that these masks belong to were not found ({names}). Open their folder or "
            "clip first."
            if unmatched
            else "The file names no pictures."
        )
    work, count = _with_masks(project.document.work, project.document.label_set, found)
    project.update(media=finder.project.document.media)
    project.edit("Import masks", work)
    return Imported(count, len(found), unmatched)


def _with_masks(
    work: Work, active: LabelSet, found: Mapping[tuple[str, int], list[AnnotatedPicture]]
) -> tuple[Work, int]:
    sets = {label_set.name.casefold(): label_set for label_set in work.label_sets}
    added: dict[str, dict[tuple[str, int], list[StoredMask]]] = defaultdict(lambda: defaultdict(list))
    tracks: dict[object, int] = {}
    last_track = max((stored.track for each in work.label_sets for stored in each.masks.items), default=0)
    for (media, frame), pictures in sorted(found.items()):
        later: list[Mask] = []
        # Where shapes overlap, the one that was drawn last lies on top.
        for instance in reversed([each for picture in pictures for each in picture.instances]):
            name = " ".join(instance.category.split()) or active.name
            sets.setdefault(key := name.casefold(), LabelSet(new_id(), name))
            mask = instance.mask.at_size(pictures[0].size)
            own, here = mask.without(later), added[key][media, frame]
            later.append(mask)
            track = tracks.get((key, media, instance.track))
            if instance.track is None:
                track = _continued(mask, added[key].get((media, frame - 1), []))
            if track is None or any(stored.track == track for stored in here):
                last_track = track = last_track + 1
                tracks[key, media, instance.track] = track
            here += [StoredMask(media, track, frame, own)] * bool(own)
    for key, frames in added.items():
        label_set = next((each for each in work.label_sets if each.id == sets[key].id), sets[key])
        new = _numbered([stored for here in frames.values() for stored in here], label_set)
        old = (stored for place in frames for stored in label_set.masks.on(*place))
        work = taken_from_others(
            work.with_set(replace(label_set, masks=label_set.masks.changed(new, old))), label_set, new
        )
    return work, sum(len(here) for frames in added.values() for here in frames.values())


def _continued(mask: Mask, before: list[StoredMask]) -> int | None:
    overlap, track = max(
        ((mask.iou(each.mask.at_size(mask.size)), each.track) for each in before), default=(0, 0)
    )
    return track if overlap > _SAME_OBJECT else None


def _numbered(masks: list[StoredMask], label_set: LabelSet) -> list[StoredMask]:
    """On each medium, the new tracks follow on from those that the set has there."""
    last, numbers = defaultdict[str, int](int), {}
    for stored in label_set.masks.items:
        last[stored.media] = max(last[stored.media], stored.track)
    for key in sorted({stored.key[:2] for stored in masks}):
        numbers[key] = last[key[0]] = last[key[0]] + 1
    keys = {stored.key for stored in masks}
    # A mask between two others has nowhere to be carried.
    inner = {
        (media, track, frame)
        for media, track, frame in keys
        if {(media, track, frame - 1), (media, track, frame + 1)} <= keys
    }
    return [replace(each, track=numbers[each.key[:2]], is_spread=each.key in inner) for each in masks]


class _Finder:
    """Turns the pictures that annotations name into media and frames."""

    def __init__(self, project: Project, nearby: Sequence[str], clip: Media | None) -> None:
        self.project, self._clip = project, clip
        named = {location: name_of(location) for location in nearby}
        named |= {
            media.location: media.name for media in project.document.media if not is_live(media.location)
        }
        self._names = named
        self._by_stem = defaultdict(list)
        for location, name in named.items():
            self._by_stem[_stem(name)].append(location)
        self._shapes: dict[str, tuple[Media, int, Size]] = {}

    def find(self, picture: AnnotatedPicture, file: Path) -> tuple[str, int] | None:
        name, frame = PureWindowsPath(picture.file), picture.frame
        location = (
            self._located(PureWindowsPath(picture.clip), file) if picture.clip else self._located(name, file)
        )
        if (
            location is None
            and picture.clip is None
            and (numbered := re.fullmatch(r"(.*?)[-_ ]?(\d+)", _stem(name.name)))
        ):
            location, frame = self._clip_for(numbered[1], name.parent.name, picture.size), int(numbered[2])
        if location is None:
            return None
        media, length, size = self._shape(location)
        if frame >= length:
            raise AttentionViewerError(
                f"{file.name} has a mask for frame {frame}, but {media.name} has {length} frames."
            )
        if abs(picture.size[0] * size[1] / (picture.size[1] * size[0]) - 1) > 0.02:
            theirs, ours = ("{}×{}".format(*each) for each in (picture.size, size))
            raise AttentionViewerError(
                f"{file.name} is for a picture of {theirs}, but {media.name} is {ours}."
            )
        return media.id, frame

    def _clip_for(self, prefix: str, folder: str, size: Size) -> str | None:
        """A photo that was not found must not pass for a frame of whatever clip is open."""
        if named := self._by_stem[prefix] or self._by_stem[folder.casefold()]:
            return named[0]
        return (
            self._clip.location
            if self._clip and prefix in ("", "frame") and self._clip.size == size
            else None
        )

    def _located(self, name: PureWindowsPath, file: Path) -> str | None:
        known = [each for each in self._by_stem[_stem(name.name)] if each != locate(file)]
        for likely in (name.as_posix(), name.name):  # Of namesakes, the one whose path ends with the name.
            known = [
                each for each in known if Path(each).as_posix().casefold().endswith(f"/{likely.casefold()}")
            ] or known
        if len(known) > 1:
            raise AttentionViewerError(
                f"{name.name} could be {known[0]} or {known[1]}. Import it into a project with only one."
            )
        if known:
            return known[0]
        folders, relative = (file.parent, file.parent / "images", file.parent.parent / "images"), [name.name]
        if file.suffix.lower() == ".png":
            relative = [re.sub(r"(?i)[-_](mask|cutout)$", "", file.stem) + suffix for suffix in _PICTURES]
        elif not name.anchor:
            relative.insert(0, name.as_posix())
        beside = map(
            locate, filter(os.path.isfile, (folder / each for each in relative for folder in folders))
        )
        return next((each for each in beside if each.casefold() != locate(file).casefold()), None)

    def _shape(self, location: str) -> tuple[Media, int, Size]:
        if location not in self._shapes:
            media = self.project.document.media_at(location)
            media = media or self.project.media_for(location, self._names.get(location) or name_of(location))
            with open_media(media) as source:
                self._shapes[location] = media, len(source), source.size
        return self._shapes[location]


def _stem(name: str) -> str:
    """What a picture and its mask have in common."""
    return re.sub(r"([-_](mask|cutout))?\.\w*$", "", name.rpartition("/")[2].casefold())
