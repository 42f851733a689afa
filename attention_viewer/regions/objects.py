"""What is made from a probability map: separate objects, a cut-out and a score for ranking."""

from dataclasses import dataclass

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, size_of

_SMALLEST_SHARE = 0.0005
_MOST_OBJECTS = 100
_MATCH_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class FoundObject:
    area: float
    """The share of the frame that it covers."""
    score: float
    """Its mean probability."""
    box: tuple[float, float, float, float]
    """Left, top, width and height, in image pixels."""
    outlines: list[Array]
    """Closed polygons, float32 (n, 2) in image pixels: the outer edge, then any holes."""


def at_size(probability: Array, size: Size) -> Array:
    """A map stretched over an image of this size."""
    if size_of(probability) == size:
        return probability
    stretched = cv2.resize(probability, size, interpolation=cv2.INTER_LINEAR)
    return np.clip(stretched, 0, 1, out=stretched)


def find_objects(probability: Array, threshold: float, size: Size) -> list[FoundObject]:
    """The connected regions above the threshold, largest first. Specks are left out."""
    mask = (probability > threshold).view(np.uint8)
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8)
    scale = np.divide(size, size_of(probability)).astype(np.float32)
    smallest = _SMALLEST_SHARE * probability.size
    objects = []
    for number in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:_MOST_OBJECTS]:
        left, top, width, height, area = stats[number].tolist()
        if area < smallest:
            break
        window = np.s_[top : top + height, left : left + width]
        inside = (numbers[window] == number).view(np.uint8)
        x, y, across, down = (np.array([[left, top], [width, height]]) * scale).ravel().tolist()
        corner = np.array([left + 0.5, top + 0.5], np.float32)
        outlines = [(outline + corner) * scale for outline in _outlines(inside, smallest)]
        score = cv2.mean(probability[window], inside)[0]
        objects.append(FoundObject(area / probability.size, score, (x, y, across, down), outlines))
    return objects


def _outlines(inside: Array, smallest_hole: float) -> list[Array]:
    contours, hierarchy = cv2.findContours(inside, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = int(np.argmin(hierarchy[0, :, 3]))
    holes = [c for i, c in enumerate(contours) if i != outer and cv2.contourArea(c) >= smallest_hole]
    return [contour.reshape(-1, 2).astype(np.float32) for contour in (contours[outer], *holes)]


def cut_out(image: Image, probability: Array, threshold: float) -> Array:
    """uint8 RGBA of the image's size. The transparent part is black, so it gives nothing away."""
    inside = (at_size(probability, size_of(image)) > threshold).view(np.uint8)
    rgba = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    return cv2.bitwise_and(rgba, rgba, mask=inside)


def match_score(probability: Array) -> float:
    """How surely the image holds what was taught, 0 to 1: the mean of its most probable fiftieth.

    Size counts only up to that share, so a large doubtful region ranks below a small certain one.
    """
    count = max(1, round(_MATCH_SHARE * probability.size))
    return float(np.partition(probability, -count, axis=None)[-count:].mean(dtype=np.float64))
