"""The timestamps of a video file's frames, found without decoding them."""

from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer

from attention_viewer.arrays import Array

DEMUX_ERRORS = (av.FFmpegError, IndexError)
"""PyAV raises the second when damage makes a stream appear that the header did not list."""


@dataclass(frozen=True)
class VideoIndex:
    stamps: Array
    """Each frame's timestamp, in display order."""
    keyframes: Array
    """The timestamps at which decoding can start."""
    times: Array
    counted: bool
    """The file has no usable timestamps: `stamps` only counts, and decoding must start from the top."""
    cut_short: bool


def index_video(container: InputContainer, stream: av.VideoStream) -> VideoIndex:
    stamps, keyframes, packets, cut_short = _scan(container, stream)
    rate = float(stream.guessed_rate or stream.average_rate or 30)
    # AVI stores decoding order only, so its timestamps are wrong once frames are reordered.
    reordered_avi = container.format.name == "avi" and stream.codec_context.has_b_frames
    if reordered_avi or None in stamps or len(set(stamps)) < len(stamps) or not stream.time_base:
        count = np.arange(len(stamps))
        return VideoIndex(count, count[:1], count / rate, True, cut_short)
    ordered = np.sort(np.array(stamps, dtype=np.int64))
    if keyframes:  # A recording that starts in mid-stream has frames that cannot be decoded.
        ordered = ordered[ordered >= keyframes[0]]
    base = stream.time_base
    times = (ordered - ordered[:1]) * float(base.numerator) / base.denominator
    if len(times) and container.format.name != "avi":
        cut_short |= packets < stream.frames or _ends_early(container, stream, ordered)
    return VideoIndex(ordered, np.sort(np.array(keyframes, dtype=np.int64)), times, False, cut_short)


def _scan(container: InputContainer, stream: av.VideoStream) -> tuple[list[int | None], list[int], int, bool]:
    stamps: list[int | None] = []
    keyframes: list[int] = []
    packets, broken = 0, False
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
    except DEMUX_ERRORS:
        return stamps, keyframes, packets, True
    return stamps[:-1] if broken else stamps, keyframes, packets, broken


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
