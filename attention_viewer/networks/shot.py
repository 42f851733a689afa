"""Running the appearance network over one shot of a video."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.networks.framing import cell_places
from attention_viewer.networks.motion import MotionCues

_LOOK_INTERVAL = 0.155
"""The network looks afresh about six times a second. In between, optical flow carries its maps along."""


class Evidence(NamedTuple):
    """One frame's inputs to the network that weighs appearance, motion and place. Each is (n, h, w)."""

    looks: Array
    motion: Array
    states: Array
    places: Array


class Shot:
    """`look` is the appearance network: it turns a view into (h, w, 2) maps, as a photo and as video."""

    def __init__(self, look: Callable[[Image], Array], first: Image) -> None:
        self._look = look
        self._motion = MotionCues(first)
        self.latest_look = look(first)
        self.places = cell_places(size_of(self.latest_look))
        self._since_look = 0.0

    def __call__(self, view: Image, elapsed: float) -> Evidence:
        motion, states = self._motion(view, elapsed)
        self._since_look += elapsed
        if self._since_look < _LOOK_INTERVAL:
            looks = self._motion.carried(self.latest_look, self._since_look)
        else:
            self.latest_look = looks = self._look(view)
            self._since_look = 0.0
        return Evidence(np.ascontiguousarray(looks.transpose(2, 0, 1)), motion, states, self.places)
