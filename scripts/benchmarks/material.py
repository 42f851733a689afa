"""Clips and photos for the benchmarks. Grain makes them as hard to decode as footage."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from attention_viewer import open_source
from attention_viewer.arrays import Image, Size
from attention_viewer.export.pictures import encode_jpeg
from attention_viewer.sources import list_folder

FPS = 30
LOOP_SECONDS = 5


def pictures(data: Path | None, size: Size, step: int = 1) -> Iterator[Image]:
    random = np.random.default_rng(0)
    texture = cv2.GaussianBlur(random.integers(0, 60, (*size[::-1], 3), np.uint8), (0, 0), 1)
    with open_source(data / "footage/bottle-detection.mp4" if data else "demo") as source:
        for index in range(0, len(source), step):
            yield cv2.add(cv2.resize(source[index].image, size), np.roll(texture, 3 * index, axis=1))


def write_clip(path: Path, data: Path | None, size: Size, seconds: int, fps: int = FPS) -> Path:
    """A few seconds are encoded, and their packets repeated."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "veryfast"}, width=size[0], height=size[1])
        packets = []
        for image in islice(pictures(data, size), min(LOOP_SECONDS, seconds) * FPS):
            packets += stream.encode(av.VideoFrame.from_ndarray(image, "rgb24"))
        packets += stream.encode(None)
        for start in range(0, seconds * fps, len(packets)):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts = packet.pts + start, packet.dts + start
                container.mux(copy)
    return path


def write_photos(folder: Path, data: Path | None, count: int) -> Path:
    if data:
        files = (path.read_bytes() for path in map(Path, list_folder(data / "images/osie").photos))
    else:
        files = (encode_jpeg(image) for image in pictures(None, (800, 600), step=3))
    folder.mkdir()
    for number, content in enumerate(islice(cycle(files), count)):
        (folder / f"{number}.jpg").write_bytes(content)
    return folder
