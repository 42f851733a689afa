"""Counting looks at an area. Simulated and recorded viewers go through the same code."""

from typing import NamedTuple

import numpy as np

from attention_viewer.analysis.figures import Figures
from attention_viewer.arrays import Array, Size
from attention_viewer.attention.fixations import SHORTEST_FIXATION
from attention_viewer.attention.grid import TICK

_SHORTEST_LOOK = (SHORTEST_FIXATION - 0.5) * TICK + 1e-6


class Glance(NamedTuple):
    """Every viewer's gaze during one frame or tick."""

    points: Array
    """(n, 2), in the frame's pixels."""
    present: Array
    """False where a viewer's gaze was lost, or off the picture."""
    resting: Array
    """True where a viewer is present and not in a saccade."""
    duration: float


class Looks:
    """A look is gaze that rests inside the area for as long as the shortest fixation."""

    def __init__(self, viewers: int) -> None:
        self.viewers = viewers
        self._present = np.zeros(viewers, bool)
        self._run = np.zeros(viewers)
        self._dwell = np.zeros(viewers)
        self._first = np.full(viewers, np.inf)
        self._clock = self._time_inside = self._time_present = 0.0
        self._anybody_rested = False

    @property
    def viewers_present(self) -> int:
        return int(np.count_nonzero(self._present))

    def add(self, glance: Glance, mask: Array, size: Size) -> None:
        height, width = mask.shape
        columns = (glance.points[:, 0] * (width / size[0])).astype(np.intp)
        rows = (glance.points[:, 1] * (height / size[1])).astype(np.intp)
        inside = mask.take(rows * width + np.minimum(columns, width - 1), mode="clip").view(bool)
        self._clock += glance.duration
        self._present |= glance.present
        self._anybody_rested = self._anybody_rested or bool(glance.resting.any())
        self._time_present += glance.duration * np.count_nonzero(glance.present)
        self._time_inside += glance.duration * np.count_nonzero(inside & glance.present)
        self._extend_runs(inside & glance.resting, glance.duration)

    def figures(self, size: float, share: float | None = None) -> Figures:
        """The share is that of these viewers' time, unless a more exact one is given."""
        if share is None:
            share = float(self._time_inside / self._time_present)
        figures = Figures(share, share / size if size else None)
        if not self._anybody_rested:
            return figures
        saw = self._dwell > 0
        if not saw.any():
            return figures._replace(seen=0.0)
        return figures._replace(
            seen=int(saw.sum()) / self.viewers_present,
            first_look=max(0.0, float(np.median(self._first[saw]))),
            dwell=float(self._dwell[saw].mean()),
        )

    def _extend_runs(self, staying: Array, duration: float) -> None:
        counted = self._run > _SHORTEST_LOOK
        self._run += duration
        self._run *= staying
        looking = np.flatnonzero(self._run > _SHORTEST_LOOK)
        runs = self._run[looking]
        self._dwell[looking] += np.where(counted[looking], duration, runs)
        self._first[looking] = np.minimum(self._first[looking], self._clock - runs)
