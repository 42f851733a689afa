"""A source playing through the model: the capture and worker threads, behind one object."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from attention_viewer.live.capture import Capture, Orders
from attention_viewer.live.messages import Delivery, Ended, Event, Opened, Opener, Picture, PictureWaiting
from attention_viewer.live.worker import Worker

_CLOSING_SECONDS = 6.0


class Player:
    """One thread gives the orders. `notify` is called on the others.

    Opening, seeking and pausing raise a generation number, and older results are thrown away.
    """

    def __init__(self, notify: Callable[[Event], None]) -> None:
        self._listener: Callable[[Event], None] | None = notify
        self._lock = threading.RLock()
        self._generation = self._oldest_wanted = 0
        self._orders = Orders()
        self._current: Capture | None = None
        self._opening: Capture | None = None
        self._captures: list[Capture] = []
        self._newest: Picture | None = None
        self.worker = Worker(self._notify, self._publish)
        self.worker.start()

    def open(self, opener: Opener, frame: int = 0, play: bool = True, persist: bool = False) -> None:
        """What is playing carries on until the new source has opened."""
        with self._lock:
            if self._opening:
                self._opening.order(stop=True)
            orders = replace(self._orders, playing=play, go_to=frame, span=None)
            self._opening = Capture(opener, orders, self._heard, self._deliver, persist)
            self._captures = [*filter(Capture.is_alive, self._captures), self._opening]
            self._opening.start()

    def release(self) -> None:
        """Let go of the source."""
        with self._lock:
            for capture in self._captures:
                capture.order(stop=True)
            self._current = self._opening = None

    def configure(self, **changes: Any) -> None:
        """Set `speed`, `loop` or `span`."""
        self._orders = replace(self._orders, **changes)
        self._order(**changes)

    def play(self) -> None:
        self._order(playing=True)

    def pause(self, shown: Picture | None) -> None:
        """Stop on exactly the picture that is on screen."""
        with self._lock:
            if shown is None:
                self._order(playing=False)
                return
            self._order(playing=False, go_to=shown.scene.frame.index, arrive="quietly")
            self._oldest_wanted, self._newest = self._generation, None
            self.worker.deliver(
                replace(shown.delivery, generation=self._generation, serial=None), shown.scene
            )

    def seek(self, index: int, jump: bool = True) -> None:
        """Without `jump`, attention carries on from the frame before."""
        self._order(go_to=index, arrive="jump" if jump else "step")

    def take(self) -> Picture | None:
        with self._lock:
            picture, self._newest = self._newest, None
            return picture if picture and self._wanted(picture.delivery) else None

    def is_current(self, ended: Ended) -> bool:
        return ended.generation == self._generation

    def close(self) -> None:
        self._listener = None
        self.release()
        self.worker.stop()
        for capture in self._captures:
            capture.join(_CLOSING_SECONDS)

    def _notify(self, event: Event) -> None:
        if listener := self._listener:
            listener(event)

    def _order(self, **changes: Any) -> None:
        with self._lock:
            self._generation += 1
            if self._current:
                self._current.order(generation=self._generation, **changes)

    def _wanted(self, delivery: Delivery) -> bool:
        """While scrubbing, an overtaken seek is still better than no picture."""
        overtaken = delivery.serial is None and delivery.generation >= self._oldest_wanted
        return overtaken or delivery.generation == self._generation

    def _heard(self, capture: Capture, event: Event) -> None:
        with self._lock:
            if isinstance(event, Opened) and capture is self._opening:
                if self._current:
                    self._current.order(stop=True)
                self._current, self._opening = capture, None
                self._order(**({"playing": False} if event.source.is_still else {}))
                self._oldest_wanted = self._generation
            if capture in (self._current, self._opening):
                self._notify(event)

    def _deliver(self, delivery: Delivery) -> None:
        if self._wanted(delivery):
            self.worker.deliver(delivery)

    def _publish(self, picture: Picture) -> None:
        with self._lock:
            announce, self._newest = self._newest is None, picture
        if announce:
            self._notify(PictureWaiting())
