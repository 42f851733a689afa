"""How one viewer's gaze moves in a tick, and the exact distribution of all viewers (section 2.3).

A step is p(x, u | x', u') = p(x) Φ(u | u') K_u(x − x') / Z(x', u'), with p the target density, u the state
(0 passive, 1 active) and K_u a ring. The wide active ring is held on a lattice of nodes and interpolated
linearly at both ends, so that a convolution is one small matrix product and a draw needs no rejection.
"""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.settings import Settings
from attention_viewer.units import CELLS

NODE_SPACING = 5
DRIFT_REACH = 4
"""Both in cells."""
FAR_SHARE = 0.1
"""The share of the active kernel that reaches anywhere. A ring alone makes too few long saccades."""


def _ring(distance: Array, radius: float, width: float) -> Array:
    exponent = (distance - radius * CELLS) ** 2 / (2 * (width * CELLS) ** 2)
    return np.exp(-np.minimum(exponent, 100))


def _distances(rows: Array, columns: Array) -> Array:
    return np.hypot(rows[:, None], columns)


def _tents(length: int) -> Array:
    """Each cell's interpolation weights on the nodes, (length, nodes). The lattice is centred."""
    count = length // NODE_SPACING + 1 + (length % NODE_SPACING > 1)
    nodes = (np.arange(count) - (count - 1) / 2) * NODE_SPACING + (length - 1) / 2
    return np.maximum(1 - np.abs(np.arange(length)[:, None] - nodes) / NODE_SPACING, 0)


class Kernels:
    """Φ and both rings on one grid."""

    def __init__(self, shape: tuple[int, ...], settings: Settings) -> None:
        self.switching = np.array(
            [[1 - settings.to_active, settings.to_active], [settings.to_passive, 1 - settings.to_passive]]
        )
        """Φ, as [old state, new state]."""
        self.resting_active_share = settings.to_active / (settings.to_active + settings.to_passive)
        reach = min(math.ceil((settings.passive_radius + 2.5 * settings.passive_width) * CELLS), DRIFT_REACH)
        offsets = np.arange(-reach, reach + 1)
        self.passive = _ring(_distances(offsets, offsets), settings.passive_radius, settings.passive_width)
        self.passive /= self.passive.sum()
        self.row_tents, self.column_tents = _tents(shape[0]), _tents(shape[1])
        self.active = self._between_nodes(settings.active_radius, settings.active_width)
        """The active kernel's value from node to node."""
        self.active += FAR_SHARE / math.prod(shape)

    def _between_nodes(self, radius: float, width: float) -> Array:
        reach = math.ceil((radius + 4 * width) * CELLS / NODE_SPACING)
        plane = np.arange(-reach, reach + 1) * NODE_SPACING
        total = _ring(_distances(plane, plane), radius, width).sum() * NODE_SPACING**2
        rows, columns = np.arange(self.row_tents.shape[1]), np.arange(self.column_tents.shape[1])
        by_offset = _ring(_distances(rows, columns) * NODE_SPACING, radius, width) * ((1 - FAR_SHARE) / total)
        row_gap, column_gap = np.abs(rows[:, None] - rows), np.abs(columns[:, None] - columns)
        return by_offset[row_gap[:, None, :, None], column_gap[None, :, None, :]].reshape(by_offset.size, -1)

    def drift(self, values: Array) -> Array:
        """The convolution with the passive ring."""
        return cv2.filter2D(values, -1, self.passive, borderType=cv2.BORDER_CONSTANT)

    def to_nodes(self, values: Array) -> Array:
        return self.row_tents.T @ values @ self.column_tents

    def jump(self, at_nodes: Array) -> Array:
        return (self.active @ at_nodes.ravel()).reshape(at_nodes.shape)

    def to_cells(self, at_nodes: Array) -> Array:
        return self.row_tents @ at_nodes @ self.column_tents.T


class Transition:
    """One tick's step towards one target density."""

    def __init__(self, kernels: Kernels, target: Array) -> None:
        self.kernels = kernels
        self.target = target
        self.node_mass = kernels.to_nodes(target)
        self.node_reach = kernels.jump(self.node_mass)
        self.reach = np.stack([kernels.drift(target), kernels.to_cells(self.node_reach)])
        """K_u * p, as (2, h, w)."""
        self._normaliser = kernels.switching @ self.reach.reshape(2, -1)

    def advanced(self, population: Array) -> Array:
        """The distribution over (state, row, column) one tick later."""
        kernels = self.kernels
        leaving = kernels.switching.T @ (population.reshape(2, -1) / self._normaliser)
        passive, active = leaving.reshape(population.shape)
        arrived = np.empty_like(population)
        np.multiply(self.target, kernels.drift(passive), out=arrived[0])
        np.multiply(self.target, kernels.to_cells(kernels.jump(kernels.to_nodes(active))), out=arrived[1])
        return arrived
