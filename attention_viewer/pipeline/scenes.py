"""The one step from a frame to a scene, for the window, the command line and the API."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from attention_viewer import attention
from attention_viewer.areas.placement import AreaPlacer
from attention_viewer.areas.shapes import Area
from attention_viewer.areas.totals import GazeSample
from attention_viewer.arrays import Array
from attention_viewer.attention.paths import PathHistory, ViewerPath
from attention_viewer.attention.result import AttentionResult
from attention_viewer.files import Blob
from attention_viewer.parallel import side_by_side
from attention_viewer.regions import RegionClassifier
from attention_viewer.regions.sets import Probabilities, TaughtSet, regions_on
from attention_viewer.render.scene import TRAIL_VIEWERS, Scene
from attention_viewer.saliency.front_end import StillKind
from attention_viewer.settings import Settings
from attention_viewer.sources import Frame
from attention_viewer.units import LONGEST_GAP, TICK, TICK_PHASE

_TRAIL_SECONDS = 2.0
_HELD_FROM = 3.75
"""A frame that lasts more steps than this (under 8 frames a second) is shown to the model again at each."""
_LONGEST_HOLD = 600.0
"""A frame is simulated for no longer, so that a wild time stamp cannot stall a pass."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Everything besides the frames that a scene depends on."""

    settings: Settings = field(default_factory=Settings)
    sets: tuple[TaughtSet, ...] = ()
    active: int = 0
    """The set whose classifier is the top-down input, and whose map the region layers show."""
    show_regions: bool = True
    """Whether the classifier's map is wanted for its own sake, and not only as the top-down input."""
    areas: Mapping[str, tuple[Area, ...]] = field(default_factory=dict)
    """By `FrameRef.stimulus`."""
    common_areas: tuple[Area, ...] = ()
    """Areas that lie on every stimulus."""
    gaze: Mapping[str, Blob] = field(default_factory=dict)
    """Stored gaze tables, by `FrameRef.stimulus`."""
    subject: str | None = None
    """The one recorded viewer to show, or None for all."""
    followed: int = 0
    """The simulated viewer whose path is shown."""
    kinds: Mapping[str, StillKind] = field(default_factory=dict)
    """By `FrameRef.stimulus`: what the user has said that a still is."""
    common_kind: StillKind = "auto"
    """What every still is, whatever `kinds` says."""
    quick: bool = False
    """Whether stills get the small network."""
    frozen: tuple[Frame, str] | None = None
    """A live frame, and the location under which the project has stored it."""

    @property
    def classifier(self) -> RegionClassifier | None:
        return self.sets[self.active].classifier if self.sets else None

    @property
    def top_down(self) -> float:
        """The weight in effect: without a classifier there is nothing to weight in."""
        return self.settings.top_down if self.classifier else 0.0

    def areas_on(self, stimulus: str) -> tuple[Area, ...]:
        return (*self.areas.get(stimulus, ()), *self.common_areas)

    def without_masks(self, locations: Collection[str]) -> "Inputs":
        """For files that have changed since their masks were made."""
        sets = (
            replace(each, media={place: key for place, key in each.media.items() if place not in locations})
            for each in self.sets
        )
        return replace(self, sets=tuple(sets)) if locations else self

    def kind_of(self, stimulus: str) -> StillKind:
        return self.kinds.get(stimulus, "auto") if self.common_kind == "auto" else self.common_kind


def steps_for(seconds: float, interval: float = TICK) -> int:
    """How many steps a frame gets that is on screen for so long."""
    return 1 if seconds <= _HELD_FROM * interval else round(min(seconds, _LONGEST_HOLD) / interval)


