"""The overlay in motion: MP4 and GIF."""

from itertools import pairwise
from pathlib import Path

import PIL.Image

from attention_viewer.analysis.sweep import Moment, Sweep
from attention_viewer.export.encoder import Encoder
from attention_viewer.export.options import GIF_SECONDS, provenance_of
from attention_viewer.export.output import Output
from attention_viewer.export.pictures import render_into, size_within
from attention_viewer.export.sound import Sound
from attention_viewer.render.look import Look
from attention_viewer.sources.video import Video

_VIDEO_SIDE = 4096
"""Hardware decoders stop here."""
_PHOTO_SIDE = 1920
_GIF_SIDE = 560
_GIF_STEP = 0.08


class Mp4(Output):
    takes_ticks = True

    def __init__(self, path: Path, sweep: Sweep, look: Look) -> None:
        self._path, self._sweep, self._look = path, sweep, look
        self._encoder: Encoder | None = None
        self._sound: Sound | None = None

    def add(self, moment: Moment) -> None:
        encoder = self._encoder or self._open(moment)
        encoder.write(moment.scene, self._look, moment.time, moment.duration)
        if self._sound:
            self._sound.write_until(moment.time)

    def finish(self) -> None:
        for part in (self._sound, self._encoder):
            if part:
                part.finish()

    def close(self) -> None:
        for part in (self._sound, self._encoder):
            if part:
                part.close()

    def _open(self, first: Moment) -> Encoder:
        sweep, source = self._sweep, self._sweep.source
        size = size_within(first.scene, _PHOTO_SIDE if source.is_still else _VIDEO_SIDE)
        fps = 1 / first.duration if source.is_still else source.fps
        self._encoder = Encoder(self._path, size, fps, provenance_of(first.scene, self._look))
        if isinstance(source, Video):
            start, last = first.scene.frame.time, sweep.frames[-1]
            seconds = float(source.times[last]) + sweep.duration_of(last) - start
            self._sound = Sound(source, start, seconds, self._encoder.container)
        return self._encoder


class Gif(Output):
    """The first seconds of the range, small, in a loop."""

    takes_ticks = True

    def __init__(self, path: Path, sweep: Sweep, look: Look) -> None:
        self._path, self._look, self._comment = path, look, ""
        self._pictures: list[PIL.Image.Image] = []
        self._times: list[float] = []
        self._end = 0.0

    def add(self, moment: Moment) -> None:
        if moment.time >= GIF_SECONDS:
            return
        self._end = min(moment.time + moment.duration, GIF_SECONDS)
        if self._times and moment.time - self._times[-1] < _GIF_STEP - 1e-6:
            return
        self._comment = self._comment or provenance_of(moment.scene, self._look)
        size = self._pictures[0].size if self._pictures else size_within(moment.scene, _GIF_SIDE)
        picture = PIL.Image.fromarray(render_into(moment.scene, self._look, size)).convert("RGB")
        palette = picture.resize((160, 160), PIL.Image.Resampling.NEAREST).quantize()
        self._pictures.append(picture.quantize(palette=palette, dither=PIL.Image.Dither.NONE))
        self._times.append(moment.time)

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
