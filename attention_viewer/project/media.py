"""Finding, checking and opening a project's media."""

import hashlib
import os
from pathlib import Path, PureWindowsPath
from typing import Literal

from msgspec.structs import replace

from attention_viewer.errors import AttentionViewerError
from attention_viewer.project.document import STORED, Document, Media
from attention_viewer.sources import DEMO, Source, decode_image, is_camera, is_stream, locate, open_source
from attention_viewer.sources.photos import Picture

REMOTE = "remote:"
"""Marks a path on a network share that a project file named. It is not touched until the user relinks it."""

_SAMPLE_BYTES = 65_536


def is_live(location: str) -> bool:
    return is_camera(location) or is_stream(location)


def is_path(location: str) -> bool:
    return not (location == DEMO or location.startswith((STORED, REMOTE)) or is_live(location))


def fingerprint(location: str) -> str:
    """A hash of a file's length, start, middle and end. Anything but a readable file has none."""
    try:
        if not (is_path(location) and Path(location).is_file()):
            return ""
        length = Path(location).stat().st_size
        digest = hashlib.sha256(str(length).encode())
        with Path(location).open("rb") as file:
            for offset in (0, length // 2, max(0, length - _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError:
        return ""
    return digest.hexdigest()[:24]


def trouble_with(media: Media) -> Literal["missing", "changed"] | None:
    if media.location.startswith(REMOTE):
        return "missing"
    if not is_path(media.location):
        return None
    if not media.fingerprint:
        return None if os.path.exists(media.location) else "missing"  # noqa: PTH110  It never raises.
    found = fingerprint(media.location)
    return None if found == media.fingerprint else "changed" if found else "missing"


def troubled_media(document: Document) -> list[tuple[Media, str]]:
    return [(media, trouble) for media in document.pruned().media if (trouble := trouble_with(media))]


def open_media(media: Media) -> Source:
    """Open a file or a stored picture. A project never opens a camera or a stream by itself."""
    if media.picture:
        return Picture(media.name, decode_image(media.picture.data, media.name), media.location)
    if is_live(media.location):
        raise AttentionViewerError(f"{media.name} is live. Open it in the window.")
    if trouble := trouble_with(media):
        raise AttentionViewerError(
            f"{media.name} is {trouble}. Relink it in the window; its labels are kept."
        )
    if media.location.startswith(STORED):
        raise AttentionViewerError(f"The project does not hold the picture {media.name}.")
    return open_source(media.location, media.sequence_fps)


def relinked(document: Document, media: Media, path: Path) -> Document:
    """Point `media` at `path`, and every other missing file at its unchanged namesake in the same folder."""
    if (other := document.pruned().media_at(locate(path))) and other.id != media.id:
        raise AttentionViewerError(f"{path.name} is in the project already, as {other.name}.")
    changed = {media.id: replace(media, location=locate(path), fingerprint=fingerprint(locate(path)))}
    taken = {each.location for each in document.pruned().media} | {locate(path)}
    for lost, _ in troubled_media(document):
        beside = replace(lost, location=locate(path.parent / PureWindowsPath(lost.location).name))
        if lost.id not in changed and beside.location not in taken and trouble_with(beside) is None:
            changed[lost.id] = beside
            taken.add(beside.location)
    others = [each for each in document.media if each.id not in changed]
    return replace(document, media=(*changed.values(), *others))
