"""Video files, with exact seeking."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import fingerprint_of, stamp_of
from attention_viewer.parallel import cores
from attention_viewer.sources.colour import AUTO
from attention_viewer.sources.ffmpeg import DEMUX_ERRORS, FrameConverter, open_input
from attention_viewer.sources.locations import locate, name_of
from attention_viewer.sources.photos import Still
from attention_viewer.sources.source import MAX_PIXELS, Frame, SeekableSource, SourceChanged, unreadable
from attention_viewer.sources.video_index import Stamped, VideoIndex, index_video

_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
"""FFmpeg would play these as a scrolling terminal."""
_PHOTO_BRANDS = ("heic", "heix", "mif1", "avif")
"""Of such a photo that Pillow could not read, FFmpeg would give one tile."""
_RECENT_PIXELS = 16_000_000
"""Once a reader steps back, this much is kept, so that the next step need not start from the keyframe."""
_SKIPPING_MARGIN = 3
"""The frames just before a seek's target are decoded too, in case their stamps are swapped with its own."""
_MOST_THREADS = 4
"""Each holds frames of its own."""


def open_video(path: Path, backdrop: str) -> SeekableSource:
    """A video of a single frame is a still."""
    video = Video(path, backdrop)
    if len(video) > 1 or video.problems:
        return video
    with video:
        still = Still(video.name, video[0].image, video.location)
    still.stamps, still.is_transparent = video.stamps, video.is_transparent
    return still


def open_container(path: Path) -> InputContainer:
    """A local media file. A playlist in it cannot reach the network."""
    try:
        return open_input(str(path.absolute()), {"protocol_whitelist": "file"})
    except av.FFmpegError as error:
        if isinstance(error, ValueError | EOFError):
            raise AttentionViewerError(unreadable(path, name_of(str(path)), "video or image")) from None
        raise AttentionViewerError(f"Cannot read {name_of(str(path))}: {error.strerror}.") from None


