"""A mask of one object, packed small, and the masks that a label set has on its frames."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from attention_viewer.arrays import Array, Box, Size, resized, size_of
from attention_viewer.sources.source import MAX_PIXELS

Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Pixels = Annotated[int, Meta(ge=1, le=10**6)]
Share = Annotated[float, Meta(ge=0, le=1)]

DOUBTFUL = 0.5
"""A carried mask with less confidence than this wants a look."""


class Mask(Struct, frozen=True, array_like=True, gc=False):
    size: tuple[Pixels, Pixels]
    """The picture's."""
    box: tuple[Count, Count, Count, Count] = (0, 0, 0, 0)
    area: Count = 0
    packed: bytes = b""
    """The box's rows as bits, each XORed with the one above, and deflated."""

    def __post_init__(self) -> None:
        (width, height), (left, top, right, bottom) = self.size, self.box
        if width * height > MAX_PIXELS or not (left <= right <= width and top <= bottom <= height):
            raise ValueError("a mask does not fit its picture")

    def __bool__(self) -> bool:
        return self.area > 0

    @property
    def is_sound(self) -> bool:
        """Whether what was read from a file unpacks. That may raise `zlib.error` or `ValueError` too."""
        return not self or np.count_nonzero(self._unpacked()) == self.area

    @classmethod
    def of(cls, pixels: Array, corner: tuple[int, int] = (0, 0), size: Size | None = None) -> "Mask":
        """From bool pixels: the whole picture's, or those from `corner` on in a picture of `size`."""
        size = size or size_of(pixels)
        if not pixels.any():
            return cls(size)
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(pixels).view(np.uint8))
        inside, left, top = pixels[y : y + height, x : x + width], corner[0] + x, corner[1] + y
        bits = np.packbits(inside, axis=1)
        bits[1:] ^= bits[:-1].copy()
        box = left, top, left + width, top + height
        return cls(size, box, int(np.count_nonzero(inside)), zlib.compress(bits.tobytes()))

    def pixels(self, box: Box | None = None) -> Array:
        """bool: the part in `box`, which is by default the whole picture."""
        left, top, right, bottom = box = box or (0, 0, *self.size)
        found = np.zeros((bottom - top, right - left), bool)
        if self and (shared := overlap(box, self.box)):
            found[slices(shared, box)] = self._unpacked()[slices(shared, self.box)]
        return found

    def shares(self, box: Box, grid: Size) -> Array:
        """How much it holds of each cell of a grid over `box`."""
        return resized(self.pixels(box).view(np.uint8) * np.uint8(255), grid) * np.float32(1 / 255)

    def holds(self, points: Array) -> Array:
        """For each of (k, 2) points in the picture."""
        columns, rows = points.astype(np.intp).T
        return self.pixels()[rows, columns]

    def at_size(self, size: Size) -> "Mask":
        """The same place on a copy of the picture at another resolution."""
        if size == self.size:
            return self
        return Mask.of(resized(self.pixels().view(np.uint8) * np.uint8(255), size) > 127)

    def shared(self, other: "Mask") -> int:
        """How many pixels both hold."""
        box = overlap(self.box, other.box)
        return int(np.count_nonzero(self.pixels(box) & other.pixels(box))) if box else 0

    def iou(self, other: "Mask") -> float:
        both = self.shared(other)
        return both / max(self.area + other.area - both, 1)

    def without(self, others: Iterable["Mask"]) -> "Mask":
        if not (touching := [other for other in others if self.shared(other)]):
            return self
        kept = self.pixels(self.box) & ~united(touching, self.size).pixels(self.box)
        return Mask.of(kept, self.box[:2], self.size)

    def _unpacked(self) -> Array:
        left, top, right, bottom = self.box
        shape = bottom - top, (right - left + 7) // 8
        bits = np.frombuffer(zlib.decompressobj().decompress(self.packed, shape[0] * shape[1]), np.uint8)
        rows = np.bitwise_xor.accumulate(bits.reshape(shape), axis=0)
        return np.unpackbits(rows, axis=1, count=right - left).view(bool)


