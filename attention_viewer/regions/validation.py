"""Accuracy on labels that the network has not seen."""

from collections.abc import Sequence

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.parallel import Progress, part_of
from attention_viewer.regions.model import Lesson, learn
from attention_viewer.regions.options import ClassifierOptions

_FOLDS = 4


def held_out_accuracy(
    options: ClassifierOptions,
    lessons: Sequence[Lesson],
    strokes: Sequence[Array],
    scored: Sequence[Array],
    seed: int,
    progress: Progress,
) -> float | None:
    """Cross-validated balanced accuracy. Neighbouring patches overlap, so whole groups are held out."""
    if not lessons:
        return None
    important = np.concatenate([lesson.marks.important for lesson in lessons])
    counted = np.concatenate(scored)
    lengths = [len(numbers) for numbers in strokes]
    by_frame = np.repeat(np.arange(len(lessons)), lengths)
    by_stroke = np.unique(np.c_[by_frame, np.concatenate(strokes)], axis=0, return_inverse=True)[1].ravel()
    for groups in (by_frame, by_stroke):
        folds = _folds(groups, important, counted)
        if folds is not None:
            break
    else:
        return None
    features = np.concatenate([lesson.features for lesson in lessons])
    right = np.zeros(len(important), bool)
    for fold in np.unique(folds[counted]):
        held = folds == fold
        kept = np.split(~held, np.cumsum(lengths)[:-1])
        rest = [lesson.only(keep) for lesson, keep in zip(lessons, kept, strict=True) if keep.any()]
        model, _ = learn(options, rest, seed, part_of(progress, int(fold), _FOLDS))
        right[held] = (model.network.probability(features[held]) > 0.5) == important[held]
    return float(right[counted & important].mean() + right[counted & ~important].mean()) / 2


def _folds(groups: Array, important: Array, counted: Array) -> Array | None:
    """Each point's fold, or None unless both kinds are scored and every fold leaves both to learn from."""
    if len(np.unique(important[counted])) < 2:
        return None
    has_important, has_saccade = (np.bincount(groups, kind) > 0 for kind in (important, ~important))
    # Dealing the groups in this order spreads each kind over the folds.
    order = np.argsort(has_saccade.astype(int) - has_important, kind="stable")
    folds = (np.argsort(order) % _FOLDS)[groups]
    if any(len(np.unique(important[folds != fold])) < 2 for fold in np.unique(folds[counted])):
        return None
    return folds
