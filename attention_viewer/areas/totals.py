"""Counting looks at an area. Simulated and recorded viewers go through the same code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attention_viewer.areas.figures import Accuracy, AreaFigures, Figures
from attention_viewer.areas.placement import PlacedArea
from attention_viewer.areas.shapes import Area
from attention_viewer.arrays import Array, Size, fitted
from attention_viewer.attention.result import SHORTEST_FIXATION, AttentionResult
from attention_viewer.units import CELLS, TICK

_MAPPED_VIEWERS = 1000
_SPOT_RADIUS = 0.06


class GazeSample(NamedTuple):
    """Every viewer's gaze during one tick."""

    time: float
    points: Array
    """(n, 2), in the frame's pixels."""
    present: Array
    """False where a viewer's gaze was lost, or off the picture."""
    resting: Array
    """True where a viewer is present and not in a saccade."""

    @classmethod
    def simulated(cls, time: float, points: Array, active: Array) -> "GazeSample":
        return cls(time, points, np.ones_like(active), ~active)


class DwellCounter:
    """A look is gaze that rests inside the area for as long as the shortest fixation."""

    def __init__(self, viewers: int) -> None:
        self.viewers = viewers
        self._present = np.zeros(viewers, bool)
        self._run, self._dwell = np.zeros((2, viewers), np.int64)
        self._first = np.full(viewers, np.inf)
        self._ticks = self._ticks_inside = self._ticks_present = 0
        self._anybody_rested = False

    @property
    def viewers_present(self) -> int:
        return int(np.count_nonzero(self._present))

    def add(self, sample: GazeSample, mask: Array, size: Size) -> None:
        height, width = mask.shape
        columns = (sample.points[:, 0] * (width / size[0])).astype(np.intp)
        rows = (sample.points[:, 1] * (height / size[1])).astype(np.intp)
        inside = mask.take(rows * width + np.minimum(columns, width - 1), mode="clip").view(bool)
        self._ticks += 1
        self._present |= sample.present
        self._anybody_rested = self._anybody_rested or bool(sample.resting.any())
        self._ticks_present += int(np.count_nonzero(sample.present))
        self._ticks_inside += int(np.count_nonzero(inside & sample.present))
        self._run += 1
        self._run *= inside & sample.resting
        starting = np.flatnonzero(self._run == SHORTEST_FIXATION)
        self._dwell += self._run > SHORTEST_FIXATION
        self._dwell[starting] += SHORTEST_FIXATION
        self._first[starting] = np.minimum(self._first[starting], self._ticks - SHORTEST_FIXATION)

    def figures(self, size: float, share: float | None = None) -> Figures:
        """The share is that of these viewers' time, unless a more exact one is given."""
        if share is None:
            share = self._ticks_inside / self._ticks_present
        figures = Figures(share, share / size if size else None)
        if not self._anybody_rested:
            return figures
        saw = self._dwell > 0
        if not saw.any():
            return figures._replace(seen=0.0)
        return figures._replace(
            seen=int(saw.sum()) / self.viewers_present,
            first_look=float(np.median(self._first[saw])) * TICK,
            dwell=float(self._dwell[saw].mean()) * TICK,
        )


class AreaTotals:
    """One area's share of the density, and its simulated and recorded viewers' looks, added up over time."""

    def __init__(self, area: Area, viewers: int) -> None:
        self._area = area
        self._simulated, self._recorded = DwellCounter(viewers), DwellCounter(0)
        self._seconds = self._attention = self._extent = 0.0

    def continues(self, area: Area, viewers: int) -> bool:
        """Whether these totals still hold. A new name changes nothing, but a new shape does."""
        return area.keyframes == self._area.keyframes and viewers == self._simulated.viewers

    def add(
        self,
        placed: PlacedArea,
        seconds: float,
        simulated: Sequence[GazeSample],
        recorded: Sequence[GazeSample],
        size: Size,
    ) -> None:
        self._area = placed.area
        self._seconds += seconds
        self._attention += placed.share * seconds
        self._extent += placed.size * seconds
        if recorded and self._recorded.viewers != len(recorded[0].points):
            self._recorded = DwellCounter(len(recorded[0].points))
        for counter, samples in ((self._simulated, simulated), (self._recorded, recorded)):
            for sample in samples:
                counter.add(sample, placed.mask, size)

    def figures(self, accuracy: Accuracy | None) -> AreaFigures:
        size, viewers = self._extent / self._seconds, self._recorded.viewers_present
        predicted = self._simulated.figures(size, self._attention / self._seconds)
        return AreaFigures(
            self._area.id,
            self._area.name,
            size,
            self._seconds,
            predicted,
            accuracy.error_of(predicted, size) if accuracy else Figures(),
            extrapolated=bool(accuracy and self._seconds > accuracy.longest_seconds + TICK),
            recorded=self._recorded.figures(size) if viewers else None,
            recorded_viewers=viewers,
        )


class FirstLookMap:
    """When each viewer first looked at each place, so that hot spots can be put in order afterwards."""

    def __init__(self, size: Size) -> None:
        self._size, self._grid = size, fitted(size, (CELLS // 2,) * 2)
        self._first = np.full((self._grid[0] * self._grid[1], _MAPPED_VIEWERS), np.inf, np.float32)
        self._rested, self._ticks = np.zeros(_MAPPED_VIEWERS, np.intp), 0

    @classmethod
    def of_photo(cls, result: AttentionResult) -> "FirstLookMap":
        assert result.scanpaths is not None and result.scanpath_active is not None
        looks = cls(result.size)
        for points, looking in zip(result.scanpaths, result.scanpath_looking, strict=True):
            looks.add(points, looking)
        return looks

    def add(self, points: Array, resting: Array) -> None:
        rested = self._rested[: len(resting)]
        rested[:] = (rested + 1) * resting[:_MAPPED_VIEWERS]
        viewers = np.flatnonzero(rested >= SHORTEST_FIXATION)
        columns, rows = (
            np.minimum(
                (points[viewers, axis] * (self._grid[axis] / self._size[axis])).astype(np.intp),
                self._grid[axis] - 1,
            )
            for axis in range(2)
        )
        at = rows * self._grid[0] + columns, viewers
        self._first[at], self._ticks = np.minimum(self._first[at], self._ticks), self._ticks + 1

    def order(self, place: tuple[float, float]) -> tuple[float, float]:
        """The median first look at the surroundings of `place`, given as fractions, and the mean for ties."""
        rows, columns = np.indices(self._grid[::-1]) + 0.5
        near = np.hypot(
            columns - place[0] * self._grid[0], rows - place[1] * self._grid[1]
        ) <= _SPOT_RADIUS * max(self._grid)
        firsts = self._first[near.ravel()].min(axis=0, initial=np.inf)
        firsts = firsts[firsts < np.inf]
        return (float(np.median(firsts)), float(firsts.mean())) if len(firsts) else (np.inf, np.inf)
