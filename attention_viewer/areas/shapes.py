"""Areas of interest, and how they move."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from attention_viewer.arrays import Array
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.files import Blob
from attention_viewer.regions.masks import Share

Shape = Literal["rectangle", "ellipse", "polygon", "region"]

_SAME_TIME = 1e-4
_FARTHEST = 1e6


class Keyframe(Struct, frozen=True):
    time: Annotated[float, Meta(ge=0, le=1e9)]
    corners: Annotated[tuple[tuple[Share, Share], ...], Meta(max_length=1000)]
    """Two opposite corners of a rectangle, ellipse or region's box, or a polygon's vertices."""


class Area(Struct, frozen=True, omit_defaults=True):
    """A named part of the picture. Make one with `Area.rectangle`, `Area.ellipse` or `Area.polygon`.

    Those take pixels from the top left. The window's areas are in fractions of the frame's width and height.

    Raises:
        AttentionViewerError: If the name is empty, or the corners enclose less than a pixel.

    Example:
        >>> Area.rectangle("Logo", left=80, top=60, right=290, bottom=125)
        <Area 'Logo': rectangle from (80, 60) to (290, 125)>
    """

    id: str
    media: str
    name: str
    shape: Shape
    keyframes: tuple[Keyframe, ...]
    """In time order. A region has one: where its object was when it was chosen."""
    classifier: Blob | None = None
    """A region's own frozen classifier."""
    threshold: Share = 0.5
    in_pixels: bool = False

    @classmethod
    @public
    def rectangle(cls, name: str, left: float, top: float, right: float, bottom: float) -> "Area":
        return cls._of_pixels(name, "rectangle", [(left, top), (right, bottom)])

    @classmethod
    @public
    def ellipse(cls, name: str, left: float, top: float, right: float, bottom: float) -> "Area":
        """The ellipse that fills this box."""
        return cls._of_pixels(name, "ellipse", [(left, top), (right, bottom)])

    @classmethod
    @public
    def polygon(cls, name: str, points: ArrayLike) -> "Area":
        """`points` are three or more corners, (k, 2), x and then y."""
        return cls._of_pixels(name, "polygon", points)

    @classmethod
    def _of_pixels(cls, name: str, shape: Shape, points: ArrayLike) -> "Area":
        if not (isinstance(name, str) and name.strip()):
            raise AttentionViewerError(f"An area needs a name, not {name!r:.40}.")
        try:
            corners = np.array(points, float)
        except (TypeError, ValueError):
            corners = np.empty(0)
        if corners.ndim != 2 or corners.shape[1] != 2 or not (np.abs(corners) <= _FARTHEST).all():
            raise AttentionViewerError(
                f"The corners of {name!r} must be x and y in pixels, not {points!r:.60}."
            )
        if shape == "polygon" and len(corners) < 3:
            raise AttentionViewerError(f"The polygon {name!r} needs three or more corners.")
        extent = np.ptp(corners, axis=0) if shape == "polygon" else corners[1] - corners[0]
        if extent.min() < 0:
            raise AttentionViewerError(f"{name!r} must have right after left, and bottom below top.")
        if extent.min() < 1 or corners.max() <= 1:
            raise AttentionViewerError(f"{name!r} covers no more than a pixel. Give pixels, not fractions.")
        return cls(
            name, "", name, shape, (Keyframe(0.0, tuple(map(tuple, corners.tolist()))),), in_pixels=True
        )

    def __repr__(self) -> str:
        corners = self.corners_at(0)
        ends = "from ({:g}, {:g}) to ({:g}, {:g})".format(*corners.min(axis=0), *corners.max(axis=0))
        return f"<Area {self.name!r}: {self.shape} {ends}>"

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


def checked_areas(areas: Iterable[Area] | Area) -> tuple[Area, ...]:
    """A caller's areas, whose figures are then known by name."""
    found = tuple(areas) if isinstance(areas, Iterable) else (areas,)
    if not all(isinstance(area, Area) for area in found):
        raise AttentionViewerError('Areas are made as in Area.rectangle("Logo", left, top, right, bottom).')
    if twice := [name for name, times in Counter(area.name for area in found).items() if times > 1]:
        raise AttentionViewerError(f"Two areas are named {twice[0]!r}. Give each a name of its own.")
    return found
