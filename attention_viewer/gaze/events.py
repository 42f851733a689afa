"""Telling fixations from saccades."""

import numpy as np
import polars as pl

from attention_viewer.arrays import Array
from attention_viewer.gaze.table import FIXATION, SACCADE, UNKNOWN

HALF_WINDOW = 0.012
SHORTEST_FIXATION = 0.06
SMALLEST_SACCADE = 0.5
# Shorter losses are dropped samples. Longer ones may be blinks.
LONGEST_DROPOUT = 0.04


def run_starts(*columns: Array) -> Array:
    """True in the first row and wherever any of the columns changes."""
    starts = np.zeros(len(columns[0]), bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def stretches(trial: Array, time: Array, period: Array) -> Array:
    """Number the stretches of unbroken tracking."""
    starts = run_starts(trial)
    starts[1:] |= np.diff(time) > np.maximum(LONGEST_DROPOUT, 1.6 * period[1:])
    return np.cumsum(starts)


def holds_fixations(stretch: Array, x: Array, y: Array, period: Array) -> bool:
    """Whether each fixation is one row, or one position repeated for every video frame that it lasts."""
    first, last = _runs(run_starts(stretch, x, y))
    usual = np.median(period)
    return bool(usual > 2 * SHORTEST_FIXATION or (usual > 1 / 70 and np.mean(last > first) > 0.8))


def by_velocity(stretch: Array, time: Array, degrees: Array, period: Array, threshold: float) -> Array:
    """Each sample's kind, from its (n, 2) position in degrees and a threshold in degrees a second."""
    is_fast = _speed(stretch, time, degrees) > threshold
    first, last = _runs(run_starts(stretch, is_fast))
    # A burst that ends where it began is noise, and joins the fixations around it.
    launch = np.where(stretch[first - 1] == stretch[first], np.maximum(first - 1, 0), first)
    is_fast &= np.repeat(np.hypot(*(degrees[last] - degrees[launch]).T) >= SMALLEST_SACCADE, last - first + 1)
    first, last = _runs(run_starts(stretch, is_fast))
    is_brief = time[last] - time[first] + period[first] < SHORTEST_FIXATION - 1e-6
    kinds = np.where(is_fast[first], SACCADE, np.where(is_brief, UNKNOWN, FIXATION))
    return np.repeat(kinds, last - first + 1)


def without_blinks(kinds: Array, trial: Array, stretch: Array) -> Array:
    """Unmark the saccades that run into or out of lost tracking: a moving eyelid looks like one."""
    after_loss = run_starts(stretch) & ~run_starts(trial)
    beside_loss = after_loss | np.append(after_loss[1:], False)
    first, last = _runs(run_starts(stretch, kinds == FIXATION))
    is_blink = np.repeat(beside_loss[first] | beside_loss[last], last - first + 1)
    return np.where(is_blink & (kinds == SACCADE), UNKNOWN, kinds)


def interval_at(time: Array, starts: Array, ends: Array) -> pl.Series:
    """For each time, the index of the closed interval that holds it, or null."""
    if not len(starts):
        return pl.repeat(None, len(time), dtype=pl.Int64, eager=True)
    order = np.argsort(starts, kind="stable")
    index = order[np.maximum(np.searchsorted(starts[order], time, side="right") - 1, 0)]
    is_inside = (starts[index] <= time) & (time <= ends[index])
    return pl.Series(index).set(pl.Series(~is_inside), None)


def _runs(starts: Array) -> tuple[Array, Array]:
    first = np.flatnonzero(starts)
    return first, np.append(first[1:], len(starts)) - 1


def _speed(stretch: Array, time: Array, degrees: Array) -> Array:
    """From the mean position just before each sample to the mean from it on, which evens out noise."""
    starts = run_starts(stretch)
    # A clock that runs through all trials, and jumps between stretches so that no window spans two.
    clock = np.cumsum(np.where(starts, 2 * HALF_WINDOW, np.minimum(np.diff(time, prepend=0), 1)))
    row = np.arange(len(time))
    low = np.maximum(np.minimum(np.searchsorted(clock, clock - HALF_WINDOW), row - 1), 0)
    high = np.searchsorted(clock, clock + HALF_WINDOW)

    def change(values: Array) -> Array:
        sums = np.append(0, np.cumsum(values))
        return (sums[high] - sums[:-1]) / (high - row) - (sums[:-1] - sums[low]) / np.maximum(row - low, 1)

    speed = np.hypot(change(degrees[:, 0]), change(degrees[:, 1])) / np.maximum(change(clock), 1e-4)
    # A stretch's first sample has nothing before it, and takes the next one's speed.
    speed[starts] = 0
    speed[starts] = np.append(speed[1:], 0)[starts]
    return speed
