"""Colour tables, uint8 (256, 4) RGBA by level, and the scale that turns a density into levels."""

from functools import lru_cache

import cv2
import numpy as np

from attention_viewer.arrays import Array

Colour = tuple[int, int, int]

_COLOUR_MAPS = {
    "inferno": cv2.COLORMAP_INFERNO,
    "viridis": cv2.COLORMAP_VIRIDIS,
    "plasma": cv2.COLORMAP_PLASMA,
    "cividis": cv2.COLORMAP_CIVIDIS,
    "turbo": cv2.COLORMAP_TURBO,
}
_LEVELS = np.linspace(0, 1, 256)


@lru_cache(16)
def colours(name: str) -> Array:
    """A perceptual colour map, uint8 (256, 3)."""
    ramp = np.arange(256, dtype=np.uint8)[:, None]
    return cv2.applyColorMap(ramp, _COLOUR_MAPS[name])[:, 0, ::-1]


@lru_cache(16)
def heat(name: str, opacity: float) -> Array:
    """Clear where nobody looks. The map's darkest colours are skipped: they would read as shadows."""
    return _table(colours(name)[np.linspace(45, 255, 256).astype(int)], opacity * _ramp(0.08, 0.5))


@lru_cache(16)
def wash(colour: Colour, opacity: float) -> Array:
    return _table(np.array(colour), opacity * _ramp(0.05, 0.9))


@lru_cache(16)
def shade(low: float, high: float) -> Array:
    """Dark up to the level `low`, and clear from `high`."""
    return _table(np.array((6, 8, 12)), 0.88 * (1 - _ramp(low, high)))


def heat_scale(density: Array) -> float:
    """The density that gets the brightest colour.

    A soft peak is steadier from frame to frame than the largest cell. The floor keeps evenly spread
    attention from looking hot everywhere.
    """
    relative = density.astype(np.float64).ravel() * density.size
    squared = relative * relative
    return max(1.25 * float((squared @ squared) / (squared @ relative)), 8.0) / density.size


def heat_levels(density: Array, scale: float | None = None) -> Array:
    """0 to 1. The root lets second choices show beside a dominant peak."""
    return (density / np.float32(scale or heat_scale(density))) ** np.float32(0.6)


def _ramp(low: float, high: float) -> Array:
    share = np.clip((_LEVELS - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def _table(rgb: Array, alpha: Array) -> Array:
    return np.column_stack([np.broadcast_to(rgb, (256, 3)), np.round(alpha * 255)]).astype(
        np.uint8, order="C"
    )
