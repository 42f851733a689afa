"""Long work on a thread of its own, with progress and cancelling."""

import threading
from collections.abc import Callable
from typing import Any

from attention_viewer.errors import Cancelled
from attention_viewer.parallel import Progress


class Job(threading.Thread):
    """Afterwards it has a `result` or an `error`. `finished` is called on the job's thread."""

    def __init__(
        self, title: str, work: Callable[[Progress], Any], finished: Callable[["Job"], None]
    ) -> None:
        super().__init__(name=title, daemon=True)
        self.share = 0.0
        self.result: Any = None
        self.error: Exception | None = None
        self.cancelled = False
        self._work, self._finished = work, finished

    def cancel(self) -> None:
        self.cancelled = True

    def run(self) -> None:
        try:
            self.result = self._work(self._progress)
        except Exception as error:
            self.error = error
        self._finished(self)

    def _progress(self, share: float) -> None:
        self.share = share
        if self.cancelled:
            raise Cancelled
