"""The interface that all sources share."""

import logging
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from attention_viewer.arrays import Array, Image, Size
from attention_viewer.errors import AttentionViewerError

MAX_PIXELS = 160_000_000


@dataclass(frozen=True, eq=False)
class Frame:
    index: int
    time: float
    image: Image
    name: str = ""
    """A photo's file name."""


class NoSuchFrame(AttentionViewerError, IndexError):
    """A frame number outside the source."""


class Endless(AttentionViewerError, TypeError):
    """A live source has no length. It is a TypeError so that `list()` and progress bars carry on."""


class Source(ABC):
    """Frames in order. One thread at a time may use a source."""

    is_live = False
    is_paced = False
    """Whether frames can only come as they happen."""
    is_still = False
    """Whether each frame is an independent picture."""
    size: Size
    fps: float
    times: Array
    """Every frame's time, from 0. A live source has none."""

    def __init__(self, name: str, location: str) -> None:
        self.name = name
        self.location = location
        """An absolute path, "demo", a camera, or a URL without its secrets."""
        self.times = np.empty(0)
        self.problems: list[str] = []
        """What could not be read. Each message is also logged as a warning."""

    @abstractmethod
    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        """The frames from `start` up to, but without, `stop`."""

    def economise(self, side: int) -> None:  # noqa: B027  Only video has anything to save.
        """For background work: use less memory and one thread. Frames may then be as small as `side`."""

    def close(self) -> None:  # noqa: B027  Most sources hold nothing open.
        """Release the file or device."""

    def location_of(self, index: int) -> str:
        """What a frame's areas and gaze belong to: the photo in a folder of stills, else the source."""
        return self.location

    def index_at(self, time: float) -> int:
        """The frame that is on screen at `time`."""
        return max(0, int(np.searchsorted(self.times, time + 1e-6)) - 1)

    def report(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
            logging.getLogger(__name__).warning(problem)

    def __len__(self) -> int:
        if self.is_live:
            raise Endless(f"{self.name} is live: it has no length, and cannot seek.")
        return len(self.times)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> Frame:
        raise Endless(f"{self.name} is live: it has no length, and cannot seek.")

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Recording(Source):
    """A source whose frames can be read in any order."""

    @abstractmethod
    def read(self, index: int) -> Frame:
        """One frame, whose number is known to be in range."""

    def __getitem__(self, index: int) -> Frame:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise NoSuchFrame(f"{self.name} has frames 0 to {len(self) - 1}, and no frame {index}.")
        return self.read(index % len(self))

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        for index in range(len(self))[start:stop]:
            try:
                frame = self.read(index)
            except AttentionViewerError as error:
                if len(self) == 1:
                    raise
                self.report(str(error))
            else:
                yield frame
