"""The one step from a frame to a scene, for the window, the command line and exports."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.placing import AreaPlacer
from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.attention import AttentionModel, AttentionResult
from attention_viewer.regions import RegionClassifier, find_objects
from attention_viewer.render.scene import Regions, Scene
from attention_viewer.sources import Frame

_TRAIL_VIEWERS = 4
_TRAIL_SECONDS = 2.0


class SceneMaker:
    """One thread at a time may use it."""

    def __init__(self, inputs: Inputs, seed: int = 0) -> None:
        self._inputs = inputs
        self._model = AttentionModel(inputs.settings, seed)
        self._placer = AreaPlacer()
        self._helper = ThreadPoolExecutor(1, "regions")
        self._trail: deque[tuple[float, Array]] = deque(maxlen=500)
        self._known: tuple[RegionClassifier, Image, Array] | None = None

    @property
    def inputs(self) -> Inputs:
        return self._inputs

    @inputs.setter
    def inputs(self, inputs: Inputs) -> None:
        self._inputs, self._model.settings = inputs, inputs.settings

    def step(self, frame: Frame) -> Scene:
        """The next frame of a video."""
        inputs = self._inputs
        if inputs.classifier and inputs.show_regions and not inputs.top_down:
            # Neither needs the other, so the two networks run side by side.
            mapping = self._helper.submit(self._probability, inputs.classifier, frame.image)
            try:
                result = self._model.step(frame.image, frame.time)
            finally:
                mapping.result()
            return self._scene(frame, result)
        return self._scene(frame, self._model.step(frame.image, frame.time, self._top_down(frame)))

    def settle(self, frame: Frame, previous: Frame | None = None) -> Scene:
        """A video frame reached by a jump."""
        self._trail.clear()
        self._placer.reset()
        before = (previous.image, previous.time) if previous else None
        return self._scene(frame, self._model.settle(frame.image, frame.time, self._top_down(frame), before))

    def still(self, frame: Frame) -> Scene:
        """A photo after three seconds of viewing."""
        self._placer.reset()
        return self._scene(frame, self._model.still(frame.image, self._top_down(frame)))

    def viewing(self, frame: Frame) -> Iterator[Scene]:
        """A photo at each tick of those three seconds."""
        self._placer.reset()
        for result in self._model.viewing(frame.image, self._top_down(frame)):
            yield self._scene(frame, result)

    def annotated(self, scene: Scene) -> Scene:
        """The scene with its regions, areas and recorded gaze made from the present inputs."""
        inputs, frame, density = self._inputs, scene.frame, scene.density
        if scene.attention is None or density is None:
            return scene
        regions = gaze = None
        if inputs.classifier and inputs.show_regions:
            probability = self._probability(inputs.classifier, frame.image)
            objects = find_objects(probability, inputs.threshold, size_of(frame.image))
            regions = Regions(probability, inputs.threshold, objects)
        if table := inputs.gaze.get(scene.location):
            from attention_viewer.analysis.recorded import recorded_gaze  # Loads polars.

            gaze = recorded_gaze(table, inputs.subject, frame.time, scene.attention)
        areas = inputs.areas.get(scene.location, ())
        placed = tuple(self._placer.place(area, frame.image, frame.time, density) for area in areas)
        return replace(scene, regions=regions, areas=placed, gaze=gaze)

    def remember(self, classifier: RegionClassifier, image: Image, probability: Array) -> None:
        """Take a map that training has made already."""
        self._known = classifier, image, probability

    def _scene(self, frame: Frame, result: AttentionResult) -> Scene:
        trails = self._trails(frame.time, result)
        return self.annotated(Scene(frame, result, trails, top_down=self._inputs.top_down))

    def _probability(self, classifier: RegionClassifier, image: Image) -> Array:
        if not (self._known and self._known[0] is classifier and self._known[1] is image):
            self._known = classifier, image, classifier.probability_map(image)
        return self._known[2]

    def _top_down(self, frame: Frame) -> Array | None:
        classifier = self._inputs.classifier
        return self._probability(classifier, frame.image) if classifier and self._inputs.top_down else None

    def _trails(self, time: float, result: AttentionResult) -> Array:
        if result.scanpaths is not None:
            return result.scanpaths[:, :_TRAIL_VIEWERS]
        trail, points = self._trail, result.particles[:_TRAIL_VIEWERS].copy()
        if trail and (result.cut or time < trail[-1][0] or len(points) != len(trail[-1][1])):
            trail.clear()
        trail.append((time, points))
        while trail[0][0] < time - _TRAIL_SECONDS:
            trail.popleft()
        return np.stack([points for _, points in trail])
