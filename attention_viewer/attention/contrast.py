"""Itti's two operators: centre-surround differences, and the normalisation that favours lone peaks."""

from functools import lru_cache

import numba
import numpy as np

from attention_viewer.arrays import Array

_CENTRES = (0, 1, 2)
_SURROUND_STEPS = (2, 3)
"""Octaves below the grid, and further octaves from a centre to its surrounds."""
_LEAST_PEAK = 0.1
_EMPTY_RIVALS = 2
"""Counted as peaks of height 0. Otherwise two equal peaks, such as the edges of one object, would cancel."""


def centre_surround(features: Array, faint: Array) -> Array:
    """Each feature's normalised contrast, averaged over scales. (features, h, w), float32."""
    height, width = features.shape[1:]

    def rescaled(maps: Array, source: int, target: int) -> Array:
        return _rescaling(height, source, target) @ maps @ _rescaling(width, source, target).T

    pyramid = [features]
    for level in range(_CENTRES[-1] + _SURROUND_STEPS[-1]):
        pyramid.append(rescaled(pyramid[-1], level, level + 1))
    total = np.zeros_like(features)
    for centre in _CENTRES:
        contrast = np.zeros_like(pyramid[centre])
        for step in _SURROUND_STEPS:
            difference = pyramid[centre] - rescaled(pyramid[centre + step], centre + step, centre)
            contrast += promoted(np.abs(difference, out=difference), faint)
        total += rescaled(contrast, centre, 0) if centre else contrast
    return total / np.float32(len(_CENTRES) * len(_SURROUND_STEPS))


def promoted(maps: Array, faint: Array) -> Array:
    """Scale each map to 0..1 and then by (1 − its mean other peak)², in place."""
    tops = maps.max(axis=(1, 2))
    rivals = np.zeros_like(tops)
    _mean_rival_peaks(maps, tops, rivals)
    maps *= ((1 - rivals) ** 2 / (tops + faint))[:, None, None]
    return maps


@lru_cache(maxsize=256)
def _rescaling(length: int, source: int, target: int) -> Array:
    """The matrix that takes one axis from one octave to another with a Gaussian, keeping it centred."""
    old, new = (max(1, round(length / 2**level)) for level in (source, target))
    gaps = (np.arange(new)[:, None] + 0.5) * old / new - (np.arange(old) + 0.5)
    weights = np.exp(-0.5 * (gaps / (1.0 if target > source else 0.55)) ** 2)
    weights[weights < 1e-6] = 0  # Denormal numbers would slow the product.
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@numba.njit(nogil=True, cache=True)
def _mean_rival_peaks(maps: Array, tops: Array, rivals: Array) -> None:
    """The mean of each map's local maxima other than the highest, as a share of the highest."""
    count, height, width = maps.shape
    for index in range(count):
        values, least = maps[index], _LEAST_PEAK * tops[index]
        total, peaks = 0.0, 0
        for y in range(height):
            up, down = max(y - 1, 0), min(y + 1, height - 1)
            for x in range(width):
                left, right = max(x - 1, 0), min(x + 1, width - 1)
                value = values[y, x]
                # A plateau counts once, at its last cell.
                is_peak = (
                    (value > least)
                    & (value >= max(values[y, left], values[up, left], values[up, x], values[up, right]))
                    & ((value > values[y, right]) | (right == x))
                    & ((value > max(values[down, left], values[down, x], values[down, right])) | (down == y))
                )
                total += value * is_peak
                peaks += is_peak
        if peaks > 1:
            rivals[index] = min(max((total / tops[index] - 1) / (peaks - 1 + _EMPTY_RIVALS), 0.0), 1.0)
