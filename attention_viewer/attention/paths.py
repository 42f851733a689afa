"""Simulated viewers' recent gaze, for the followed viewer and the trails."""

from typing import NamedTuple

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention.result import AttentionResult, SimulatedFixations, simulated_fixations
from attention_viewer.units import TICK

STATES = FIXATING, FOLLOWING, JUMPING = range(3)
STATE_NAMES = ("fixating", "following", "jumping")
"""The first two are the paper's passive state, and the last is its active one."""
FOLLOWABLE = 2000
"""Only so many viewers' paths are kept."""
HISTORY_SECONDS = 10.0


def states_of(active: Array, following: Array) -> Array:
    return np.where(active, np.uint8(JUMPING), following.view(np.uint8))


class ViewerPath(NamedTuple):
    """One viewer's gaze, tick by tick."""

    viewer: int
    times: Array
    points: Array
    states: Array

    @classmethod
    def on_photo(cls, result: AttentionResult, viewer: int) -> "ViewerPath":
        assert result.scanpaths is not None and result.scanpath_active is not None
        active = result.scanpath_active[:, viewer]
        return cls(
            viewer,
            np.arange(len(active)) * TICK,
            result.scanpaths[:, viewer],
            states_of(active, np.zeros_like(active)),
        )

    @property
    def fixations(self) -> SimulatedFixations:
        return simulated_fixations(self.points[:, None], self.states[:, None] == JUMPING, self.times)


class PathHistory:
    """The last seconds of a clip, in a ring of arrays."""

    def __init__(self) -> None:
        length = round(HISTORY_SECONDS / TICK)
        self._times = np.zeros(length)
        self._points, self._states = np.zeros((length, 0, 2), np.float32), np.zeros((length, 0), np.uint8)
        self._count = 0

    def add(self, time: float, result: AttentionResult) -> None:
        """A result with no ticks is one that was settled, or a frame between two ticks."""
        length, viewers = len(self._times), min(len(result.active), FOLLOWABLE)
        if viewers != self._states.shape[1]:
            self._points, self._states = (
                np.zeros((length, viewers, 2), np.float32),
                np.zeros((length, viewers), np.uint8),
            )
            self._count = 0
        self._count *= not result.observation.fresh
        ticks = result.ticks or ((result.particles, result.active),) * (not self._count)
        for ago, (points, active) in zip(range(len(ticks) - 1, -1, -1), ticks, strict=True):
            row, self._count = self._count % length, self._count + 1
            self._times[row], self._points[row] = time - ago * TICK, points[:viewers]
            self._states[row] = states_of(active[:viewers], result.following[:viewers])

    def clear(self) -> None:
        self._count = 0

    def path(self, viewer: int, until: float) -> ViewerPath | None:
        rows = self._rows(-np.inf, until)
        viewer = viewer if viewer < self._states.shape[1] else 0
        return (
            ViewerPath(viewer, self._times[rows], self._points[rows, viewer], self._states[rows, viewer])
            if len(rows)
            else None
        )

    def trails(self, viewers: int, since: float, until: float) -> Array:
        return self._points[self._rows(since, until), :viewers]

    def _rows(self, since: float, until: float) -> Array:
        rows = np.arange(max(self._count - len(self._times), 0), self._count) % len(self._times)
        return rows[(self._times[rows] >= since) & (self._times[rows] <= until + 1e-6)]
