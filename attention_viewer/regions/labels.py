"""Important and saccade points."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from attention_viewer.arrays import Array, Size
from attention_viewer.regions.features import ClassifierOptions
from attention_viewer.regions.masks import Count, Pixels, Share, StoredMasks
from attention_viewer.regions.shared_list import SharedList

Origin = Literal["click", "box", "model", "tracker"]
Coordinate = Annotated[float, Meta(ge=0, le=10**6)]


class Point(Struct, frozen=True, array_like=True, gc=False):
    x: Coordinate
    y: Coordinate
    important: bool
    origin: Origin = "click"
    stroke: Count = 0
    """Shared by the points of one stroke in a frame. A click is a stroke of its own."""


def _shared(points: Sequence[Point]) -> SharedList[Point]:
    return points if isinstance(points, SharedList) else SharedList(points)


class FrameLabels(Struct, frozen=True):
    """The points on one frame of one medium. A photo is frame 0 of itself."""

    media: str
    frame: Count
    size: tuple[Pixels, Pixels]
    points: Sequence[Point] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "points", _shared(self.points))

    @property
    def key(self) -> tuple[str, int]:
        return self.media, self.frame

    def positions(self) -> Array:
        return np.array([(point.x, point.y) for point in self.points], np.float64).reshape(-1, 2)

    def importance(self) -> Array:
        return np.array([point.important for point in self.points], bool)

    def next_stroke(self) -> int:
        """Points are only ever added at the end, so the last has the newest stroke."""
        return self.points[-1].stroke + 1 if self.points else 0

    def adding(self, points: Iterable[Point]) -> "FrameLabels":
        return replace(
            self, points=_shared(self.points) + (self._at(point, point.x, point.y) for point in points)
        )

    def without(self, indices: Iterable[int]) -> "FrameLabels":
        gone = set(indices)
        return replace(self, points=tuple(p for index, p in enumerate(self.points) if index not in gone))

    def without_suggestions(self) -> "FrameLabels":
        return replace(self, points=tuple(point for point in self.points if point.origin != "model"))

    def moved(self, indices: Iterable[int], dx: float, dy: float) -> "FrameLabels":
        points = list(self.points)
        for index in indices:
            points[index] = self._at(points[index], points[index].x + dx, points[index].y + dy)
        return replace(self, points=tuple(points))

    def at_size(self, size: Size) -> "FrameLabels":
        """The same places on a copy of the picture at another resolution."""
        if size == self.size:
            return self
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        scaled = (replace(point, x=point.x * across, y=point.y * down) for point in self.points)
        return replace(self, size=size, points=()).adding(scaled)

    def _at(self, point: Point, x: float, y: float) -> Point:
        """The point at this place, clamped to the picture."""
        return replace(
            point, x=float(min(max(x, 0), self.size[0] - 1)), y=float(min(max(y, 0), self.size[1] - 1))
        )


class LabelSet(Struct, frozen=True):
    """One kind of object: its points, and its masks."""

    id: str
    name: str
    frames: tuple[FrameLabels, ...] = ()
    """In the order in which they were first labelled, which is the one in which they are learned."""
    options: ClassifierOptions = ClassifierOptions()
    threshold: Share = 0.5
    masks: StoredMasks = StoredMasks()

    def on(self, media: str, frame: int) -> FrameLabels | None:
        return next(
            (labels for labels in self.frames if labels.frame == frame and labels.media == media), None
        )

    def with_frames(self, changed: Sequence[FrameLabels]) -> "LabelSet":
        """These frames in place of their earlier labels. A frame without points is dropped."""
        frames = {labels.key: labels for labels in (*self.frames, *changed)}
        return replace(self, frames=tuple(labels for labels in frames.values() if labels.points))

    def counts(self) -> tuple[int, int]:
        """How many important points there are, and how many saccade points."""
        important = sum(point.important for labels in self.frames for point in labels.points)
        return important, sum(len(labels.points) for labels in self.frames) - important