class Video(SeekableSource):
    """Frame i is the picture with the i-th timestamp. One that cannot be decoded repeats the one before."""

    def __init__(self, path: Path, backdrop: str = AUTO, index: VideoIndex | None = None) -> None:
        super().__init__(name_of(str(path)), locate(path))
        self._decoded: Iterator[Stamped] = iter(())
        self._shown: Stamped | None = None
        self._ahead: Stamped | None = None
        self._closed = self._damaged = False
        self._recent: deque[Stamped] = deque(maxlen=2)
        self._threads = min(cores(), _MOST_THREADS)
        self._last_read = -1
        self._needed_from = [-inf]
        """Earlier frames are decoded only if later ones depend on them."""
        self.path = Path(self.location)
        self.stamps[self.location] = stamp = stamp_of(path)
        self._length = stamp[0] if stamp else 0
        self._fingerprint = fingerprint_of(path, self._length)
        self._container = open_container(path)
        try:
            self._prepare(backdrop, index)
        except BaseException:
            self._container.close()
            raise

    @property
    def duration(self) -> float:
        return self._index.end or super().duration

    @property
    def start_time(self) -> float:
        """Where time 0 lies on the file's own clock, which its sound follows."""
        return float(int(self._index.stamps[0]) * (self._stream.time_base or 0))

    def read(self, index: int) -> Frame:
        if self._closed:
            raise ValueError(f"{self.name} is closed.")
        if self.has_changed(index):
            raise SourceChanged(self.name)
        stamp = int(self._index.stamps[index])
        found = next((decoded for decoded in self._recent if decoded[0] == stamp), None)
        if found is None:
            lead = 1
            if 0 < self._last_read - index <= 2:
                self._recent = deque(maxlen=min(30, 3 + _RECENT_PIXELS // (self.size[0] * self.size[1])))
                lead = self._recent.maxlen or lead
            if self._may_skip:
                self._needed_from[0] = int(self._index.stamps[max(index - lead - _SKIPPING_MARGIN, 0)])
            self._decode_to(stamp)
            found = self._shown or self._ahead
        self._last_read = index
        if found is None:
            raise AttentionViewerError(f"Cannot read frame {index} of {self.name}.")
        if found[0] != stamp or found[1].is_corrupt:
            self._report_damage(index)
        return Frame(index, float(self.times[index]), self._convert(found[1]), ref=self.ref(index))

    def reopen(self) -> "Video":
        if self.has_changed(0):
            raise SourceChanged(self.name)
        return Video(self.path, self._convert.backdrop, self._index)

    def has_changed(self, index: int) -> bool:
        """A file that was only touched, or that is still being recorded, holds the same frames."""
        return super().has_changed(index) and fingerprint_of(self.path, self._length) != self._fingerprint

    def economise(self, side: int) -> None:
        self._threads, self._recent = 1, deque(maxlen=0)
        self._convert.limit(side)
        self.size = self._convert.size
        self._restart(None)

    def close(self) -> None:
        self._closed = True
        self._recent.clear()
        self._decoded = iter(())
        self._container.close()

    def _prepare(self, backdrop: str, index: VideoIndex | None) -> None:
        self._stream = self._video_stream()
        self._index = index or index_video(self._container, self._stream)
        self._restart(None)
        if self._ahead is None or not len(self._index.times):
            raise AttentionViewerError(f"{self.name} holds no frame that can be decoded.")
        self._convert = FrameConverter(self._stream, self._ahead[1], backdrop)
        self.size, self.is_transparent = self._convert.size, self._convert.is_transparent
        if self.is_transparent and backdrop == AUTO:  # Artwork often fades in, so the middle is more typical.
            self._decode_to(int(self._index.stamps[len(self._index.stamps) // 2]))
        if self._convert.has_alpha and (typical := self._shown or self._ahead):
            self._convert.settle_backdrop(typical[1])
        self.times = self._index.times
        self.fps = (len(self) - 1) / float(self.times[-1]) if len(self) > 1 else 30.0
        if self._index.cut_short:
            self.report(
                f"{self.name} is cut short: {len(self)} frames ({self.times[-1]:.1f} s) can be read, "
                "and the rest is missing."
            )

    def _video_stream(self) -> av.VideoStream:
        container, stream = self._container, self._container.streams.best("video")
        form = container.format.name
        is_picture = form == "image2" or (form.endswith("_pipe") and form != "jpeg_pipe")
        if is_picture or container.metadata.get("major_brand") in _PHOTO_BRANDS:
            raise AttentionViewerError(unreadable(self.path, self.name, "image"))
        is_video = isinstance(stream, av.VideoStream) and form not in _TEXT_FORMATS
        if not (stream and is_video) or stream.disposition & av.stream.Disposition.attached_pic:
            raise AttentionViewerError(f"{self.name} holds no video.")
        assert isinstance(stream, av.VideoStream)
        if (codec := stream.codec_context) is None:
            raise AttentionViewerError(
                f"The video codec of {self.name} is not supported. Export it as H.264."
            )
        if codec.width * codec.height > MAX_PIXELS:
            raise AttentionViewerError(f"{self.name} is over the limit of {MAX_PIXELS // 10**6} megapixels.")
        return stream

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
            codec = self._stream.codec_context
            codec.thread_type, codec.thread_count = "AUTO", self._threads
        else:
            try:
                self._container.seek(keyframe, stream=self._stream)
            except av.FFmpegError:
                return
        frames = self._frames(after_seek=keyframe is not None)
        self._decoded = frames if self._index.counted else self._index.in_order(frames, self._needed_from)
        self._ahead = next(self._decoded, None)

    @property
    def _may_skip(self) -> bool:
        return self._stream.codec_context.name == "h264" and not (self._index.counted or self._index.doubtful)

    def _frames(self, after_seek: bool) -> Iterator[Stamped]:
        count = 0
        first_clean: int | None = None
        may_skip = self._may_skip
        for packet in self._packets():
            if after_seek and first_clean is None:
                if packet is None or not packet.is_keyframe:
                    continue
                first_clean = packet.pts
            if may_skip:
                early = packet is not None and packet.pts is not None and packet.pts < self._needed_from[0]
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
