"""Where a saccade lands. Rows come before columns here."""

from typing import NamedTuple

import numba
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention.movement import OLDEST, REMEMBERED, TURNS, Kernels, Landing, Transition

NOWHERE = -1000
"""The row and column of a fixation that a viewer has not made: too far away to count."""
_HALF = np.float32((TURNS - 1) / 2)


def landing_density(step: Transition, fixations: Array, age: int) -> Array:
    """Where one viewer's next saccade would land, (h, w). `fixations` are its cells, the present one last."""
    earlier = np.full((1, REMEMBERED, 2), NOWHERE, np.int16)
    remembered = fixations[-2::-1][:REMEMBERED]
    earlier[0, : len(remembered)] = remembered
    places = np.indices(step.goal.shape, np.int16).reshape(2, -1).T[None].copy()
    weights = landing_weights(
        step.kernels.landing, fixations[-1:].astype(np.int16), np.array([min(age, OLDEST)]), earlier, places
    )
    density = weights.reshape(step.goal.shape) * step.goal
    return density / density.sum()


class Proposal(NamedTuple):
    """Candidates for a landing place are drawn by the goal, and the active ring between nearest nodes."""

    rows: Array
    columns: Array
    """Each cell's nearest node."""
    ring: Array
    """From node to node. The last row is for a saccade that ignores the ring."""
    masses: Array
    """The goal's mass around each node."""
    running: Array
    """(nodes, 32): the running sum of that mass, cell by cell."""
    cells: Array
    """(nodes, 32, 2): those cells' rows and columns."""


def proposal_for(kernels: Kernels, goal: Array) -> Proposal:
    rows, columns = kernels.row_nodes * kernels.column_tents.shape[1], kernels.column_nodes
    return Proposal(rows, columns, kernels.proposing, *_by_node(goal, rows, columns, len(kernels.active)))


@numba.njit(nogil=True, cache=True)
def _by_node(goal: Array, rows: Array, columns: Array, nodes: int) -> tuple[Array, Array, Array]:
    masses, counts = np.zeros(nodes, np.float32), np.zeros(nodes, np.intp)
    running, cells = np.full((nodes, 32), np.inf, np.float32), np.zeros((nodes, 32, 2), np.int16)
    for row in range(len(rows)):
        for column in range(len(columns)):
            node = rows[row] + columns[column]
            masses[node] += goal[row, column]
            running[node, counts[node]] = masses[node]
            cells[node, counts[node], 0], cells[node, counts[node], 1] = row, column
            counts[node] += 1
    for node in range(nodes):  # Rounding must not lead past the last cell.
        running[node, max(counts[node] - 1, 0)] = np.inf
    return masses, running, cells


@numba.njit(nogil=True, cache=True, inline="always")
def _landing_weight(
    landing: Landing, row: int, column: int, age: int, earlier: Array, to_row: int, to_column: int
) -> float:
    """A landing place's weight, but for the goal. `earlier` holds the viewer's earlier fixations."""
    steps, memory = landing.steps, landing.memory
    middle_row, middle_column = steps.shape[0] // 2, steps.shape[1] // 2
    down, across = middle_row + to_row - row, middle_column + to_column - column
    weight, pull = (
        steps[down, across, 0] * (np.float32(1) + steps[down, across, 3] * landing.corrections[age]),
        np.float32(1),
    )
    if earlier[0, 0] == NOWHERE:
        return 1.0 if landing.starts_freely else weight
    last_down, last_across = middle_row + row - earlier[0, 0], middle_column + column - earlier[0, 1]
    cosine = (
        steps[down, across, 1] * steps[last_down, last_across, 1]
        + steps[down, across, 2] * steps[last_down, last_across, 2]
    )
    weight *= landing.turns[age, int((cosine + np.float32(1)) * _HALF + np.float32(0.5))]
    for number in range(REMEMBERED):
        square = min(
            (to_row - earlier[number, 0]) ** 2 + (to_column - earlier[number, 1]) ** 2, len(memory) - 1
        )
        weight *= np.float32(1) - landing.fading[number] * memory[square, 0]
        # Nobody chose the place where their eyes were at the onset, so it draws no one back.
        is_chosen = (number < REMEMBERED - 1) & (earlier[min(number + 1, REMEMBERED - 1), 0] != NOWHERE)
        pull += landing.fading[number] * memory[square, 1] * np.float32(is_chosen)
    return weight * pull


