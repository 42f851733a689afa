"""How well a classifier that was taught by some viewers' gaze predicts the other viewers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from attention_viewer.arrays import size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.evaluation import metrics
from attention_viewer.gaze import Stimulus, training_points
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.regions import RegionClassifier

_ALL_POINTS = 100_000


@dataclass(frozen=True)
class RegionScores:
    """Means over frames, for the classifier's map and for the centre baseline on the same fixations."""

    nss: float
    auc: float
    centre_nss: float
    centre_auc: float
    fixations: int
    frames: int


def score_regions(
    classifier: RegionClassifier,
    stimulus: Stimulus,
    subjects: Collection[str],
    max_frames: int = 12,
    progress: Progress = no_progress,
) -> RegionScores:
    """Score the map at the fixations of the held-out `subjects`, on up to `max_frames` spread-out frames."""
    frames = training_points(stimulus, subjects, max_frames, _ALL_POINTS)
    scores = []
    with stimulus.open() as source:
        for done, (frame, points, _) in enumerate(frames):
            progress(done / len(frames))
            image = source[frame].image
            taught = classifier.probability_map(image)
            maps = (taught, metrics.centre_baseline(taught.shape))
            row = [
                measure(each, points, size_of(image))
                for each in maps
                for measure in (metrics.nss, metrics.auc)
            ]
            if None not in row:
                scores.append(row)
    if not scores:
        raise AttentionViewerError(f"No held-out viewer has a fixation on {stimulus.name}.")
    nss, auc, centre_nss, centre_auc = np.mean(np.array(scores), axis=0).tolist()
    count = sum(len(each.important) for each in frames)
    return RegionScores(nss, auc, centre_nss, centre_auc, count, len(scores))
