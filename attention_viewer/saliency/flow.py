"""Optical flow, which the learned front end's motion cues, the random field and pursuit all share."""

from collections import deque
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size, size_of

BASELINE = 0.1
"""Seconds between the frames compared. A fixed time makes the flow the same at any frame rate."""
SMALLEST_SIDE = 16


class Displacement(NamedTuple):
    earlier: Array
    seconds: float
    backwards: Array
    """float32 (h, w, 2): from each pixel to where it was in `earlier`."""

    def velocity(self, grid: Size) -> Array:
        """float32 (h, w, 2) on `grid`, in cells a second."""
        scale = -np.divide(grid, size_of(self.backwards)) / self.seconds
        return cv2.multiply(cv2.resize(self.backwards, grid), (*scale.tolist(), 0, 0))


class OpticalFlow:
    """Follows one shot, given as smooth grey pictures of one size."""

    def __init__(self, first: Array, patch_stride: int = 6) -> None:
        self.age = 0.0
        self._recent = deque([(self.age, first)])
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)
        self._flow.setPatchStride(patch_stride)
        self._flow.setGradientDescentIterations(6)

    def __call__(self, grey: Array, elapsed: float) -> Displacement:
        """Compares with the earlier frame that is nearest to one baseline ago."""
        self.age += elapsed
        recent = self._recent
        while len(recent) > 1 and (recent[0][0] + recent[1][0]) / 2 <= self.age - BASELINE:
            recent.popleft()
        then, earlier = recent[0]
        recent.append((self.age, grey))
        return Displacement(earlier, self.age - then, self._flow.calc(grey, earlier, None))  # type: ignore[call-overload]


def carried(values: Array, shift: Array, interpolation: int = cv2.INTER_LINEAR, steps: float = 1) -> Array:
    """A float32 map after its content has moved `steps` times by `shift`, (h, w, 2) in cells."""
    origins = cv2.scaleAdd(shift, -steps, coordinates(size_of(values)))
    return cv2.remap(values, origins, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


@lru_cache(maxsize=8)
def coordinates(size: Size) -> Array:
    return np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)
