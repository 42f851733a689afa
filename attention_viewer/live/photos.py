"""A photo in the window: the quick network's answer at once, and the final one when it is ready."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from attention_viewer.attention.result import AttentionResult
from attention_viewer.pipeline.scenes import Pipeline
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Frame


class PhotoAnswers:
    """For the worker thread. `wake` is called on another when a final answer is ready."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._pool = ThreadPoolExecutor(1, "large network")
        self._pending: Future[AttentionResult] | None = None

    def start(self, pipeline: Pipeline, frame: Frame) -> Scene | None:
        """The scene to show meanwhile, or None if the final answer is there already."""
        self.cancel()
        self._pending = self._pool.submit(pipeline.answering(frame))
        if not pipeline.inputs.settings.front_end.still:
            self._pending.exception()  # Waits.
            return None
        self._pending.add_done_callback(lambda _: self._wake())
        preview = pipeline.preview(frame)
        return None if self._pending.done() else preview

    def take(self, pipeline: Pipeline, frame: Frame) -> Iterator[Scene] | None:
        """Once, when the final answer is ready: the photo's viewing under that answer."""
        if not (self._pending and self._pending.done()):
            return None
        done, self._pending = self._pending, None
        return pipeline.viewing(frame, done.result())

    def cancel(self) -> None:
        if self._pending:
            self._pending.cancel()
            self._pending = None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
