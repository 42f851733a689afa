"""Train the learned front end's networks. About two hours on one core, with 6 GB of memory and 8 GB of disk.

From the repository's root, in an environment that has Attention Viewer installed:

    pip install torch torchvision timm onnx
    python -m scripts.train_saliency DATA --checkpoints FOLDER

DATA holds images, designs, video and unlabelled. Afterwards refit the viewers and the areas' error:
docs/model-card.md has the commands.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import click
import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from attention_viewer import networks
from attention_viewer.saliency.learned.answers import small_answer

from . import distilling, export, motion, teaching, views
from .data import FOLDS, read_clips, read_stills
from .drills import distant_mover, lone_mover
from .large import Committee, Head
from .small import Small

HEAD_STEPS = 800
SMALL_STEPS = 24_000
DRILL_CLIPS = 60
STAGES = ("views", "folds", "large", "small", "motion")

Network = TypeVar("Network", bound=nn.Module)
_Folder = click.Path(file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--checkpoints", type=_Folder, required=True, help="Whatever is found here is not made again.")
@click.option("--stage", "stages", type=click.Choice(STAGES), multiple=True, help="Run only these.")
def main(data: Path, checkpoints: Path, stages: tuple[str, ...]) -> None:
    torch.set_flush_denormal(True)
    stages = stages or STAGES
    if "views" in stages:
        views.store(data, checkpoints / "views")
    stored = views.stored(checkpoints / "views")

    def head(fold: int | None = None) -> Head:
        left_out = set() if fold is None else teaching.held_out(stored, fold)
        train = partial(teaching.train_head, views=[v for v in stored if v not in left_out], steps=HEAD_STEPS)
        return _trained(Head, checkpoints / ("large" if fold is None else f"fold{fold}"), train)

    def committee() -> Committee:
        return Committee([head(fold) for fold in (None, *range(len(FOLDS)))])

    def distil(net: Small) -> None:
        distilling.distil(
            net, committee(), stored, SMALL_STEPS, partial(_save, net, checkpoints / "unfinished")
        )

    for fold in range(len(FOLDS)) if "folds" in stages else ():
        export.export_large(head(fold), checkpoints / f"fold{fold}")
        scores = teaching.scores(head(fold), list(teaching.held_out(stored, fold)))
        _report(f"Fold {fold}: NSS, CC, bits over a flat map, share taken for designs", scores)
    if "large" in stages:
        export.export_large(committee(), networks.WEIGHTS)
    if "small" in stages:
        export.export_small(_trained(Small, checkpoints / "small", distil), networks.WEIGHTS)
    if "motion" in stages:
        _weigh(data)


def _trained(make: Callable[[], Network], folder: Path, train: Callable[[Network], None]) -> Network:
    torch.manual_seed(0)
    net, checkpoint = make(), folder / "weights.safetensors"
    if checkpoint.exists():
        net.load_state_dict(load_file(checkpoint))
    else:
        train(net)
        _save(net, folder)
    return net.eval()


def _save(net: nn.Module, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    save_file(
        {name: values.contiguous() for name, values in net.state_dict().items()},
        folder / "weights.safetensors",
    )


def _weigh(data: Path) -> None:
    clips = {clip.name: list(motion.clip_samples(small_answer, clip)) for clip in read_clips(data)}
    rng, scenery = np.random.default_rng(1), list(read_stills(data / "unlabelled/photos"))
    movers = (drill(scenery, rng) for drill in (lone_mover, distant_mover) for _ in range(DRILL_CLIPS))
    drills = [sample for clip in movers for sample in motion.clip_samples(small_answer, clip)]
    _report("Held out: NSS and CC against narrowly blurred gaze", motion.cross_validate(clips, drills))
    export.export_weighing(motion.train_weighing(clips, drills), networks.WEIGHTS)


def _report(title: str, scores: dict[str, tuple[float, ...]]) -> None:
    click.echo(title)
    for name, values in scores.items():
        click.echo(f"  {name:20}" + "".join(f"{value:7.3f}" for value in values))


if __name__ == "__main__":
    main()
