"""The timestamps of a video file's frames, found without decoding them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer

from attention_viewer.arrays import Array
from attention_viewer.sources.ffmpeg import DEMUX_ERRORS

Stamped = tuple[int, av.VideoFrame]

_DEEPEST_REORDERING = 16
"""No codec moves a frame further than this between decoding and display."""
_LONG_FRAME = 0.125
_LONGEST_BROADCAST_GAP = 10.0
"""In MPEG streams a longer pause is a jump of the sender's clock, as where two recordings were joined."""


@dataclass(frozen=True)
class VideoIndex:
    stamps: Array
    """Each frame's timestamp, in display order."""
    keyframes: Array
    """The timestamps at which decoding can start."""
    times: Array
    end: float | None
    """When the last frame ends, if the file says."""
    counted: bool
    """The file has no usable timestamps: `stamps` only counts, and decoding must start from the top."""
    doubtful: bool
    """The packets' order does not fit the codec, so a packet's stamp may be its neighbour's."""
    cut_short: bool

    def in_order(self, frames: Iterable[Stamped], wanted_from: list[float]) -> Iterator[Stamped]:
        """A decoder gives pictures in the right order even where their stamps are mixed up, so sort those.

        Frames wait only while a stamp before theirs is due. `wanted_from[0]` is where skipping ends.
        """
        waiting: list[Stamped] = []
        due = None
        for stamp, frame in frames:
            waiting.append((stamp, frame))
            places = self.stamps.searchsorted([each for each, _ in waiting])
            due = int(places[0]) if due is None else max(due, int(self.stamps.searchsorted(wanted_from[0])))
            if places.max() < due + len(waiting) or len(waiting) > _DEEPEST_REORDERING:
                yield from _restamped(waiting)
                waiting, due = [], max(due, int(places.max()) + 1)
        yield from _restamped(waiting)


def index_video(container: InputContainer, stream: av.VideoStream) -> VideoIndex:
    stamps, keyframes, packets, last_length, cut_short = _scan(container, stream)
    rate = float(stream.guessed_rate or stream.average_rate or 30)
    reorders = bool(stream.codec_context.has_b_frames)
    # AVI stores decoding order only, so its timestamps are wrong once frames are reordered.
    if (container.format.name == "avi" and reorders) or not stream.time_base or not _are_usable(stamps):
        count = np.arange(len(stamps))
        return VideoIndex(count, count[:1], count / rate, None, True, False, cut_short)
    ordered = np.sort(np.array(stamps, dtype=np.int64))
    doubtful = reorders == np.array_equal(ordered, np.array(stamps))
    if keyframes:  # A recording that starts in mid-stream has frames that cannot be decoded.
        ordered = ordered[ordered >= keyframes[0]]
    base = stream.time_base
    times = (ordered - ordered[:1]) * float(base.numerator) / base.denominator
    if container.format.name in ("mpegts", "mpeg") and len(times):
        steps = np.diff(times, prepend=0)
        times = times - np.cumsum(np.where(steps > _LONGEST_BROADCAST_GAP, steps - 1 / rate, 0))
    if len(times) and container.format.name != "avi":
        cut_short |= packets < stream.frames or _ends_early(container, stream, ordered)
    end = _end(container, stream, float(times[-1]), float(last_length * base)) if len(times) else None
    return VideoIndex(ordered, np.sort(np.array(keyframes, np.int64)), times, end, False, doubtful, cut_short)


def _end(container: InputContainer, stream: av.VideoStream, last: float, length: float) -> float | None:
    """MP4 gives packets their lengths in decoding order, so a long last frame may have its neighbour's."""
    if length <= _LONG_FRAME:
        return last + length if length > 0 else None
    stated = float((stream.duration or 0) * (stream.time_base or 0)), (container.duration or 0) / av.time_base
    return min(end for end in (last + length, *stated) if end > last)


def _restamped(frames: list[Stamped]) -> Iterator[Stamped]:
    return zip(sorted(stamp for stamp, _ in frames), (frame for _, frame in frames), strict=True)


def _are_usable(stamps: list[int | None]) -> bool:
    """They are not if some are missing or repeat, or if the clock goes back in the middle."""
    if None in stamps or len(set(stamps)) < len(stamps):
        return False
    moved = np.abs(np.argsort(np.array(stamps, np.int64)) - np.arange(len(stamps)))
    return bool(
        moved.max(initial=0) <= 4 * _DEEPEST_REORDERING
        and np.sum(moved > _DEEPEST_REORDERING) <= len(stamps) / 8
    )


def _scan(
    container: InputContainer, stream: av.VideoStream
) -> tuple[list[int | None], list[int], int, int, bool]:
    """The stamps, the keyframes, the number of packets, the last frame's length, and whether it broke off."""
    stamps: list[int | None] = []
    keyframes: list[int] = []
    packets, broken, last = 0, False, (-(2**63), 0)
    try:
        for packet in container.demux(stream):
            if not packet.size:
                continue
            packets += 1
            broken = packet.is_corrupt
            if packet.is_keyframe and packet.pts is not None:
                keyframes.append(packet.pts)
            if not packet.is_discard:
                stamps.append(packet.pts)
                last = max(last, (packet.pts or 0, packet.duration or 0))
    except DEMUX_ERRORS:
        return stamps, keyframes, packets, last[1], True
    return stamps[:-1] if broken else stamps, keyframes, packets, last[1], broken


def _ends_early(container: InputContainer, stream: av.VideoStream, stamps: Array) -> bool:
    """Matroska states no frame count, only a duration, which sound may lengthen."""
    if stream.frames or len(stamps) < 2:
        return False
    if stated := stream.metadata.get("DURATION"):
        try:
            duration = sum(float(part) * 60**power for power, part in enumerate(reversed(stated.split(":"))))
        except ValueError:
            return False
    elif container.duration and len(container.streams) == 1:
        duration = container.duration / av.time_base
    else:
        return False
    unit = float(stream.time_base or 0)
    return bool((stamps[-1] + 2 * np.diff(stamps).max()) * unit + 0.1 < duration)
