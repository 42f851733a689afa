"""Areas of interest. Corners are fractions of the frame's width and height."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from attention_viewer.arrays import Array
from attention_viewer.labels.blob import Blob
from attention_viewer.labels.points import Share

Shape = Literal["rectangle", "ellipse", "polygon", "region"]

_SAME_TIME = 1e-4


class Keyframe(Struct, frozen=True):
    time: Annotated[float, Meta(ge=0, le=1e9)]
    corners: Annotated[tuple[tuple[Share, Share], ...], Meta(max_length=1000)]
    """Two opposite corners of a rectangle, ellipse or region's box, or a polygon's vertices."""


class Area(Struct, frozen=True):
    id: str
    media: str
    name: str
    shape: Shape
    keyframes: tuple[Keyframe, ...]
    """In time order. A region has one: where its object was when it was chosen."""
    classifier: Blob | None = None
    """A region's own frozen classifier."""
    threshold: Share = 0.5

    def __post_init__(self) -> None:
        counts = {len(keyframe.corners) for keyframe in self.keyframes}
        if len(counts) != 1 or not (min(counts) >= 3 if self.shape == "polygon" else min(counts) == 2):
            raise ValueError(f"the area {self.name!r} has the wrong number of corners")
        if (self.shape == "region") != (self.classifier is not None):
            raise ValueError(f"the area {self.name!r} must have a classifier if, and only if, it is a region")

    def corners_at(self, time: float) -> Array:
        """Linear between keyframes, and held before the first and after the last."""
        after = next((index for index, key in enumerate(self.keyframes) if key.time > time), None)
        if not after:
            return np.array(self.keyframes[-1 if after is None else 0].corners)
        first, second = self.keyframes[after - 1 : after + 1]
        share = (time - first.time) / (second.time - first.time)
        return np.array(first.corners) * (1 - share) + np.array(second.corners) * share

    def outline_at(self, time: float) -> Array:
        """A closed polygon, (k, 2)."""
        corners = self.corners_at(time)
        if self.shape == "polygon":
            return corners
        (left, top), (right, bottom) = corners
        if self.shape == "ellipse":
            angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
            circle = np.column_stack([np.cos(angles), np.sin(angles)])
            return corners.mean(axis=0) + circle * (right - left, bottom - top) / 2
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])

    def has_keyframe(self, time: float) -> bool:
        return any(abs(key.time - time) < _SAME_TIME for key in self.keyframes)

    def with_keyframe(self, time: float, corners: Array) -> "Area":
        keyframes = sorted([*self._others(time), keyframe(time, corners)], key=lambda key: key.time)
        return replace(self, keyframes=tuple(keyframes))

    def without_keyframe(self, time: float) -> "Area":
        """The last keyframe stays."""
        return replace(self, keyframes=self._others(time) or self.keyframes)

    def _others(self, time: float) -> tuple[Keyframe, ...]:
        return tuple(key for key in self.keyframes if abs(key.time - time) >= _SAME_TIME)


def keyframe(time: float, corners: Array) -> Keyframe:
    """A keyframe with its corners clamped to the picture."""
    return Keyframe(float(time), tuple((x, y) for x, y in np.clip(corners, 0.0, 1.0).tolist()))
