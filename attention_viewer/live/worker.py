"""The worker thread. It owns the model, and turns the newest frame into a picture."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from attention_viewer.arrays import size_of
from attention_viewer.live.messages import Delivery, Event, Fault, ModelReady, Picture, Request
from attention_viewer.live.photos import PhotoAnswers
from attention_viewer.pipeline.scenes import Inputs, Pipeline, steps_for
from attention_viewer.render.overlay import render_padded
from attention_viewer.render.scene import Scene
from attention_viewer.render.stages import render_stages
from attention_viewer.render.surface import Scaler
from attention_viewer.sources import Frame
from attention_viewer.units import TICK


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
        self._pipeline: Pipeline | None = None
        self._scaler, self._photos = Scaler(), PhotoAnswers(self.ask)
        self._applied = self.request
        self._shown: tuple[Delivery, Scene] | None = None
        self._viewing: Iterator[Scene] | None = None
        """Further scenes of the picture on screen: a photo's viewing, or a long frame's later ticks."""
        self._next_tick, self._tick_seconds = 0.0, TICK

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
        self._photos.close()
        if self._loader.ident:
            self._loader.join()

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
                self._scene(self._pipeline, delivery, scene, request, bool(waiting))
                if self._pipeline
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
        self, pipeline: Pipeline, delivery: Delivery, old: Scene | None, request: Request, new: bool
    ) -> Scene:
        """`old` is a scene of this very frame, if there is one. A `new` frame was just delivered."""
        before, pipeline.inputs = self._applied, request.inputs
        if new:
            self._viewing = None
            self._photos.cancel()
        is_stale = _attends_differently(before.inputs, request.inputs)
        if delivery.source.is_still:
            scene = self._photo_scene(pipeline, delivery.frame, old, is_stale or new)
        else:
            scene = self._clip_scene(pipeline, delivery, old, is_stale, request.playing)
        if scene.summed is not request.summed or (scene is old and request.inputs is not before.inputs):
            scene = pipeline.annotated(replace(scene, summed=request.summed, first_looks=request.first_looks))
        return scene

    def _photo_scene(self, pipeline: Pipeline, frame: Frame, old: Scene | None, is_stale: bool) -> Scene:
        if old is None or old.attention is None or (is_stale and old.is_provisional):
            old = self._photos.start(pipeline, frame)
        elif is_stale:
            self._viewing = None
            return pipeline.still(frame)
        if viewing := self._photos.take(pipeline, frame):
            self._unfold(viewing, TICK, wait=0)
        return self._viewed() or old or Scene(frame)

    def _clip_scene(
        self, pipeline: Pipeline, delivery: Delivery, old: Scene | None, is_stale: bool, playing: bool
    ) -> Scene:
        frame, seconds = delivery.frame, delivery.seconds
        if not playing:
            self._viewing = None
        if old and ((old.attention and not is_stale) or playing):
            return self._viewed() or old
        is_next = old is None and self._follows(delivery)
        scene = pipeline.step(frame, seconds) if is_next else pipeline.settle(frame, delivery.previous)
        if playing and delivery.source.is_clip and steps_for(seconds) > 1:
            self._unfold(pipeline.hold(frame, seconds), TICK / delivery.speed, wait=1)
        return scene

    def _unfold(self, scenes: Iterator[Scene], tick_seconds: float, wait: int) -> None:
        self._viewing, self._tick_seconds = scenes, tick_seconds
        self._next_tick = time.perf_counter() + wait * tick_seconds

    def _follows(self, delivery: Delivery) -> bool:
        return bool(self._shown and self._shown[0].run is delivery.run and self._shown[1].attention)

    def _viewed(self) -> Scene | None:
        """The next of those further scenes, if one is due."""
        scene = None
        if self._viewing and time.perf_counter() >= self._next_tick:
            self._next_tick = max(self._next_tick + self._tick_seconds, time.perf_counter())
            if (scene := next(self._viewing, None)) is None:
                self._viewing = None
        return scene

    def _picture(self, delivery: Delivery, scene: Scene, request: Request) -> Picture:
        viewport = request.viewport
        if request.stages:
            width, height = (round(length * viewport.pixel_ratio) for length in viewport.size)
            pixels = render_stages(
                scene, request.style, (width, height), viewport.pixel_ratio, request.enlarged
            )
            return Picture(delivery, scene, pixels, None)
        view = viewport.view(size_of(scene.frame.image))
        return Picture(delivery, scene, render_padded(scene, request.style, view, self._scaler), view.crop)

    def _load_model(self) -> None:
        try:
            import attention_viewer.render.kernels  # noqa: F401
            from attention_viewer.attention import warm_up

            warm_up()
            pipeline = Pipeline(Inputs())
        except Exception as error:
            self._notify(Fault(error))
        else:
            self._pipeline = pipeline
            self.ask()
            self._notify(ModelReady())


def _attends_differently(old: Inputs, new: Inputs) -> bool:
    before, after = (each.classifier and each.classifier.model for each in (old, new))
    return (old.settings, old.kinds) != (new.settings, new.kinds) or (
        before is not after and bool(new.settings.top_down)
    )
