"""The interface that all sources share, and the frames that they give."""

import io
import logging
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from attention_viewer.arrays import Array, Image, Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Stamp, stamp_of
from attention_viewer.sources.colour import AUTO
from attention_viewer.sources.locations import file_of

MAX_PIXELS = 160_000_000
VIDEO_SUFFIXES = frozenset({
    ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv",
    ".ogv", ".3gp", ".mxf", ".vob", ".dv", ".mjpeg", ".mjpg", ".y4m",
})  # fmt: skip

_SUPPORTED_IMAGES = ("jpeg", "png", "gif", "bmp", "tiff", "webp", "avif", "heic", "heif", "jp2", "photoshop")


class FrameRef(NamedTuple):
    """Identifies a frame, however its source was opened: by itself, in a folder or in a sequence."""

    location: str = ""
    """The file, page or live source that holds it."""
    frame: int = 0
    """Its number there. A photo is frame 0 of itself, so adding a photo to a folder shifts no label."""
    name: str = ""
    """What to call `location`."""
    stimulus: str = ""
    """The location of the clip or still that a viewer sees it in, which areas and gaze belong to."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a source.

    Attributes:
        index: Its number in the source, from 0.
        time: Seconds since the source's first frame.
        image: uint8 RGB, (height, width, 3), upright, with square pixels.
        name: A photo's file name, and "" for a frame of a video.
    """

    index: int
    time: float
    image: Image
    name: str = ""
    ref: FrameRef = FrameRef()  # noqa: RUF009  It is immutable.


class SourceOptions(NamedTuple):
    """The keywords of `open_source`."""

    sequence_fps: float | None = None
    backdrop: str = AUTO


class NoSuchFrame(AttentionViewerError, IndexError):
    """A frame number outside the source."""


class NotSeekable(AttentionViewerError, TypeError):
    """A live source has no length. It is a TypeError so that `list()` and progress bars carry on."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is live: it has no length, and cannot seek.")


class SourceChanged(AttentionViewerError):
    """Going on would mix the old picture with the new one."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} was overwritten while it was open. Open it again.")


class Source(ABC):
    """Frames in order: independent stills, a clip, or live. One thread at a time may use a source."""

    is_still = False
    is_live = False
    is_paced = False
    """Whether frames can only come as they happen."""
    is_transparent = False
    """Whether the backdrop has shown in any frame that was read."""
    sequence_fps: float | None = None
    size: Size
    fps: float
    times: Array
    """Every frame's time, from 0. A live source has none."""

    def __init__(self, name: str, location: str) -> None:
        self.name = name
        """Fit to be shared: it holds no path, and no more of an address than its host."""
        self.location = location
        """An absolute path, "demo", a camera, or a stream's scheme and host."""
        self.times = np.empty(0)
        self.problems: list[str] = []
        """What could not be read. Each message is also logged as a warning."""
        self.left_out: list[Path] = []
        """Everything in a folder that is not one of its photos."""
        self.stamps: dict[str, Stamp | None] = {}
        """Each file as it was when it was first read."""

    @property
    def is_clip(self) -> bool:
        return not (self.is_still or self.is_live)

    @property
    def duration(self) -> float:
        """Seconds until the last frame ends. Unless the file says, it lasts as long as the one before."""
        times = self.times
        return float(2 * times[-1] - times[-2]) if len(times) > 1 else len(times) / self.fps

    @property
    def locations(self) -> list[str]:
        """The `FrameRef.location` of its frames: one for a clip, or one for each photo."""
        return [self.location]

    @abstractmethod
    def frames(self, start: int = 0, stop: int | None = None, stride: int = 1) -> Iterator[Frame]:
        """Every `stride`th frame from `start` up to, but without, `stop`."""

    def ref(self, index: int) -> FrameRef:
        return FrameRef(self.location, index, self.name, self.location)

    def reopen(self) -> "Source":
        """A second reader of the very same frames, for another thread. Any thread may call."""
        raise NotSeekable(self.name)

    def has_changed(self, index: int) -> bool:
        """Whether the file that holds a frame was overwritten since it was read. Any thread may call."""
        file = file_of(self.ref(index).location)
        return file in self.stamps and stamp_of(file) not in (None, self.stamps[file])

    def economise(self, side: int) -> None:  # noqa: B027  Only video has anything to save.
        """For background work: use less memory and one thread. Frames may then be as small as `side`."""

    def close(self) -> None:  # noqa: B027  Most sources hold nothing open.
        """Release the file or device."""

    def index_at(self, time: float) -> int:
        """The frame that is on screen at `time`."""
        return max(0, int(np.searchsorted(self.times, time + 1e-6)) - 1)

    def frames_between(self, start: float, end: float) -> range:
        """The frames that are on screen in this stretch of seconds, and at least one."""
        first = self.index_at(start)
        return range(first, max(int(self.times.searchsorted(end - 1e-6)), first + 1))

    def time_of(self, index: int) -> float:
        """When a frame starts. One past the last gives the end."""
        return float(self.times[index]) if index < len(self.times) else self.duration

    def stride_for(self, rate: float) -> int:
        """Every how many frames to take for about `rate` a second."""
        return max(1, round(self.fps / rate))

    def report(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)
            logging.getLogger(__name__).warning(problem)

    def __len__(self) -> int:
        if self.is_live:
            raise NotSeekable(self.name)
        return len(self.times)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> Frame:
        raise NotSeekable(self.name)

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class SeekableSource(Source):
    """A source whose frames can be read in any order."""

    @abstractmethod
    def read(self, index: int) -> Frame:
        """One frame, whose number is known to be in range."""

    @abstractmethod
    def reopen(self) -> "SeekableSource": ...

    def __getitem__(self, index: int) -> Frame:
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise NoSuchFrame(f"{self.name} has frames 0 to {len(self) - 1}, and no frame {index}.")
        return self.read(index % len(self))

    def frames(self, start: int = 0, stop: int | None = None, stride: int = 1) -> Iterator[Frame]:
        for index in range(len(self))[start:stop:stride]:
            try:
                frame = self.read(index)
            except AttentionViewerError as error:
                if len(self) == 1 or isinstance(error, SourceChanged):
                    raise
                self.report(str(error))
            else:
                yield frame


def unreadable(file: Path | io.BytesIO, name: str, wanted: str) -> str:
    """Why a file that no decoder took cannot be read: its format is not supported, or it is damaged."""
    import puremagic

    with suppress(puremagic.PureError, ValueError, OSError, IndexError):
        with io.BytesIO(file.getvalue()) if isinstance(file, io.BytesIO) else file.open("rb") as content:
            if not (start := content.read(4096)):
                return f"Cannot read {name}: it is empty."
        found = puremagic.magic_string(start, name)[0]
        family, _, kind = found.mime_type.partition("/")
        if family == "video" or (family == "image" and any(each in kind for each in _SUPPORTED_IMAGES)):
            return f"Cannot read {name}: it is damaged or unfinished."
        if found.confidence >= 0.4 and kind not in ("", "plain", "octet-stream"):
            return f"Cannot read {name}: its format ({found.name}) is not supported."
    return (
        f"Cannot read {name}: it is not {'an' if wanted == 'image' else 'a'} {wanted} in a supported format."
    )
