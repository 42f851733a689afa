"""The worker thread. It owns the model, and turns the newest frame into a picture."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.arrays import size_of
from attention_viewer.live.messages import Delivery, Event, Fault, ModelReady, Picture, Request
from attention_viewer.render.overlay import render_padded
from attention_viewer.render.scene import Scene
from attention_viewer.render.stages import render_stages
from attention_viewer.render.surface import Scaler
from attention_viewer.sources import Frame

if TYPE_CHECKING:
    from attention_viewer.analysis.scenes import SceneMaker

_TICK = 1 / 30


class Worker(threading.Thread):
    """Until the model is loaded, frames are shown bare. The public methods are for other threads."""

    def __init__(self, notify: Callable[[Event], None], publish: Callable[[Picture], None]) -> None:
        super().__init__(name="worker", daemon=True)
        self.request = Request()
        self._notify, self._publish = notify, publish
        self._changed = threading.Condition()
        self._waiting: tuple[Delivery, Scene | None] | None = None
        self._stopping = False
        self._loader = threading.Thread(target=self._load_model, name="model loader", daemon=True)
        self._maker: SceneMaker | None = None
        self._scaler = Scaler()
        self._applied = self.request
        self._shown: tuple[Delivery, Scene] | None = None
        self._viewing: Iterator[Scene] | None = None
        self._next_tick = 0.0

    def deliver(self, delivery: Delivery, held: Scene | None = None) -> None:
        """Replace the frame that waits. `held` returns to a scene that is on screen."""
        with self._changed:
            if not (self._waiting and self._waiting[0].generation > delivery.generation):
                self._waiting = delivery, held
                self._changed.notify()

    def ask(self, **changes: Any) -> None:
        with self._changed:
            if changes and all(getattr(self.request, name) is value for name, value in changes.items()):
                return
            self.request = replace(self.request, **changes)
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self.join()

    def run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._stopping or self._waiting or self.request is not self._applied,
                    self._next_tick - time.perf_counter() if self._viewing else None,
                )
                waiting, self._waiting, request = self._waiting, None, self.request
            if self._stopping:
                return
            try:
                self._work(waiting, request)
            except Exception as error:
                self._viewing = None
                self._notify(Fault(error))
            self._applied = request

    def _work(self, waiting: tuple[Delivery, Scene | None] | None, request: Request) -> None:
        delivery, scene = waiting or self._shown or (None, None)
        if delivery is None:
            return
        bare = Scene(delivery.frame)
        try:
            scene = (
                self._scene(self._maker, delivery, scene, bare, request, bool(waiting))
                if self._maker
                else bare
            )
        except Exception as error:  # The picture itself can still be shown.
            scene, self._viewing = bare, None
            self._notify(Fault(error))
        self._shown = delivery, scene
        self._publish(self._picture(delivery, scene, request))
        if self._loader.ident is None:  # Only now, so that the first picture has the processor to itself.
            self._loader.start()

    def _scene(
        self,
        maker: "SceneMaker",
        delivery: Delivery,
        scene: Scene | None,
        bare: Scene,
        request: Request,
        new: bool,
    ) -> Scene:
        frame, before = bare.frame, self._applied
        maker.inputs = request.inputs
        if request.trained_on and request.trained_on is not before.trained_on:
            maker.remember(*request.trained_on)
        if new:
            self._viewing = None
        stale = (
            scene is None or scene.attention is None or _attends_differently(before.inputs, request.inputs)
        )
        if delivery.source.is_still:
            if scene is None or scene.attention is None:
                self._viewing, self._next_tick = maker.viewing(frame), time.perf_counter()
            elif stale or new:
                self._viewing, scene = None, maker.still(frame)
            scene = self._viewed() or scene or bare
        elif scene is None and self._follows(delivery):
            scene = maker.step(frame)
        elif scene is None or (stale and not request.playing):
            scene = maker.settle(frame, delivery.previous)
        else:
            new = False  # A held scene may predate the inputs.
        if scene.summed is not request.summed or (not new and request.inputs is not before.inputs):
            scene = maker.annotated(replace(scene, summed=request.summed))
        return scene

    def _follows(self, delivery: Delivery) -> bool:
        return bool(self._shown and self._shown[0].run is delivery.run and self._shown[1].attention)

    def _viewed(self) -> Scene | None:
        """A photo's next moment of viewing, if one is due."""
        scene = None
        if self._viewing and time.perf_counter() >= self._next_tick:
            self._next_tick = max(self._next_tick + _TICK, time.perf_counter())
            if (scene := next(self._viewing, None)) is None:
                self._viewing = None
        return scene

    def _picture(self, delivery: Delivery, scene: Scene, request: Request) -> Picture:
        viewport = request.viewport
        if request.stages:
            width, height = (round(length * viewport.pixel_ratio) for length in viewport.size)
            pixels = render_stages(scene, request.look, (width, height), viewport.pixel_ratio)
            return Picture(delivery, scene, pixels, None)
        view = viewport.view(size_of(scene.frame.image))
        return Picture(delivery, scene, render_padded(scene, request.look, view, self._scaler), view.crop)

    def _load_model(self) -> None:
        try:
            _import_numba_without_blas()
            import attention_viewer.render.kernels  # noqa: F401
            from attention_viewer.analysis.scenes import SceneMaker
            from attention_viewer.attention import warm_up

            warm_up()
            maker = SceneMaker(Inputs(self.request.inputs.settings))
            for index in range(2):
                maker.step(Frame(index, index * _TICK, np.zeros((90, 160, 3), np.uint8)))
        except Exception as error:
            self._notify(Fault(error))
        else:
            self._maker = maker
            self.ask()
            self._notify(ModelReady())


def _import_numba_without_blas() -> None:
    """numba looks for SciPy's BLAS as it loads. No kernel uses it, and it would cost 25 MB."""
    name = "scipy.linalg.cython_blas"
    import_module("numba")
    hidden = sys.modules.setdefault(name, None) is None  # type: ignore[arg-type]
    try:
        import_module("numba.np.arraymath")
    finally:
        if hidden:
            sys.modules.pop(name, None)


def _attends_differently(old: Inputs, new: Inputs) -> bool:
    return old.settings != new.settings or (
        old.classifier is not new.classifier and bool(new.settings.top_down)
    )