class Pipeline:
    """The model, the region classifier, the areas and recorded gaze. One thread at a time may use it."""

    def __init__(self, inputs: Inputs, seed: int = 0) -> None:
        self._inputs, self._seed = inputs, seed
        self._model = attention.AttentionModel(inputs.settings, seed)
        self._placer = AreaPlacer()
        self._clock = _TickClock()
        self._history = PathHistory()
        self._probability = Probabilities()

    @property
    def inputs(self) -> Inputs:
        return self._inputs

    @inputs.setter
    def inputs(self, inputs: Inputs) -> None:
        self._model.settings, self._inputs = inputs.settings, inputs

    def step(self, frame: Frame, seconds: float = TICK, interval: float = TICK) -> Scene:
        """The next frame of a clip, which is on screen for `seconds`. `hold` gives the rest of a long one."""
        return self._step(frame, 0.0, seconds if steps_for(seconds, interval) == 1 else interval)

    def hold(self, frame: Frame, seconds: float, interval: float = TICK) -> Iterator[Scene]:
        """A long frame's later scenes. Viewers go on looking, as they would if it were stored many times."""
        count = steps_for(seconds, interval)
        for number in range(1, count):
            held = number * interval
            yield self._step(frame, held, interval if number < count - 1 else seconds - held)

    def skip(self, frame: Frame) -> None:
        """Pass over a frame, but look for a cut in it. Between far-apart frames, a pan would seem one."""
        self._model.skip(frame.image, frame.time)

    def settle(self, frame: Frame, previous: Frame | None = None) -> Scene:
        """A frame of a clip that was reached by a jump."""
        self._history.clear()
        self._placer.reset()
        self._clock = _TickClock()
        before = (previous.image, previous.time) if previous else None
        return self._scene(
            Scene(frame, self._model.settle(frame.image, frame.time, self._top_down(frame), before))
        )

    def still(self, frame: Frame) -> Scene:
        """A photo at the end of its viewing."""
        self._placer.reset()
        return self._photo_scene(frame, self.answering(frame)())

    def answering(self, frame: Frame) -> Callable[[], AttentionResult]:
        """The work of `still`, to be done on any thread."""
        model, inputs = attention.AttentionModel(self._inputs.settings, self._seed), self._inputs
        kind = inputs.kind_of(frame.ref.stimulus)
        return partial(model.still, frame.image, self._top_down(frame), kind=kind, quick=inputs.quick)

    def viewing(self, frame: Frame, answer: AttentionResult | None = None) -> Iterator[Scene]:
        """A photo at each tick of its viewing. Given the `answer`, the heatmap shows that throughout."""
        self._placer.reset()
        kind, quick = self._inputs.kind_of(frame.ref.stimulus), self._inputs.quick
        for result in self._model.viewing(frame.image, self._top_down(frame), kind=kind, quick=quick):
            yield self._photo_scene(frame, result, answer)

    def preview(self, frame: Frame) -> Scene:
        """The start of a photo's viewing, under the quick network's answer."""
        self._placer.reset()
        kind, top_down = self._inputs.kind_of(frame.ref.stimulus), self._top_down(frame)
        first = next(self._model.viewing(frame.image, top_down, kind=kind, quick=True))
        answer = self._model.still(frame.image, top_down, kind=kind, quick=True)
        return self._scene(Scene(frame, first, answer=answer, is_provisional=True))

    def annotated(self, scene: Scene) -> Scene:
        """The scene with its regions, areas, followed viewer and recorded gaze, from the present inputs."""
        inputs, image, density = self._inputs, scene.frame.image, scene.density
        if scene.attention is None or density is None:
            return scene
        gaze, frozen = None, inputs.frozen
        place = (frozen[1], 0) if frozen and frozen[0] is scene.frame else None
        regions = regions_on(
            scene.frame, inputs.sets if inputs.show_regions else (), self._probability, place
        )
        if table := inputs.gaze.get(scene.location):
            from attention_viewer.pipeline.recorded import recorded_gaze  # Loads polars.

            gaze = recorded_gaze(table, inputs.subject, scene)
        placed = (
            self._placer.place(area, image, scene.time, density) for area in inputs.areas_on(scene.location)
        )
        if scene.is_photo:
            path: ViewerPath | None = ViewerPath.on_photo(
                scene.attention, inputs.followed * (inputs.followed < len(scene.attention.active))
            )
        else:
            path = self._history.path(inputs.followed, scene.time)
        return replace(
            scene,
            all_regions=tuple(regions),
            active_set=inputs.active,
            areas=tuple(placed),
            gaze=gaze,
            path=path,
        )

    def _step(self, frame: Frame, held: float, seconds: float) -> Scene:
        inputs, time = self._inputs, frame.time + held
        wanted = [each.classifier for each in inputs.sets if each.classifier and each.predicts_on(frame)]
        if wanted and inputs.show_regions and not inputs.top_down:
            result = side_by_side(  # Neither network needs the other.
                lambda: self._model.step(frame.image, time),
                lambda: [self._probability(classifier, frame.image) for classifier in wanted],
            )
        else:
            result = self._model.step(frame.image, time, self._top_down(frame))
        counted, ticks = self._clock.advance(time, seconds, result)
        return self._scene(Scene(frame, result, held=held, seconds=counted, ticks=ticks))

    def _photo_scene(
        self, frame: Frame, result: AttentionResult, answer: AttentionResult | None = None
    ) -> Scene:
        """Its density is the mean so far, so only the last scene counts, and for the whole viewing."""
        assert result.scanpaths is not None and result.scanpath_active is not None
        states = (
            zip(result.scanpaths, ~result.scanpath_looking, strict=True) if result.is_whole_viewing else ()
        )
        ticks = tuple(GazeSample.simulated(number * TICK, *state) for number, state in enumerate(states))
        return self._scene(Scene(frame, result, seconds=len(ticks) * TICK, ticks=ticks, answer=answer))

    def _scene(self, scene: Scene) -> Scene:
        return self.annotated(replace(scene, trails=self._trails(scene), top_down=self._inputs.top_down))

    def _top_down(self, frame: Frame) -> Array | None:
        classifier = self._inputs.classifier
        return self._probability(classifier, frame.image) if classifier and self._inputs.top_down else None

    def _trails(self, scene: Scene) -> Array:
        result, time = scene.attention, scene.time
        assert result is not None
        if result.scanpaths is not None:
            return result.scanpaths[:, :TRAIL_VIEWERS]
        self._history.add(time, result)
        return self._history.trails(TRAIL_VIEWERS, time - _TRAIL_SECONDS, time)


