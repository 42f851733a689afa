"""A video's sound, cut to a range and kept in step with its pictures."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import OutputContainer

from attention_viewer.arrays import Array
from attention_viewer.sources.video import Video, open_container

_RATE = 48_000
_SLACK = _RATE // 50
"""Time stamps are rounded, so a smaller gap or overlap than this is none."""


class Sound:
    """Encoded afresh as stereo AAC: the one format that all players take, and exact at both cuts."""

    def __init__(self, video: Video, start: float, seconds: float, output: OutputContainer) -> None:
        self._video, self._output = video, output
        self._start, self._length = video.start_time + start, round(seconds * _RATE)
        self._written = 0
        self._input = open_container(video.path)
        self._pieces = self._decoded()
        self._ahead = next(self._pieces, None)
        self._stream = None
        if self._ahead and self._ahead[0] < self._length:
            self._stream = output.add_stream("aac", _RATE, layout="stereo", bit_rate=160_000)

    def write_until(self, time: float) -> None:
        end = min(round(time * _RATE), self._length)
        while self._stream and self._ahead and self._written < end:
            position, samples = self._ahead
            gap = position - self._written
            if gap > (_SLACK if self._written else 0):
                self._write(np.zeros((2, min(gap, _RATE)), np.float32))
                continue
            self._write(samples[:, -gap:] if -gap > (_SLACK if self._written else 0) else samples)
            self._ahead = next(self._pieces, None)

    def finish(self) -> None:
        self.write_until(self._length / _RATE)
        if self._stream:
            self._output.mux(self._stream.encode(None))

    def close(self) -> None:
        self._input.close()

    def _write(self, samples: Array) -> None:
        samples = np.nan_to_num(samples[:, : self._length - self._written])
        if self._stream and samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), self._written
            self._written += frame.samples
            self._output.mux(self._stream.encode(frame))

    def _decoded(self) -> Iterator[tuple[int, Array]]:
        """Stereo samples, each lot after its position in the output."""
        form, position, resampler = None, 0, av.AudioResampler()
        for frame in self._frames():
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", "stereo", _RATE)
            if frame.time is not None:
                position = round((frame.time - self._start) * _RATE)
            for converted in resampler.resample(frame):
                yield position, converted.to_ndarray()
                position += converted.samples

    def _frames(self) -> Iterator[av.AudioFrame]:
        stream = self._input.streams.best("audio")
        if not isinstance(stream, av.AudioStream):
            return
        if self._start - self._video.start_time > 2:
            with suppress(av.FFmpegError):  # Reading from the top is only slower.
                self._input.seek(round((self._start - 2) * av.time_base))
        # The source has reported a file that is cut short. PyAV's IndexError comes at the end of a file
        # in which damage looks like a new stream.
        with suppress(av.FFmpegError, IndexError):
            for packet in self._input.demux(stream):
                try:
                    yield from stream.decode(packet)
                except (av.FFmpegError, ValueError):
                    self._video.report(f"Some of the sound of {self._video.name} cannot be decoded.")
