"""Training the small network to give the large one's answers, on ever new crops of the stored views."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm, trange

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.saliency.learned.views import STRIDE

from .augment import relit
from .data import FOLDS
from .large import Committee
from .outputs import Outputs, loss
from .small import Small
from .teaching import outputs_for
from .views import View

SIZES = ((352, 224), (320, 256), (352, 224), (320, 256), (352, 224), (256, 320))
BATCH = 8
WEIGHTS = {"clip": 0.8, "scene": 0.8, "frame": 1.2, "photo": 1.2, "drill": 0.8, "fiwi": 0.8, "gdi": 0.8}
"""How often a group's views are shown, where that is not 1."""
_FEATURE_WEIGHT = 2.0
_STORED_SCALE = 0.55


class Lesson(NamedTuple):
    """A picture and the large network's outputs for it, with channels last."""

    image: Image
    looks: Array
    features: Array
    design: float
    weight: float


@torch.no_grad()
def _lessons(large: Committee, views: list[View]) -> list[Lesson]:
    """A training clip's maps come from a head that has not seen its gaze.

    A network is too sure of clips whose gaze it has learned, and would leave motion and place no weight.
    """
    unseen = {name: head for head, fold in zip(large.heads[1:], FOLDS, strict=True) for name in fold}
    lessons = []
    for view in tqdm(views, "Labelling", mininterval=10):
        outputs = outputs_for(large.heads[0] if view.group == "clip" else large, view)
        maps = outputs_for(unseen[view.name], view) if view.group == "clip" else outputs
        image = cv2.resize(view.image, None, None, _STORED_SCALE, _STORED_SCALE, cv2.INTER_AREA)
        looks, features = (
            each[0].permute(1, 2, 0).half().contiguous().numpy() for each in (maps.looks, outputs.features)
        )
        lessons.append(Lesson(image, looks, features, float(outputs.design), WEIGHTS.get(view.group, 1)))
    return lessons


def distil(net: Small, large: Committee, views: list[View], steps: int, keep: Callable[[], None]) -> None:
    net.priors.weights.requires_grad_(False).copy_(
        sum(head.priors.weights.data for head in large.heads) / len(large.heads)
    )
    train_small(net, _lessons(large, views), steps, keep)


def train_small(net: Small, lessons: list[Lesson], steps: int, keep: Callable[[], None]) -> None:
    """`keep` is called now and then, to store the network as it stands."""
    rng, chances = np.random.default_rng(0), np.array([lesson.weight for lesson in lessons])
    spread = float(np.mean([lesson.features.std(dtype=np.float32) for lesson in lessons[::10]]))
    groups: tuple[list[Tensor], list[Tensor]] = [], []
    for name, parameter in net.named_parameters():
        groups[not name.startswith("stages")].append(parameter)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups], weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [5e-4, 2e-3], steps, pct_start=0.03, anneal_strategy="linear", cycle_momentum=False
    )
    net.train().to(memory_format=torch.channels_last)
    progress, running = trange(steps, desc="Small network", mininterval=30), 0.0
    for step, chosen in zip(
        progress, rng.choice(len(lessons), (steps, BATCH), p=chances / chances.sum()), strict=True
    ):
        batch = [_varied(lessons[index], SIZES[step % len(SIZES)], rng) for index in chosen]
        images, *wanted = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        looks, design, features = wanted
        with torch.autocast("cpu"):
            outputs = net(images.permute(0, 3, 1, 2).float())
        cost = _cost(
            outputs,
            Outputs(looks.permute(0, 3, 1, 2), outputs.priors, design, features.permute(0, 3, 1, 2)),
            spread,
        )
        optimiser.zero_grad()
        cost.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        running += (cost.item() - running) / min(step + 1, 200)
        progress.set_postfix(loss=f"{running:.3f}", refresh=False)
        if step % 1000 == 999:
            keep()
    net.eval()


def _cost(given: Outputs, wanted: Outputs, spread: float) -> Tensor:
    targets = wanted.logits.flatten(2).softmax(dim=2).view_as(wanted.looks)
    chance = wanted.design.sigmoid()
    weights = torch.stack([1 - 0.9 * chance, 0.1 + 0.9 * chance, torch.ones_like(chance)], dim=1)
    maps = ((loss(given.logits, targets) - loss(wanted.logits, targets)) * weights).sum(dim=1).mean() / 2
    kind = functional.binary_cross_entropy_with_logits(given.design.float(), chance)
    features = functional.mse_loss(given.features.float(), wanted.features) / spread**2
    return maps + 0.2 * kind + _FEATURE_WEIGHT * features


def _varied(lesson: Lesson, size: Size, rng: np.random.Generator) -> tuple[Array, ...]:
    """A random view of `size`, with its looks, design odds and features. The prior stays with the frame."""
    width, height = size_of(lesson.image)
    shape = size[0] / size[1] * height / width * np.exp(rng.uniform(-0.15, 0.15))
    extent = np.array([min(1, shape), min(1, 1 / shape)]) * (1 - 0.45 * rng.random() ** 1.5)
    corner = rng.random(2) * (1 - extent)
    if lesson.design < 0 and rng.random() < 0.5:
        corner[0], extent[0] = corner[0] + extent[0], -extent[0]

    def cut(values: Array, stride: int) -> Array:
        source, cells = np.array(size_of(values)), np.array(size) // stride
        scale = extent * source / cells
        matrix = np.column_stack([np.diag(scale), corner * source + scale / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, matrix, cells.tolist(), None, flags, cv2.BORDER_REPLICATE)

    looks, features = (
        cut(lesson.looks.astype(np.float32), STRIDE),
        cut(lesson.features.astype(np.float32), 4 * STRIDE),
    )
    return relit(cut(lesson.image, 1), rng), looks, np.float32(lesson.design), features
