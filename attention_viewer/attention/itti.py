"""Saliency after Itti, Koch and Niebur (1998), with flicker and motion channels for video."""

from collections import deque
from collections.abc import Mapping

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized
from attention_viewer.attention.contrast import centre_surround, promoted
from attention_viewer.attention.grid import TICK
from attention_viewer.attention.motion import changes, length
from attention_viewer.settings import CHANNELS

_FEATURES = {"intensity": [0], "colour": [1, 2], "orientation": [3, 4, 5, 6], "flicker": [7], "motion": [8]}
_FAINT = np.array([0.02, 0.04, 0.04, 0.01, 0.01, 0.01, 0.01, 0.15, 2.0], np.float32)
"""For each feature, the contrast that counts half. Without it, normalising would turn noise into peaks."""
_FAINT_SUMS = np.array([0.02, 0.02, 0.02, 0.08, 0.08], np.float32)
"""The same for each channel."""


class IttiSaliency:
    """The front end. `weights` says how much each channel counts."""

    def __init__(self) -> None:
        self.weights = dict.fromkeys(CHANNELS, 1.0)
        self._recent: deque[tuple[float, Array]] = deque(maxlen=8)

    def reset(self) -> None:
        self._recent.clear()

    def __call__(self, image: Image, elapsed: float | None, grid: Size) -> tuple[Array, dict[str, Array]]:
        small = resized(image, (2 * grid[0], 2 * grid[1]))
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        features = [*_opponents(resized(small, grid)), *_orientations(grey, grid)]
        features += [resized(change, grid) for change in self._changes(grey, elapsed)]
        contrasts = centre_surround(np.stack(features), _FAINT)
        sums = np.stack([contrasts[members].sum(axis=0) for members in _FEATURES.values()])
        channels = dict(zip(_FEATURES, promoted(sums, _FAINT_SUMS), strict=True))
        return combined(channels, self.weights), channels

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


def combined(channels: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    """The saliency map, 0 to 1."""
    total = sum((np.float32(weights[name]) * channels[name] for name in CHANNELS), np.zeros(1, np.float32))
    return total / (total.max() + np.float32(1e-3))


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
