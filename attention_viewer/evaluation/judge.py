"""Every measure at once, for one frame's gaze."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention import grid_for
from attention_viewer.evaluation import metrics
from attention_viewer.evaluation.report import CENTRE, VIEWERS, Scores
from attention_viewer.gaze import human_density

_UNSEEN_SHARE = 0.1
"""The centre baseline's share in the other viewers' map, or a lone look would cost unbounded bits."""
_MOST_LEFT_OUT = 16


def mean_scores(parts: Iterable[dict[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for part in parts:
        for measure, value in part.items():
            values[measure].append(value)
    return {measure: float(np.mean(each)) for measure, each in values.items()}


class Judge:
    """Scores one stimulus. `elsewhere` holds gaze on other pictures, in this one's pixels."""

    def __init__(self, size: Size, elsewhere: Array) -> None:
        self._size, self._elsewhere = size, elsewhere
        self._grid = grid_for(size)
        self._centre = metrics.centre_baseline(self._grid[::-1])
        self._frames: dict[str, list[dict[str, float]]] = defaultdict(list)

    @property
    def scores(self) -> Scores:
        """The means over the frames so far."""
        return {model: mean_scores(frames) for model, frames in self._frames.items()}

    def add(self, maps: dict[str, Array], points: Array, viewers: Array) -> None:
        """Score each map, the centre and the viewers' agreement on one frame, if it has gaze."""
        inside = metrics.cells_of(points, self._size, self._centre.shape) >= 0
        points, viewers = points[inside], viewers[inside]
        if not len(points):
            return
        human = self._heatmap(points)
        for model, values in {**maps, CENTRE: self._centre}.items():
            self._frames[model].append(self._at_points(values, points) | _against_heatmap(values, human))
        if len(np.unique(viewers)) > 1:
            self._frames[VIEWERS].append(self._agreement(points, viewers))

    def _agreement(self, points: Array, viewers: Array) -> dict[str, float]:
        """One viewer against all others at points, and one half against the other between heatmaps."""
        everyone = np.unique(viewers)
        # With many viewers, each frame leaves out a different share of them in turn.
        stride = -(-len(everyone) // _MOST_LEFT_OUT)
        left_out = mean_scores(
            self._at_points(self._prediction(points[viewers != viewer]), points[viewers == viewer])
            for viewer in everyone[len(self._frames[CENTRE]) % stride :: stride]
        )
        half = np.isin(viewers, everyone[::2])
        return left_out | _against_heatmap(self._prediction(points[half]), self._heatmap(points[~half]))

    def _heatmap(self, points: Array) -> Array:
        return human_density(points, self._size, self._grid)

    def _prediction(self, points: Array) -> Array:
        return (1 - _UNSEEN_SHARE) * self._heatmap(points) + _UNSEEN_SHARE * self._centre

    def _at_points(self, values: Array, points: Array) -> dict[str, float]:
        scores = {
            "nss": metrics.nss(values, points, self._size),
            "paper_nss": metrics.paper_nss(values, points, self._size),
            "auc": metrics.auc(values, points, self._size),
            "shuffled_auc": metrics.shuffled_auc(values, points, self._size, self._elsewhere),
            "information_gain": metrics.information_gain(values, points, self._size, self._centre),
        }
        return {measure: value for measure, value in scores.items() if value is not None}


def _against_heatmap(values: Array, human: Array) -> dict[str, float]:
    return {
        "cc": metrics.cc(values, human),
        "sim": metrics.sim(values, human),
        "kl": metrics.kl(values, human),
    }
