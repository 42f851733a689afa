"""A whole clip's focus score and scene cuts, worked out in the background."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from attention_viewer.errors import AttentionViewerError
from attention_viewer.live.messages import Opener
from attention_viewer.parallel import Progress
from attention_viewer.settings import Settings

_SAMPLES_A_SECOND = 10
_SIDE = 480
_REST_WHILE_BUSY = 5
"""While the window plays, each moment of work is followed by this many of rest."""


class Overview:
    """Filled in from the start as `compute` goes. Any thread may read it."""

    def __init__(self, frames: int) -> None:
        self.focus = np.full(frames, np.nan, np.float32)
        self.cuts: list[int] = []

    def compute(
        self, opener: Opener, settings: Settings, busy: Callable[[], bool], progress: Progress
    ) -> None:
        from attention_viewer.attention import AttentionModel

        model = AttentionModel(settings.replace(particles=1))
        with opener() as source:
            source.economise(_SIDE)
            stride = max(1, round(source.fps / _SAMPLES_A_SECOND))
            for index in range(0, len(source), stride):
                began = time.perf_counter()
                progress(index / len(source))
                with suppress(AttentionViewerError):  # Playback reports a frame that cannot be read.
                    frame = source[index]
                    result = model.step(frame.image, frame.time)
                    self.focus[index : index + stride] = result.concentration
                    if result.cut:
                        self.cuts.append(index)
                if busy():
                    time.sleep(min(0.5, _REST_WHILE_BUSY * (time.perf_counter() - began)))
