"""The particle sampler: simulated viewers, each drawn exactly from the step in `movement`."""

import numba
import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention.movement import NODE_SPACING, Transition


class ParticleSampler:
    """Viewers on the grid. A row is the same viewer from tick to tick."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._points = np.empty((0, 2), np.float32)  # (x, y), in cells.
        self.active = np.empty(0, np.bool_)

    def scatter(self, count: int, density: Array, active_share: float) -> None:
        """Place every viewer afresh."""
        self.resize(0, density, active_share)
        self.resize(count, density, active_share)

    def resize(self, count: int, density: Array, active_share: float) -> None:
        """Drop the last viewers, or add new ones drawn from `density`."""
        added = max(count - len(self.active), 0)
        cumulative = np.cumsum(density)
        cells = np.searchsorted(cumulative, self._random.random(added) * cumulative[-1])
        corners = np.stack(np.divmod(cells, density.shape[1])[::-1], axis=1)
        points = corners + self._random.random((added, 2)) * _INSIDE + _MARGIN
        self._points = np.concatenate([self._points[:count], points], dtype=np.float32)
        self.active = np.concatenate([self.active[:count], self._random.random(added) < active_share])

    def advance(self, step: Transition) -> None:
        kernels = step.kernels
        _advance(
            self._points, self.active, self._random, step.target, step.reach, kernels.switching,
            kernels.passive, kernels.active, kernels.row_tents, kernels.column_tents, step.node_mass,
            step.node_reach,
        )  # fmt: skip

    def gaze_points(self, size: Size, grid: Size) -> Array:
        """(n, 2) float32, in the pixels of a frame of this size."""
        points = np.empty_like(self._points)
        for axis in range(2):  # Many times quicker than broadcasting over an axis of two.
            np.multiply(self._points[:, axis], size[axis] / grid[axis], out=points[:, axis])
        return points


# A point keeps clear of its cell's border, so that rounding never moves it into the next cell.
_MARGIN = 0.01
_INSIDE = 1 - 2 * _MARGIN


@numba.njit(nogil=True, cache=True)
def _advance(
    points: Array, active: Array, random: np.random.Generator, target: Array, reach: Array, switching: Array,
    passive_ring: Array, active_ring: Array, row_tents: Array, column_tents: Array, node_mass: Array,
    node_reach: Array,
) -> None:  # fmt: skip
    for viewer in range(len(active)):
        column, row = int(points[viewer, 0]), int(points[viewer, 1])
        state = 1 if active[viewer] else 0
        stay = switching[state, 0] * reach[0, row, column]
        draw = random.random() * (stay + switching[state, 1] * reach[1, row, column])
        active[viewer] = draw >= stay
        if draw < stay:
            down, right = _drift(target, passive_ring, row, column, draw / switching[state, 0])
            points[viewer, 0] += right
            points[viewer, 1] += down
            continue
        start = _start_node(
            node_reach, row_tents, column_tents, row, column, (draw - stay) / switching[state, 1]
        )
        node_row, node_column = _end_node(
            node_mass, active_ring, start, random.random() * node_reach.flat[start]
        )
        draw = random.random() * node_mass[node_row, node_column]
        row, column = _landing(target, row_tents, column_tents, node_row, node_column, draw)
        points[viewer, 0] = column + _MARGIN + _INSIDE * random.random()
        points[viewer, 1] = row + _MARGIN + _INSIDE * random.random()


# Each function below walks its weights until they exceed `draw`, which is uniform up to their known sum.


@numba.njit(nogil=True, cache=True, inline="always")
def _drift(target: Array, ring: Array, row: int, column: int, draw: float) -> tuple[int, int]:
    reach = len(ring) // 2
    draw -= ring[reach, reach] * target[row, column]  # Most viewers stay in their cell.
    if draw >= 0:
        for y in range(max(row - reach, 0), min(row + reach + 1, target.shape[0])):
            for x in range(max(column - reach, 0), min(column + reach + 1, target.shape[1])):
                if y != row or x != column:
                    draw -= ring[y - row + reach, x - column + reach] * target[y, x]
                    if draw < 0:
                        return y - row, x - column
    return 0, 0


@numba.njit(nogil=True, cache=True)
def _start_node(
    reach: Array, row_tents: Array, column_tents: Array, row: int, column: int, draw: float
) -> int:
    node = 0
    for y in range(reach.shape[0]):
        if row_tents[row, y] > 0:
            for x in range(reach.shape[1]):
                if draw >= 0 and column_tents[column, x] > 0:
                    node = y * reach.shape[1] + x
                    draw -= row_tents[row, y] * column_tents[column, x] * reach[y, x]
    return node


@numba.njit(nogil=True, cache=True)
def _end_node(mass: Array, ring: Array, start: int, draw: float) -> tuple[int, int]:
    rows, columns = mass.shape
    for y in range(rows):
        for x in range(columns):
            draw -= ring[start, y * columns + x] * mass[y, x]
            if draw < 0:
                return y, x
    return rows - 1, columns - 1


@numba.njit(nogil=True, cache=True)
def _landing(
    target: Array, row_tents: Array, column_tents: Array, node_row: int, node_column: int, draw: float
) -> tuple[int, int]:
    height, width = target.shape
    top, left = _first_cell(row_tents, node_row), _first_cell(column_tents, node_column)
    for y in range(top, min(top + 2 * NODE_SPACING, height)):
        for x in range(left, min(left + 2 * NODE_SPACING, width)):
            draw -= row_tents[y, node_row] * column_tents[x, node_column] * target[y, x]
            if draw < 0:
                return y, x
    return top, left


@numba.njit(nogil=True, cache=True)
def _first_cell(tents: Array, node: int) -> int:
    """The first cell under a node's tent."""
    cells, nodes = tents.shape
    return max((cells - 1 + (2 * node - nodes - 1) * NODE_SPACING) // 2 + 1, 0)
