"""The totals of a range, from one pass that does not depend on how the clip was played."""

from array import array
from contextlib import closing
from dataclasses import replace

import numpy as np

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.running import Totals
from attention_viewer.analysis.summary import Curve, Summary
from attention_viewer.analysis.sweep import Moment, Sweep
from attention_viewer.attention import TICK
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Source

__all__ = ["Summariser", "Summary", "Totals", "summarise"]


def summarise(
    source: Source,
    inputs: Inputs,
    start: int = 0,
    stop: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Summary:
    """The frames from `start` up to, but without, `stop`; or the three seconds of the photo at `start`."""
    if source.is_still:
        sweep = Sweep(source, inputs, start, start + 1, seed)
    else:
        sweep = Sweep(source, replace(inputs, show_regions=False), start, stop, seed)
    summariser = Summariser(sweep)
    with closing(sweep.moments()) as moments:
        for moment in moments:
            summariser.add(moment)
            progress(moment.done)
    return summariser.summary()


class Summariser:
    """Collects the moments of one clip, or of one photo."""

    _first: Scene
    _last: Scene
    _poster: Scene

    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._totals = Totals(sweep.inputs)
        self._times, self._values = array("d"), array("f")
        self._cuts: list[float] = []
        self._end = 0.0

    def add(self, moment: Moment) -> None:
        scene, result = moment.scene, moment.scene.attention
        assert result is not None
        self._totals.add(scene, moment.duration)
        if not self._times:
            self._first = scene
        if not self._times or moment.done <= 0.5 or result.scanpaths is not None:
            self._poster = scene
        time = scene.frame.time if result.scanpaths is None else (len(result.scanpaths) - 1) * TICK
        self._times.append(time)
        self._values.extend([result.concentration, result.active_share, *(a.share for a in scene.areas)])
        if result.cut:
            self._cuts.append(time)
        self._last, self._end = scene, time + moment.duration

    def summary(self) -> Summary:
        source, first = self._sweep.source, self._first.frame
        values = np.array(self._values).reshape(len(self._times), -1)
        areas, scene, density = self._totals.figures(), self._poster, self._totals.density
        if not source.is_still:
            placed = zip(scene.areas, areas, strict=True)
            totalled = tuple(replace(area, share=total.predicted.share or 0.0) for area, total in placed)
            scene = replace(scene, summed=density, areas=totalled, regions=None, gaze=None)
        return Summary(
            name=first.name if source.is_still else source.name,
            is_still=source.is_still,
            frames=range(first.index, self._last.frame.index + 1),
            start_time=0.0 if source.is_still else first.time,
            end_time=self._end,
            density=density,
            areas=areas,
            curve=Curve(np.array(self._times), values[:, 0], values[:, 1], values[:, 2:], self._cuts),
            scene=scene,
            settings=self._sweep.inputs.settings,
            seed=self._sweep.seed,
        )
