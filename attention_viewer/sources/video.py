"""Video files, with exact seeking."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from attention_viewer.errors import AttentionViewerError
from attention_viewer.sources.addresses import locate
from attention_viewer.sources.base import MAX_PIXELS, Frame, Recording
from attention_viewer.sources.ffmpeg import open_input
from attention_viewer.sources.upright import Upright
from attention_viewer.sources.video_index import DEMUX_ERRORS, index_video

_Decoded = tuple[int, av.VideoFrame]

_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
"""FFmpeg would play these as a scrolling terminal."""
_RECENT_PIXELS = 16_000_000
"""Once a reader steps back, this much is kept, so that the next step need not start from the keyframe."""
_MOST_THREADS = 4
"""Each holds frames of its own."""


def open_container(path: Path) -> InputContainer:
    """A local media file. A playlist in it cannot reach the network."""
    try:
        return open_input(str(path.absolute()), {"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        cause = (
            "it is damaged, unfinished, or not a video" if isinstance(error, ValueError) else error.strerror
        )
        raise AttentionViewerError(f"Cannot read {path.name}: {cause}.") from None


class Video(Recording):
    """Frame i is the picture with the i-th timestamp. One that cannot be decoded repeats the one before."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.name, locate(path))
        self._decoded: Iterator[_Decoded] = iter(())
        self._shown: _Decoded | None = None
        self._ahead: _Decoded | None = None
        self._closed = self._damaged = False
        self._recent: deque[_Decoded] = deque(maxlen=2)
        self._threads = min(os.cpu_count() or 1, _MOST_THREADS)
        self._last_read = -1
        self._needed_from = -inf
        """Earlier frames are decoded only if later ones depend on them."""
        self.path = path
        self._container = open_container(path)
        try:
            self._prepare()
        except BaseException:
            self._container.close()
            raise

    @property
    def start_time(self) -> float:
        """Where time 0 lies on the file's own clock, which its sound follows."""
        return float(int(self._index.stamps[0]) * (self._stream.time_base or 0))

    def read(self, index: int) -> Frame:
        if self._closed:
            raise ValueError(f"{self.name} is closed.")
        stamp = int(self._index.stamps[index])
        found = next((decoded for decoded in self._recent if decoded[0] == stamp), None)
        if found is None:
            lead = 1
            if 0 < self._last_read - index <= 2:
                self._recent = deque(maxlen=min(30, 3 + _RECENT_PIXELS // (self.size[0] * self.size[1])))
                lead = self._recent.maxlen or lead
            self._needed_from = int(self._index.stamps[max(index - lead, 0)])
            self._decode_to(stamp)
            found = self._shown or self._ahead
        self._last_read = index
        if found is None:
            raise AttentionViewerError(f"Cannot read frame {index} of {self.name}.")
        if found[0] != stamp or found[1].is_corrupt:
            self._report_damage(index)
        return Frame(index, float(self.times[index]), self._upright(found[1]))

    def economise(self, side: int) -> None:
        self._threads, self._recent = 1, deque(maxlen=0)
        self._upright.limit(side)
        self.size = self._upright.size
        self._restart(None)

    def close(self) -> None:
        self._closed = True
        self._recent.clear()
        self._decoded = iter(())
        self._container.close()

    def _prepare(self) -> None:
        stream = self._container.streams.best("video")
        is_text = self._container.format.name in _TEXT_FORMATS
        if is_text or not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise AttentionViewerError(f"{self.name} holds no video that can be decoded.")
        if stream.width * stream.height > MAX_PIXELS:
            raise AttentionViewerError(f"{self.name} is over the limit of {MAX_PIXELS // 10**6} megapixels.")
        self._stream = stream
        self._index = index_video(self._container, stream)
        self._restart(None)
        if self._ahead is None or not len(self._index.times):
            raise AttentionViewerError(f"{self.name} holds no frame that can be decoded.")
        self._upright = Upright(self._stream, self._ahead[1])
        self.size = self._upright.size
        self.times = self._index.times
        self.fps = (len(self) - 1) / float(self.times[-1]) if len(self) > 1 else 30.0
        if self._index.cut_short:
            self.report(
                f"{self.name} is cut short: {len(self)} frames ({self.times[-1]:.1f} s) can be read, "
                "and the rest is missing."
            )

    def _report_damage(self, index: int) -> None:
        if not self._damaged:
            self._damaged = True
            self.report(
                f"{self.name} is damaged, first seen at frame {index}: the nearest picture stands in."
            )

    def _decode_to(self, stamp: int) -> None:
        """Leave the last frame at or before `stamp` in `_shown`."""
        keyframes = self._index.keyframes
        key = int(np.searchsorted(keyframes, stamp, side="right")) - 1
        behind = self._shown is not None and self._shown[0] > stamp
        if behind or (key > 0 and self._ahead is not None and self._ahead[0] < keyframes[key]):
            # Some containers land after the keyframe asked for: then go further back.
            for back in (0, 1, 4, len(keyframes)):
                self._restart(int(keyframes[key - back]) if key > back else None)
                if key <= back or (self._ahead is not None and self._ahead[0] <= stamp):
                    break
        while self._ahead is not None and self._ahead[0] <= stamp:
            self._recent.append(self._ahead)
            self._shown, self._ahead = self._ahead, next(self._decoded, None)

    def _restart(self, keyframe: int | None) -> None:
        """Start decoding at a keyframe, or from the top."""
        self._shown = self._ahead = None
        if keyframe is None:
            # Reopening is the one way back to the top that every container supports.
            fresh = open_container(self.path)
            self._decoded = iter(())
            number = self._stream.index
            self._container.close()
            self._container = fresh
            self._stream = next(stream for stream in fresh.streams.video if stream.index == number)
            self._stream.thread_type, self._stream.codec_context.thread_count = "AUTO", self._threads
        else:
            try:
                self._container.seek(keyframe, stream=self._stream)
            except av.FFmpegError:
                return
        self._decoded = self._frames(after_seek=keyframe is not None)
        self._ahead = next(self._decoded, None)

    def _frames(self, after_seek: bool) -> Iterator[_Decoded]:
        count = 0
        first_clean: int | None = None
        may_skip = self._stream.codec_context.name == "h264" and not self._index.counted
        for packet in self._packets():
            if after_seek and first_clean is None:
                if packet is None or not packet.is_keyframe:
                    continue
                first_clean = packet.pts
            if may_skip:
                early = packet is not None and packet.pts is not None and packet.pts < self._needed_from
                self._stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
            try:
                frames = self._stream.decode(packet)
            except av.FFmpegError:
                continue  # `read` reports the frame that is missing.
            for frame in frames:
                stamp = count if self._index.counted else frame.pts
                count += 1
                if stamp is not None and (first_clean is None or stamp >= first_clean):
                    yield stamp, frame

    def _packets(self) -> Iterator["av.Packet[av.VideoStream] | None"]:
        with suppress(*DEMUX_ERRORS):  # The index has reported a file that is cut short.
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        yield None  # Flushes the decoder.
