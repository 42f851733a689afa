"""Recording a live source with its overlay."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.options import provenance_of
from attention_viewer.export.pictures import size_within
from attention_viewer.export.staging import Protected
from attention_viewer.files import PathLike
from attention_viewer.render.look import Look
from attention_viewer.render.scene import Scene

if TYPE_CHECKING:
    from attention_viewer.export.encoder import Encoder

_SIDE = 1920
_FPS = 30
"""Only nominal: each frame keeps its own time."""
_LONGEST_GAP = 600.0


class Recorder:
    """Writes straight to `path`, from the first scene on, so that a crash leaves a file that plays.

    One thread at a time may call it. Any thread may set `look`.
    """

    def __init__(self, path: PathLike, look: Look) -> None:
        self.path = Path(path)
        self.look = look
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
                from attention_viewer.export.encoder import Encoder

                Protected([scene.location]).check(self.path)
                self._encoder = Encoder(
                    self.path, size_within(scene, _SIDE), _FPS, provenance_of(scene, self.look), live=True
                )
            else:
                elapsed = scene.frame.time - self._last_time
                self.seconds += elapsed if 0 <= elapsed <= _LONGEST_GAP else 1 / _FPS
            self._last_time = scene.frame.time
            self._encoder.write(scene, self.look, self.seconds, 1 / _FPS)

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
