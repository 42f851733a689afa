"""Masks as polygons that have no holes, and polygons as masks."""

from collections.abc import Sequence

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.regions.masks import Mask

_TOLERANCE = 0.6
"""How far, in pixels, a polygon may cut a corner. Following every step would leave too many points to edit.
"""
_MOST_SAMPLES = 16_000_000
_BITS = 4


def polygons_of(mask: Mask) -> list[Array]:
    """One for each part, (n, 2), through the middles of its edge pixels. A slit leads to each hole."""
    contours, tree = cv2.findContours(
        mask.pixels(mask.box).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    rings = [cv2.approxPolyDP(contour, _TOLERANCE, True)[:, 0] + mask.box[:2] for contour in contours]
    parts = {number: [ring] for number, ring in enumerate(rings) if tree[0, number, 3] < 0}
    for number, ring in enumerate(rings):
        if number not in parts:
            parts[tree[0, number, 3]].append(ring)
    whole = sorted(map(joined, parts.values()), key=len, reverse=True)
    return [np.resize(polygon, (max(len(polygon), 3), 2)) for polygon in whole]  # Readers want three points.


def joined(rings: Sequence[Array]) -> Array:
    """One polygon that goes out to each further ring, round it, and back by the same way."""
    polygon = rings[0]
    for ring in rings[1:]:
        near = np.abs(polygon - ring.mean(axis=0)).sum(axis=1).argmin()
        entry = np.abs(ring - polygon[near]).sum(axis=1).argmin()
        near = np.abs(polygon - ring[entry]).sum(axis=1).argmin()
        polygon = np.vstack([polygon[: near + 1], ring[entry:], ring[: entry + 1], polygon[near:]])
    return polygon


def filled(polygon: Array, size: Size, has_edge: bool) -> Mask:
    """With `has_edge`, points are pixels, and the edge counts, as in labelme. Otherwise they are corners."""
    polygon = np.clip(polygon, -1e6, 1e6)
    low, high = (
        np.clip(each, 0, size).astype(int) for each in (polygon.min(axis=0), polygon.max(axis=0) + 2)
    )
    if (high <= low).any():
        return Mask(size)
    width, height = (high - low).tolist()
    scale = 1 if has_edge else int(np.clip(np.sqrt(_MOST_SAMPLES / (width * height)), 1, 8))
    canvas = np.zeros((scale * height, scale * width), np.uint8)
    places = np.floor(polygon) - low if has_edge else (polygon - low) * scale - 0.5
    cv2.fillPoly(canvas, [np.rint(places * 2**_BITS).astype(np.int32)], (255,), shift=_BITS)
    pixels = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA) > 127
    return Mask.of(pixels, (int(low[0]), int(low[1])), size)
