"""Where each area lies on a frame, and how much attention it holds."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from attention_viewer.areas.shapes import Area
from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Blob
from attention_viewer.regions import RegionClassifier, find_objects

_FINER = 8
"""Mask pixels to a density cell, each way."""
_BITS = 4


@dataclass(frozen=True, eq=False)
class PlacedArea:
    """An area as it lies on one frame."""

    area: Area
    outlines: list[Array]
    """Closed polygons in fractions of the frame. A region whose object is out of sight has none."""
    mask: Array
    """uint8, 1 inside, over the whole frame on a grid finer than the density's."""
    size: float
    """The share of the frame that it covers."""
    share: float
    """Its share of the predicted attention."""


@lru_cache(32)
def stored_classifier(blob: Blob) -> RegionClassifier:
    return RegionClassifier.from_bytes(blob.data)


class AreaPlacer:
    """Remembers where each region's object was last seen, so as to follow it among others like it."""

    def __init__(self) -> None:
        self._last_seen: dict[str, Array] = {}
        self._image: Image | None = None
        self._maps: dict[Blob, Array] = {}

    def reset(self) -> None:
        self._last_seen.clear()

    def place(self, area: Area, image: Image, time: float, density: Array) -> PlacedArea:
        outlines = self._follow(area, area.classifier, image) if area.classifier else [area.outline_at(time)]
        if area.in_pixels:
            outlines = [outline / size_of(image) for outline in outlines]
            if outlines[0].min(axis=0).max() >= 1 or outlines[0].max(axis=0).min() <= 0:
                raise AttentionViewerError(
                    "The area {!r} lies outside the {}×{} picture.".format(area.name, *size_of(image))
                )
        grid = size_of(density)
        mask = _mask(outlines, (grid[0] * _FINER, grid[1] * _FINER))
        covered = cv2.resize(mask * np.uint8(255), grid, interpolation=cv2.INTER_AREA) / 255
        return PlacedArea(area, outlines, mask, float(covered.mean()), float(np.vdot(covered, density)))

    def _follow(self, area: Area, classifier: Blob, image: Image) -> list[Array]:
        if image is not self._image:
            self._image, self._maps = image, {}
        if classifier not in self._maps:
            self._maps[classifier] = stored_classifier(classifier).probability_map(image)
        if not (objects := find_objects(self._maps[classifier], area.threshold, (1, 1))):
            return []
        boxes = np.array([found.box for found in objects])
        boxes[:, 2:] += boxes[:, :2]
        last = self._last_seen.get(area.id, area.corners_at(0).ravel())
        nearest = int(np.abs(boxes - last).sum(axis=1).argmin())
        self._last_seen[area.id] = boxes[nearest]
        return objects[nearest].outlines


def _mask(outlines: list[Array], size: Size) -> Array:
    """OpenCV also fills the pixels that an edge touches, so each outline is drawn in by half a pixel."""
    mask = np.zeros(size[::-1], np.uint8)
    polygons = []
    for outline in outlines:
        pixels = outline * size
        low, extent = pixels.min(axis=0), np.maximum(np.ptp(pixels, axis=0), 1)
        polygons.append(np.round((low + (pixels - low) * (1 - 1 / extent)) * 2**_BITS).astype(np.int32))
    return cv2.fillPoly(mask, polygons, (1,), cv2.LINE_8, _BITS) if polygons else mask
