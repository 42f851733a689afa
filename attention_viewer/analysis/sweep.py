"""One pass over a range of a source, with no frame dropped."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.scenes import SceneMaker
from attention_viewer.attention import TICK, VIEWING_TICKS
from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import cores, in_order, read_ahead
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Frame, Source, SourceChanged


class Moment(NamedTuple):
    scene: Scene
    time: float
    """Since the range began. Photos follow each other, three seconds each."""
    duration: float
    done: float
    """The share of the pass that is behind us."""
    is_final: bool = True
    """False for a photo before the end of its three seconds."""


@dataclass(frozen=True)
class Sweep:
    source: Source
    inputs: Inputs
    start: int = 0
    stop: int | None = None
    seed: int = 0
    seconds: float | None = None
    """Ends the range early. It is how a live source ends."""

    @property
    def frames(self) -> range:
        """The range, in a source that is not live."""
        source = self.source
        stop = len(source) if self.stop is None else min(self.stop, len(source))
        if not 0 <= self.start < stop:
            raise AttentionViewerError(
                f"The range holds no frame of {source.name}, which has frames 0 to {len(source) - 1}."
            )
        if self.seconds is not None:
            end = source.times[self.start] + self.seconds - 1e-6
            stop = min(stop, max(int(source.times.searchsorted(end)), self.start + 1))
        return range(self.start, stop)

    def duration_of(self, index: int) -> float:
        """The last frame lasts as long as the one before it."""
        times = self.source.times
        if len(times) < 2:
            return 1 / self.source.fps
        index = min(index, len(times) - 2)
        return float(times[index + 1] - times[index])

    def moments(self, every_tick: bool = True) -> Generator[Moment, None, None]:
        """Decoding and the model each run on a thread of their own, until this is closed."""
        source, empty = self.source, True
        with closing(self._photos(every_tick) if source.is_still else self._clip()) as moments:
            for moment in moments:
                empty = False
                yield moment
        if empty:
            raise AttentionViewerError(" ".join(source.problems[:3]) or f"{source.name} has no frames.")

    def _clip(self) -> Generator[Moment, None, None]:
        source = self.source
        frames = self._live_frames() if source.is_live else source.frames(self.start, self.frames.stop)
        with closing(read_ahead(frames)) as decoded, closing(read_ahead(self._stepped(decoded))) as moments:
            yield from moments

    def _stepped(self, frames: Iterator[Frame]) -> Iterator[Moment]:
        source, maker = self.source, SceneMaker(self.inputs, self.seed)
        count = math.inf if source.is_live else len(self.frames)
        first = last = None
        for frame in frames:
            first = frame.time if first is None else first
            time = frame.time - first
            if source.is_live:  # When the next frame will come is unknown.
                duration = 1 / source.fps if last is None else frame.time - last
                done = time / (self.seconds or math.inf)
            else:
                duration, done = self.duration_of(frame.index), (frame.index + 1 - self.start) / count
            last = frame.time
            yield Moment(maker.step(frame), time, duration, done)

    def _live_frames(self) -> Iterator[Frame]:
        """If the connection is lost, what has arrived is kept."""
        end = None
        try:
            for frame in self.source.frames(self.start, self.stop):
                end = end or frame.time + (self.seconds or math.inf) - 1e-6
                if frame.time >= end:
                    return
                yield frame
        except AttentionViewerError as error:
            self.source.report(str(error))

    def _photos(self, every_tick: bool) -> Generator[Moment, None, None]:
        frames, seconds, shown = self.frames, VIEWING_TICKS * TICK, 0
        threads = 1 if every_tick else cores()
        with closing(
            in_order(lambda index: self._view(index, every_tick), frames, threads, threads)
        ) as photos:
            for number, scenes in enumerate(photos):
                if isinstance(scenes, AttentionViewerError):
                    self.source.report(str(scenes))
                    continue
                for tick, scene in enumerate(scenes, 1 if every_tick else VIEWING_TICKS):
                    done = (number + tick / VIEWING_TICKS) / len(frames)
                    yield Moment(
                        scene, shown * seconds + (tick - 1) * TICK, TICK, done, tick == VIEWING_TICKS
                    )
                shown += 1

    def _view(self, index: int, every_tick: bool) -> Iterator[Scene] | AttentionViewerError:
        """Photos are separate files, so threads may read them side by side."""
        try:
            frame = self.source[index]
        except SourceChanged:
            raise
        except AttentionViewerError as error:
            return error
        maker = SceneMaker(self.inputs, self.seed)
        return maker.viewing(frame) if every_tick else iter([maker.still(frame)])
