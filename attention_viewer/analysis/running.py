"""Adding scenes up, one at a time, in constant memory."""

from typing import TYPE_CHECKING

import numpy as np

from attention_viewer.analysis.accuracy import Accuracy, measured_accuracy
from attention_viewer.analysis.figures import AreaFigures
from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.looks import Glance, Looks
from attention_viewer.arrays import Array, Size
from attention_viewer.attention import TICK, AttentionResult
from attention_viewer.labels import Area
from attention_viewer.render.scene import PlacedArea, Scene

if TYPE_CHECKING:
    from attention_viewer.analysis.audience import Audience

_LONGEST_STEP = 1.5
_Glances = list[tuple[Glance, Glance | None]]
"""The simulated and the recorded viewers, at each step."""


class Totals:
    """Running figures for one clip or photo. Make a new one to start again, as after a seek.

    An area that is added or edited on the way counts from then on.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.seconds = 0.0
        self._tallies: dict[str, _Tally] = {}
        self._sum: Array = np.zeros(0)
        self._time: float | None = None
        self._photo: tuple[str, int] | None = None
        """A photo's location, and the ticks counted of it."""

    @property
    def density(self) -> Array:
        return (self._sum / self._sum.sum()).astype(np.float32)

    def add(self, scene: Scene, duration: float | None = None) -> None:
        """Count a video frame, or a photo's viewing up to this scene.

        A frame's `duration` defaults to the time since the one before. One that is shown again counts once.
        """
        result = scene.attention
        if result is None:
            return
        if result.scanpaths is not None:
            self._add_photo(scene, result, len(result.scanpaths))
            return
        if duration is None:
            elapsed = TICK if self._time is None else scene.frame.time - self._time
            duration = elapsed if 0 <= elapsed <= _LONGEST_STEP else TICK
        self._time = scene.frame.time
        self._keep_tallies(scene, len(result.active))
        if self._sum.shape != result.density.shape:
            self._sum = np.zeros(result.density.shape)
        self._sum += result.density * duration
        self.seconds += duration
        if scene.areas and duration:
            glances = [self._glance(scene, result.particles, result.active, scene.frame.time, duration)]
            for placed in scene.areas:
                self._tallies[placed.area.id].add(placed, glances, result.size)

    def figures(self) -> tuple[AreaFigures, ...]:
        accuracy = measured_accuracy(self.inputs.settings.saliency, is_still=self._photo is not None)
        return tuple(tally.figures(accuracy) for tally in self._tallies.values() if tally.seconds)

    def _add_photo(self, scene: Scene, result: AttentionResult, ticks: int) -> None:
        assert result.scanpaths is not None and result.scanpath_active is not None
        if not (self._photo and self._photo[0] == scene.location and self._photo[1] < ticks):
            self._tallies = {}
        self._photo, self.seconds, self._sum = (scene.location, ticks), ticks * TICK, result.density
        self._keep_tallies(scene, len(result.active))
        counted = {key: round(tally.seconds / TICK) for key, tally in self._tallies.items()}
        first = min(counted.values(), default=ticks)
        glances = [
            self._glance(scene, result.scanpaths[tick], result.scanpath_active[tick], tick * TICK, TICK)
            for tick in range(first, ticks)
        ]
        for placed in scene.areas:
            tally = self._tallies[placed.area.id]
            tally.add(placed, glances[counted[placed.area.id] - first :], result.size)
            tally.attention = placed.share * tally.seconds  # A photo's density is the mean so far.

    def _keep_tallies(self, scene: Scene, viewers: int) -> None:
        old, self._tallies = self._tallies, {}
        for placed in scene.areas:
            area, tally = placed.area, old.get(placed.area.id)
            if not (tally and tally.area.keyframes == area.keyframes and tally.simulated.viewers == viewers):
                tally = _Tally(area, viewers)
            self._tallies[area.id], tally.area = tally, area

    def _glance(
        self, scene: Scene, points: Array, active: Array, time: float, duration: float
    ) -> tuple[Glance, Glance | None]:
        height, width = scene.frame.image.shape[:2]
        audience = self._audience(scene.location)
        recorded = audience.at(time, duration, (width, height)) if audience else None
        return Glance(points, np.ones_like(active), ~active, duration), recorded

    def _audience(self, location: str) -> "Audience | None":
        if not (table := self.inputs.gaze.get(location)):
            return None
        from attention_viewer.analysis.audience import stored_audience  # Loads polars.

        return stored_audience(table, self.inputs.subject)


class _Tally:
    def __init__(self, area: Area, viewers: int) -> None:
        self.area = area
        self.simulated = Looks(viewers)
        self.seconds = self.attention = self._extent = 0.0
        self._recorded = Looks(0)

    def add(self, placed: PlacedArea, glances: _Glances, size: Size) -> None:
        for simulated, recorded in glances:
            self.seconds += simulated.duration
            self.attention += placed.share * simulated.duration
            self._extent += placed.size * simulated.duration
            self.simulated.add(simulated, placed.mask, size)
            if recorded:
                if self._recorded.viewers != len(recorded.points):
                    self._recorded = Looks(len(recorded.points))
                self._recorded.add(recorded, placed.mask, size)

    def figures(self, accuracy: Accuracy) -> AreaFigures:
        size, viewers = self._extent / self.seconds, self._recorded.viewers_present
        predicted = self.simulated.figures(size, self.attention / self.seconds)
        return AreaFigures(
            self.area.id,
            self.area.name,
            size,
            self.seconds,
            predicted,
            accuracy.error_of(predicted, size),
            extrapolated=self.seconds > accuracy.longest_seconds + TICK,
            recorded=self._recorded.figures(size) if viewers else None,
            recorded_viewers=viewers,
        )
