"""The one pass over a range of a source, with no frame dropped."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress, in_order, no_progress, read_ahead
from attention_viewer.pipeline.scenes import Inputs, Pipeline, steps_for
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Frame, Source, SourceChanged
from attention_viewer.units import TICK


class Step(NamedTuple):
    scenes: Sequence[Scene]
    """One for the pass's inputs, and one for each of its rivals."""
    time: float
    """Since the range began. Photos follow each other, each for its viewing time."""
    duration: float
    done: float
    """The share of the pass that is behind us."""
    is_result: bool
    """True once for each frame: as a clip's frame appears, and when a photo's viewing ends."""

    @property
    def scene(self) -> Scene:
        return self.scenes[0]


class Consumer:
    """Whatever a pass feeds: a file, totals, scores or the timeline."""

    unfolds_photos = False
    """Whether it wants a photo's viewing tick by tick, and not only their end."""

    def add(self, step: Step) -> None:
        """Take the next step."""

    def finish(self) -> None:
        """The pass has got to its end."""


@dataclass(frozen=True)
class Pass:
    source: Source
    inputs: Inputs
    start: int = 0
    stop: int | None = None
    seed: int = 0
    seconds: float | None = None
    """Ends the range early. It is how a live source ends."""
    stride: int = 1
    """The model sees every so-manyth frame of a clip. Cuts are still looked for in all."""
    rivals: Sequence[Inputs] = ()
    """Further models to run on the same frames."""
    threaded: bool = True
    """False keeps to the caller's thread, for work in the background or beside other passes."""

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
            begins = source.time_of(self.start)
            stop = min(stop, source.frames_between(begins, begins + self.seconds).stop)
        return range(self.start, stop)

    @property
    def step_count(self) -> int:
        """How many steps a clip's range has."""
        frames = self.frames
        return sum(
            steps_for(self._duration(index, frames), self._interval) for index in frames[:: self.stride]
        )

    def run(self, consumers: Sequence[Consumer], progress: Progress = no_progress) -> None:
        """Consumers take each step in order, and finish in reverse, so that the last may feed the others."""
        with closing(self.steps(any(consumer.unfolds_photos for consumer in consumers))) as steps:
            for step in steps:
                progress(min(step.done, 1.0))
                for consumer in consumers:
                    consumer.add(step)
        for consumer in reversed(consumers):
            consumer.finish()

    def steps(self, unfold_photos: bool = False) -> Generator[Step, None, None]:
        """Decoding and the model each run on a thread of their own, until this is closed."""
        source, empty = self.source, True
        with closing(self._photos(unfold_photos) if source.is_still else self._clip()) as steps:
            for step in steps:
                empty = False
                yield step
        if empty:
            raise AttentionViewerError(" ".join(source.problems[:3]) or f"{source.name} has no frames.")

    @property
    def _interval(self) -> float:
        return TICK if self.stride == 1 else max(TICK, self.stride / self.source.fps)

    def _duration(self, index: int, frames: range) -> float:
        return self.source.time_of(min(index + self.stride, frames.stop)) - self.source.time_of(index)

    def _pipelines(self) -> list[Pipeline]:
        return [Pipeline(inputs, self.seed) for inputs in (self.inputs, *self.rivals)]

    def _clip(self) -> Generator[Step, None, None]:
        shown = self._live_frames() if self.source.is_live else self._file_frames()
        if not self.threaded:
            yield from self._stepped(shown)
            return
        with closing(read_ahead(shown)) as decoded, closing(read_ahead(self._stepped(decoded))) as steps:
            yield from steps

    def _stepped(self, shown: Iterator[tuple[Frame, float | None]]) -> Iterator[Step]:
        """A frame without a duration is one that the stride passes over."""
        pipelines, interval, first = self._pipelines(), self._interval, None
        length = self.seconds or math.inf
        if not self.source.is_live:
            length = self.source.time_of(self.frames.stop) - self.source.time_of(self.start)
        for frame, seconds in shown:
            first = frame.time if first is None else first
            if seconds is None:
                for pipeline in pipelines:
                    pipeline.skip(frame)
                continue
            views = (
                chain([each.step(frame, seconds, interval)], each.hold(frame, seconds, interval))
                for each in pipelines
            )
            for scenes in zip(*views, strict=True):
                time, duration = scenes[0].time - first, scenes[0].seconds
                yield Step(scenes, time, duration, (time + duration) / length, not scenes[0].held)

    def _file_frames(self) -> Iterator[tuple[Frame, float | None]]:
        frames = self.frames
        for frame in self.source.frames(frames.start, frames[:: self.stride][-1] + 1):
            is_taken = (frame.index - frames.start) % self.stride == 0
            yield frame, self._duration(frame.index, frames) if is_taken else None

    def _live_frames(self) -> Iterator[tuple[Frame, float | None]]:
        """Each waits for the next, which says how long it lasted. A lost source ends the pass."""
        last, end = None, math.inf
        try:
            for frame in self.source.frames(self.start, self.stop, self.stride):
                if last is None:
                    end = frame.time + (self.seconds or math.inf)
                else:
                    yield last, min(frame.time, end) - last.time
                if frame.time >= end - 1e-6:
                    return
                last = frame
        except AttentionViewerError as error:
            self.source.report(str(error))
        if last:
            yield last, 1 / self.source.fps

    def _photos(self, unfold: bool) -> Generator[Step, None, None]:
        frames, shown, ticks = self.frames, 0, self.inputs.settings.viewing_ticks
        if self.threaded and len(frames) > 1:
            photos = in_order(lambda index: self._view(index, unfold), frames, 1 if unfold else None)
        else:
            photos = (self._view(index, unfold) for index in frames)
        with closing(photos):
            for number, viewing in enumerate(photos):
                if isinstance(viewing, AttentionViewerError):
                    self.source.report(str(viewing))
                    continue
                for tick, scenes in enumerate(viewing, 1 if unfold else ticks):
                    time, done = (shown * ticks + tick - 1) * TICK, number + tick / ticks
                    yield Step(scenes, time, TICK, done / len(frames), tick == ticks)
                shown += 1

    def _view(self, index: int, unfold: bool) -> Iterator[Sequence[Scene]] | AttentionViewerError:
        """Photos are separate files, so threads may read them side by side."""
        try:
            frame = self.source[index]
        except SourceChanged:
            raise
        except AttentionViewerError as error:
            return error
        if unfold:
            return zip(*(pipeline.viewing(frame) for pipeline in self._pipelines()), strict=True)
        return iter([[pipeline.still(frame) for pipeline in self._pipelines()]])
