"""The project file: a ZIP archive with `project.json`, and pictures, networks and gaze under `blobs/`."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
from msgspec.structs import replace

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Blob, PathLike, replacing
from attention_viewer.project.document import Document, Media
from attention_viewer.project.media import REMOTE, is_path
from attention_viewer.settings import Settings
from attention_viewer.sources import file_of, is_stream, locate, redacted
from attention_viewer.sources.locations import host_of

SUFFIX = ".avproj"
VERSION = 2
INDEX_LIMIT = 100_000_000
CONTENT_LIMIT = 2_000_000_000

_INDEX = "project.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, msgspec.MsgspecError)


class _Index(msgspec.Struct):
    version: int
    project: msgspec.Raw
    relative: dict[str, str] = {}
    """Each path of media or a model as seen from the project's folder, so that the folder can move."""


def write_document(document: Document, path: Path) -> None:
    """Replace the file in one step, or leave it as it was."""
    document = document.pruned()
    blobs: dict[str, bytes] = {}

    def plain(value: Blob | Sequence[Any]) -> object:
        if not isinstance(value, Blob):
            return list(value)
        blobs[value.digest] = value.data
        return value.digest

    relative = _relative_paths(document, path.absolute().parent)
    document = _each_medium(document, lambda media: replace(media, location=_escaped(media.location)))
    project = msgspec.Raw(msgspec.json.encode(document, enc_hook=plain))
    index = msgspec.json.encode(_Index(VERSION, project, relative))
    if len(index) > INDEX_LIMIT or len(index) + sum(map(len, blobs.values())) > CONTENT_LIMIT:
        raise AttentionViewerError(f"Cannot write {path}: the project is over the size limit.")
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(_INDEX, index)
        for digest, data in blobs.items():
            archive.writestr(f"blobs/{digest}", data)


def read_document(path: PathLike) -> Document:
    try:
        with zipfile.ZipFile(path) as archive:
            index, document = _decode(archive)
    except OSError as error:
        raise AttentionViewerError(f"Cannot read {path}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise AttentionViewerError(f"{path} is damaged, or is not a project: {error}.") from error
    except AttentionViewerError as error:
        raise AttentionViewerError(f"Cannot open {path}. {error}") from error
    folder = Path(locate(Path(path))).parent

    def found(media: Media) -> Media:
        if is_stream(media.location):  # Version 1 kept most of the address.
            return replace(media, location=redacted(media.location), name=_stream_name(media))
        relative = _unescaped(index.relative.get(media.location, ""))
        return replace(media, location=_resolved(_unescaped(media.location), relative, folder))

    def with_model_found(settings: Settings) -> Settings:
        file = settings.front_end.file
        return settings.moved(_resolved(file, index.relative.get(file, ""), folder)) if file else settings

    others = tuple(map(with_model_found, document.other_settings))
    return replace(
        _each_medium(document, found), settings=with_model_found(document.settings), other_settings=others
    )


def _each_medium(document: Document, change: Callable[[Media], Media]) -> Document:
    showing = document.showing and change(document.showing)
    return replace(document, media=tuple(map(change, document.media)), showing=showing)


def _stream_name(media: Media) -> str:
    return f"{host_of(media.location)} {media.id[:4]}" if "://" in media.name else media.name


def _escaped(path: str) -> str:
    """JSON cannot hold the bytes of a name that is not UTF-8. No path holds the null that marks them here."""
    return re.sub("[\ud800-\udfff]", lambda found: f"\0{ord(found[0]):x}", path)


def _unescaped(text: str) -> str:
    return re.sub("\0(d[89a-f][0-9a-f]{2})", lambda found: chr(int(found[1], 16)), text)


def _decode(archive: zipfile.ZipFile) -> tuple[_Index, Document]:
    entries = archive.infolist()
    if archive.getinfo(_INDEX).file_size > INDEX_LIMIT or sum(e.file_size for e in entries) > CONTENT_LIMIT:
        raise AttentionViewerError("It is over the size limit of 2 GB, or 100 MB of labels.")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise ValueError("it is packed in an unknown way")

    @cache
    def read(name: str) -> bytes:
        with archive.open(name) as member:  # The stated size bounds what a forged entry can unpack to.
            return member.read(archive.getinfo(name).file_size + 1)

    def blob(kind: type, digest: Any) -> Blob:
        return Blob(read(f"blobs/{digest}"))

    class Stamp(msgspec.Struct):
        version: int

    if (version := msgspec.json.decode(read(_INDEX), type=Stamp).version) > VERSION:
        raise AttentionViewerError(
            f"It is from a newer Attention Viewer (format {version}; this one reads up to {VERSION})."
        )
    index = msgspec.json.decode(read(_INDEX), type=_Index)
    document = msgspec.json.decode(index.project, type=Document, dec_hook=blob)
    if version == 1:
        document = replace(document, settings=document.settings.upgraded())
    if document.work.media_in_use() - document.media_by_id().keys():
        raise ValueError("some labels belong to no source")
    if not all(
        each.mask.is_sound for label_set in document.work.label_sets for each in label_set.masks.items
    ):
        raise ValueError("a mask is incomplete")
    if any("\0" in _unescaped(media.location) for media in _all_media(document)):
        raise ValueError("a path holds a null character")
    return index, document


def _all_media(document: Document) -> list[Media]:
    return [*document.media, *filter(None, [document.showing])]


def _relative_paths(document: Document, folder: Path) -> dict[str, str]:
    models = (each.front_end.file for each in (document.settings, *document.other_settings))
    return {
        _escaped(path): _escaped(os.path.relpath(path, folder).replace(os.sep, "/"))
        for path in (*(media.location for media in _all_media(document)), *filter(None, models))
        if is_path(path) and Path(path).drive == folder.drive
    }


def _resolved(location: str, relative: str, folder: Path) -> str:
    """Beside the project if it is there, and otherwise where it was."""
    if not is_path(location):
        return location
    if relative and not PureWindowsPath(relative).anchor and os.path.exists(file_of(str(folder / relative))):  # noqa: PTH110
        return locate(folder / relative)
    # On Windows, merely looking at \\host\share signs in to that host.
    if location.replace("\\", "/").startswith(("//", "/??/")):
        return REMOTE + location
    return location
