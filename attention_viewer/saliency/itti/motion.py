"""Flicker and motion between two grey pictures, after the camera's own movement is taken out."""

from functools import lru_cache

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size, length, size_of

_WINDOW = 11
_POINT_SPACING = 18
_FEWEST_POINTS = 10
_RIM = 2
"""Smoothing makes up this many pixels along the border."""
_NOISE = 1.5
"""Differences of up to this many grey levels come from the sensor or the codec."""
_GRAIN = 2.5
"""So do this many times the picture's typical small difference, which is large on a grainy camera."""
_FAINT_GRADIENT = 12.0
"""Damps the speed where the squared gradient, in grey levels a pixel, is too faint to show one."""


def changes(before: Array, after: Array, elapsed: float) -> tuple[Array, Array]:
    """Flicker in full ranges a second and speed in pixels a second, from two smooth uint8 pictures."""
    current = after.astype(np.float32)
    expected: Array = before.astype(np.float32)
    camera = _camera_movement(before, after)
    if camera is not None:
        expected = _followed(expected, camera, current)
    gradient = length(*(cv2.Sobel(current, -1, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)))
    difference: Array = cv2.absdiff(current, expected)
    noise = _NOISE + _GRAIN * float(np.minimum(difference[::3, ::3], 2 * _NOISE).mean())
    # A tenth of a pixel of misalignment is allowed for, or every edge would seem to move in a pan.
    difference = np.maximum(difference - noise - 0.1 * gradient, 0)
    speed = cv2.blur(difference * gradient, (5, 5)) / (cv2.blur(gradient**2, (5, 5)) + _FAINT_GRADIENT)
    return difference / (255 * elapsed), speed / elapsed


def _followed(before: Array, camera: Array, current: Array) -> Array:
    """`before` as the moved camera sees it. The rim, and what has just come into view, show no change."""
    inner = np.s_[_RIM:-_RIM, _RIM:-_RIM]
    shifted = np.column_stack([camera[:, :2], camera @ (_RIM, _RIM, 1) - _RIM])
    expected = current.copy()
    expected[inner] = cv2.warpAffine(
        before[inner],
        shifted,
        size_of(before[inner]),
        current[inner].copy(),
        borderMode=cv2.BORDER_TRANSPARENT,
    )
    return expected


def _camera_movement(before: Array, after: Array) -> Array | None:
    """The shift, turn and zoom that most of the picture shares, or None if there is none."""
    points = _lattice(size_of(before))
    if len(points) < _FEWEST_POINTS:
        return None
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(_WINDOW, _WINDOW), maxLevel=2, criteria=stop,
        minEigThreshold=1e-3,
    )  # fmt: skip
    tracked = found.ravel() > 0
    # A few points are an object on a plain background, not the background.
    if tracked.sum() < _FEWEST_POINTS:
        return None
    start, end = points[tracked], moved[tracked]
    if np.mean(np.abs(end - start).max(axis=1) < 0.05) > 0.5:
        return None
    camera, agreeing = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=0.3, maxIters=40)
    return camera if camera is not None and agreeing.sum() >= _FEWEST_POINTS else None


@lru_cache(maxsize=16)
def _lattice(size: Size) -> Array:
    x, y = (np.arange(_WINDOW // 2 + 2, side - _WINDOW // 2, _POINT_SPACING) for side in size)
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2).astype(np.float32)
