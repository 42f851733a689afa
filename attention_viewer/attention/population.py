"""The distribution of all viewers, from a recursion of their step. Unlike a histogram, it does not flicker.

For the paper's step the recursion is exact. Otherwise it is a mean-field approximation: each viewer's own
memory gives way to the crowd's, and the differences in pace and the turning angle are left out.
"""

import math

import cv2
import numba
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention.movement import Kernels, Transition

_AGES = 15
"""Fixations are told apart up to this many ticks."""
_MEMORY_TICKS = 3
_FEW = 0.01


class Population:
    def __init__(self, density: Array, ages: Array) -> None:
        """`ages` is the share of viewers in each state: active, and then passive by age in ticks."""
        lanes = np.append(ages[:_AGES], ages[_AGES:].sum())
        self._mass = np.multiply.outer(lanes, density).astype(np.float32)
        """(states, h, w)."""
        self._spare = np.empty_like(self._mass)
        self.density = density.astype(np.float32)
        self.leaving_share = float(ages[1]) if ages[0] else 0.0
        """The share of viewers who started a saccade in the last tick."""
        self.forget()

    @property
    def active(self) -> Array:
        return self._mass[0]

    def forget(self) -> None:
        self._visited = np.zeros((2, *self.density.shape), np.float32)
        """How often a viewer has lately fixated each cell, on average: at all, and by choice."""
        self._unmoved: Array | None = self.density
        """Those whose eyes are still where the onset found them. None once they are too few to matter."""
        self._recall, self._ticks = np.ones_like(self.density), 0

    def advance(self, step: Transition) -> None:
        kernels, settings = step.kernels, step.kernels.settings
        mass, spare = (each.reshape(len(each), -1) for each in (self._mass, self._spare))
        if step.pursuit is not None:
            _carry(mass, step.pursuit, 0, spare)
            _carry(spare, step.pursuit, 1, mass)
        leaving = _age(
            mass, kernels.age_odds, step.odds_of_staying_active, settings.chained_jumps, step.urge.ravel()
        ).reshape(step.urge.shape)
        if kernels.drifts:
            for resting in self._mass[1:]:
                np.multiply(step.target, kernels.drift(resting / step.nearby), out=resting)
        if self._ticks % _MEMORY_TICKS == 0 and (settings.inhibition or settings.return_pull):
            self._recall = self._recalled(kernels)
        goal = step.goal * self._recall
        self.leaving_share, chosen = float(leaving.sum()), leaving
        if kernels.landing.starts_freely and self._unmoved is not None:
            first = np.minimum(self._unmoved / (self.density + np.float32(1e-20)), 1) * leaving
            self._mass[0] += step.goal * (first.sum() / step.goal.sum())
            unmoved, chosen = np.maximum(self._unmoved - first, 0), leaving - first
            self._unmoved = unmoved if unmoved.sum() > _FEW else None
        self._mass[0] += goal * kernels.jump(chosen / kernels.jump(goal))
        self.density = self._mass.sum(axis=0)
        self._visited *= 1 - self.leaving_share * (1 - settings.memory)
        self._visited[0] += leaving
        self._visited[1] += chosen
        self._ticks += 1

    def _recalled(self, kernels: Kernels) -> Array:
        """The mean factor that memory puts on each landing place."""
        inhibition, pull = (
            rows @ visited @ columns
            for visited, (rows, columns) in zip(self._visited, kernels.memory_blurs, strict=True)
        )
        return cv2.exp(-inhibition) * (1 + pull)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _carry(mass: Array, shift: Array, axis: int, moved: Array) -> None:
    """Move each cell's mass along x or y, and share it between the two cells that it comes to overlap."""
    height, width = shift.shape[:2]
    steps, stride = np.empty(height * width, np.float32), width if axis else 1
    for row in range(height):
        for column in range(width):
            place, length = (row, height) if axis else (column, width)
            steps[row * width + column] = min(
                max(shift[row, column, axis], np.float32(-place)), np.float32(length - 1 - place)
            )
    moved[:] = 0
    shares = np.empty_like(steps)
    for offset in range(math.floor(steps.min()), math.ceil(steps.max()) + 1):
        for cell in range(len(steps)):
            shares[cell] = max(np.float32(1) - abs(steps[cell] - np.float32(offset)), np.float32(0))
        first, count = max(-offset * stride, 0), len(steps) - abs(offset) * stride
        for state in range(len(mass)):
            source = mass[state, first:]
            share = shares[first:]
            target = moved[state, first + offset * stride :]
            for cell in range(count):
                target[cell] += share[cell] * source[cell]


@numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _age(mass: Array, age_odds: Array, active_odds: float, chained: bool, urge: Array) -> Array:
    """Let fixations end or grow a tick older, and saccades end. Returns the mass that starts a saccade."""
    leaving, one = np.zeros_like(urge), np.float32(1)
    for age in range(_AGES, 0, -1):
        here, older, odds = mass[age], mass[min(age + 1, _AGES)], age_odds[age - 1]
        for cell in range(len(urge)):
            here[cell] /= one + odds * urge[cell]
            leaving[cell] += here[cell] * odds * urge[cell]
        for cell in range(len(urge) if age < _AGES else 0):
            older[cell] += here[cell]
            here[cell] = 0
    for cell in range(len(urge)):
        odds = np.float32(active_odds) * (urge[cell] if chained else one)
        mass[1, cell] = mass[0, cell] / (one + odds)
        mass[0, cell] = mass[1, cell] * odds
    if chained:
        leaving += mass[0]
        mass[0] = 0
    return leaving
