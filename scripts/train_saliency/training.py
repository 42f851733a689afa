"""Training the appearance network, and then the weighing of its maps with motion and place."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from attention_viewer.arrays import Array, Image, resized, size_of
from attention_viewer.saliency.front_end import Change
from attention_viewer.saliency.learned.saliency import Shot, network_view

from .appearance import Appearance, CentreBias
from .augment import gaze_density, varied
from .data import Clip, Example
from .drills import odd_one_out
from .export import Look
from .weighing import Weighing

SIZES = ((320, 256), (352, 224))
PHOTOS_A_BATCH = 5
FRAMES_A_BATCH = 3
DRILL_CHANCE = 0.5
"""How often a generated display takes the place of one of a batch's photos."""
NSS_WEIGHT = 0.5
FEWEST_POINTS = 20
LONGEST_CLIP = 240
WEIGHING_STEPS = 400


class Sample(NamedTuple):
    """A frame's `WeighingInputs`, and its gaze density."""

    evidence: list[Tensor]
    target: Tensor


class Trained(nn.Module):
    """The appearance network with the centre biases, for photos and for video, that it was trained under."""

    def __init__(self) -> None:
        super().__init__()
        self.appearance = Appearance().to(memory_format=torch.channels_last)
        self.centre = CentreBias(2)


def nss(logits: Tensor, targets: Tensor) -> Tensor:
    density = logits.flatten(1).softmax(dim=1)
    scores = (density - density.mean(dim=1, keepdim=True)) / density.std(dim=1, keepdim=True)
    return (scores * targets.flatten(1)).sum(dim=1).mean()


def loss(logits: Tensor, targets: Tensor) -> Tensor:
    likelihood = (logits.flatten(1).log_softmax(dim=1) * targets.flatten(1)).sum(dim=1).mean()
    return -likelihood - NSS_WEIGHT * nss(logits, targets)


def train_appearance(net: Trained, photos: list[Example], clips: list[Clip], steps: int) -> None:
    rng = np.random.default_rng(0)
    groups: tuple[list[Tensor], list[Tensor]] = [], []
    for name, parameter in net.named_parameters():
        groups[not name.startswith("appearance.stages")].append(parameter)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [4e-4, 2e-3], steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for step, batch in zip(trange(steps, desc="Appearance"), _batches(photos, clips, rng), strict=False):
        views = [varied(example, SIZES[step % len(SIZES)], rng) for example in batch]
        images, places, targets = (torch.from_numpy(np.stack(part)) for part in zip(*views, strict=True))
        maps = net.appearance(images.permute(0, 3, 1, 2).float()) + net.centre(places)
        optimiser.zero_grad()
        loss(maps[range(len(batch)), [int(example.is_video) for example in batch]], targets).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 2.0)
        optimiser.step()
        schedule.step()


def _batches(photos: list[Example], clips: list[Clip], rng: np.random.Generator) -> Iterator[list[Example]]:
    watched = [[frame for frame in clip.frames[10:] if len(frame.points) > FEWEST_POINTS] for clip in clips]
    while True:
        order = rng.permutation(len(photos))
        for start in range(0, len(photos) - PHOTOS_A_BATCH + 1, PHOTOS_A_BATCH):
            batch = [photos[index] for index in order[start : start + PHOTOS_A_BATCH]]
            if rng.random() < DRILL_CHANCE:
                batch[0] = odd_one_out(rng)
            for index in rng.integers(len(clips), size=FRAMES_A_BATCH):
                batch.append(watched[index][rng.integers(len(watched[index]))])
            yield batch


@torch.no_grad()
def clip_samples(net: Trained, clip: Clip) -> list[Sample]:
    """Play a clip as the product does, at one shape so that all clips' samples stack."""
    network = Look(net.appearance).eval()

    def look(view: Image) -> Array:
        return network(torch.tensor(view[None]))[0].contiguous().numpy()

    views = [network_view(resized(frame.image, (320, 180))) for frame in clip.frames[:LONGEST_CLIP]]
    shot, samples = Shot(look, views[0]), []
    for index in range(1, len(views)):
        evidence, points = shot(views[index], Change(clip.interval)), clip.frames[index].points
        if index > 5 and shot.is_new and len(points) > FEWEST_POINTS:
            target = gaze_density(points, size_of(shot.maps[0]), blur=1.0)
            samples.append(Sample([torch.tensor(part) for part in evidence], torch.tensor(target)))
    return samples


def train_weighing(clips: list[list[Sample]]) -> Weighing:
    """Every batch has one frame of each clip, and every other batch is mirrored."""
    rng, weighing = np.random.default_rng(0), Weighing()
    optimiser = torch.optim.AdamW(weighing.parameters(), 2e-2, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, WEIGHING_STEPS)
    for step in range(WEIGHING_STEPS):
        batch = stacked([samples[rng.integers(len(samples))] for samples in clips])
        *evidence, targets = [part.flip(-1) for part in batch] if step % 2 else batch
        optimiser.zero_grad()
        loss(weighing(*evidence).sum(dim=1), targets).backward()
        optimiser.step()
        schedule.step()
    return weighing


def stacked(samples: list[Sample]) -> list[Tensor]:
    """The samples as one batch: the parts of the evidence, then the targets."""
    return [torch.stack(part) for part in zip(*([*one.evidence, one.target] for one in samples), strict=True)]
