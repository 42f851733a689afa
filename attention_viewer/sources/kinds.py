"""The kinds of source. To add one, write its `Source` in a file of its own, and list it in `KINDS`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attention_viewer.arrays import Image, checked_image
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.files import PathLike
from attention_viewer.sources.animation import Animation
from attention_viewer.sources.camera import Camera, ask_permission
from attention_viewer.sources.colour import AUTO, checked_backdrop
from attention_viewer.sources.demo import DEMO, Demo
from attention_viewer.sources.images import NotAnImage, read_header
from attention_viewer.sources.locations import file_of, is_camera, is_stream
from attention_viewer.sources.photos import Still, open_folder, open_still
from attention_viewer.sources.source import Source, SourceOptions


@dataclass(frozen=True)
class SourceKind:
    """What a kind of source matches, and how it opens."""

    name: str
    matches: Callable[[str], bool]
    """Judges by the location's text alone, so that merely asking touches no disk or network."""
    open: Callable[[str, SourceOptions], Source]
    is_path: bool = False
    is_live: bool = False
    """Live sources open only when the user asks, and never because a project names them."""
    is_device: bool = False
    """A device never ends, serves one program at a time, and is waited for if it is away."""
    prepare: Callable[[], None] = lambda: None
    """Called on the main thread before the source opens on another."""


def _open_stream(location: str, options: SourceOptions) -> Source:
    from attention_viewer.sources.stream import Stream  # PyAV is slow to import.

    return Stream(location)


def _open_path(location: str, options: SourceOptions) -> Source:
    """A file's content decides what it is. Only Motion JPEG, which starts as a photo, needs a suffix."""
    path = Path(file_of(location))
    try:
        if path.is_dir():
            return open_folder(location, options)
        if not path.is_file():
            raise AttentionViewerError(
                f"{path} is not a file." if path.exists() else f"{path} does not exist."
            )
    except OSError as error:
        raise AttentionViewerError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        header = None if path.suffix.lower() in (".mjpeg", ".mjpg") else read_header(path)
    except NotAnImage:
        header = None
    if header and not header.is_animated:
        return open_still(location, options)
    if header and header.format in ("WEBP", "AVIF"):
        return Animation(location, options.backdrop)
    from attention_viewer.sources.video import open_video

    return open_video(path, options.backdrop)


KINDS = [
    SourceKind("demo", DEMO.__eq__, lambda *_: Demo()),
    SourceKind(
        "camera",
        is_camera,
        lambda name, _: Camera(name),
        is_live=True,
        is_device=True,
        prepare=ask_permission,
    ),
    SourceKind("stream", is_stream, _open_stream, is_live=True),
]
"""The first that matches is taken. Whatever none matches is a path."""

_PATH = SourceKind("file or folder", bool, _open_path, is_path=True)


def kind_of(location: str) -> SourceKind:
    return next((kind for kind in KINDS if kind.matches(location)), _PATH)


@public
def open_source(
    location: PathLike | Image, sequence_fps: float | None = None, *, backdrop: str = AUTO
) -> Source:
    """Open a video, an image, a folder of photos, a stream URL, "camera:0", "demo", or an RGB array.

    Args:
        location: What to open. A file is recognised by its content. `"scan.tif#page=2"` names one page.
        sequence_fps: Makes a folder's photos the frames of one clip. Otherwise they are independent stills.
        backdrop: The colour behind transparency, such as "black" or "#0f766e". By default it is one on
            which the artwork shows.

    Raises:
        AttentionViewerError: If the source is missing, damaged, or in a format that is not supported.

    Example:
        >>> with open_source("demo") as source:
        ...     source[30].time, source[30].image.shape
        (1.0, (720, 1280, 3))
    """
    options = SourceOptions(sequence_fps, checked_backdrop(backdrop))
    if isinstance(location, np.ndarray):
        return Still("Picture", checked_image(location))
    if not isinstance(location, str | os.PathLike) or location == "":
        raise AttentionViewerError(f"A source is a path, a URL, a camera or an image, not {location!r}.")
    kind = kind_of(location) if isinstance(location, str) else _PATH
    return kind.open(os.fspath(location), options)
