"""From frames at any rate and size to saliency maps on the model's grid and clock."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, checked_image, resized, size_of
from attention_viewer.attention.changes import ChangeMeter, CutDetector, FlowCheck
from attention_viewer.errors import AttentionViewerError
from attention_viewer.saliency.flow import BASELINE, SMALLEST_SIDE, OpticalFlow
from attention_viewer.saliency.front_end import SaliencyMap, StillKind, checked_kind
from attention_viewer.settings import Settings
from attention_viewer.units import LONGEST_GAP, TICK, TICK_PHASE, grid_for

_MOST_TICKS = 15
_SAME_TIME = 1e-4
_NEARLY_STILL = 0.8
_WORKING_SIDE = 320
"""Front ends need no more pixels than this along the longer side."""


class Evidence(NamedTuple):
    """What one tick brings to the random field and the viewers."""

    saliency: SaliencyMap | None
    """None on a tick between two frames."""
    shift: Array | None = None
    """float32 (h, w, 2): how far things move in this tick, in cells. None where nothing moves."""
    is_cut: bool = False
    is_sudden: bool = False
    is_static: bool = False
    """Whether so little has moved for a while that the shot is viewed as a still is."""


@dataclass(frozen=True)
class Observation:
    """What the front end made of one frame."""

    size: Size
    saliency: SaliencyMap
    ticks: tuple[Evidence, ...] = ()
    """One for each tick since the frame before."""
    fresh: bool = False
    """Whether attention starts afresh: on a first frame, or after a jump in time."""
    cut_time: float | None = None
    """When a new shot started, if one did since the last frame that was seen."""


class Observer:
    """The front end, the cut detector and the clock, for one sequence of frames."""

    def __init__(self, settings: Settings) -> None:
        self.front_end = settings.front_end
        self._saliency = self.front_end.start()
        self.configure(settings)
        self._cuts = CutDetector()
        self._last: tuple[Observation, Image] | None = None
        self._time = self._checked_at = self._ticks_due = 0.0
        self._cut_time: float | None = None
        self._unused: Evidence | None = None
        """From frames that came between two ticks."""

    def configure(self, settings: Settings) -> None:
        """Take new settings for the same front end."""
        self._saliency.options = settings.front_end_options

    def see(self, image: Image, time: float) -> Observation:
        image, time = checked_image(image), _checked_time(time)
        size, small = size_of(image), _reduced(image)
        cells = resized(small, grid_for(size))
        shown, elapsed = image if self.front_end.wants_whole_image else small, time - self._time
        if self._last is None or self._last[0].size != size or not -_SAME_TIME < elapsed <= LONGEST_GAP:
            self._cuts, self._cut_time = CutDetector(), None
            self._cuts(cells, 0.0)
            self._ticks_due, self._unused = TICK_PHASE, None
            observation = Observation(size, self._start_shot(shown, cells), fresh=True)
        elif elapsed < _SAME_TIME and np.array_equal(small, self._last[1]):
            observation = Observation(size, self._last[0].saliency)
        else:
            self._look_for_cut(cells, time)
            if self._cut_time is None:
                evidence = self._continue_shot(shown, cells, _apart(elapsed))
            else:
                evidence = Evidence(self._start_shot(shown, cells), is_cut=True)
            assert evidence.saliency is not None
            observation = Observation(
                size, evidence.saliency, self._ticks(evidence, elapsed), cut_time=self._cut_time
            )
        self._last, self._time, self._checked_at, self._cut_time = (observation, small), time, time, None
        return observation

    def see_still(self, image: Image, kind: StillKind = "auto", quick: bool = False) -> Observation:
        options = self._saliency.options._replace(kind=checked_kind(kind), quick=quick)
        if self.front_end.still is None:
            return self.see(image, 0.0)
        size = size_of(image := checked_image(image))
        return Observation(size, self.front_end.still(image, grid_for(size), options), fresh=True)

    def skip(self, image: Image, time: float) -> None:
        """Look only for a cut in this frame. The next observation reports it."""
        image = checked_image(image)
        self._look_for_cut(resized(_reduced(image), grid_for(size_of(image))), _checked_time(time))

    def _look_for_cut(self, cells: Image, time: float) -> None:
        if self._cuts(cells, _apart(time - self._checked_at)):
            self._cut_time = time
        self._checked_at = time

    def _start_shot(self, image: Image, cells: Image) -> SaliencyMap:
        self._meter, self._flow = ChangeMeter(cells), OpticalFlow(_grey(cells))
        self._since_sudden = math.inf
        saliency = self._saliency(image, None, size_of(cells))
        self._check = FlowCheck(saliency.scene)
        return saliency

    def _continue_shot(self, image: Image, cells: Image, elapsed: float) -> Evidence:
        change, grid = self._meter(cells, elapsed), size_of(cells)
        saliency = self._saliency(image, change, grid)
        if (velocity := saliency.velocity) is None:
            velocity = self._flow(_grey(cells), elapsed).velocity(grid)
        # Flow across a jump is nonsense, and in a static shot it is noise.
        self._since_sudden = 0.0 if change.is_sudden else self._since_sudden + elapsed
        is_static = self._meter.is_static
        if is_static or self._since_sudden < BASELINE - TICK / 2:
            shift, self._check = None, FlowCheck(saliency.scene)
        else:
            shift = self._check(saliency, velocity, elapsed, self.front_end.for_display) * np.float32(TICK)
        is_static |= saliency.kind == "design" and change.stillness(design=1) > _NEARLY_STILL
        return Evidence(saliency._replace(velocity=None), shift, False, change.is_sudden, is_static)

    def _ticks(self, evidence: Evidence, elapsed: float) -> tuple[Evidence, ...]:
        """The frame arrives on the last of them. News that no tick takes waits for the next one."""
        count, self._ticks_due = divmod(max(self._ticks_due + elapsed / TICK, 0), 1)
        if (unused := self._unused) and unused.saliency and evidence.saliency:
            evidence = evidence._replace(
                saliency=evidence.saliency._replace(
                    is_new=evidence.saliency.is_new or unused.saliency.is_new
                ),
                is_cut=evidence.is_cut or unused.is_cut,
                is_sudden=evidence.is_sudden or unused.is_sudden,
            )
        self._unused = None if count else evidence
        between = Evidence(None, evidence.shift, is_static=evidence.is_static)
        return (*[between] * (min(int(count), _MOST_TICKS) - 1), evidence) if count else ()


def _grey(cells: Image) -> Array:
    width, height = (max(side, SMALLEST_SIDE) for side in size_of(cells))
    return cv2.GaussianBlur(resized(cv2.cvtColor(cells, cv2.COLOR_RGB2GRAY), (width, height)), (3, 3), 0)


def _apart(elapsed: float) -> float:
    """Two pictures with one time stamp are taken to be a tick apart, though the clock stands still."""
    return elapsed if elapsed >= _SAME_TIME else TICK


def _checked_time(time: float) -> float:
    try:
        if math.isfinite(time):
            return float(time)
    except TypeError:
        pass
    raise AttentionViewerError(f"A frame's time must be a finite number of seconds, not {time!r}.")


def _reduced(image: Image) -> Image:
    """A small copy, made by halving, which OpenCV does fastest. The caller may reuse its own buffer."""
    small = image
    while max(small.shape[:2]) >= 2 * _WORKING_SIDE:
        half = (small.shape[1] + 1) // 2, (small.shape[0] + 1) // 2
        small = cv2.resize(small, half, interpolation=cv2.INTER_LINEAR)
    return image.copy() if small is image else small
