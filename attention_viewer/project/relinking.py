"""Pointing a project at another copy of its media, with its labels and gaze carried over."""

from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from msgspec.structs import replace

from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Blob
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.project.document import Document, Media, Work
from attention_viewer.project.media import fingerprint, is_path, trouble_with, troubled_media
from attention_viewer.project.project import Project
from attention_viewer.regions.labels import FrameLabels, LabelSet
from attention_viewer.regions.masks import StoredMasks
from attention_viewer.sources import locate, open_source
from attention_viewer.sources.locations import page_location, split_page


class Geometry(NamedTuple):
    size: Size
    fps: float | None
    """None for a still."""


class SizeNeeded(AttentionViewerError):
    """A project of format version 1 does not say what size of picture its gaze was recorded on."""


def geometry_of(location: str, sequence_fps: float | None = None) -> Geometry:
    with open_source(location, sequence_fps) as source:
        return Geometry(source.size, source.fps if source.is_clip else None)


def unmeasured(document: Document, progress: Progress = no_progress) -> dict[Media, Geometry]:
    """The geometry of the media that have none on record, as long as they can still be read."""
    found = {}
    for media in document.pruned().media:
        progress(0)
        if media.size is None and is_path(media.location) and not trouble_with(media):
            with suppress(AttentionViewerError):
                found[media] = geometry_of(media.location, media.sequence_fps)
    return found


def record_geometry(project: Project, measured: dict[Media, Geometry]) -> None:
    media = [
        replace(each, **measured[each]._asdict()) if each in measured else each
        for each in project.document.media
    ]
    _adopt(project, {each.id: each for each in media})


def relink(project: Project, media: Media, path: Path, old_size: Size | None = None) -> str:
    """Point `media` at `path`, and every other missing file at its unchanged namesake in the same folder.

    Returns a remark if the copy differs. Raises `SizeNeeded` if `old_size` is needed and not given.
    """
    document = project.document
    location = page_location(locate(path), split_page(media.location)[1] or 0)
    if (other := document.pruned().media_at(location)) and other.id != media.id:
        raise AttentionViewerError(f"{path.name} is in the project already, as {other.name}.")
    new = geometry_of(location, media.sequence_fps)
    linked = replace(media, location=location, fingerprint=fingerprint(location), **new._asdict())
    size = (
        old_size
        or media.size
        or (new.size if linked.fingerprint == media.fingerprint else _labelled_size(document, media))
    )
    if size is None and any(gaze.media == media.id for gaze in document.work.gaze):
        raise SizeNeeded(f"What size was {media.name} when its gaze was imported?")
    changed = {media.id: linked}
    taken = {each.location for each in document.pruned().media} | {location}
    for lost, _ in troubled_media(document):
        beside = replace(lost, location=locate(path.parent / PureWindowsPath(lost.location).name))
        if lost.id not in changed and beside.location not in taken and trouble_with(beside) is None:
            changed[lost.id] = beside
            taken.add(beside.location)
    # Coming first, they take the place of unused records of the same files.
    others = {each.id: each for each in document.media if each.id not in changed}
    _adopt(project, changed | others, {media.id: replace(media, size=size)})
    return _remark(size or new.size, new.size)


def _labelled_size(document: Document, media: Media) -> Size | None:
    sizes = (
        each.size
        for label_set in document.work.label_sets
        for each in label_set.frames
        if each.media == media.id
    )
    return next(sizes, None)


def _remark(old: Size, new: Size) -> str:
    if old == new:
        return ""
    remark = f"The labels and gaze were scaled from {old[0]}×{old[1]} to {new[0]}×{new[1]}."
    is_stretched = abs(old[0] * new[1] / (old[1] * new[0]) - 1) > 0.02
    return remark + " The shape differs, so check that they still lie on the right things." * is_stretched


def _adopt(project: Project, media: dict[str, Media], before: dict[str, Media] | None = None) -> None:
    """Undo does not cover media, so its earlier states are carried over too."""
    old = project.document.media_by_id() | (before or {})
    moved = {key: each for key, each in media.items() if each.size and each != old[key]}

    @cache
    def table(key: str, blob: Blob) -> Blob:
        was, now = old[key].size, moved[key].size
        return _scaled_gaze(blob, was, now) if was and now and was != now else blob

    def labels(each: FrameLabels) -> FrameLabels:
        sized = each.at_size(moved[each.media].size or each.size)
        return sized if rate(each.media) == 1 else replace(sized, frame=round(each.frame * rate(each.media)))

    def rate(key: str) -> float:
        was, now = old[key].fps, moved[key].fps if key in moved else None
        return now / was if now and was and abs(now / was - 1) > 0.01 else 1

    @cache
    def masks(stored: StoredMasks) -> StoredMasks:
        """A mask knows its own size. At another frame rate, only the accepted ones still fit."""
        gone = [each for each in stored.items if rate(each.media) != 1]
        kept = (each for each in gone if each.is_accepted)
        retimed = (
            replace(each, frame=round(each.frame * rate(each.media)), is_spread=False) for each in kept
        )
        return stored.changed(retimed, gone)

    def label_set(each: LabelSet) -> LabelSet:
        frames: dict[tuple[str, int], FrameLabels] = {}
        for frame in (labels(frame) if frame.media in moved else frame for frame in each.frames):
            # At a lower frame rate, two labelled frames may become one.
            frames[frame.key] = frames[frame.key].adding(frame.points) if frame.key in frames else frame
        new = replace(each, frames=tuple(frames.values()), masks=masks(each.masks))
        return each if new == each else new

    def carried(work: Work) -> Work:
        gaze = (replace(g, table=table(g.media, g.table)) if g.media in moved else g for g in work.gaze)
        new = replace(work, label_sets=tuple(map(label_set, work.label_sets)), gaze=tuple(gaze))
        return work if new == work else new

    project.rewrite(carried, media=tuple(media.values()))


def _scaled_gaze(table: Blob, old: Size, new: Size) -> Blob:
    import polars as pl

    from attention_viewer.gaze import from_bytes, to_bytes

    x, y = pl.col("x") * (new[0] / old[0]), pl.col("y") * (new[1] / old[1])
    return Blob(to_bytes(from_bytes(table.data).with_columns(x, y)))
