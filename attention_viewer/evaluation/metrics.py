"""How well one map predicts one set of gaze points.

A map covers the whole frame on any grid. Points are (k, 2) pixels of a frame of `size`, and those outside
it are left out. A measure on points is None where there are none. A constant map scores as chance.
"""

import math
from functools import lru_cache

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size

PAPER_RADIUS = 30 / 640
"""The paper's 30 pixels, as a share of the longer side of its 640×480 clips."""

_EPSILON = float(np.finfo(float).eps)


def cells_of(points: Array, size: Size, shape: tuple[int, ...]) -> Array:
    """The flat index of each point's cell in a map of `shape`, or −1 for a point outside the frame."""
    x, y = np.asarray(points, float).reshape(-1, 2).T
    inside = (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
    cells = np.floor(y * shape[0] / size[1]) * shape[1] + np.floor(x * shape[1] / size[0])
    return np.where(inside, cells, -1).astype(np.intp)


def nss(values: Array, points: Array, size: Size) -> float | None:
    """Normalised scanpath saliency: the mean z-score at the points. 0 is chance."""
    return mean_z_score(values, _at(values, points, size))


def paper_nss(values: Array, points: Array, size: Size) -> float | None:
    """Kimura's NSS, which takes the maximum near each point. It flatters noisy maps."""
    radius = PAPER_RADIUS * max(values.shape)
    offsets = np.arange(-int(radius), int(radius) + 1)
    disc = (np.hypot(offsets[:, None], offsets) <= radius).astype(np.uint8)
    return mean_z_score(values, _at(cv2.dilate(values.astype(np.float32), disc), points, size))


def auc(values: Array, points: Array, size: Size) -> float | None:
    """The chance that the map is higher at a gaze point than at a random place. Ties count half."""
    return _area_under_curve(_at(values, points, size), values.ravel())


def shuffled_auc(values: Array, points: Array, size: Size, elsewhere: Array) -> float | None:
    """AUC against the gaze points `elsewhere`, from other pictures, which cancels the centre bias."""
    return _area_under_curve(_at(values, points, size), _at(values, elsewhere, size))


def information_gain(values: Array, points: Array, size: Size, baseline: Array) -> float | None:
    """The bits per gaze point that the map saves over `baseline`."""
    ours, theirs = (_at(_distribution(each), points, size) for each in (values, baseline))
    return float(np.mean(np.log2(ours + _EPSILON) - np.log2(theirs + _EPSILON))) if len(ours) else None


def cc(values: Array, human: Array) -> float:
    """Pearson's correlation with the human heatmap."""
    if _is_constant(values) or _is_constant(human):
        return 0.0
    first, second = (each.ravel() - each.mean(dtype=float) for each in (values, human))
    return float(first @ second / math.sqrt((first @ first) * (second @ second)))


def sim(values: Array, human: Array) -> float:
    """The mass that the map and the human heatmap share, 0 to 1."""
    return float(np.minimum(_distribution(values), _distribution(human)).sum())


def kl(values: Array, human: Array) -> float:
    """The Kullback-Leibler divergence of the map from the human heatmap, in nats. Lower is better."""
    truth = _distribution(human)
    return float(np.sum(truth * np.log(_EPSILON + truth / (_distribution(values) + _EPSILON))))


@lru_cache(8)
def centre_baseline(shape: tuple[int, ...]) -> Array:
    """A Gaussian in the middle, with σ a quarter of the frame along each axis."""
    rows, columns = (np.exp(-8 * ((np.arange(length) + 0.5) / length - 0.5) ** 2) for length in shape)
    return _distribution(np.outer(rows, columns))


def mean_z_score(values: Array, samples: Array) -> float | None:
    """The mean of `samples`, in standard deviations above the mean of `values`."""
    if not len(samples):
        return None
    if _is_constant(values):
        return 0.0
    return float((samples.mean(dtype=float) - values.mean(dtype=float)) / values.std(dtype=float))


def _at(values: Array, points: Array, size: Size) -> Array:
    cells = cells_of(points, size, values.shape)
    return values.ravel()[cells[cells >= 0]]


def _is_constant(values: Array) -> bool:
    """Allowing for rounding, which a z-score would blow up."""
    low, high = float(values.min()), float(values.max())
    return high - low <= 1e-6 * max(abs(low), abs(high))


def _distribution(values: Array) -> Array:
    shifted = values.astype(float) - min(float(values.min()), 0)
    total = shifted.sum()
    return shifted / total if total > 0 else np.full(values.shape, 1 / values.size)


def _area_under_curve(positives: Array, negatives: Array) -> float | None:
    if not len(positives) or not len(negatives):
        return None
    ordered = np.sort(negatives)
    beaten = np.searchsorted(ordered, positives, "left") + np.searchsorted(ordered, positives, "right")
    return float(beaten.mean() / (2 * len(ordered)))