def united(masks: Iterable[Mask], size: Size) -> Mask:
    if len(masks := list(filter(None, masks))) < 2:
        return masks[0] if masks else Mask(size)
    boxes = np.array([mask.box for mask in masks])
    left, top, right, bottom = box = (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())
    pixels = np.zeros((bottom - top, right - left), bool)
    for mask in masks:
        pixels[slices(mask.box, box)] |= mask.pixels(mask.box)
    return Mask.of(pixels, (left, top), size)


def iou(first: Array, second: Array) -> float:
    """Of two bool arrays."""
    return int(np.count_nonzero(first & second)) / max(1, int(np.count_nonzero(first | second)))


def overlap(first: Box, second: Box) -> Box | None:
    box = (
        max(first[0], second[0]),
        max(first[1], second[1]),
        min(first[2], second[2]),
        min(first[3], second[3]),
    )
    return box if box[0] < box[2] and box[1] < box[3] else None


def slices(box: Box, within: Box = (0, 0, 0, 0)) -> tuple[slice, slice]:
    """The rows and columns of `box`, in an array that covers `within`."""
    return np.s_[box[1] - within[1] : box[3] - within[1], box[0] - within[0] : box[2] - within[0]]


def around(box: Box, margin: float, size: Size) -> Box:
    """Grown by `margin` pixels, as far as the picture reaches."""
    left, top, right, bottom = (
        round(edge + sign * margin) for edge, sign in zip(box, (-1, -1, 1, 1), strict=True)
    )
    return max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])


class StoredMask(Struct, frozen=True, array_like=True, gc=False):
    """One object on one frame. An accepted mask that is empty says that the object is not there."""

    media: str
    track: Count
    """The same for one individual throughout a clip."""
    frame: Count
    mask: Mask
    confidence: Share | None = None
    """A carried mask's. An accepted one has none."""
    is_spread: bool = False
    """Whether the frames around an accepted mask have been carried from it as it now is."""

    @property
    def key(self) -> tuple[str, int, int]:
        return self.media, self.track, self.frame

    @property
    def is_accepted(self) -> bool:
        return self.confidence is None

    @property
    def is_doubtful(self) -> bool:
        return self.confidence is not None and self.confidence < DOUBTFUL


class StoredMasks(Struct, frozen=True, dict=True):
    """A label set's. They are in the order of their keys, so that an edit changes one run of them."""

    items: tuple[StoredMask, ...] = ()

    @cached_property
    def by_frame(self) -> dict[tuple[str, int], list[StoredMask]]:
        found = defaultdict(list)
        for stored in self.items:
            found[stored.media, stored.frame].append(stored)
        return dict(found)

    @cached_property
    def media(self) -> set[str]:
        return {stored.media for stored in self.items}

    @cached_property
    def carried_media(self) -> set[str]:
        return {stored.media for stored in self.items if not stored.is_accepted}

    @cached_property
    def accepted_frames(self) -> dict[tuple[str, int], tuple[Mask, ...]]:
        """Those on which every mask is accepted."""
        return {
            key: tuple(stored.mask for stored in here)
            for key, here in self.by_frame.items()
            if all(stored.is_accepted for stored in here)
        }

    def on(self, media: str, frame: int) -> list[StoredMask]:
        return self.by_frame.get((media, frame), [])

    def changed(self, added: Iterable[StoredMask] = (), removed: Iterable[StoredMask] = ()) -> "StoredMasks":
        """A mask that is added takes the place of its track's on that frame."""
        gone = {stored.key for stored in removed}
        kept = {stored.key: stored for stored in self.items if stored.key not in gone}
        kept |= {stored.key: stored for stored in added}
        items = tuple(kept[key] for key in sorted(kept))
        return self if items == self.items else replace(self, items=items)
