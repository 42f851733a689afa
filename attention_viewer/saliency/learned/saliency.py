"""Saliency from networks trained on people's gaze. docs/model-card.md describes them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.networks import load_network
from attention_viewer.saliency.flow import Displacement
from attention_viewer.saliency.front_end import LOG_DEPTH, Change, Options, SaliencyMap
from attention_viewer.saliency.learned.answers import Answer, large_answer, small_answer
from attention_viewer.saliency.learned.motion import MotionCues
from attention_viewer.saliency.learned.terms import Kind, Terms
from attention_viewer.saliency.learned.views import (
    SMOOTH_TERMS,
    black_bars,
    large_view,
    place_terms,
    small_view,
)

_FULL_MOTION = 1.0
"""The least lift, in natural logs, that the motion channel shows at full strength."""
_RUN_INTERVAL = 0.155
"""The network looks afresh about six times a second. In between, the random field predicts its map."""


def still_saliency(image: Image, grid: Size, options: Options) -> SaliencyMap:
    """The large network's map, with detail on a grid twice as fine, or else the small one's."""
    picture, bars = _inside(image, black_bars(image))
    answer = small_answer(small_view(picture)) if options.quick else large_answer(large_view(picture))
    design = {"photo": 0.0, "design": 1.0}.get(options.kind, answer.design)
    appearance, centre = answer.as_still(design)
    kinds: dict[Kind, float] = {"photo": 1 - design, "design": design}
    terms = Terms(appearance, np.zeros_like(centre), centre, answer.features, kinds, bars)
    coarse = _on_grid(terms, options, grid)._replace(kind=_kind(design))
    return coarse if options.quick else coarse._replace(fine=_on_grid(terms, options, grid, scale=2))


class LearnedSaliency:
    """Gives the natural logarithm of the gaze density, as a sum of appearance, motion and centre bias."""

    options = Options()

    def __init__(self) -> None:
        self._weighing = load_network("saliency_motion")
        self._shot: Shot | None = None
        self._size = self._bars = (0, 0)

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        if change is None or size_of(image) != self._size:
            self._shot, self._bars = None, (0, 0)
        self._size, found = size_of(image), black_bars(image, self._bars)
        picture, bars = _inside(image, found)
        view = small_view(picture)
        if self._shot is None or change is None or found != self._bars:
            self._shot, self._bars = Shot(small_answer, view), found
            inputs = self._shot.first()
        else:
            inputs = self._shot(view, change)
        shot, feed = self._shot, {name: values[None] for name, values in inputs._asdict().items()}
        appearance, motion, centre = (each[0, 0] for each in self._weighing.run(None, feed))
        terms = Terms(appearance, motion, centre, shot.answer.features, {"video": 1.0}, bars)
        return _on_grid(terms, self.options, grid, moved=shot.cues.displacement)._replace(
            is_new=shot.is_new, kind=_kind(shot.answer.design)
        )


class WeighingInputs(NamedTuple):
    """One frame's inputs to the network that weighs appearance, motion and place. Each is (n, h, w)."""

    looks: Array
    """The appearance in a video, and in a still."""
    prior: Array
    """A still's. This and the rest have half the size."""
    motion: Array
    states: Array
    """Those of the motion cues, and then the shot's stillness."""
    places: Array


class Shot:
    def __init__(self, network: Callable[[Image], Answer], first: Image) -> None:
        self._network = network
        self.cues = MotionCues(first)
        self._look(first)

    def first(self) -> WeighingInputs:
        """Nothing is known to move yet."""
        return self._inputs(*self.cues.at_rest(), stillness=1.0)

    def __call__(self, view: Image, change: Change) -> WeighingInputs:
        self._since_run += change.elapsed
        self.is_new = False
        if self._since_run >= _RUN_INTERVAL or change.is_sudden:
            self._look(view)
        return self._inputs(*self.cues(view, change.elapsed), change.stillness(self.answer.design))

    def _look(self, view: Image) -> None:
        self.answer = answer = self._network(view)
        look, prior = answer.as_still(answer.design)
        self._looks = np.stack([answer.looks[2], look])
        self._prior = cv2.resize(prior, None, fx=0.5, fy=0.5)[None]
        self._since_run, self.is_new = 0.0, True

    def _inputs(self, motion: Array, states: list[float], stillness: float) -> WeighingInputs:
        every = np.array([*states, stillness], np.float32).reshape(-1, 1, 1)
        return WeighingInputs(
            self._looks, self._prior, motion, every, place_terms(size_of(motion[0]))[:SMOOTH_TERMS]
        )


def _kind(design: float) -> Literal["photo", "design"]:
    return "design" if design > 0.5 else "photo"


def _inside(image: Image, bars: Size) -> tuple[Image, tuple[float, float]]:
    """The picture between the bars, and their shares of the frame."""
    (width, height), (side, top) = size_of(image), bars
    return image[top : height - top, side : width - side], (side / width, top / height)


def _on_grid(
    terms: Terms, options: Options, grid: Size, scale: int = 1, moved: Displacement | None = None
) -> SaliencyMap:
    """The whole map is a log density."""
    side, top = (scale * margin for margin in terms.margins(grid))
    inside = scale * grid[0] - 2 * side, scale * grid[1] - 2 * top
    appearance, motion, centre = (
        cv2.resize(term, inside, interpolation=cv2.INTER_CUBIC)
        for term in terms.adapted(options.adaptation)[:3]
    )

    def framed(values: Array, fill: float = 0) -> Array:
        if not (top or side):
            return values
        return cv2.copyMakeBorder(values, top, top, side, side, cv2.BORDER_CONSTANT, value=[fill] * 2)

    # The network's level is arbitrary, and a change in it must not look like a change in the picture.
    appearance = np.maximum(appearance - appearance.max(), -LOG_DEPTH)
    brightness, offset = np.exp(appearance), motion + centre
    appearance -= appearance.mean()
    offset -= offset.max()
    offset -= np.log(np.exp(appearance + offset).sum())
    lift = np.maximum(motion - motion.mean(), 0)
    channels = {
        "appearance": framed(brightness),
        "motion": framed(lift / max(lift.max(), _FULL_MOTION)),
        "centre": framed(np.exp(centre - centre.max())),
    }
    velocity = framed(moved.velocity(inside)) if moved else None
    return SaliencyMap(
        framed(appearance), channels, framed(offset, -2 * LOG_DEPTH), velocity=velocity, terms=terms
    )
