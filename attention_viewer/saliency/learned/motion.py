"""The saliency network's motion input: what moves in the scene, with the camera's own movement taken out."""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of
from attention_viewer.saliency.flow import BASELINE, Displacement, OpticalFlow, coordinates

MOTION_STRIDE = 8
"""Pixels of the network's view to a side of one cell of the motion maps."""
MAPS = 4
"""Speed and change, then the fading trace of each."""
STATES = 2
"""The camera's speed, and how new the shot is."""

_TRACE_SECONDS = 0.5
_NOVELTY_SECONDS = 1.0
_SLOW = 0.02
"""A speed that is just noticed, in frame sizes a second."""
_FAINT = 3.0
"""A change that is just noticed, in grey levels."""
_PIXELS_A_CELL = 3
_SAMPLE_STEP = 6
_LEAST_BACKGROUND = 0.2


class MotionCues:
    """Follows one shot, given as network views of one size."""

    def __init__(self, first: Image) -> None:
        grey = _grey(first)
        self._flow = OpticalFlow(grey)
        self._pixels = coordinates(size_of(grey))
        self._trace = np.zeros((MAPS // 2, *(side // _PIXELS_A_CELL for side in grey.shape)), np.float32)
        self._camera_speed = 0.0
        self.displacement: Displacement | None = None

    def at_rest(self) -> tuple[Array, list[float]]:
        return np.zeros((MAPS, *self._trace.shape[1:]), np.float32), [0.0, 1.0]

    def __call__(self, view: Image, elapsed: float) -> tuple[Array, list[float]]:
        """The maps, (MAPS, h, w), and the states."""
        grey = _grey(view)
        self.displacement = self._flow(grey, elapsed)
        earlier, seconds, flow = self.displacement
        now, camera_speed = self._compare(grey, earlier, flow, max(seconds, BASELINE / 2))
        # The first frames fill the traces at once, as a plain mean, rather than rising from nothing.
        rate = (
            math.expm1(-elapsed / _TRACE_SECONDS) / math.expm1(-self._flow.age / _TRACE_SECONDS)
            if elapsed
            else 0
        )
        self._trace += rate * (now - self._trace)
        self._camera_speed += rate * (camera_speed - self._camera_speed)
        states = [self._camera_speed, math.exp(-self._flow.age / _NOVELTY_SECONDS)]
        return np.concatenate([now, self._trace]), states

    def _compare(self, grey: Array, earlier: Array, flow: Array, seconds: float) -> tuple[Array, float]:
        size, cells = size_of(grey), size_of(self._trace[0])
        camera = _camera_movement(grey, self._pixels, flow)
        camera_flow = cv2.transform(self._pixels, camera - np.eye(2, 3))
        # What has just come into view keeps its present pixels, and so shows no change.
        aligned = cv2.warpAffine(
            earlier,
            camera,
            size,
            grey.copy(),
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            cv2.BORDER_TRANSPARENT,
        )
        difference = cv2.subtract(grey, aligned, dtype=cv2.CV_32F)
        change = _pooled(abs(difference - difference.mean()), cells) / _FAINT
        unit = seconds * _SLOW * math.sqrt(grey.size)
        # Flow is a guess where the picture is flat, so it counts only where something changed.
        speed = _length(_pooled(flow - camera_flow, cells)) / unit * np.minimum(cv2.blur(change, (3, 3)), 1)
        maps = np.stack(
            [cv2.blur(np.log1p(each), (3, 3)) for each in (speed, change * math.sqrt(BASELINE / seconds))]
        )
        return maps, math.log1p(_length(camera_flow[::_SAMPLE_STEP, ::_SAMPLE_STEP]).mean() / unit)


def _camera_movement(grey: Array, pixels: Array, flow: Array) -> Array:
    """The shift, turn and zoom that much of the picture shares, or none, as a 2×3 matrix."""
    samples = np.s_[_SAMPLE_STEP // 2 :: _SAMPLE_STEP, _SAMPLE_STEP // 2 :: _SAMPLE_STEP]
    textured = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))[samples] > 3 * _FAINT
    enough = max(3, _LEAST_BACKGROUND * textured.size)
    if textured.sum() >= enough:
        points = pixels[samples][textured]
        movement, agreeing = cv2.estimateAffinePartial2D(
            points, points + flow[samples][textured], ransacReprojThreshold=0.4, maxIters=60, refineIters=2
        )
        if movement is not None and agreeing.sum() >= enough:
            return movement
    return np.eye(2, 3)


def _grey(view: Image) -> Array:
    width, height = (side * _PIXELS_A_CELL // MOTION_STRIDE for side in size_of(view))
    return cv2.GaussianBlur(resized(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), (width, height)), (3, 3), 0)


def _pooled(values: Array, size: Size) -> Array:
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA)


def _length(vectors: Array) -> Array:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)
