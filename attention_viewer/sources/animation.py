"""Animated WebP and AVIF, which not every FFmpeg can decode."""

import io
from pathlib import Path

import numpy as np

from attention_viewer.arrays import Array, size_of
from attention_viewer.files import read_bytes, stamp_of
from attention_viewer.sources.colour import AUTO, choose_backdrop, flattened, is_transparent
from attention_viewer.sources.images import open_picture, reading, srgb_pixels
from attention_viewer.sources.locations import locate, name_of
from attention_viewer.sources.source import Frame, SeekableSource

_SIZE_LIMIT = 500_000_000
_UNSTATED_MILLISECONDS = 100
"""Browsers show a frame for this long if it asks for 10 ms or less."""


class Animation(SeekableSource):
    """The file is held in memory. Each frame states its own duration, so opening decodes them all once."""

    def __init__(self, location: str, backdrop: str = AUTO, data: bytes | None = None) -> None:
        super().__init__(name_of(location), locate(location))
        self.stamps[self.location] = stamp_of(location)
        self._data = data or read_bytes(Path(location), _SIZE_LIMIT)
        with reading(self.name):
            self._picture = open_picture(io.BytesIO(self._data))
            durations = []
            for index in range(getattr(self._picture, "n_frames", 1)):
                self._picture.seek(index)
                self._picture.load()
                stated = self._picture.info.get("duration", 0)
                durations.append(stated if stated > 10 else _UNSTATED_MILLISECONDS)
        *starts, self._end = (np.cumsum([0, *durations]) / 1000).tolist()
        self.times, self.fps = np.array(starts), len(starts) / self._end
        middle = self._pixels(len(starts) // 2)
        self.size = size_of(middle)
        self.is_transparent = middle.shape[2] == 4 and is_transparent(middle)
        self._backdrop = choose_backdrop(middle) if backdrop == AUTO and middle.shape[2] == 4 else backdrop

    @property
    def duration(self) -> float:
        return self._end

    def read(self, index: int) -> Frame:
        pixels = self._pixels(index)
        image = flattened(pixels, self._backdrop) if pixels.shape[2] == 4 else pixels
        return Frame(index, float(self.times[index]), image, ref=self.ref(index))

    def reopen(self) -> "Animation":
        return Animation(self.location, self._backdrop, self._data)

    def close(self) -> None:
        self._picture.close()

    def _pixels(self, index: int) -> Array:
        with reading(self.name):
            self._picture.seek(index)
            return srgb_pixels(self._picture.copy())
