"""The training split, read into memory. The test split is never opened."""

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import PIL.Image
import polars as pl

from attention_viewer.arrays import Array, Image, shrunk, size_of

TEST_CLIPS = {
    "BQMall", "BasketballPass", "Cactus", "FourPeople", "Keiba", "Male", "ParkScene",
    "SlideEditing", "Vidyo3",
}  # fmt: skip
FOLDS = (
    {"BQSquare", "BasketballDrive", "Kimono", "KristenAndSara", "PartyScene", "Tennis", "Vidyo1", "Yan"},
    {"BQTerrace", "BasketballDrill", "BasketballDrillText", "BlowingBubbles", "Couple", "Female", "SlideShow",
     "Traffic", "Vidyo4"},
    {"ChinaSpeed", "Johnny", "Lee", "PeopleOnStreet", "RaceHorsesC", "RaceHorsesD", "Simo", "dhf1k_002"},
)  # fmt: skip
"""The training clips in three groups, with clips of the same footage together."""
TEST_PHOTOS = 100
VALIDATION_PHOTOS = 80
LARGEST = (512, 512)
GAZE_POOLING = 0.1
"""Gaze from this many seconds either side of a frame counts for it."""


@dataclass(frozen=True)
class Example:
    """A picture and where people looked at it, in fractions of its width and height."""

    image: Image
    points: Array
    is_video: bool = False


@dataclass(frozen=True)
class Clip:
    """A video thinned to about 30 frames a second."""

    name: str
    frames: list[Example]
    interval: float


def read_photos(folder: Path, leave_last: int) -> list[Example]:
    fixations = pl.read_csv(folder / "fixations.csv").partition_by("image", as_dict=True)
    paths = sorted(folder.glob("*.jpg"))
    examples = []
    for path in paths[: len(paths) - leave_last]:
        image = np.asarray(PIL.Image.open(path).convert("RGB"))
        points = fixations[(path.name,)].select("x", "y").to_numpy()
        examples.append(_example(image, points, is_video=False))
    return examples


def read_clips(data: Path) -> list[Clip]:
    paths = [path for study in ("buaa", "dhf1k") for path in sorted((data / "video" / study).glob("*.mp4"))]
    return [_read_clip(path) for path in paths if path.stem not in TEST_CLIPS]


def _read_clip(path: Path) -> Clip:
    gaze = pl.read_csv(path.with_suffix(".gaze.csv")).select("frame", "x", "y").to_numpy()
    with av.open(path) as video:
        rate = float(video.streams.video[0].average_rate or 30)
        stride = max(1, round(rate / 30))
        frames = [
            _example(
                frame.to_ndarray(format="rgb24"),
                gaze[abs(gaze[:, 0] - index) <= GAZE_POOLING * rate, 1:],
                is_video=True,
            )
            for index, frame in enumerate(video.decode(video=0))
            if index % stride == 0
        ]
    return Clip(path.stem, frames, stride / rate)


def _example(image: Image, points: Array, is_video: bool) -> Example:
    fractions = (points / size_of(image)).astype(np.float32)
    inside = ((fractions >= 0) & (fractions < 1)).all(axis=1)
    return Example(shrunk(image, LARGEST), fractions[inside], is_video)
