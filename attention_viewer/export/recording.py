"""Recording a live source with its overlay."""

import queue
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.output import provenance_of
from attention_viewer.export.pictures import size_within
from attention_viewer.export.staging import Protected
from attention_viewer.files import PathLike
from attention_viewer.parallel import Progress
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style

if TYPE_CHECKING:
    from attention_viewer.export.movies import Encoder


_SIDE = 1920
_FPS = 30
"""Only nominal: each frame keeps its own time."""
_LONGEST_GAP = 600.0


class Recorder:
    """Writes straight to `path`, from the first scene on, so that a crash leaves a file that plays.

    One thread at a time may call it. Any thread may set `style`.
    """

    def __init__(self, path: PathLike, style: Style) -> None:
        self.path = Path(path)
        self.style = style
        self.seconds = 0.0
        """How much has been recorded."""
        self._encoder: Encoder | None = None
        self._last_time = 0.0
        self._closed = False

    def write(self, scene: Scene) -> None:
        """A gap in time holds the last picture. A clock that starts again carries straight on."""
        if self._closed:
            return
        with self._writing():
            if self._encoder is None:
                from attention_viewer.export.movies import Encoder

                Protected([scene.location]).check(self.path)
                self._encoder = Encoder(
                    self.path, size_within(scene, _SIDE), _FPS, provenance_of(scene, self.style), live=True
                )
            else:
                elapsed = scene.frame.time - self._last_time
                self.seconds += elapsed if 0 <= elapsed <= _LONGEST_GAP else 1 / _FPS
            self._last_time = scene.frame.time
            self._encoder.write(scene, self.style, self.seconds, 1 / _FPS)

    def close(self) -> None:
        if self._encoder and not self._closed:
            with self._writing():
                self._encoder.finish()
        self._closed = True

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._closed = True
            if self._encoder:
                self._encoder.close()
            raise AttentionViewerError(f"Cannot write {self.path}: {error.strerror}.") from error


class RecordingQueue:
    """`run` is a job's work, and the window calls the rest. If encoding falls behind, frames are left out."""

    def __init__(self, path: Path, style: Style) -> None:
        self._recorder = Recorder(path, style)
        self._scenes: queue.Queue[tuple[Scene, Style]] = queue.Queue(8)
        self._last: object = None
        self._stopping = False

    def add(self, scene: Scene, style: Style) -> None:
        if scene.frame is not self._last and scene.attention:
            self._last = scene.frame
            with suppress(queue.Full):
                self._scenes.put_nowait((scene, style))

    def stop(self) -> None:
        self._stopping = True

    def run(self, progress: Progress) -> float:
        """Returns the seconds recorded. A cancel keeps the file too."""
        with closing(self._recorder) as recorder:
            while not (self._stopping and self._scenes.empty()):
                progress(0)
                with suppress(queue.Empty):
                    scene, recorder.style = self._scenes.get(timeout=0.1)
                    recorder.write(scene)
        return recorder.seconds
