"""What is made from a probability map: separate objects, a cut-out and a score for ranking."""

from dataclasses import dataclass

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.regions.masks import Mask, slices

_SMALLEST_SHARE = 0.0005
_MOST_OBJECTS = 100
_BRIDGE = 0.04
"""Half the widest gap within one object, as a share of the largest part's side."""
_MATCH_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class FoundObject:
    area: float
    """The share of the frame that it covers."""
    score: float
    """Its mean probability."""
    box: tuple[float, float, float, float]
    """Left, top, width and height, in image pixels."""
    outlines: list[Array]
    """Closed polygons, float32 (n, 2) in image pixels: the outer edge, then any holes and further parts."""


def at_size(probability: Array, size: Size) -> Array:
    """A map stretched over an image of this size."""
    if size_of(probability) == size:
        return probability
    stretched = cv2.resize(probability, size, interpolation=cv2.INTER_LINEAR)
    return np.clip(stretched, 0, 1, out=stretched)


def find_objects(probability: Array, threshold: float, size: Size) -> list[FoundObject]:
    """The separate regions above the threshold, largest first. Specks are left out."""
    found, smallest = [], _SMALLEST_SHARE * probability.size
    for inside, (left, top) in separate(probability > threshold, smallest)[:_MOST_OBJECTS]:
        window = probability[top : top + len(inside), left : left + inside.shape[1]]
        score = cv2.mean(window, inside.view(np.uint8))[0]
        found.append(outlined(inside, (left, top), size_of(probability), size, score, smallest))
    return found


def masks_of(probability: Array, threshold: float, size: Size) -> list[tuple[Mask, float]]:
    """The same objects as masks of an image of `size`, each with its mean probability."""
    full = at_size(probability, size)
    found = []
    for inside, corner in separate(full > threshold, _SMALLEST_SHARE * full.size)[:_MOST_OBJECTS]:
        mask = Mask.of(inside, corner, size)
        found.append((mask, cv2.mean(full[slices(mask.box)], inside.view(np.uint8))[0]))
    return found


def separate(mask: Array, smallest: float = 0) -> list[tuple[Array, tuple[int, int]]]:
    """Each object's bool pixels and their corner, largest first. Parts that all but touch are one object."""
    across, down, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not (mask := mask[down : down + height, across : across + width]).size:
        return []
    count, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    if count > 2:
        distances = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)
        near = distances <= _BRIDGE * np.sqrt(stats[1:, cv2.CC_STAT_AREA].max())
        count, numbers, stats, _ = cv2.connectedComponentsWithStats(near.view(np.uint8), connectivity=8)
    found = []
    for number in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= smallest):
        left, top, width, height, _ = stats[number].tolist()
        window = np.s_[top : top + height, left : left + width]
        inside = (numbers[window] == number) & mask[window]
        x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
        if (area := np.count_nonzero(inside)) >= smallest:
            found.append((area, inside[y : y + height, x : x + width], (across + left + x, down + top + y)))
    return [each[1:] for each in sorted(found, key=lambda each: -each[0])]


def outlined(
    inside: Array, corner: tuple[int, int], grid: Size, size: Size, score: float, smallest_hole: float = 0
) -> FoundObject:
    """From bool pixels that lie at `corner` of a `grid` over an image of `size`."""
    scale = np.divide(size, grid).astype(np.float32)
    contours, tree = cv2.findContours(inside.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(contour) for contour in contours]
    kept = [n for n in np.argsort(areas)[::-1] if tree[0, n, 3] < 0 or areas[n] >= smallest_hole]
    outlines = [(contours[n].reshape(-1, 2) + corner + 0.5).astype(np.float32) * scale for n in kept]
    x, y, across, down = (np.array([corner, size_of(inside)]) * scale).ravel().tolist()
    return FoundObject(np.count_nonzero(inside) / (grid[0] * grid[1]), score, (x, y, across, down), outlines)


def cut_out(image: Image, probability: Array, threshold: float) -> Array:
    """uint8 RGBA of the image's size. The transparent part is black, so it gives nothing away."""
    inside = (at_size(probability, size_of(image)) > threshold).view(np.uint8)
    rgba = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    return cv2.bitwise_and(rgba, rgba, mask=inside)


def match_score(probability: Array) -> float:
    """How surely the image holds what was taught, 0 to 1: the mean of its most probable 0.2%.

    Size counts only up to that share, so a large doubtful region ranks below a small certain one.
    """
    count = max(1, round(_MATCH_SHARE * probability.size))
    return float(np.partition(probability, -count, axis=None)[-count:].mean(dtype=np.float64))
