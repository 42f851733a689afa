"""Network streams."""

import errno
import ssl
import sys
from base64 import b64encode
from collections.abc import Iterator
from itertools import chain, islice
from time import perf_counter
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

import av
import certifi
from av.container import InputContainer

from attention_viewer.errors import AttentionViewerError
from attention_viewer.sources.ffmpeg import FrameConverter, open_input
from attention_viewer.sources.locations import host_of, redacted
from attention_viewer.sources.source import Frame, Source

TIMEOUT_SECONDS = 5.0
# FFmpeg would otherwise listen for five seconds before the first frame, and stay that far behind.
_OPTIONS = {"analyzeduration": "500000", "rtsp_flags": "prefer_tcp", "tls_verify": "1"}


class Stream(Source):
    """Every frame of a stream, until it ends. A stall or a lost connection raises an error."""

    is_live = True

    def __init__(self, url: str) -> None:
        super().__init__(host_of(url), redacted(url))
        try:
            self._container = _connect(url)
        except (av.FFmpegError, OSError, ValueError) as error:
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
        self._convert = FrameConverter(self._stream, first)
        self.size = self._convert.size
        self.fps = float(self._stream.guessed_rate or 30)
        self._frames = self._timed(chain([first], decoded))

    def frames(self, start: int = 0, stop: int | None = None, stride: int = 1) -> Iterator[Frame]:
        return islice(self._frames, start, stop, stride)

    def close(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _failure(self, what: str, error: Exception) -> AttentionViewerError:
        """The original error quotes the whole URL, so only its cause is passed on."""
        stalled = isinstance(error, av.error.ExitError)
        cause = f"nothing arrived for {TIMEOUT_SECONDS:g} seconds" if stalled else _cause(error)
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
        except (av.FFmpegError, OSError) as error:
            if error.errno != errno.EIO:
                raise self._failure("Lost", error) from None
            # FFmpeg reports so the end of an HTTP response of unstated length.
            yield from self._stream.decode(None)

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[Frame]:
        time, last = 0.0, None
        for index, frame in enumerate(frames):
            frame.time_base = self._stream.time_base  # Old PyAV leaves the last frames without one.
            stamp = perf_counter() if self._has_no_clock else frame.time
            if index:
                step = stamp - last if stamp is not None and last is not None else 0
                time += step if 0 < step < TIMEOUT_SECONDS else 1 / self.fps  # Senders' clocks jump.
            last = stamp
            yield Frame(index, time, self._convert(frame), ref=self.ref(index))


def _connect(url: str) -> InputContainer:
    options = dict(_OPTIONS)
    if sys.platform != "linux":  # There, FFmpeg asks the system which certificates to trust.
        return open_input(url, options, timeout=TIMEOUT_SECONDS)
    # PyAV's own TLS library looks for them where only Red Hat keeps them.
    options["ca_file"] = _trusted_certificates()
    if not (url.lower().startswith("https:") and ".m3u8" in url.lower()):
        return open_input(url, options, timeout=TIMEOUT_SECONDS)
    # FFmpeg does not pass the certificates on to a playlist's segments, so Python fetches those.
    options |= {"http_persistent": "0", "http_multiple": "0"}
    return open_input(url, options, timeout=TIMEOUT_SECONDS, io_open=_Download)


def _trusted_certificates() -> str:
    return ssl.get_default_verify_paths().cafile or certifi.where()


class _Download:
    """One HTTPS response, as the file that PyAV's `io_open` wants."""

    def __init__(self, url: str, flags: int, options: dict[str, Any]) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise OSError(errno.EPROTONOSUPPORT, "encrypted playlists are not supported")
        request = Request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
        if parts.username:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            request.add_unredirected_header("Authorization", f"Basic {b64encode(login).decode()}")
        if "end_offset" in options:
            request.add_header("Range", f"bytes={options.get('offset', 0)}-{int(options['end_offset']) - 1}")
        context = ssl.create_default_context(cafile=_trusted_certificates())
        response = urlopen(request, timeout=TIMEOUT_SECONDS, context=context)
        self.read, self.close = response.read, response.close


def _cause(error: Exception) -> str:
    reason = getattr(error, "reason", error)
    if isinstance(reason, ssl.SSLCertVerificationError):
        return "its certificate is not trusted"
    return reason if isinstance(reason, str) else getattr(reason, "strerror", None) or type(reason).__name__
