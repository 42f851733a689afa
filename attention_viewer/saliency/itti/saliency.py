"""Saliency after Itti, Koch and Niebur (1998), with flicker and motion channels for video."""

from collections import deque
from functools import lru_cache

import cv2
import numba
import numpy as np

from attention_viewer.arrays import Array, Image, Size, length, resized
from attention_viewer.saliency.front_end import Change, Options, SaliencyMap, weighted_sum
from attention_viewer.saliency.itti.motion import changes
from attention_viewer.units import TICK

_FEATURES = {
    "intensity": [0],
    "colour": [1, 2, 3, 4],
    "orientation": [5, 6, 7, 8],
    "flicker": [9],
    "motion": [10],
}
_FAINT = np.array([0.02, *[0.04] * 4, *[0.01] * 4, 0.15, 2.0], np.float32)
"""For each feature, the contrast that counts half. Without it, normalising would turn noise into peaks."""
_FAINT_SUMS = np.array([0.02, 0.02, 0.02, 0.08, 0.08], np.float32)
"""The same for each channel."""
_RUN_INTERVAL = 0.06
"""Fifteen maps a second are enough where the random field predicts those in between."""


class IttiSaliency:
    options = Options(dict.fromkeys(_FEATURES, 1.0))

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Array]] = deque(maxlen=9)
        self._last: tuple[SaliencyMap, Options, float] | None = None
        """The latest map, what it was made with, and when."""

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        small = resized(image, (2 * grid[0], 2 * grid[1]))
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        if not (change and change.elapsed):
            self._recent.clear()
        now = self._recent[-1][0] + change.elapsed if change and self._recent else 0.0
        self._recent.append((now, cv2.GaussianBlur(grey, (5, 5), 0.9)))
        if change and now and self._last and self.options.may_skip and not change.is_sudden:
            saliency, options, then = self._last
            # A shot's first map has no motion yet.
            if then > 0 and now - then < _RUN_INTERVAL and options == self.options:
                return saliency._replace(is_new=False)
        features = [*_opponents(resized(small, grid)), *_orientations(grey, grid)]
        features += [resized(each, grid) for each in self._changes()]
        contrasts = centre_surround(np.stack(features), _FAINT)
        sums = np.stack([contrasts[members].sum(axis=0) for members in _FEATURES.values()])
        channels = dict(zip(_FEATURES, promoted(sums, _FAINT_SUMS), strict=True))
        self._last = SaliencyMap(weighted_sum(channels, self.options), channels), self.options, now
        return self._last[0]

    def _changes(self) -> tuple[Array, Array]:
        """Measured over about one tick whatever the frame rate, so that the frame rate barely matters."""
        *earlier, (now, smooth) = self._recent
        if not earlier:
            return np.zeros(smooth.shape, np.float32), np.zeros(smooth.shape, np.float32)
        then, before = min(earlier, key=lambda seen: abs(now - seen[0] - 1.05 * TICK))
        return changes(before, smooth, now - then)


def _opponents(image: Image) -> list[Array]:
    """Intensity, and then both sides of red against green and of blue against yellow.

    With the sides apart, many green things do not hide a red one.
    """
    red, green, blue = cv2.split(image.astype(np.float32) / 255)
    # Hue is not seen in the dark, so the divisor has a floor.
    lightness = np.maximum(np.maximum(red, green), np.maximum(blue, 0.25))
    pairs = (red - green) / lightness, (blue - np.minimum(red, green)) / lightness
    return [(red + green + blue) / 3, *(np.maximum(side, 0) for pair in pairs for side in (pair, -pair))]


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
        down, across = _rescaling(height, source, target), _rescaling(width, source, target)
        if target > source:
            maps = down @ maps
        # One tall product is quicker than one for each feature.
        maps = (maps.reshape(-1, maps.shape[2]) @ across.T).reshape(len(maps), -1, len(across))
        return maps if target > source else down @ maps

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
    _promote(maps, maps.reshape(len(maps), -1).max(axis=1), faint)
    return maps


@lru_cache(maxsize=256)
def _rescaling(length: int, source: int, target: int) -> Array:
    """The matrix that takes one axis from one octave to another with a Gaussian, keeping it centred."""
    old, new = (max(1, round(length / 2**level)) for level in (source, target))
    gaps = (np.arange(new)[:, None] + 0.5) * old / new - (np.arange(old) + 0.5)
    weights = np.exp(-0.5 * (gaps / (1.0 if target > source else 0.55)) ** 2)
    weights[weights < 1e-6] = 0  # Denormal numbers would slow the product.
    return np.asfortranarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _promote(maps: Array, tops: Array, faint: Array) -> None:
    count, height, width = maps.shape
    padded = np.full((height + 2, width + 2), -1, np.float32)  # The loop below then needs no branch.
    for index in range(count):
        values, top = maps[index], tops[index]
        for y in range(height):
            row, inside = values[y], padded[y + 1, 1:]
            for x in range(width):
                inside[x] = row[x]
        least, total, peaks = np.float32(_LEAST_PEAK) * top, np.float32(0), np.float32(0)
        for y in range(height):
            up, row, down = padded[y], padded[y + 1], padded[y + 2]
            for x in range(width):
                value = row[x + 1]
                # A plateau counts once, at its last cell.
                is_peak = np.float32(
                    (value > least) & (value >= row[x]) & (value >= up[x]) & (value >= up[x + 1])
                    & (value >= up[x + 2]) & (value > row[x + 2]) & (value > down[x]) & (value > down[x + 1])
                    & (value > down[x + 2])
                )  # fmt: skip
                total += value * is_peak
                peaks += is_peak
        rivals = min(max((total / top - 1) / (peaks - 1 + _EMPTY_RIVALS), 0.0), 1.0) if peaks > 1 else 0.0
        values *= np.float32((1 - rivals) ** 2 / (top + faint[index]))
