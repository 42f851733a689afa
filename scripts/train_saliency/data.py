"""The training split. The test split is never opened."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
import PIL.Image
import polars as pl

from attention_viewer.arrays import Array, Image, size_of

TEST_CLIPS = {
    "BQMall", "BasketballPass", "Cactus", "FourPeople", "Keiba", "Male", "ParkScene",
    "SlideEditing", "Vidyo3",
}  # fmt: skip
FOLDS = (
    {"BQSquare", "BasketballDrive", "Kimono", "KristenAndSara", "PartyScene", "Tennis", "Vidyo1", "Yan",
     "video02", "video12"},
    {"BQTerrace", "BasketballDrill", "BasketballDrillText", "BlowingBubbles", "Couple", "Female", "SlideShow",
     "Traffic", "Vidyo4", "video06", "video16"},
    {"ChinaSpeed", "Johnny", "Lee", "PeopleOnStreet", "RaceHorsesC", "RaceHorsesD", "Simo", "dhf1k_002",
     "video08", "video20", "video23"},
)  # fmt: skip
"""The training clips in three groups, with clips of the same footage together."""
TALKING_HEADS = {"Couple", "Female", "Johnny", "KristenAndSara", "Lee", "Simo", "Vidyo1", "Vidyo4", "Yan"}
TWINS = {"BasketballDrill", "BasketballDrillText", "RaceHorsesC", "RaceHorsesD"}
DESIGNS = ("fiwi", "gdi")
"""EyeVis is left out: its viewers had tasks, and it serves to test learning from a user's gaze."""
TEST_PHOTOS = 100
GAZE_POOLING = 0.1
"""Gaze from this many seconds either side of a frame counts for it."""


@dataclass(frozen=True)
class Example:
    """A picture and where people looked at it, in fractions of its width and height."""

    image: Image
    points: Array = field(default_factory=lambda: np.empty((0, 2), np.float32))
    name: str = ""


@dataclass(frozen=True)
class Clip:
    """A video thinned to at most about 30 frames a second."""

    name: str
    frames: list[Example]
    interval: float


def clip_weight(name: str) -> float:
    """Talking heads are easy and all alike, and twins show the same footage, so both count half."""
    return 0.5 if name in TALKING_HEADS | TWINS else 1.0


def read_stills(folder: Path, leave_last: int = 0) -> Iterator[Example]:
    table = folder / "fixations.csv"
    fixations = pl.read_csv(table).partition_by("image", as_dict=True) if table.exists() else None
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".jpg", ".png"))
    for path in paths[: len(paths) - leave_last]:
        points = fixations[(path.name,)].select("x", "y").to_numpy() if fixations else np.empty((0, 2))
        yield _example(np.asarray(PIL.Image.open(path).convert("RGB")), points, path.stem)


def read_clips(data: Path) -> Iterator[Clip]:
    for study in ("buaa", "dhf1k", "ascmn"):
        for path in sorted((data / "video" / study).glob("*.mp4")):
            if path.stem not in TEST_CLIPS:
                yield read_clip(path)


def read_clip(path: Path) -> Clip:
    table = path.with_suffix(".gaze.csv")
    gaze = pl.read_csv(table).select("frame", "x", "y").to_numpy() if table.exists() else np.empty((0, 3))
    with av.open(path) as video:
        rate = float(video.streams.video[0].average_rate or 30)
        stride = max(1, round(rate / 30))
        frames = [
            _example(
                frame.to_ndarray(format="rgb24"),
                gaze[abs(gaze[:, 0] - index) <= GAZE_POOLING * rate, 1:],
                path.stem,
            )
            for index, frame in enumerate(video.decode(video=0))
            if index % stride == 0
        ]
    return Clip(path.stem, frames, stride / rate)


def _example(image: Image, points: Array, name: str) -> Example:
    fractions = (points / size_of(image)).astype(np.float32)
    return Example(image, fractions[((fractions >= 0) & (fractions < 1)).all(axis=1)], name)
