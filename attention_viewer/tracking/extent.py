"""How large one object can be, so that a look-alike that touches it is not taken for a part of it."""

import math

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.regions.masks import Mask

_LEAP = 1.2
"""An object that comes closer, or out from behind something, grows by less than this in a frame."""
_WARY_FRAMES = 12
_CREEP = 1.005
"""After a leap, and always when it shrinks, the object's own area changes by this factor a frame at most."""
_SWOLLEN = 1.3


class Extent:
    def __init__(self, mask: Mask, is_at_edge: bool) -> None:
        self._area = float(mask.area)
        self._last_area = math.inf if is_at_edge else self._area
        self._span = math.dist(mask.box[:2], mask.box[2:]) / math.sqrt(mask.area)
        self._wary_for = 0

    def together(self, areas: Array, places: Array) -> Array:
        """Which parts can be one object with the first. They come with the likeliest first."""
        is_near = np.linalg.norm(places - places[0], axis=1) <= self._span * math.sqrt(self._area)
        return is_near & (np.cumsum(areas * is_near) <= max(_SWOLLEN * self._area, areas[0]))

    def swelling(self, area: float) -> float:
        """From 0 to 1: how sure it is that something has joined the object, if it seems this large."""
        excess = area / self._area - _SWOLLEN
        if area > _LEAP * self._last_area or (self._wary_for and excess > 0):
            self._wary_for = _WARY_FRAMES
        return min(max(3 * excess, 0), 1) if self._wary_for else 0

    def note(self, area: float, usual_area: float, is_at_edge: bool) -> None:
        """An object may come into the picture at any speed."""
        self._last_area = math.inf if is_at_edge else max(area, usual_area)
        self._wary_for = 0 if is_at_edge else max(self._wary_for - 1, 0)
        most = self._area * _CREEP if self._wary_for else math.inf
        self._area = min(max(usual_area, self._area / _CREEP), most)
