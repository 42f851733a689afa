"""The overlay in motion: a GIF, or H.264 in MP4, as browsers and PowerPoint play it."""

from collections import deque
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import PIL.Image
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from attention_viewer.arrays import Size
from attention_viewer.export.output import GIF_SECONDS, Output, provenance_of
from attention_viewer.export.pictures import render_into, size_within
from attention_viewer.export.sound import Sound
from attention_viewer.pipeline.passes import Pass, Step
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style
from attention_viewer.sources.ffmpeg import ONE_THREAD
from attention_viewer.sources.video import Video
from attention_viewer.units import TICK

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

    def write(self, scene: Scene, style: Style, time: float, duration: float) -> None:
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(render_into(scene, style, self._size), "rgba"),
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


_VIDEO_SIDE = 4096
"""Hardware decoders stop here."""
_PHOTO_SIDE = 1920
_GIF_SIDE = 560
_GIF_STEP = 0.08


class Mp4(Output):
    unfolds_photos = True

    def __init__(self, path: Path, run: Pass, style: Style) -> None:
        self._path, self._run, self._style = path, run, style
        self._encoder: Encoder | None = None
        self._sound: Sound | None = None

    def add(self, step: Step) -> None:
        scene, source = step.scene, self._run.source
        if scene.held:  # The video keeps the source's own frames and times.
            return
        encoder, index = self._encoder or self._open(step), scene.frame.index
        duration = source.time_of(index + 1) - source.time_of(index) if source.is_clip else step.duration
        encoder.write(scene, self._style, step.time, duration)
        if self._sound:
            self._sound.write_until(step.time)

    def finish(self) -> None:
        for part in (self._sound, self._encoder):
            if part:
                part.finish()

    def close(self) -> None:
        for part in (self._sound, self._encoder):
            if part:
                part.close()

    def _open(self, first: Step) -> Encoder:
        run, source = self._run, self._run.source
        side, fps = (_PHOTO_SIDE, 1 / TICK) if first.scene.is_photo else (_VIDEO_SIDE, source.fps)
        self._encoder = Encoder(
            self._path, size_within(first.scene, side), fps, provenance_of(first.scene, self._style)
        )
        if isinstance(source, Video):
            start = first.scene.frame.time
            seconds = source.time_of(run.frames.stop) - start
            self._sound = Sound(source, start, seconds, self._encoder.container)
        return self._encoder


class Gif(Output):
    """The first seconds of the range, small, in a loop."""

    unfolds_photos = True

    def __init__(self, path: Path, run: Pass, style: Style) -> None:
        self._path, self._style, self._comment = path, style, ""
        self._pictures: list[PIL.Image.Image] = []
        self._times: list[float] = []
        self._end = 0.0

    def add(self, step: Step) -> None:
        if step.time >= GIF_SECONDS:
            return
        self._end = min(step.time + step.duration, GIF_SECONDS)
        if step.scene.held or (self._times and step.time - self._times[-1] < _GIF_STEP - 1e-6):
            return
        self._comment = self._comment or provenance_of(step.scene, self._style)
        size = self._pictures[0].size if self._pictures else size_within(step.scene, _GIF_SIDE)
        picture = PIL.Image.fromarray(render_into(step.scene, self._style, size)).convert("RGB")
        palette = picture.resize((160, 160), PIL.Image.Resampling.NEAREST).quantize()
        self._pictures.append(picture.quantize(palette=palette, dither=PIL.Image.Dither.NONE))
        self._times.append(step.time)

    def finish(self) -> None:
        # A GIF counts in hundredths of a second, and browsers stretch a single one to ten.
        stamps = [round(time * 100) for time in (*self._times, self._end)]
        durations = [10 * max(2, end - start) for start, end in pairwise(stamps)]
        self._pictures[0].save(
            self._path,
            "GIF",
            save_all=True,
            append_images=self._pictures[1:],
            duration=durations if len(durations) > 1 else durations[0],
            loop=0,
            comment=self._comment,
        )
