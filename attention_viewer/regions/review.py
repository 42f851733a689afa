"""Second opinions on the labels: which points are misplaced, and how good a frame's mask is."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.parallel import Progress, part_of
from attention_viewer.regions.features import ImageFeatures
from attention_viewer.regions.learning import GRID, PLACES, LabelledFeatures, Learner
from attention_viewer.regions.masks import iou
from attention_viewer.regions.network import Network

if TYPE_CHECKING:
    from attention_viewer.regions.deep import DeepImage

_MOST_FOLDS = 16
_FEWEST_WITNESSES = 2
_NEIGHBOURS = 12
_PLAINLY = 1.3
"""As a logit."""
_FEWEST_OF_A_KIND = 2
_ENOUGH_POINTS = 20
_EDGE = 25
"""In levels of colour."""


def disputed_points(
    learner: Learner, frames: Sequence[LabelledFeatures], strokes: Sequence[Array], progress: Progress
) -> list[Array]:
    """For each frame, bool (k,). `strokes` numbers each frame's points.

    A correction is always a surprise to the network that lacks it, but it lies near an outline. So a point is
    disputed only if, without its stroke, everything around it plainly seems to be of the other kind.
    """
    numbered = np.concatenate(
        [np.c_[np.full(len(each), number), each] for number, each in enumerate(strokes)]
    )
    groups = np.unique(numbered, axis=0, return_inverse=True)[1].ravel()
    folds = groups % (_MOST_FOLDS if len(groups) < 10 * _MOST_FOLDS else 4)
    by_frame = np.split(folds, np.cumsum([len(each) for each in strokes])[:-1])
    flags = [np.zeros(len(each), bool) for each in strokes]
    for fold in range(count := folds.max(initial=-1) + 1):
        rest = [frame.only(own != fold) for frame, own in zip(frames, by_frame, strict=True)]
        if np.bincount(np.concatenate([each.kinds for each in rest]), minlength=2).min() < _FEWEST_WITNESSES:
            continue
        network = learner.network(rest, [each.accepted for each in rest], part_of(progress, fold, count))[0]
        for frame, own, found in zip(frames, by_frame, flags, strict=True):
            found[own == fold] = _support(network, frame.only(own == fold)) < -_PLAINLY
    return flags


def _support(network: Network, frame: LabelledFeatures) -> Array:
    """For each point, the best logit for its kind at it and around it."""
    signs = np.where(frame.marks.important, network.slope, -network.slope)
    support = signs * network.forward(frame.features)[1]
    if len(frame.context) and len(doubted := np.flatnonzero(support < -_PLAINLY)):
        distances = np.linalg.norm((frame.marks.places[doubted, None] - PLACES) * GRID, axis=2)
        around = network.forward(frame.context.astype(np.float32))[1][
            distances.argsort(axis=1)[:, :_NEIGHBOURS]
        ]
        support[doubted] = (signs[doubted, None] * around).max(axis=1)
    return support


def mask_quality(described: ImageFeatures, probability: Array, important: Array) -> float | None:
    """About how well a labelled frame's mask overlaps the object (IoU). docs/figures.md has how well it does.

    A mask is good where its edge is sharp and lies on an edge of the picture, and the network is sure of it.
    """
    mask = probability > 0.5
    outline = _spread(mask.view(np.uint8), 2) > 0
    if (
        not (described.fingerprint and outline.any())
        or np.bincount(important, minlength=2).min() < _FEWEST_OF_A_KIND
    ):
        return None
    contrast = np.linalg.norm(
        [_spread(plane, 3)[outline] for plane in cast("DeepImage", described).pyramid[-1]], axis=0
    )
    sharpness, sureness = iou(probability > 0.3, probability > 0.7), 2 * probability[mask].mean() - 1
    clicks = math.log(min(len(important), _ENOUGH_POINTS))
    estimate = 0.37 * sharpness + 0.88 * sureness + 0.43 * np.mean(contrast > _EDGE) + 0.067 * clicks - 0.73
    return float(np.clip(estimate, 0.05, 0.97))


def _spread(values: Array, side: int) -> Array:
    """The largest less the smallest, in a square around each pixel."""
    return cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