class _TickClock:
    """Deals the viewers' states out to the ticks of media time, so that figures ignore the frame rate.

    The model ticks up to a frame's start, and a scene counts the ticks until its end. The two numbers differ
    by one now and then, so states wait in a short queue.
    """

    def __init__(self) -> None:
        self._start = self._end = self._next_tick = -np.inf
        self._states: deque[tuple[Array, Array]] = deque()

    def advance(
        self, time: float, seconds: float, result: AttentionResult
    ) -> tuple[float, tuple[GazeSample, ...]]:
        """The media time that is new with this step, and the ticks in it."""
        if not self._start <= time <= self._end + LONGEST_GAP:
            self._end = self._next_tick = time
        if result.observation.fresh or (self._states and len(self._states[0][1]) != len(result.active)):
            self._states.clear()
        self._states += result.ticks
        before, self._start, self._end = self._end, time, max(time + seconds, self._end)
        ticks = []
        while self._next_tick + TICK_PHASE * TICK < min(self._end, time + LONGEST_GAP):
            state = self._states.popleft() if self._states else (result.particles, result.active)
            ticks.append(GazeSample.simulated(self._next_tick, *state))
            self._next_tick += TICK
        self._next_tick = max(self._next_tick, self._end - TICK)
        while len(self._states) > 2:
            self._states.popleft()
        return self._end - before, tuple(ticks)
