"""What a pass comes to: a clip's or a photo's totals, added up in constant memory."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.areas.figures import AreaFigures, measured_accuracy
from attention_viewer.areas.totals import AreaTotals, FirstLookMap
from attention_viewer.arrays import Array, size_of
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.pipeline.passes import Consumer, Pass, Step
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.render.palettes import heat_scale
from attention_viewer.render.scene import Scene
from attention_viewer.settings import Settings
from attention_viewer.sources import Source


@dataclass(frozen=True, eq=False)
class Curve:
    """One value a step. For a photo, each is of the attention so far."""

    times: Array
    concentration: Array
    active_share: Array
    shares: Array
    """(steps, areas)."""
    cuts: list[float]
    """The times at which a new scene starts."""


@dataclass(frozen=True, eq=False)
class Summary:
    name: str
    """Fit to be shared: it holds no path or password."""
    frames: range
    start_time: float
    end_time: float
    """When the last frame ends."""
    density: Array
    """The mean over the range's media time. It sums to 1."""
    areas: tuple[AreaFigures, ...]
    curve: Curve
    scene: Scene
    """A frame from the middle, with the whole range's density and shares, ready to be rendered."""
    settings: Settings
    seed: int

    @property
    def seconds(self) -> float:
        return self.end_time - self.start_time

    @property
    def top_down(self) -> float:
        return self.scene.top_down

    @property
    def is_quick(self) -> bool:
        """Whether a still got the small network in place of the large one."""
        result = self.scene.attention
        return bool(result and result.kind and not result.observation.saliency.fine)

    @property
    def focus(self) -> float:
        """A clip's mean, or a photo's at the end of its viewing."""
        concentration = self.curve.concentration
        return float(concentration[-1] if self.scene.is_photo else concentration.mean())


def summarise(
    source: Source,
    inputs: Inputs,
    start: int = 0,
    stop: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    seconds: float | None = None,
) -> Summary:
    """The frames from `start` up to, but without, `stop`; or the viewing of the photo at `start`."""
    if source.is_still:
        run = Pass(source, inputs, start, start + 1, seed)
    else:
        run = Pass(source, replace(inputs, show_regions=False), start, stop, seed, seconds)
    summaries: list[Summary] = []
    run.run([Summariser(run, summaries.append, unfolds_photos=True)], progress)
    return summaries[0]


def shared_scale(a: Summary, b: Summary) -> tuple[float, float]:
    """Each side's `View.heat_scale`, so that a colour means the same multiple of chance on both."""
    top = max(heat_scale(side.density) * side.density.size for side in (a, b))
    return top / a.density.size, top / b.density.size


class Totals:
    """Running figures for one clip or photo. Make a new one to start again, as after a seek.

    An area that is added or edited on the way counts from then on.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._areas: dict[str, AreaTotals] = {}
        self._sum: Array = np.zeros(0)
        self._last: Scene | None = None

    @property
    def density(self) -> Array:
        return (self._sum / self._sum.sum()).astype(np.float32)

    def add(self, scene: Scene) -> None:
        """A scene that is shown again counts once."""
        result, last = scene.attention, self._last
        if result is None or not scene.seconds or (last and last.attention is result and not scene.is_photo):
            return
        if scene.is_photo or self._sum.shape != result.density.shape:
            self._sum, self._areas = np.zeros(result.density.shape), {}
        self._last = scene
        self._sum += result.density * scene.seconds
        recorded = []
        if scene.areas and (table := self.inputs.gaze.get(scene.location)):
            from attention_viewer.pipeline.recorded import recorded_viewers  # Loads polars.

            viewers, size = recorded_viewers(table, self.inputs.subject), size_of(scene.frame.image)
            recorded = [viewers.at(tick.time, size) for tick in scene.ticks]
        old, self._areas = self._areas, {}
        for placed in scene.areas:
            totals = old.get(placed.area.id)
            if not (totals and totals.continues(placed.area, len(result.active))):
                totals = AreaTotals(placed.area, len(result.active))
            totals.add(placed, scene.seconds, scene.ticks, recorded, result.size)
            self._areas[placed.area.id] = totals

    def figures(self) -> tuple[AreaFigures, ...]:
        accuracy = measured_accuracy(self.inputs.settings.front_end, bool(self._last and self._last.is_photo))
        return tuple(totals.figures(accuracy) for totals in self._areas.values())


class Summariser(Consumer):
    """Hands on a summary at the end of the clip, or of each photo."""

    _first: Scene
    _last: Scene
    _poster: Scene
    _looks: FirstLookMap | None

    def __init__(self, run: Pass, receive: Callable[[Summary], object], unfolds_photos: bool = False) -> None:
        self._run, self._receive, self.unfolds_photos = run, receive, unfolds_photos
        self._begin()

    def add(self, step: Step) -> None:
        scene, result = step.scene, step.scene.attention
        assert result is not None
        self._totals.add(scene)
        if not self._times:
            self._first, self._looks = scene, None if scene.is_photo else FirstLookMap(result.size)
        if self._looks:
            for tick in scene.ticks:
                self._looks.add(tick.points, tick.resting)
        if not self._times or step.done <= 0.5 + 1e-9 or scene.is_photo:
            self._poster = scene
        self._times.append(scene.time)
        self._values.extend([result.concentration, result.active_share, *(a.share for a in scene.areas)])
        if result.cut:
            self._cuts.append(scene.time)
        self._last, self._end = scene, scene.time + step.duration
        if result.is_whole_viewing:
            self.finish()

    def finish(self) -> None:
        if self._times:
            self._receive(self._summary())
            self._begin()

    def _begin(self) -> None:
        self._totals = Totals(self._run.inputs)
        self._times, self._values = array("d"), array("f")
        self._cuts: list[float] = []
        self._end = 0.0

    def _summary(self) -> Summary:
        first, scene = self._first.frame, self._poster
        values = np.array(self._values).reshape(len(self._times), -1)
        areas, density = self._totals.figures(), self._totals.density
        if not scene.is_photo:
            placed = zip(scene.areas, areas, strict=True)
            totalled = tuple(replace(area, share=total.predicted.share or 0.0) for area, total in placed)
            scene = replace(
                scene, summed=density, first_looks=self._looks, areas=totalled, all_regions=(), gaze=None
            )
        return Summary(
            name=first.name if scene.is_photo else self._run.source.name,
            frames=range(first.index, self._last.frame.index + 1),
            start_time=0.0 if scene.is_photo else first.time,
            end_time=self._end,
            density=density,
            areas=areas,
            curve=Curve(np.array(self._times), values[:, 0], values[:, 1], values[:, 2:], self._cuts),
            scene=scene,
            settings=self._run.inputs.settings,
            seed=self._run.seed,
        )
