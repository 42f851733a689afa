"""A whole clip's focus score, cuts and shifts of attention, worked out in the background for the timeline."""

import time
from collections.abc import Callable

import numpy as np

from attention_viewer.live.messages import Opener
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.passes import Consumer, Pass, Step
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.settings import Settings

_SAMPLES_A_SECOND = 10
_SIDE = 480
_SHIFT = 0.33
_CALM_SECONDS = 0.5
"""One shift is over once attention has been calm for this long."""
_REST_WHILE_BUSY = 5
"""While the window plays, each moment of work is followed by this many of rest."""


class Overview(Consumer):
    """Filled in from the start as `compute` goes. Any thread may read it."""

    def __init__(self, frames: int, busy: Callable[[], bool] = lambda: False) -> None:
        self.focus = np.full(frames, np.nan, np.float32)
        self.cuts: list[int] = []
        self.shifts: list[int] = []
        """The frames at which attention turns to something else."""
        self._calm_since = 0.0
        self._busy, self._stride, self._rested = busy, 1, time.perf_counter()
        self._index_at: Callable[[float], int] = round

    def compute(self, opener: Opener, settings: Settings, progress: Progress) -> None:
        with opener() as source:
            source.economise(_SIDE)
            self._stride, self._index_at = source.stride_for(_SAMPLES_A_SECOND), source.index_at
            inputs = Inputs(settings.replace(particles=1))
            Pass(source, inputs, stride=self._stride, threaded=False).run([self], progress)

    def add(self, step: Step) -> None:
        index, result = step.scene.frame.index, step.scene.attention
        assert result is not None
        self.focus[index : index + self._stride] = result.concentration
        if (cut := result.observation.cut_time) is not None:
            self.cuts.append(self._index_at(cut))
        if result.shift > _SHIFT:
            if step.time > self._calm_since + _CALM_SECONDS:
                self.shifts.append(index)
            self._calm_since = step.time
        if self._busy():
            time.sleep(min(0.5, _REST_WHILE_BUSY * (time.perf_counter() - self._rested)))
        self._rested = time.perf_counter()
