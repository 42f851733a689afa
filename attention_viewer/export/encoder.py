"""H.264 in MP4, as browsers and PowerPoint play it."""

from collections import deque
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from attention_viewer.arrays import Size
from attention_viewer.export.pictures import render_into
from attention_viewer.render.look import Look
from attention_viewer.render.scene import Scene
from attention_viewer.sources.ffmpeg import ONE_THREAD

_CLOCK = 120_000
"""Ticks a second. Every common frame rate, NTSC's too, is a whole number of them."""
_BT709 = 1
_THREADS = 4
"""Fixed, since x264's output depends on it."""

# Without B-frames, packets keep the frames' order and each can carry its own duration.
_FILE = {"preset": "veryfast", "crf": "20", "bf": "0"}
_LIVE = {"preset": "superfast", "crf": "21", "tune": "zerolatency", "g": "60"}
_FILE_MUXING = {"movflags": "+faststart"}
# Half-second fragments, each complete on disk, which become an ordinary MP4 on closing.
_LIVE_MUXING = {"movflags": "+hybrid_fragmented", "frag_duration": "500000", "flush_packets": "1"}


class Encoder:
    def __init__(self, path: Path, size: Size, fps: float, comment: str, live: bool = False) -> None:
        self._size = size[0] + size[0] % 2, size[1] + size[1] % 2
        self._reformatter = VideoReformatter()
        self._durations: deque[int] = deque()
        self._stamp = -1
        self.container = av.open(str(path.absolute()), "w", "mp4", _LIVE_MUXING if live else _FILE_MUXING)
        self.container.metadata["comment"] = comment
        rate = Fraction(min(max(fps, 1), 240)).limit_denominator(1001)
        self._stream = self.container.add_stream("libx264", rate, _LIVE if live else _FILE)
        context = self._stream.codec_context
        (context.width, context.height), context.pix_fmt = self._size, "yuv420p"
        context.time_base = self._stream.time_base = Fraction(1, _CLOCK)
        context.colorspace = context.color_primaries = context.color_trc = _BT709
        context.color_range = ColorRange.MPEG
        context.thread_type, context.thread_count = ("SLICE", 1) if live else ("FRAME", _THREADS)

    def write(self, scene: Scene, look: Look, time: float, duration: float) -> None:
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(render_into(scene, look, self._size), "rgba"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            **ONE_THREAD,
        )
        self._stamp = max(round(time * _CLOCK), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, Fraction(1, _CLOCK)
        self._durations.append(max(1, round(duration * _CLOCK)))
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)
        self.container.close()

    def close(self) -> None:
        """Release the file, finished or not."""
        with suppress(av.FFmpegError):
            self.container.close()

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.popleft()
            self.container.mux(packet)