@numba.njit(nogil=True, cache=True, inline="always")
def _candidate(proposal: Proposal, sums: Array, draw: float, fine: float) -> tuple[int, int, int]:
    """The node, row and column for two uniform draws. `sums` runs over the nodes, as seen from the start."""
    node, length, wanted = 0, len(sums), draw * sums[-1]
    while length > 1:  # A search without branches, which the processor would guess wrongly.
        half = length // 2
        node += half * (sums[node + half - 1] <= wanted)
        length -= half
    place, wanted = 0, fine * proposal.masses[node]
    for half in (16, 8, 4, 2, 1):
        place += half * (proposal.running[node, place + half - 1] <= wanted)
    return node, proposal.cells[node, place, 0], proposal.cells[node, place, 1]


@numba.njit(nogil=True, cache=True, inline="always")
def _start(proposal: Proposal, landing: Landing, row: int, column: int, earlier: Array) -> int:
    """The ring's row for a saccade from this cell."""
    is_free = landing.starts_freely and earlier[0, 0] == NOWHERE
    return len(proposal.ring) - 1 if is_free else proposal.rows[row] + proposal.columns[column]


@numba.njit(nogil=True, cache=True, inline="always")
def _node_sums(proposal: Proposal, start: int, sums: Array) -> None:
    total = np.float32(0)
    for node in range(len(sums)):
        total += proposal.ring[start, node] * proposal.masses[node]
        sums[node] = total


@numba.njit(nogil=True, cache=True, error_model="numpy")
def land(
    points: Array, memories: Array, jumping: Array, draws: Array, proposal: Proposal, landing: Landing
) -> Array:
    """The column and row at which each of `jumping`, (viewer, age), lands. Each remembers where it was.

    Each draws candidates, and takes one by its weight. Rejection sampling would have no time bound.
    """
    count, landed = draws.shape[1] - 4, np.empty((len(jumping), 2), np.float32)
    sums, is_summed = np.empty_like(proposal.ring), np.zeros(len(proposal.ring), np.bool_)
    running, places = np.empty(count, np.float32), np.empty((count, 2), np.intp)
    for number in range(len(jumping)):
        viewer, age = jumping[number, 0], jumping[number, 1]
        column, row, earlier = int(points[viewer, 0]), int(points[viewer, 1]), memories[viewer]
        start, total = _start(proposal, landing, row, column, earlier), np.float32(0)
        if not is_summed[start]:
            is_summed[start] = True
            _node_sums(proposal, start, sums[start])
        for each in range(count):  # Evenly spaced draws cover the proposal better than independent ones.
            node, y, x = _candidate(
                proposal, sums[start], (each + draws[number, count]) / count, draws[number, each]
            )
            total += _landing_weight(landing, row, column, age, earlier, y, x) / proposal.ring[start, node]
            running[each], places[each, 0], places[each, 1] = total, y, x
        chosen = 0
        for each in range(count - 1):
            chosen += running[each] <= draws[number, count + 1] * total
        for older in range(REMEMBERED - 1, 0, -1):
            earlier[older, 0], earlier[older, 1] = earlier[older - 1, 0], earlier[older - 1, 1]
        earlier[0, 0], earlier[0, 1] = row, column
        landed[number, 0], landed[number, 1] = places[chosen, 1], places[chosen, 0]
    return landed


@numba.njit(nogil=True, cache=True)
def draw_candidates(
    proposal: Proposal, landing: Landing, starts: Array, earlier: Array, draws: Array, places: Array
) -> Array:
    """Fill in all but each saccade's first place, which is the true one. Returns the ring's value at each."""
    ring, sums = np.empty(places.shape[:2], np.float32), np.empty(len(proposal.masses), np.float32)
    for number in range(len(starts)):
        start = _start(proposal, landing, starts[number, 0], starts[number, 1], earlier[number])
        _node_sums(proposal, start, sums)
        for each in range(places.shape[1]):
            place = places[number, each]
            if each:
                _, place[0], place[1] = _candidate(
                    proposal, sums, draws[number, each - 1, 0], draws[number, each - 1, 1]
                )
            ring[number, each] = proposal.ring[start, proposal.rows[place[0]] + proposal.columns[place[1]]]
    return ring


@numba.njit(nogil=True, cache=True)
def landing_weights(landing: Landing, starts: Array, ages: Array, earlier: Array, places: Array) -> Array:
    """For each saccade, the weight of each of its `places`, (saccades, k, 2), but for the goal."""
    weights = np.empty(places.shape[:2])
    for number in range(len(starts)):
        row, column, own = starts[number, 0], starts[number, 1], earlier[number]
        for each in range(places.shape[1]):
            weights[number, each] = _landing_weight(
                landing, row, column, ages[number], own, places[number, each, 0], places[number, each, 1]
            )
    return weights
