"""Telling fixations from saccades."""

import numpy as np
import polars as pl

from attention_viewer.arrays import Array
from attention_viewer.gaze.table import FIXATION, SACCADE, UNKNOWN

# Seconds either side of a sample that its speed is taken over. Noisy trackers need the longer ones.
HALF_WINDOWS = (0.012, 0.036, 0.07)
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
    tries = []
    for half_window in HALF_WINDOWS:
        tries.append(_real_moves(_speed(stretch, time, degrees, half_window) > threshold, stretch, degrees))
        # Eyes rest most of the time, so any more than this is noise.
        if tries[-1].mean() < 0.3:
            break
    is_fast = min(tries, key=np.count_nonzero)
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


def _real_moves(is_fast: Array, stretch: Array, degrees: Array) -> Array:
    """A burst that ends where it began is noise, and joins the fixations around it."""
    first, last = _runs(run_starts(stretch, is_fast))
    launch = np.where(stretch[first - 1] == stretch[first], np.maximum(first - 1, 0), first)
    is_far = np.hypot(*(degrees[last] - degrees[launch]).T) >= SMALLEST_SACCADE
    return is_fast & np.repeat(is_far, last - first + 1)


def _speed(stretch: Array, time: Array, degrees: Array, half_window: float) -> Array:
    """From the mean position just before each sample to the mean from it on, which evens out noise."""
    starts = run_starts(stretch)
    # A clock that runs through all trials, and jumps between stretches so that no window spans two.
    clock = np.cumsum(np.where(starts, 2 * half_window, np.minimum(np.diff(time, prepend=0), 1)))
    row = np.arange(len(time))
    low = np.maximum(np.minimum(np.searchsorted(clock, clock - half_window), row - 1), 0)
    high = np.searchsorted(clock, clock + half_window)

    def change(values: Array) -> Array:
        sums = np.append(0, np.cumsum(values))
        return (sums[high] - sums[:-1]) / (high - row) - (sums[:-1] - sums[low]) / np.maximum(row - low, 1)

    speed = np.hypot(change(degrees[:, 0]), change(degrees[:, 1])) / np.maximum(change(clock), 1e-4)
    # A stretch's first sample has nothing before it, and takes the next one's speed.
    speed[starts] = 0
    speed[starts] = np.append(speed[1:], 0)[starts]
    return speed
