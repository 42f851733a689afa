"""The likelihood of recorded gaze steps under the model's own normalised step, with the states hidden."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from attention_viewer.arrays import Array
from attention_viewer.attention.movement import DRIFT_REACH, Kernels
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.settings import Settings


class StepLikelihood:
    """A function of the eye-movement parameters, with the target densities of `settings` held fixed."""

    def __init__(self, traces: Sequence[SaliencyTrace], settings: Settings) -> None:
        self._parts = [_Steps(trace, settings) for trace in traces]
        self.steps = sum(len(part.ticks) for part in self._parts)

    def __call__(self, settings: Settings) -> float:
        """Nats per step."""
        kernels = {shape: Kernels(shape, settings) for shape in {part.shape for part in self._parts}}
        return sum(part.log_likelihood(kernels[part.shape]) for part in self._parts) / self.steps


class _Steps:
    """One trace's steps from a cell to a cell, viewer by viewer."""

    def __init__(self, trace: SaliencyTrace, settings: Settings) -> None:
        self.shape = trace.shape
        targets = np.stack([state.target for state in trace.replay(settings.replace(eye_movements=False))])
        seen = trace.gaze >= 0
        viewers, before = np.nonzero((seen[:-1] & seen[1:] & ~trace.fresh[1:, None]).T)
        self.ticks = before + 1
        self._follows = (np.diff(viewers, prepend=-1) == 0) & (np.diff(before, prepend=-2) == 1)
        start = np.divmod(trace.gaze[before, viewers], self.shape[1])
        end = np.divmod(trace.gaze[self.ticks, viewers], self.shape[1])
        self._arrival = targets[self.ticks, *end]
        padded = np.pad(targets, [(0, 0), (DRIFT_REACH, DRIFT_REACH), (DRIFT_REACH, DRIFT_REACH)])
        self._around = sliding_window_view(padded, (2 * DRIFT_REACH + 1,) * 2, axis=(1, 2))[
            self.ticks, *start
        ]
        self._offsets = np.clip(np.subtract(end, start), -DRIFT_REACH - 1, DRIFT_REACH + 1) + DRIFT_REACH + 1
        kernels = Kernels(self.shape, settings)
        self._node_mass = kernels.to_nodes(targets).reshape(len(targets), -1)
        self._start_nodes, self._start_weights = _corners(kernels, *start)
        end_nodes, end_weights = _corners(kernels, *end)
        self._pairs = self._start_nodes[:, :, None] * len(kernels.active) + end_nodes[:, None]
        self._pair_weights = self._start_weights[:, :, None] * end_weights[:, None]

    def log_likelihood(self, kernels: Kernels) -> float:
        passive = np.pad(kernels.passive, DRIFT_REACH - len(kernels.passive) // 2)
        node_reach = (self._node_mass @ kernels.active)[self.ticks[:, None], self._start_nodes]
        reach = [np.tensordot(self._around, passive), np.einsum("ij,ij->i", node_reach, self._start_weights)]
        jump = np.einsum("ijk,ijk->i", kernels.active.take(self._pairs), self._pair_weights)
        step = np.stack([np.pad(passive, 1)[*self._offsets], jump]) * self._arrival
        normaliser = kernels.switching @ np.stack(reach)
        return _forward(step, normaliser, kernels.switching, self._follows, kernels.resting_active_share)


def _corners(kernels: Kernels, rows: Array, columns: Array) -> tuple[Array, Array]:
    """The four nodes around each cell and their weights, both (cells, 4)."""
    (top, down), (left, across) = _nearest(kernels.row_tents, rows), _nearest(kernels.column_tents, columns)
    nodes = top[:, :, None] * kernels.column_tents.shape[1] + left[:, None]
    return nodes.reshape(-1, 4), (down[:, :, None] * across[:, None]).reshape(-1, 4)


def _nearest(tents: Array, cells: Array) -> tuple[Array, Array]:
    padded = np.pad(tents, [(0, 0), (0, 1)])  # A grid one cell thick has a single node.
    nodes = np.argsort(-padded, axis=1, kind="stable")[:, :2]
    return np.minimum(nodes, tents.shape[1] - 1)[cells], np.take_along_axis(padded, nodes, axis=1)[cells]


@numba.njit(nogil=True, cache=True)
def _forward(step: Array, normaliser: Array, switching: Array, follows: Array, resting: float) -> float:
    """The forward algorithm over the two states. `step` is p K_u by new state, and `normaliser` Z by old."""
    total, active = 0.0, resting
    for index in range(len(follows)):
        if not follows[index]:
            active = resting
        from_passive, from_active = (1 - active) / normaliser[0, index], active / normaliser[1, index]
        stays = (from_passive * switching[0, 0] + from_active * switching[1, 0]) * step[0, index]
        moves = (from_passive * switching[0, 1] + from_active * switching[1, 1]) * step[1, index]
        total += np.log(stays + moves)
        active = moves / (stays + moves)
    return total
