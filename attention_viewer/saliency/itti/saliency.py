"""Saliency after Itti, Koch and Niebur (1998), with flicker and motion channels for video."""

from collections import deque
from collections.abc import Mapping
from functools import lru_cache

import cv2
import numba
import numpy as np

from attention_viewer.arrays import Array, Image, Size, length, resized
from attention_viewer.saliency.front_end import Change, SaliencyMap, weighted_sum
from attention_viewer.saliency.itti.motion import changes
from attention_viewer.units import TICK

_FEATURES = {"intensity": [0], "colour": [1, 2], "orientation": [3, 4, 5, 6], "flicker": [7], "motion": [8]}
_FAINT = np.array([0.02, 0.04, 0.04, 0.01, 0.01, 0.01, 0.01, 0.15, 2.0], np.float32)
"""For each feature, the contrast that counts half. Without it, normalising would turn noise into peaks."""
_FAINT_SUMS = np.array([0.02, 0.02, 0.02, 0.08, 0.08], np.float32)
"""The same for each channel."""


class IttiSaliency:
    """The front end. `weights` says how much each channel counts."""

    def __init__(self) -> None:
        self.weights: Mapping[str, float] = dict.fromkeys(_FEATURES, 1.0)
        self._recent: deque[tuple[float, Array]] = deque(maxlen=8)

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        small = resized(image, (2 * grid[0], 2 * grid[1]))
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        features = [*_opponents(resized(small, grid)), *_orientations(grey, grid)]
        features += [resized(each, grid) for each in self._changes(grey, change.elapsed if change else None)]
        contrasts = centre_surround(np.stack(features), _FAINT)
        sums = np.stack([contrasts[members].sum(axis=0) for members in _FEATURES.values()])
        channels = dict(zip(_FEATURES, promoted(sums, _FAINT_SUMS), strict=True))
        return SaliencyMap(weighted_sum(channels, self.weights), channels)

    def _changes(self, grey: Array, elapsed: float | None) -> tuple[Array, Array]:
        """Measured over about one tick whatever the frame rate, so that the frame rate barely matters."""
        smooth = cv2.GaussianBlur(grey, (5, 5), 0.9)
        if not elapsed or not self._recent:
            self._recent = deque([(0.0, smooth)], maxlen=self._recent.maxlen)
            return np.zeros(grey.shape, np.float32), np.zeros(grey.shape, np.float32)
        now = self._recent[-1][0] + elapsed
        then, before = min(self._recent, key=lambda seen: abs(now - seen[0] - 1.05 * TICK))
        self._recent.append((now, smooth))
        return changes(before, smooth, now - then)


def _opponents(image: Image) -> list[Array]:
    """Intensity, red against green, and blue against yellow."""
    red, green, blue = cv2.split(image.astype(np.float32) / 255)
    # Hue is not seen in the dark, so the divisor has a floor.
    lightness = np.maximum(np.maximum(red, green), np.maximum(blue, 0.25))
    return [(red + green + blue) / 3, (red - green) / lightness, (blue - np.minimum(red, green)) / lightness]


def _orientations(grey: Array, grid: Size) -> list[Array]:
    """Edge energy at 0°, 45°, 90° and 135°, each less the energy at right angles to it."""
    across, down = (cv2.Scharr(grey, cv2.CV_32F, dx, 1 - dx, scale=1 / (32 * 255)) for dx in (1, 0))
    upright, slanted = (
        cv2.GaussianBlur(resized(energy, grid), (5, 5), 1.0)
        for energy in (across * across - down * down, 2 * across * down)
    )
    strength = np.sqrt(length(upright, slanted)) + np.float32(1e-6)
    return [np.maximum(energy, 0) / strength for energy in (-upright, slanted, upright, -slanted)]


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
