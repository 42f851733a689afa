"""From frames at any rate and size to saliency maps on the model's grid and clock."""

import math
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Protocol

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, checked_image, size_of
from attention_viewer.attention.cuts import CutDetector
from attention_viewer.attention.grid import TICK, grid_for
from attention_viewer.attention.itti import IttiSaliency
from attention_viewer.errors import AttentionViewerError
from attention_viewer.settings import Settings

_LONGEST_GAP = 1.5
"""After this many seconds without a frame, attention starts afresh."""
_MOST_TICKS = 15
_SAME_TIME = 1e-4
_WORKING_SIDE = 320
"""Front ends need no more pixels than this along the longer side."""


class FrontEnd(Protocol):
    def reset(self) -> None: ...

    def __call__(self, image: Image, elapsed: float | None, grid: Size) -> tuple[Array, dict[str, Array]]: ...


@dataclass(frozen=True)
class Percept:
    """What the front end made of one frame."""

    size: Size
    saliency: Array
    channels: dict[str, Array]
    ticks: int
    """How many ticks passed since the frame before."""
    fresh: bool
    """Whether attention starts afresh: on a first frame, a cut or a jump in time."""
    cut: bool


class Perception:
    """The front end, the cut detector and the clock, for one sequence of frames."""

    def __init__(self, settings: Settings) -> None:
        self._front_end = _front_end(settings.saliency)
        self.configure(settings)
        self._cuts = CutDetector()
        self._last: tuple[Percept, Image] | None = None
        self._time = self._ticks_due = 0.0

    def configure(self, settings: Settings) -> None:
        """Take new settings for the same front end."""
        if isinstance(self._front_end, IttiSaliency):
            self._front_end.weights = settings.channel_weights

    def see(self, image: Image, time: float) -> Percept:
        image, time = checked_image(image), _checked_time(time)
        size, small = size_of(image), _reduced(image)
        elapsed = time - self._time
        if self._last is None or self._last[0].size != size or not -_SAME_TIME < elapsed <= _LONGEST_GAP:
            self._cuts = CutDetector()
            self._cuts(small, 0.0)
            percept = self._afresh(small, size, cut=False)
        elif elapsed < _SAME_TIME and np.array_equal(small, self._last[1]):
            percept = replace(self._last[0], ticks=0, fresh=False, cut=False)
        else:
            percept = self._following(small, size, elapsed)
        self._last, self._time = (percept, small), time
        return percept

    def _following(self, small: Image, size: Size, elapsed: float) -> Percept:
        # Two pictures with one time stamp are taken to be a tick apart, though the clock stands still.
        apart = elapsed if elapsed >= _SAME_TIME else TICK
        if self._cuts(small, apart):
            return self._afresh(small, size, cut=True)
        ticks, self._ticks_due = divmod(max(self._ticks_due + elapsed / TICK, 0), 1)
        saliency, channels = self._front_end(small, apart, grid_for(size))
        return Percept(size, saliency, channels, min(int(ticks), _MOST_TICKS), fresh=False, cut=False)

    def _afresh(self, small: Image, size: Size, cut: bool) -> Percept:
        self._front_end.reset()
        # Out of phase with the common frame rates, so that jitter in time stamps does not move a tick.
        self._ticks_due = 0.37
        saliency, channels = self._front_end(small, None, grid_for(size))
        return Percept(size, saliency, channels, ticks=0, fresh=True, cut=cut)


def _front_end(name: str) -> FrontEnd:
    if name == "itti":
        return IttiSaliency()
    return import_module("attention_viewer.attention.learned").LearnedSaliency()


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
