"""Frame rate, latency and dropped frames, as counted at the screen."""

import time
from collections import deque

from attention_viewer.live.messages import Delivery

_WINDOW_SECONDS = 2.0


class Meter:
    def __init__(self) -> None:
        self.shown = self.dropped = 0
        self.latency = 0.0
        """From capture to paint, for the newest frame."""
        self._recent: deque[tuple[float, float]] = deque()
        self._last: tuple[int, int] | None = None

    def painted(self, delivery: Delivery) -> bool:
        """Count a frame that reached the screen while playing. Returns whether it was a new one."""
        if delivery.serial is None or self._last == (delivery.generation, delivery.serial):
            return False
        if self._last and self._last[0] == delivery.generation:
            self.dropped += max(0, delivery.serial - self._last[1] - 1)
        self._last = delivery.generation, delivery.serial
        now = time.perf_counter()
        self.shown += 1
        self.latency = now - delivery.captured
        self._recent.append((now, self.latency))
        while self._recent[0][0] < now - _WINDOW_SECONDS:
            self._recent.popleft()
        return True

    def recent(self) -> tuple[float, float] | None:
        """Frames a second and mean latency, or None when nothing has played lately."""
        if len(self._recent) < 2 or time.perf_counter() - self._recent[-1][0] > _WINDOW_SECONDS / 2:
            return None
        rate = (len(self._recent) - 1) / (self._recent[-1][0] - self._recent[0][0])
        return rate, sum(latency for _, latency in self._recent) / len(self._recent)
