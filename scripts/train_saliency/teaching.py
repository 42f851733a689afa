"""Training the large network's head on recorded gaze."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from .augment import gaze_density
from .backbone import WIDTH
from .data import DESIGNS, FOLDS, clip_weight
from .large import Head
from .outputs import KINDS, Outputs, correlation, loss, nss
from .views import TOKEN_STEP, View

SHARES = {"osie": 0.4, "crowd": 0.07, "scene": 0.13, "fiwi": 0.05, "gdi": 0.05, "clip": 0.25, "drill": 0.05}
"""Of the examples in training."""
BATCH = 8
RATE = 1.2e-3
DECAY = 0.1
TARGET_BLUR = 0.011
"""As a share of the longer side: about a third of a degree."""
_OTHER_KINDS = 0.1
"""Gaze on one kind of material counts this much for the other kinds' maps, which keeps them sensible on it.
"""


def held_out(views: list[View], fold: int) -> set[View]:
    """A third of the clips and designs, and an eighth of the photos."""
    names = {group: sorted({view.name for view in views if view.group == group}) for group in SHARES}
    chosen = {(group, name) for group in DESIGNS for name in names[group][fold :: len(FOLDS)]}
    chosen |= {(group, name) for group in ("osie", "crowd", "scene") for name in names[group][fold::8]}
    chosen |= {("clip", name) for name in FOLDS[fold]}
    return {view for view in views if (view.group, view.name) in chosen}


def kind_of(view: View) -> int:
    return KINDS.index("video" if view.group == "clip" else "design" if view.group in DESIGNS else "photo")


def outputs_for(head: nn.Module, view: View) -> Outputs:
    image = torch.from_numpy(view.image)[None].bfloat16().permute(0, 3, 1, 2)
    with torch.autocast("cpu"):
        return head(image, torch.from_numpy(view.read("tokens"))[None].bfloat16() * TOKEN_STEP)


def train_head(head: Head, views: list[View], steps: int) -> None:
    rng, watched = np.random.default_rng(0), [view for view in views if view.group in SHARES]
    chances = _chances(watched)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, steps, pct_start=0.08, anneal_strategy="linear", cycle_momentum=False
    )
    head.train()
    for _ in trange(steps, desc="Large network", mininterval=10):
        optimiser.zero_grad()
        for index in rng.choice(len(watched), BATCH, p=chances):  # One by one, since their shapes differ.
            view = watched[index]
            logits = outputs_for(head, view).logits[0]
            weights = torch.full((len(KINDS),), 1.0 if view.group == "drill" else _OTHER_KINDS)
            weights[kind_of(view)] = 1
            (loss(logits, _target(view, logits, TARGET_BLUR)) @ weights / BATCH).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 2.0)
        optimiser.step()
        schedule.step()
    head.eval()
    _train_kind(head.design, views)


@torch.no_grad()
def scores(head: nn.Module, views: list[View]) -> dict[str, tuple[float, ...]]:
    """By group: NSS, CC, bits gained over a flat map, and the share taken for designs."""
    rows = defaultdict(list)
    for view in views:
        if view.is_whole:
            outputs = outputs_for(head, view)
            logits = outputs.logits[0, kind_of(view)]
            sharp, blurred = (_target(view, logits, blur) for blur in (0.004, 0.03))
            gain = (logits.flatten().log_softmax(dim=0) @ sharp.flatten() + np.log(sharp.numel())) / np.log(2)
            weight = clip_weight(view.name)
            rows[view.group].append(
                [weight, nss(logits, sharp), correlation(logits, blurred), gain, outputs.design[0] > 0]
            )
    tables = {group: np.array(each, float) for group, each in rows.items()}
    return {
        group: tuple(np.average(each[:, 1:], axis=0, weights=each[:, 0])) for group, each in tables.items()
    }


def _target(view: View, like: Tensor, blur: float) -> Tensor:
    return torch.from_numpy(gaze_density(view.read("points"), tuple(like.shape[:-3:-1]), blur))


def _chances(views: list[View]) -> np.ndarray:
    groups = np.array([view.group for view in views])
    chances = np.array([clip_weight(view.name) for view in views])
    for group, share in SHARES.items():
        chances[groups == group] *= share / chances[groups == group].sum()
    return chances / chances.sum()


def _train_kind(layer: nn.Linear, views: list[View]) -> None:
    """Logistic regression on the summary token. Groups that hold both photos and designs are left out."""
    weights = {
        "fiwi": 1,
        "gdi": 2,
        "layout": 1,
        "osie": -1.5,
        "crowd": -0.5,
        "scene": -1,
        "frame": -0.5,
        "drill": -0.5,
    }
    views = [view for view in views if view.group in weights]
    counts = {group: sum(view.group == group for view in views) for group in weights}
    summaries = torch.tensor(
        np.stack([view.read("tokens")[0, -WIDTH:] for view in views]) * np.float32(TOKEN_STEP)
    )
    signed = torch.tensor([weights[view.group] / counts[view.group] for view in views])
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        misses = functional.softplus(-signed.sign() * layer(summaries)[:, 0])
        (total := misses @ signed.abs() + 0.01 * layer.weight.square().sum()).backward()
        return total

    optimiser.step(cost)
