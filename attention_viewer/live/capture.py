"""The capture thread. It owns one source, and hands on each frame when it is due."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from attention_viewer.errors import AttentionViewerError
from attention_viewer.live.messages import Delivery, Ended, Event, Fault, Opened, Opener, Trouble
from attention_viewer.sources import Frame, Source

_RETRY_SECONDS = 1.5
_LOST_TIME = 1.0
"""A longer delay, as after the machine slept, is not caught up on."""
_LONGEST_WAIT = 5.0
_SKIP_AFTER = 0.05


@dataclass(frozen=True)
class Orders:
    generation: int = 0
    playing: bool = False
    speed: float = 1.0
    loop: bool = True
    span: tuple[int, int] | None = None
    """The frames to play, without the second."""
    go_to: int | None = None
    arrive: str = "jump"
    """With `go_to`: "jump" settles there, "step" carries on there, and "quietly" shows nothing."""
    stop: bool = False


class Capture(threading.Thread):
    """`notify` and `deliver` are called on this thread. With `persist`, a failure to open is retried."""

    def __init__(
        self,
        opener: Opener,
        orders: Orders,
        notify: Callable[["Capture", Event], None],
        deliver: Callable[[Delivery], None],
        persist: bool = False,
    ) -> None:
        super().__init__(name="capture", daemon=True)
        self._opener, self._orders, self._deliver, self._persist = opener, orders, deliver, persist
        self._notify: Callable[[Event], None] = lambda event: notify(self, event)
        self._changed = threading.Condition()
        self._run = object()
        self._position = -1
        self._last: Frame | None = None
        self._problems_told = 0

    def order(self, **changes: Any) -> None:
        """Any thread may call."""
        with self._changed:
            self._orders = replace(self._orders, **changes)
            self._changed.notify()

    def run(self) -> None:
        announced = False
        while not self._orders.stop:
            try:
                with self._opener() as source:
                    source.size  # noqa: B018  A folder reads a photo for it, which must happen on this thread.
                    self._persist |= source.is_live
                    self._notify(Trouble(None) if announced else Opened(source, self._opener))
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
            if not self._persist:
                return
            with self._changed:
                self._changed.wait_for(lambda: self._orders.stop, _RETRY_SECONDS)

    def _relay(self, source: Source) -> None:
        """Early frames wait, as when a stream is really a file. Late ones go on, so no lag builds up."""
        self._run, self._problems_told, start = object(), 0, float("inf")
        for frame in source:
            now = time.perf_counter()
            if source.is_paced or start + frame.time - now > _LONGEST_WAIT:
                start = now - frame.time
            with self._changed:
                if self._changed.wait_for(lambda: self._orders.stop, start + frame.time - now):
                    return
            if self._orders.playing:
                self._send(source, frame, self._orders, frame.index)

    def _play(self, source: Source) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._orders.stop or self._orders.playing or self._orders.go_to is not None
                )
                orders = self._orders
                self._orders = steady = replace(orders, go_to=None)
            if orders.stop:
                return
            try:
                if orders.go_to is not None:
                    self._go(source, min(max(orders.go_to, 0), len(source) - 1), orders)
                if steady.playing:
                    self._pace(source, steady)
            except AttentionViewerError as error:
                self._notify(Trouble(str(error)))
                if not source.is_still:
                    self._end(steady)

    def _go(self, source: Source, index: int, orders: Orders) -> None:
        self._position, previous = index, None
        if orders.arrive == "jump":
            self._run = object()
            if index and not source.is_still:
                with suppress(AttentionViewerError):
                    previous = source[index - 1]
        if orders.arrive != "quietly":
            self._send(source, source[index], orders, previous=previous)

    def _pace(self, source: Source, orders: Orders) -> None:
        """Play until the orders change. Each frame is decoded ahead of its time."""
        first, stop = orders.span or (0, len(source))
        times, due, serial = source.times, time.perf_counter(), 0
        while self._orders is orders:
            index = self._position + 1
            if first < index < stop:
                late = time.perf_counter() - due
                if _SKIP_AFTER < late < _LOST_TIME and not source.is_still:
                    index = min(max(index, source.index_at(times[index] + late * orders.speed)), stop - 1)
                serial += index - self._position
                due += (times[index] - times[self._position]) / orders.speed
            elif index == first or (orders.loop and stop - first > 1):
                index, serial, due = first, serial + 1, due + 1 / source.fps / orders.speed
            else:
                self._end(orders)
                return
            before, self._position = self._position, index
            frame = source[index]
            with self._changed:
                if self._changed.wait_for(lambda: self._orders is not orders, due - time.perf_counter()):
                    self._position = before
                    return
            if time.perf_counter() - due > _LOST_TIME:
                due = time.perf_counter()
            self._send(source, frame, orders, None if source.is_still else serial)

    def _end(self, orders: Orders) -> None:
        with self._changed:
            if self._orders is not orders:
                return
            self._orders = replace(orders, playing=False)
        self._notify(Ended(orders.generation))

    def _send(
        self,
        source: Source,
        frame: Frame,
        orders: Orders,
        serial: int | None = None,
        previous: Frame | None = None,
    ) -> None:
        if previous is None and self._last and 0 < frame.time - self._last.time < _LOST_TIME:
            previous = self._last
        self._last = None if source.is_still else frame
        self._deliver(
            Delivery(source, frame, orders.generation, self._run, time.perf_counter(), serial, previous)
        )
        for problem in source.problems[self._problems_told :]:
            self._notify(Trouble(problem))
        self._problems_told = len(source.problems)
