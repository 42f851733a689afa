"""Training the weighing of appearance, motion and place on clips."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from attention_viewer.arrays import Image, resized, size_of
from attention_viewer.attention.changes import ChangeMeter, CutDetector
from attention_viewer.saliency.learned.answers import Answer
from attention_viewer.saliency.learned.saliency import Shot
from attention_viewer.saliency.learned.views import small_view

from .augment import gaze_density
from .data import FOLDS, Clip, clip_weight
from .outputs import correlation, loss, nss
from .teaching import TARGET_BLUR
from .weighing import Weighing, logits_of

FEWEST_POINTS = 15
LONGEST_CLIP = 400
STEPS = 400
DRILLS_A_BATCH = 4
_GRID = (80, 45)


class Sample(NamedTuple):
    """A frame's `WeighingInputs`, and its gaze density."""

    evidence: list[Tensor]
    target: Tensor


def clip_samples(network: Callable[[Image], Answer], clip: Clip) -> Iterator[Sample]:
    """Play a clip as the product does, at one shape so that all clips' samples stack."""
    cuts, shot, meter = CutDetector(), None, None
    for index, frame in enumerate(clip.frames[:LONGEST_CLIP]):
        view = small_view(resized(frame.image, (352, 198)))
        cells = resized(view, _GRID)
        if cuts(cells, clip.interval) or shot is None or meter is None:
            shot, meter = Shot(network, view), ChangeMeter(cells)
            continue
        evidence = shot(view, meter(cells, clip.interval))
        if index * clip.interval > 0.25 and shot.is_new and len(frame.points) > FEWEST_POINTS:
            target = gaze_density(frame.points, size_of(evidence.looks[0]), TARGET_BLUR)
            yield Sample([torch.tensor(part) for part in evidence], torch.tensor(target))


def train_weighing(clips: dict[str, list[Sample]], drills: list[Sample]) -> Weighing:
    """Every batch has one frame of each clip."""
    rng, weighing = np.random.default_rng(0), Weighing()
    groups = [*clips.values(), *[drills] * DRILLS_A_BATCH]
    weights = torch.tensor([*map(clip_weight, clips), *[1.0] * DRILLS_A_BATCH])
    optimiser = torch.optim.AdamW(weighing.parameters(), 2e-2, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        *evidence, targets = _stacked([samples[rng.integers(len(samples))] for samples in groups])
        optimiser.zero_grad()
        (loss(logits_of(weighing(*evidence)), targets) @ weights / weights.sum()).backward()
        optimiser.step()
        schedule.step()
    return weighing


def cross_validate(clips: dict[str, list[Sample]], drills: list[Sample]) -> dict[str, tuple[float, ...]]:
    """Each clip's NSS and correlation against narrowly blurred gaze, and their weighted means."""
    scores = {}
    for fold in FOLDS:
        weighing = train_weighing({name: each for name, each in clips.items() if name not in fold}, drills)
        for name in sorted(fold):
            *evidence, targets = _stacked(clips[name])
            logits = logits_of(weighing(*evidence))
            scores[name] = tuple(measure(logits, targets).mean().item() for measure in (nss, correlation))
    return scores | {"mean": tuple(np.average(list(scores.values()), 0, list(map(clip_weight, scores))))}


def _stacked(samples: list[Sample]) -> list[Tensor]:
    """The samples as one batch: the parts of the evidence, then the targets."""
    return [torch.stack(part) for part in zip(*([*one.evidence, one.target] for one in samples), strict=True)]
