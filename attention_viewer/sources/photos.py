"""Photos as sources: files, or a picture in memory."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from attention_viewer.arrays import Image, Size, resized, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.sources.addresses import locate
from attention_viewer.sources.base import Frame, Recording
from attention_viewer.sources.images import image_size, read_image

SLIDE_SECONDS = 3.0
"""Stills are timed as a slide show. The gap is long enough for the model to start afresh on each."""
_LARGEST_COPY = 64_000_000


class Photos(Recording):
    """Independent stills or, given a frame rate, a sequence at the size of its first frame."""

    def __init__(self, folder: Path, paths: Sequence[Path], sequence_fps: float | None = None) -> None:
        super().__init__(Path(locate(folder)).name, locate(folder))
        self.paths = list(paths)
        self.is_still = sequence_fps is None
        self.fps = sequence_fps or 1 / SLIDE_SECONDS
        self.times = np.arange(len(paths)) / self.fps

    @cached_property
    def size(self) -> Size:  # type: ignore[override]
        """The size of the first readable photo."""
        for path in self.paths:
            try:
                return image_size(path)
            except AttentionViewerError:
                if len(self) == 1:
                    raise
        raise AttentionViewerError(f"None of the photos in {self.name} can be read.")

    def location_of(self, index: int) -> str:
        return locate(self.paths[index]) if self.is_still else self.location

    def read(self, index: int) -> Frame:
        image = read_image(self.paths[index])
        if not self.is_still:
            image = resized(image, self.size)
        return Frame(index, float(self.times[index]), image, self.paths[index].name)


class Picture(Recording):
    """One decoded image, such as a pasted screenshot."""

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
        return Frame(0, 0.0, image, self.name)
