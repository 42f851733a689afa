"""Still pictures as sources: a photo, a file's pages, a folder, or a picture in memory."""

import copy
import logging
import math
import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from natsort import natsorted, ns

from attention_viewer.arrays import Image, Size, resized, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, Stamp, readable, stamp_of
from attention_viewer.sources.images import (
    IMAGE_SUFFIXES,
    decode,
    header_of,
    image_size,
    opened_page,
    read_header,
)
from attention_viewer.sources.locations import file_of, locate, name_of, page_location, split_page
from attention_viewer.sources.source import (
    VIDEO_SUFFIXES,
    Frame,
    FrameRef,
    SeekableSource,
    SourceChanged,
    SourceOptions,
)

SLIDE_SECONDS = 3.0
"""Stills are timed as a slide show. The gap is long enough for the model to start afresh on each."""

_LARGEST_COPY = 64_000_000
_USUALLY_SINGLE = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".heic"})
"""A folder may hold thousands of these, so they are not opened merely to be listed."""
_RAW_SUFFIXES = frozenset({".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".jxl"})
_CLUTTER = frozenset({"thumbs.db", "desktop.ini"})


class Listing(NamedTuple):
    """A folder's content, in natural order. Hidden files are passed over."""

    photos: list[str]
    """Locations, with one for each page of a file."""
    clips: list[Path]
    others: list[Path]
    """Subfolders, and files that are neither."""


def list_folder(folder: PathLike) -> Listing:
    try:
        paths = [path for path in Path(locate(Path(folder))).iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise AttentionViewerError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    listing = Listing([], [], [])
    for path in natsorted(sorted(paths), key=lambda path: path.stem, alg=ns.IGNORECASE):
        if path.name.lower() in _CLUTTER:
            continue
        if (pages := _pages_in(path) if path.is_file() else 0) is None:
            listing.clips.append(path)
        elif pages:
            listing.photos.extend(page_location(str(path), page) for page in range(pages))
        else:
            listing.others.append(path)
    return listing


def left_out_note(folder: str, paths: Sequence[Path], most: int = 12) -> str:
    names = ", ".join(readable(path.name) + "/" * path.is_dir() for path in paths[:most])
    more = f" and {len(paths) - most:,} more" if len(paths) > most else ""
    return f"Left out of {name_of(folder)}: {names}{more}."


def open_folder(location: str, options: SourceOptions) -> "Photos":
    return open_listing(location, list_folder(location), options)


def open_listing(location: str, listing: Listing, options: SourceOptions) -> "Photos":
    fps = options.sequence_fps
    if fps is not None and not (isinstance(fps, int | float) and 0 < fps < math.inf):
        raise AttentionViewerError(f"A sequence's frame rate must be above 0, not {fps!r}.")
    left_out = [*listing.clips, *listing.others]
    note = left_out_note(locate(location), left_out) if left_out else ""
    if not listing.photos:
        raise AttentionViewerError(f"There are no photos in {location}. {note}".strip())
    photos = Photos(locate(location), listing.photos, options)
    photos.left_out = left_out
    if note:
        logging.getLogger(__name__).info(note)
    if pictures := [path for path in listing.others if _is_unsupported_picture(path)]:
        photos.report(f"{left_out_note(photos.location, pictures)} Their format is not supported.")
    return photos


def open_still(location: str, options: SourceOptions) -> SeekableSource:
    """A photo or one page, decoded at once. A file of several pages gives them all."""
    (file, page), location = split_page(location), locate(location)
    if page is None and (pages := read_header(file).pages) > 1:
        locations = [page_location(location, page) for page in range(pages)]
        return Photos(location, locations, SourceOptions(backdrop=options.backdrop))
    stamp = stamp_of(file)
    with opened_page(location) as opened:
        image, is_transparent = decode(opened, options.backdrop)
    picture = Still(name_of(location), image, location)
    picture.is_transparent, picture.stamps[file_of(location)] = is_transparent, stamp
    return picture


class Photos(SeekableSource):
    """Independent stills or, given a frame rate, a sequence at the size of its first frame."""

    def __init__(self, location: str, photos: Sequence[str], options: SourceOptions) -> None:
        super().__init__(name_of(location), location)
        self.photos = list(photos)
        self.sequence_fps, self._backdrop = options.sequence_fps, options.backdrop
        self.is_still = self.sequence_fps is None
        self.fps = self.sequence_fps or 1 / SLIDE_SECONDS
        self.times = np.arange(len(photos)) / self.fps
        self._known = frozenset(photos)

    @cached_property
    def size(self) -> Size:  # type: ignore[override]
        """The size of the first readable photo."""
        for photo in self.photos:
            try:
                return image_size(photo)
            except AttentionViewerError:
                if len(self) == 1:
                    raise
        raise AttentionViewerError(f"None of the photos in {self.name} can be read.")

    @property
    def locations(self) -> list[str]:
        return self.photos

    def ref(self, index: int) -> FrameRef:
        photo = self.photos[index]
        return FrameRef(photo, 0, name_of(photo), photo if self.is_still else self.location)

    def read(self, index: int) -> Frame:
        ref = self.ref(index)
        stamp: Stamp | None = stamp_of(file := file_of(ref.location))
        if stamp and self.stamps.setdefault(file, stamp) != stamp:
            raise SourceChanged(ref.name)
        with opened_page(ref.location) as picture:
            if file == ref.location and page_location(file, 1) not in self._known:
                header = header_of(picture)
                if header.is_animated or header.pages > 1:
                    self.report(f"Only the first picture in {ref.name} is used. Open it by itself for all.")
            image, is_transparent = decode(picture, self._backdrop)
        self.is_transparent |= is_transparent
        if not self.is_still:
            image = resized(image, self.size)
        return Frame(index, float(self.times[index]), image, ref.name, ref)

    def reopen(self) -> "Photos":
        twin = copy.copy(self)  # It shares the listing and the stamps, so both see the same photos.
        twin.problems = list(self.problems)
        return twin


class Still(SeekableSource):
    """One decoded image, such as a photo or a pasted screenshot."""

    is_still = True
    fps = 1 / SLIDE_SECONDS

    def __init__(self, name: str, image: Image, location: str = "") -> None:
        super().__init__(name, location)
        self._image = image
        self.size = size_of(image)
        self.times = np.zeros(1)

    def read(self, index: int) -> Frame:
        """A very large picture is shared, and so read-only, in place of being copied."""
        image = self._image.view() if self._image.nbytes > _LARGEST_COPY else self._image.copy()
        image.flags.writeable = image.flags.owndata
        return Frame(0, 0.0, image, self.name, self.ref(0))

    def reopen(self) -> "Still":
        return self


def _pages_in(path: Path) -> int | None:
    """None for a clip, and 0 for a file that is no picture. A damaged photo counts, so that it is named."""
    suffix = path.suffix.lower()
    if suffix in _USUALLY_SINGLE:
        return 1
    if suffix in VIDEO_SUFFIXES:
        return None
    if suffix not in _RAW_SUFFIXES:
        with suppress(AttentionViewerError):
            header = read_header(path)
            return None if header.is_animated else header.pages
    return int(suffix in IMAGE_SUFFIXES)


def _is_unsupported_picture(path: Path) -> bool:
    kind = mimetypes.guess_type(path.name)[0] or ""
    return path.suffix.lower() in _RAW_SUFFIXES or kind.startswith("image/") or kind == "application/pdf"
