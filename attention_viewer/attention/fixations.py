"""Simulated fixations and saccades, defined once for scoring, areas of interest and export."""

from typing import NamedTuple

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention.grid import TICK

SHORTEST_FIXATION = 2
"""In ticks. Eye trackers also pass over pauses shorter than about 60 ms."""


class SimulatedFixations(NamedTuple):
    """One entry a fixation, ordered by viewer and then by time. Times are seconds."""

    viewer: Array
    start: Array
    duration: Array
    x: Array
    y: Array

    @property
    def saccade_lengths(self) -> Array:
        """A saccade leads from one fixation to the same viewer's next."""
        return np.hypot(np.diff(self.x), np.diff(self.y))[np.diff(self.viewer) == 0]


def simulated_fixations(points: Array, active: Array, times: Array | None = None) -> SimulatedFixations:
    """A fixation is a run of passive states that lasts two ticks or more, placed at its mean gaze point.

    `points` is (steps, n, 2) and `active` is (steps, n): a photo's scanpaths, or the stacked particles of
    a video's results. `times` gives each step's time where the steps are frames and not ticks.
    """
    steps = len(active)
    times = np.arange(steps) * TICK if times is None else np.asarray(times, float)
    last_step = times[-1] - times[-2] if steps > 1 else TICK
    borders = np.append(times, times[-1:] + last_step)
    edges = np.diff((~active).T.astype(np.int8), axis=1, prepend=0, append=0)
    (viewer, first), (_, stop) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    kept = borders[stop] - borders[first] > (SHORTEST_FIXATION - 0.5) * TICK + 1e-6
    viewer, first, stop = viewer[kept], first[kept], stop[kept]
    travelled = np.zeros((steps + 1, *points.shape[1:]))
    np.cumsum(points, axis=0, dtype=float, out=travelled[1:])
    x, y = (travelled[stop, viewer] - travelled[first, viewer]).T / (stop - first)
    return SimulatedFixations(viewer, borders[first], borders[stop] - borders[first], x, y)
