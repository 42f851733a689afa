"""Network streams."""

import errno
from collections.abc import Iterator
from itertools import chain, islice
from time import perf_counter

import av

from attention_viewer.errors import AttentionViewerError
from attention_viewer.sources.addresses import redacted
from attention_viewer.sources.base import Frame, Source
from attention_viewer.sources.ffmpeg import open_input
from attention_viewer.sources.upright import Upright

TIMEOUT_SECONDS = 5.0
# FFmpeg would otherwise listen for five seconds before the first frame, and stay that far behind.
_OPTIONS = {"analyzeduration": "500000", "rtsp_flags": "prefer_tcp", "tls_verify": "1"}


class Stream(Source):
    """Every frame of a stream, until it ends. A stall or a lost connection raises an error."""

    is_live = True

    def __init__(self, url: str) -> None:
        super().__init__(redacted(url), redacted(url))
        try:
            self._container = open_input(url, _OPTIONS, TIMEOUT_SECONDS)
        except av.FFmpegError as error:
            raise self._failure("Cannot open", error) from None
        try:
            if not self._container.streams.video:
                raise AttentionViewerError(f"{self.name} holds no video.")
            self._stream = self._container.streams.video[0]
            decoded = self._decode()
            if (first := next(decoded, None)) is None:
                raise AttentionViewerError(f"{self.name} ended before its first frame.")
        except BaseException:
            self._container.close()
            raise
        self._has_no_clock = self._container.format.name == "mpjpeg"  # FFmpeg makes up its timestamps.
        self.is_paced = self._has_no_clock or not url.lower().startswith(("http", "file"))
        self._upright = Upright(self._stream, first)
        self.size = self._upright.size
        self.fps = float(self._stream.guessed_rate or 30)
        self._frames = self._timed(chain([first], decoded))

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        return islice(self._frames, start, stop)

    def close(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _failure(self, what: str, error: av.FFmpegError) -> AttentionViewerError:
        """The original error quotes the whole URL, so only its cause is passed on."""
        stalled = isinstance(error, av.error.ExitError)
        cause = f"nothing arrived for {TIMEOUT_SECONDS:g} seconds" if stalled else error.strerror
        return AttentionViewerError(f"{what} {self.name} ({cause}).")

    def _decode(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                try:
                    yield from self._stream.decode(packet)
                except av.InvalidDataError:
                    self.report(f"{self.name} sent damaged frames, which were skipped.")
        except IndexError:  # See `DEMUX_ERRORS`.
            raise AttentionViewerError(f"Lost {self.name} (its contents changed).") from None
        except av.FFmpegError as error:
            if error.errno != errno.EIO:
                raise self._failure("Lost", error) from None
            # FFmpeg reports so the end of an HTTP response of unstated length.
            yield from self._stream.decode(None)

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[Frame]:
        time, last = 0.0, None
        for index, frame in enumerate(frames):
            stamp = perf_counter() if self._has_no_clock else frame.time
            if index:
                step = stamp - last if stamp is not None and last is not None else 0
                time += step if 0 < step < TIMEOUT_SECONDS else 1 / self.fps  # Senders' clocks jump.
            last = stamp
            yield Frame(index, time, self._upright(frame))
