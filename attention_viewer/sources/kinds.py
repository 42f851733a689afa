"""Choosing the kind of source from what the user names."""

import math
import os
from pathlib import Path

import numpy as np
import PIL.Image

from attention_viewer.arrays import Image, checked_image
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.sources.addresses import is_camera, is_stream, locate
from attention_viewer.sources.base import Source
from attention_viewer.sources.camera import Camera
from attention_viewer.sources.demo import DEMO, Demo
from attention_viewer.sources.images import IMAGE_SUFFIXES, list_photos, read_image
from attention_viewer.sources.photos import Photos, Picture

VIDEO_SUFFIXES = frozenset(
    {
        ".mp4",
        ".m4v",
        ".mov",
        ".mkv",
        ".webm",
        ".avi",
        ".wmv",
        ".mpg",
        ".mpeg",
        ".ts",
        ".mts",
        ".m2ts",
        ".flv",
        ".ogv",
    }
)


def open_source(location: PathLike | Image, sequence_fps: float | None = None) -> Source:
    """Open a video, an image, a folder of photos, a stream URL, "camera:0", "demo", or an RGB array.

    The photos in a folder are independent stills, unless `sequence_fps` makes them the frames of one clip.
    """
    if isinstance(location, np.ndarray):
        return Picture("Picture", checked_image(location))
    if not isinstance(location, str | os.PathLike) or location == "":
        raise AttentionViewerError(f"A source is a path, a URL, a camera or an image, not {location!r}.")
    if location == DEMO:
        return Demo()
    if isinstance(location, str) and is_camera(location):
        return Camera(location)
    if isinstance(location, str) and is_stream(location):
        from attention_viewer.sources.stream import Stream  # PyAV is slow to import.

        return Stream(location)
    path = Path(location)
    try:
        return _open_folder(path, sequence_fps) if path.is_dir() else _open_file(path)
    except OSError as error:
        raise AttentionViewerError(f"Cannot read {path}: {error.strerror}.") from error


def _open_folder(folder: Path, sequence_fps: float | None) -> Source:
    if sequence_fps is not None and not 0 < sequence_fps < math.inf:
        raise AttentionViewerError(f"A sequence's frame rate must be above 0, not {sequence_fps}.")
    if not (photos := list_photos(folder)):
        raise AttentionViewerError(f"There are no photos in {folder}.")
    return Photos(folder, photos, sequence_fps)


def _open_file(path: Path) -> Source:
    if not path.is_file():
        raise AttentionViewerError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.suffix.lower() in IMAGE_SUFFIXES and not _is_animated(path):
        return Picture(path.name, read_image(path), locate(path))
    from attention_viewer.sources.video import Video

    return Video(path)


def _is_animated(path: Path) -> bool:
    try:
        with PIL.Image.open(path, formats=["GIF", "PNG"]) as picture:
            return bool(getattr(picture, "is_animated", False))
    except (OSError, ValueError, IndexError, PIL.Image.DecompressionBombError):
        return False  # `read_image` will say what is wrong.
