"""Recording what the window shows of a live source, without holding the window up."""

import queue
from contextlib import closing, suppress
from pathlib import Path

from attention_viewer.export.recording import Recorder
from attention_viewer.parallel import Progress
from attention_viewer.render.look import Look
from attention_viewer.render.scene import Scene


class Recording:
    """`run` is a job's work, and the window calls the rest. If encoding falls behind, frames are left out."""

    def __init__(self, path: Path, look: Look) -> None:
        self._recorder = Recorder(path, look)
        self._scenes: queue.Queue[tuple[Scene, Look]] = queue.Queue(8)
        self._last: object = None
        self._stopping = False

    def add(self, scene: Scene, look: Look) -> None:
        if scene.frame is not self._last and scene.attention:
            self._last = scene.frame
            with suppress(queue.Full):
                self._scenes.put_nowait((scene, look))

    def stop(self) -> None:
        self._stopping = True

    def run(self, progress: Progress) -> float:
        """Returns the seconds recorded. A cancel keeps the file too."""
        with closing(self._recorder) as recorder:
            while not (self._stopping and self._scenes.empty()):
                progress(0)
                with suppress(queue.Empty):
                    scene, recorder.look = self._scenes.get(timeout=0.1)
                    recorder.write(scene)
        return recorder.seconds
