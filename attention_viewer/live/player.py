"""A source playing through the model: the capture and worker threads, behind one object."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from attention_viewer.live.capture import Capture, Seek
from attention_viewer.live.messages import (
    Delivery,
    Ended,
    Event,
    Opened,
    Opener,
    Picture,
    PictureWaiting,
    PlaybackState,
    Trouble,
)
from attention_viewer.live.worker import Worker


class Player:
    """Holds the one playback state, which the capture thread follows and the window shows.

    One thread calls the methods, and `notify` is called on the others. Every change of the state raises its
    generation number, and older results are thrown away.
    """

    def __init__(self, notify: Callable[[Event], None]) -> None:
        self.state = PlaybackState()
        """While a source is opening, it is how that one will start."""
        self._listener: Callable[[Event], None] | None = notify
        self._lock = threading.RLock()
        self._oldest_wanted = 0
        self._current: Capture | None = None
        self._opening: tuple[Capture, int] | None = None
        """A source on its way, and the frame at which it starts."""
        self._captures: list[Capture] = []
        self._newest: Picture | None = None
        self.worker = Worker(self._notify, self._publish)
        self.worker.start()

    @property
    def is_opening(self) -> bool:
        return self._opening is not None

    def open(self, opener: Opener, frame: int = 0, play: bool = True, persist: bool = False) -> None:
        """What is playing carries on until the new source has opened."""
        with self._lock:
            if self._opening:
                self._opening[0].stop()
            capture = Capture(opener, self._heard, self._deliver, persist)
            self._opening, self.state = (capture, frame), replace(self.state, playing=play)
            self._captures = [*filter(Capture.is_alive, self._captures), capture]
            capture.start()

    def release(self) -> None:
        """Let go of the source."""
        with self._lock:
            for capture in self._captures:
                capture.stop()
            self._current = self._opening = None
            self.change(playing=False, span=None)

    def change(self, seek: Seek | None = None, **changes: Any) -> None:
        """Set fields of the state, and perhaps move to another frame."""
        with self._lock:
            self.state = state = replace(self.state, generation=self.state.generation + 1, **changes)
            if self._current and self._opening and "playing" not in changes:
                state = replace(state, playing=self._current.state.playing)
            if self._current:
                self._current.follow(state, seek)

    def pause(self, shown: Picture | None) -> None:
        """Stop on exactly the picture that is on screen."""
        with self._lock:
            self.change(Seek(shown.scene.frame.index, "quietly") if shown else None, playing=False)
            if shown:
                self._oldest_wanted, self._newest = self.state.generation, None
                held = replace(shown.delivery, generation=self.state.generation, serial=None)
                self.worker.deliver(held, shown.scene)

    def take(self) -> Picture | None:
        with self._lock:
            picture, self._newest = self._newest, None
            return picture if picture and self._wanted(picture.delivery) else None

    def close(self) -> None:
        self._listener = None
        self.release()
        self.worker.stop()
        for capture in self._captures:
            capture.join()

    def _notify(self, event: Event) -> None:
        if listener := self._listener:
            listener(event)

    def _wanted(self, delivery: Delivery) -> bool:
        """While scrubbing, an overtaken seek is still better than no picture."""
        overtaken = delivery.serial is None and delivery.generation >= self._oldest_wanted
        return overtaken or delivery.generation == self.state.generation

    def _heard(self, capture: Capture, event: Event) -> None:
        with self._lock:
            if self._opening and capture is self._opening[0]:
                event = self._opening_went(event, *self._opening)
            elif capture is not self._current:
                return
            elif isinstance(event, Ended) and event.generation == self.state.generation and not self._opening:
                self.state = replace(self.state, playing=False)
            self._notify(event)

    def _opening_went(self, event: Event, capture: Capture, frame: int) -> Event:
        if isinstance(event, Opened):
            if self._current:
                self._current.stop()
            self._current, self._opening = capture, None
            playing = self.state.playing and not event.source.is_still
            self.change(Seek(frame, "jump"), playing=playing, span=None)
            self._oldest_wanted = self.state.generation
            return replace(event, frame=frame)
        if isinstance(event, Trouble) and event.gave_up:
            self._opening = None
            self.state = replace(self.state, playing=bool(self._current and self._current.state.playing))
        return event

    def _deliver(self, delivery: Delivery) -> None:
        if self._wanted(delivery):
            self.worker.deliver(delivery)

    def _publish(self, picture: Picture) -> None:
        with self._lock:
            announce, self._newest = self._newest is None, picture
        if announce:
            self._notify(PictureWaiting())
