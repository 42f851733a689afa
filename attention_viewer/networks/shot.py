"""Running the appearance network over one shot of a video."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.networks.framing import cell_places
from attention_viewer.networks.motion import MotionCues

_LOOK_INTERVAL = 0.09
"""The network looks afresh about ten times a second. In between, optical flow carries its maps along."""
_MEMORY_SECONDS = 0.3


class Evidence(NamedTuple):
    """One frame's inputs to the network that weighs appearance, motion and place. Each is (n, h, w)."""

    looks: Array
    """The appearance network's latest maps, then their running means."""
    motion: Array
    states: Array
    places: Array


class Shot:
    """`look` is the appearance network: it turns a view into (h, w, n) maps."""

    def __init__(self, look: Callable[[Image], Array], first: Image) -> None:
        self._look = look
        self._motion = MotionCues(first)
        self.first_look = look(first)
        self._looks = np.dstack([self.first_look, self.first_look])
        self._places = cell_places(size_of(self._looks))
        self._since_look = 0.0

    def __call__(self, view: Image, elapsed: float) -> Evidence:
        motion, states = self._motion(view, elapsed)
        self._since_look += elapsed
        looks = self._motion.carried(self._looks, self._since_look)
        if self._since_look >= _LOOK_INTERVAL:
            latest = self._look(view)
            kept = math.exp(-self._since_look / _MEMORY_SECONDS)
            remembered = kept * looks[..., latest.shape[2] :] + (1 - kept) * latest
            self._looks = looks = np.dstack([latest, remembered])
            self._since_look = 0.0
        return Evidence(np.ascontiguousarray(looks.transpose(2, 0, 1)), motion, states, self._places)
