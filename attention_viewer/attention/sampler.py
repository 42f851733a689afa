"""The particle sampler: simulated viewers, each of whom takes the step in `movement`."""

from typing import NamedTuple

import numba
import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention.landing import NOWHERE, land, proposal_for
from attention_viewer.attention.movement import OLDEST, REMEMBERED, Transition
from attention_viewer.units import CELLS, TICK

FOLLOWING_SPEED = 0.02 * CELLS * TICK
"""An eye follows if it is carried faster than this, in cells a tick: 2% of the frame a second."""
_CANDIDATES = 16
_FEWEST_CANDIDATES = 6
_CANDIDATE_BUDGET = 640_000
"""Candidates for a saccade, times viewers. Crowds of over 40,000 weigh fewer, so as to keep real time."""
# A point keeps clear of the frame's border and its cell's, so that rounding never moves it over one.
_MARGIN = 0.01
_INSIDE = 1 - 2 * _MARGIN


class Viewers(NamedTuple):
    """A row is the same viewer from tick to tick."""

    points: Array
    """float32 (n, 2): x and y, in cells."""
    ages: Array
    """Ticks since the fixation began, or 0 in the active state."""
    following: Array
    temperaments: Array
    """Standard normal. It sets the viewer's own pace."""
    earlier: Array
    """int16 (n, REMEMBERED, 2): the rows and columns of earlier fixations, newest first."""


class ParticleSampler:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._viewers = self._drawn(0, np.ones((1, 1)), np.ones(1))
        self._variety = np.nan

    @property
    def active(self) -> Array:
        return self._viewers.ages == 0

    @property
    def following(self) -> Array:
        return self._viewers.following.copy()

    def scatter(self, count: int, density: Array, ages: Array) -> None:
        """Place every viewer afresh. `ages` is the share in each state: active, and then passive by age."""
        self._viewers, self._variety = self._drawn(count, density, ages), np.nan

    def resize(self, count: int, density: Array, ages: Array) -> None:
        """Drop the last viewers, or add new ones drawn from `density`."""
        added = self._drawn(max(count - len(self._viewers.ages), 0), density, ages)
        self._viewers = Viewers(
            *(np.concatenate([old[:count], new]) for old, new in zip(self._viewers, added, strict=True))
        )
        self._variety = np.nan

    def forget(self) -> None:
        self._viewers.earlier[:] = NOWHERE

    def advance(self, step: Transition) -> None:
        kernels, settings, viewers = step.kernels, step.kernels.settings, self._viewers
        if settings.pace_variety != self._variety:
            self._variety, self._paces = (
                settings.pace_variety,
                np.exp(settings.pace_variety * viewers.temperaments),
            )
        if step.pursuit is None:
            viewers.following[:] = False
        else:
            _pursue(viewers.points, viewers.following, step.pursuit)
        jumping = _rest_or_leave(
            viewers, self._random.random(len(viewers.ages) + 1, np.float32), self._paces, kernels.age_odds,
            step.odds_of_staying_active, settings.chained_jumps, step.urge, step.target, step.nearby,
            kernels.passive,
        )  # fmt: skip
        count = min(max(_CANDIDATE_BUDGET // len(viewers.ages), _FEWEST_CANDIDATES), _CANDIDATES)
        draws = self._random.random((len(jumping), count + 4), np.float32)
        places = land(
            viewers.points, viewers.earlier, jumping, draws, proposal_for(kernels, step.goal), kernels.landing
        )
        viewers.points[jumping[:, 0]] = places + _MARGIN + _INSIDE * draws[:, -2:]

    def gaze_points(self, size: Size, grid: Size) -> Array:
        """(n, 2) float32, in the pixels of a frame of this size."""
        points = np.empty_like(self._viewers.points)
        for axis in range(2):  # Many times quicker than broadcasting over an axis of two.
            np.multiply(self._viewers.points[:, axis], size[axis] / grid[axis], out=points[:, axis])
        return points

    def _drawn(self, count: int, density: Array, ages: Array) -> Viewers:
        random = self._random
        cells, states = (
            np.searchsorted(sums := np.cumsum(each, dtype=float), random.random(count) * sums[-1])
            for each in (density, ages)
        )
        corners = np.stack(np.divmod(cells, density.shape[1])[::-1], axis=1)
        return Viewers(
            (corners + random.random((count, 2)) * _INSIDE + _MARGIN).astype(np.float32),
            states.astype(np.int16),
            np.zeros(count, np.bool_),
            random.standard_normal(count, np.float32),
            np.full((count, REMEMBERED, 2), NOWHERE, np.int16),
        )


@numba.njit(nogil=True, cache=True)
def _pursue(points: Array, following: Array, shift: Array) -> None:
    height, width = shift.shape[:2]
    for viewer in range(len(points)):
        x, y = points[viewer, 0], points[viewer, 1]
        across, down = shift[int(y), int(x), 0], shift[int(y), int(x), 1]
        points[viewer, 0] = min(max(x + across, _MARGIN), width - _MARGIN)
        points[viewer, 1] = min(max(y + down, _MARGIN), height - _MARGIN)
        following[viewer] = across * across + down * down > FOLLOWING_SPEED**2


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _rest_or_leave(
    viewers: Viewers, draws: Array, paces: Array, age_odds: Array, active_odds: float, chained: bool,
    urge: Array, target: Array, nearby: Array, ring: Array,
) -> Array:  # fmt: skip
    """Returns who starts a saccade, and from a fixation of what age. The rest drift, or stay in flight."""
    points, ages, jumping, count = viewers.points, viewers.ages, np.empty((len(draws), 2), np.intp), 0
    reach, (height, width) = len(ring) // 2, target.shape
    due = float(draws[-1])
    for viewer in range(len(ages)):
        column, row, age = int(points[viewer, 0]), int(points[viewer, 1]), ages[viewer]
        if age:
            odds = age_odds[age - 1] * paces[viewer] * urge[row, column]
        else:
            odds = active_odds * (urge[row, column] if chained else 1)
        # One running sum decides for all. Each viewer's chance is right, and the crowd's rate is steady.
        due += odds / (1 + odds)
        if due >= 1:
            due -= 1
            ages[viewer], viewers.following[viewer] = 0, False
            jumping[count, 0], jumping[count, 1] = viewer, age
            count += age > 0 or chained
            continue
        ages[viewer] = min(age + 1, OLDEST)
        draw = draws[viewer] * nearby[row, column] - ring[reach, reach] * target[row, column]
        if draw >= 0:  # Most viewers stay in their cell.
            for y in range(max(row - reach, 0), min(row + reach + 1, height)):
                for x in range(max(column - reach, 0), min(column + reach + 1, width)):
                    if draw >= 0 and (y != row or x != column):
                        draw -= ring[y - row + reach, x - column + reach] * target[y, x]
                        if draw < 0:
                            points[viewer, 0] = min(points[viewer, 0] + x - column, width - _MARGIN)
                            points[viewer, 1] = min(points[viewer, 1] + y - row, height - _MARGIN)
    return jumping[:count]
