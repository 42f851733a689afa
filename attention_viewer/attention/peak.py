"""The probability that a cell's noisy response is the largest of all (Kimura et al., section 2.3)."""

import math
from functools import cache, lru_cache

import numba
import numpy as np

from attention_viewer.arrays import Array, resized
from attention_viewer.settings import Settings

_BINS = 512
_DEPTH = 8.0
"""A cell this many standard deviations below the best one wins less than once in 1e8."""
_FLOOR = 0.002
"""The share spread evenly, so that no place is impossible and every viewer can move."""
_TOP_DOWN_LEAD = 2.5


def peak_probability(means: Array) -> Array:
    """For independent responses of unit variance. Float64, summing to 1.

    A cell's probability depends only on its mean and on the histogram of all means, so the integral
    over the winning response is taken once per bin.
    """
    position = (means - (means.max() - np.float32(_DEPTH))).ravel() * np.float32((_BINS - 1) / _DEPTH)
    log_below, hazard = _integrands()
    counts, probability = np.zeros(_BINS), np.empty(means.size)
    _fill_histogram(position, counts)
    all_below = np.exp(np.maximum(log_below @ counts, -200))
    _interpolate(all_below @ hazard, position, probability)
    return probability.reshape(means.shape) / probability.sum()


def target_density(filtered: Array, top_down: Array | None, settings: Settings) -> Array:
    """Where the next look would go if eyes had no inertia: the peak probability with both biases."""
    means = filtered / np.float32(settings.decision_noise)
    means -= np.float32(settings.centre_bias) * squared_eccentricity(filtered.shape, settings.centre_height)
    if top_down is not None and settings.top_down > 0:
        # At full strength the dullest taught cell leads the best other one, whatever the picture.
        gain = settings.top_down * (_TOP_DOWN_LEAD + settings.top_down * float(np.ptp(means)))
        means += np.float32(gain) * resized(top_down, (filtered.shape[1], filtered.shape[0]))
    return (1 - _FLOOR) * peak_probability(means) + _FLOOR / means.size


@lru_cache(maxsize=16)
def centred_axes(shape: tuple[int, ...]) -> tuple[Array, ...]:
    """The middles of the rows and of the columns, from −1 to 1."""
    return tuple((2 * np.arange(length, dtype=np.float32) + 1) / length - 1 for length in shape)


@lru_cache(maxsize=16)
def squared_eccentricity(shape: tuple[int, ...], height: float = 0.0) -> Array:
    """0 in the middle of the frame and 1 in the middle of each edge, moved up by `height` of the frame."""
    y, x = centred_axes(shape)
    return np.add.outer((y + 2 * height) ** 2, x**2).astype(np.float32)


@cache
def _integrands() -> tuple[Array, Array]:
    """log Φ and φ/Φ of (winning response − bin mean), as (responses, bins)."""
    stride = 16
    step = _DEPTH / (_BINS - 1)
    # Responses lie on the bins' lattice, so that few distinct differences need the error function.
    lattice = np.arange(-20, 28)[:, None] * stride + np.arange(_BINS)[::-1]
    gaps = np.arange(lattice.min(), lattice.max() + 1) * step
    below = np.array([math.erfc(-gap / math.sqrt(2)) / 2 for gap in gaps])
    index = lattice - lattice.min()
    return np.log(below)[index], (np.exp(-(gaps**2) / 2) / below)[index]


@numba.njit(nogil=True, cache=True)
def _bin_and_share(position: float) -> tuple[int, float]:
    inside = position if position > 0 else 0.0
    low = min(int(inside), _BINS - 2)
    return low, inside - low


@numba.njit(nogil=True, cache=True)
def _fill_histogram(positions: Array, counts: Array) -> None:
    for position in positions:
        low, share = _bin_and_share(position)
        counts[low] += 1 - share
        counts[low + 1] += share


@numba.njit(nogil=True, cache=True)
def _interpolate(table: Array, positions: Array, values: Array) -> None:
    for cell in range(len(positions)):
        low, share = _bin_and_share(positions[cell])
        values[cell] = table[low] * (1 - share) + table[low + 1] * share
