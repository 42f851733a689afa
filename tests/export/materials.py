"""Small sources, areas and readers for the tests of analysis and export."""

import csv
from fractions import Fraction

import av
import cv2
import numpy as np

from attention_viewer import Settings
from attention_viewer.areas.shapes import Area, keyframe
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.sources import encode_png, locate
from tests.media import write_video

SETTINGS = Settings(saliency="itti", particles=300)
INPUTS = Inputs(SETTINGS)
RATE = 44_100


def spot(x=0.25, size=(160, 96)):
    """A red disc on grey."""
    image = np.full((size[1], size[0], 3), 110, np.uint8)
    return cv2.circle(image, (round(x * size[0]), size[1] // 2), min(size) // 10, (240, 30, 30), -1)


def photo(path, image=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_png(spot() if image is None else image))
    return path


def clip(path, frames=20, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, [spot(0.25 + index / 2000) for index in range(frames)], **options)


def box(name, left, top, right, bottom, media="m"):
    return Area(name, media, name, "rectangle", (keyframe(0, np.array([(left, top), (right, bottom)])),))


def with_areas(path, *areas, **more):
    return Inputs(SETTINGS, areas={locate(path): areas}, **more)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def decoded(path):
    """Each frame's time and picture."""
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def clip_with_beep(path, codec, beep, sound_start=0.0, clock_start=0, seconds=4):
    """Ten frames a second, and mono sound from `sound_start` on that is silent until `beep`."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 10, width=160, height=96)
        audio = container.add_stream(codec, RATE, layout="mono")
        for index in range(10 * seconds):
            frame = av.VideoFrame.from_ndarray(spot(), "rgb24")
            frame.pts = index + 10 * clock_start
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        times = np.arange(round(sound_start * RATE), seconds * RATE) / RATE
        wave = 0.5 * np.sin(2 * np.pi * 880 * times) * (times >= beep)
        sound = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
        sound.sample_rate, sound.time_base = RATE, Fraction(1, RATE)
        sound.pts = round((sound_start + clock_start) * RATE)
        container.mux(audio.encode(sound))
        container.mux(audio.encode(None))
    return path
