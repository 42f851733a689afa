"""The capture thread. It owns one source, and hands on each frame when it is due."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from attention_viewer.errors import AttentionViewerError
from attention_viewer.live.messages import (
    Delivery,
    Ended,
    Event,
    Fault,
    Opened,
    Opener,
    PlaybackState,
    Trouble,
)
from attention_viewer.sources import Frame, Source, SourceChanged

_RETRY_SECONDS = 1.5
_LOST_TIME = 1.0
"""A longer delay, as after the machine slept, is not caught up on."""
_LONGEST_WAIT = 5.0
_SKIP_AFTER = 0.05


class Seek(NamedTuple):
    frame: int
    arrival: Literal["jump", "step", "quietly"]
    """After a jump attention settles afresh, after a step it carries on, and "quietly" shows nothing."""


class Capture(threading.Thread):
    """`notify` and `deliver` are called on this thread. With `persist`, a failure to open is retried."""

    def __init__(
        self,
        opener: Opener,
        notify: Callable[["Capture", Event], None],
        deliver: Callable[[Delivery], None],
        persist: bool = False,
    ) -> None:
        super().__init__(name="capture", daemon=True)
        self.state = PlaybackState()
        """The player's state, as it was last handed over."""
        self._opener, self._deliver, self._persist = opener, deliver, persist
        self._notify: Callable[[Event], None] = lambda event: notify(self, event)
        self._changed = threading.Condition()
        self._seek: Seek | None = None
        self._stopping = False
        self._run = object()
        self._position = -1
        self._last: Frame | None = None
        self._problems_told = 0

    def follow(self, state: PlaybackState, seek: Seek | None) -> None:
        """Any thread may call."""
        with self._changed:
            self.state, self._seek = state, seek or self._seek
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping, self.state = True, PlaybackState()
            self._changed.notify()

    def run(self) -> None:
        announced = False
        while not self._stopping:
            try:
                with self._opener() as source:
                    source.size  # noqa: B018  A folder reads a photo for it, which must happen on this thread.
                    self._persist |= source.is_live
                    self._notify(Trouble(None) if announced else Opened(source))
                    announced = True
                    if not source.is_live:
                        self._play(source)
                        return
                    self._relay(source)
                    raise AttentionViewerError(f"{source.name} has ended.")
            except AttentionViewerError as error:
                self._notify(
                    Trouble(f"{error} Trying again…" if self._persist else str(error), not self._persist)
                )
            except Exception as error:
                self._notify(Fault(error))
                self._notify(Trouble(None, not self._persist))
            if not self._persist:
                return
            with self._changed:
                self._changed.wait_for(lambda: self._stopping, _RETRY_SECONDS)

    def _relay(self, source: Source) -> None:
        """Early frames wait, as when a stream is really a file. Late ones go on, so no lag builds up."""
        self._run, self._problems_told, start = object(), 0, float("inf")
        for frame in source:
            now = time.perf_counter()
            if source.is_paced or start + frame.time - now > _LONGEST_WAIT:
                start = now - frame.time
            with self._changed:
                if self._changed.wait_for(lambda: self._stopping, start + frame.time - now):
                    return
            if self.state.playing:
                self._send(source, frame, self.state, frame.index)

    def _play(self, source: Source) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopping or self.state.playing or self._seek)
                state, seek, self._seek = self.state, self._seek, None
            if self._stopping:
                return
            try:
                if seek:
                    self._go(source, seek, state)
                if state.playing:
                    self._pace(source, state)
            except AttentionViewerError as error:
                if not isinstance(error, SourceChanged):  # The window opens that again by itself.
                    self._notify(Trouble(str(error)))
                if source.is_clip:
                    self._end(state)

    def _go(self, source: Source, seek: Seek, state: PlaybackState) -> None:
        self._position = index = min(max(seek.frame, 0), len(source) - 1)
        previous = None
        if seek.arrival == "jump":
            self._run = object()
            if index and source.is_clip:
                with suppress(AttentionViewerError):
                    previous = source[index - 1]
        if seek.arrival != "quietly":
            self._send(source, source[index], state, previous=previous)

    def _pace(self, source: Source, state: PlaybackState) -> None:
        """Play until the state changes. Each frame is decoded ahead of its time."""
        first, stop = state.span or (0, len(source))
        times, due, serial = source.times, time.perf_counter(), 0
        while self.state is state:
            index = self._position + 1
            if first < index < stop:
                late = time.perf_counter() - due
                if _SKIP_AFTER < late < _LOST_TIME and source.is_clip:
                    index = min(max(index, source.index_at(times[index] + late * state.speed)), stop - 1)
                serial += index - self._position
                due += (times[index] - times[self._position]) / state.speed
            elif index == first or (state.loop and stop - first > 1):
                index, serial, due = first, serial + 1, due + 1 / source.fps / state.speed
            else:
                self._end(state)
                return
            before, self._position = self._position, index
            frame = source[index]
            with self._changed:
                if self._changed.wait_for(lambda: self.state is not state, due - time.perf_counter()):
                    self._position = before
                    return
            if time.perf_counter() - due > _LOST_TIME:
                due = time.perf_counter()
            self._send(source, frame, state, serial if source.is_clip else None)

    def _end(self, state: PlaybackState) -> None:
        with self._changed:
            if self.state is not state:
                return
            self.state = replace(state, playing=False)
        self._notify(Ended(state.generation))

    def _send(
        self,
        source: Source,
        frame: Frame,
        state: PlaybackState,
        serial: int | None = None,
        previous: Frame | None = None,
    ) -> None:
        if previous is None and self._last and 0 < frame.time - self._last.time < _LOST_TIME:
            previous = self._last
        self._last = frame  # Stills are too far apart to count as each other's previous frame.
        seconds = source.time_of(frame.index + 1) - frame.time if source.is_clip else 1 / source.fps
        self._deliver(
            Delivery(
                source,
                frame,
                state.generation,
                self._run,
                time.perf_counter(),
                serial,
                previous,
                seconds,
                state.speed,
            )
        )
        for problem in source.problems[self._problems_told :]:
            self._notify(Trouble(problem))
        self._problems_told = len(source.problems)
