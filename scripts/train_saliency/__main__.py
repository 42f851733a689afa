"""Train the learned saliency front end. About 25 minutes on one core, and 5 GB of memory.

From the repository's root, in an environment that has Attention Viewer installed:

    pip install torch torchvision timm onnx
    python -m scripts.train_saliency DATA --checkpoints FOLDER

DATA holds images/osie, images/crowd, video/buaa and video/dhf1k. Afterwards refit the model's parameters:
docs/model-card.md has the command.
"""

from pathlib import Path

import click
import numpy as np
import torch
from safetensors.torch import load_file, save_file

from attention_viewer.networks import WEIGHTS

from .data import FOLDS, TEST_PHOTOS, VALIDATION_PHOTOS, Clip, Example, read_clips, read_photos
from .drills import lone_mover
from .export import export
from .training import Sample, Trained, clip_samples, nss, stacked, train_appearance, train_weighing

FOLD_STEPS = (1400, 400, 400)
"""The first fold trains longest, because the final network carries on from it."""
FINAL_STEPS = 900
DRILL_CLIPS = 60
DRILLS_A_BATCH = 2

_Folder = click.Path(file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--checkpoints", type=_Folder, required=True, help="Networks found here are not trained again.")
@click.option("--out", type=_Folder, default=WEIGHTS, help="Where the ONNX files go. [default: the package]")
def main(data: Path, checkpoints: Path, out: Path) -> None:
    torch.set_flush_denormal(True)
    for folder in (checkpoints, out):
        folder.mkdir(parents=True, exist_ok=True)
    osie, crowd = read_photos(data / "images/osie", TEST_PHOTOS), read_photos(data / "images/crowd", 0)
    photos, clips = osie[:-VALIDATION_PHOTOS] + crowd, read_clips(data)

    # A network is too sure of clips that it was trained on, and would leave motion and place no weight.
    # So the weighing learns from maps of clips that their network has not seen.
    unseen: dict[str, list[Sample]] = {}
    nets = []
    for number, (fold, steps) in enumerate(zip(FOLDS, FOLD_STEPS, strict=True)):
        torch.manual_seed(0)
        others = [clip for clip in clips if clip.name not in fold]
        nets.append(_trained(Trained(), checkpoints / f"fold{number}.safetensors", photos, others, steps))
        unseen |= {clip.name: clip_samples(nets[-1], clip) for clip in clips if clip.name in fold}
    final = _trained(nets[0], checkpoints / "final.safetensors", osie + crowd, clips, FINAL_STEPS)
    rng = np.random.default_rng(1)
    drills = [sample for _ in range(DRILL_CLIPS) for sample in clip_samples(final, lone_mover(photos, rng))]

    _cross_validate(unseen, drills)
    weighing = train_weighing([*unseen.values(), *[drills] * DRILLS_A_BATCH])
    export(final.appearance, final.centre, weighing, out)


def _trained(net: Trained, checkpoint: Path, photos: list[Example], clips: list[Clip], steps: int) -> Trained:
    if checkpoint.exists():
        net.load_state_dict(load_file(checkpoint))
    else:
        train_appearance(net.train(), photos, clips, steps)
        save_file({name: values.contiguous() for name, values in net.state_dict().items()}, checkpoint)
    return net.eval()


def _cross_validate(unseen: dict[str, list[Sample]], drills: list[Sample]) -> None:
    scores = {}
    for fold in FOLDS:
        others = [samples for name, samples in unseen.items() if name not in fold]
        weighing = train_weighing([*others, *[drills] * DRILLS_A_BATCH])
        for name in sorted(fold):
            *evidence, targets = stacked(unseen[name])
            scores[name] = nss(weighing(*evidence).sum(dim=1), targets).item()
    for name, score in (scores | {"mean": np.mean(list(scores.values()))}).items():
        click.echo(f"Held-out NSS against blurred gaze, {name}: {score:.2f}")


if __name__ == "__main__":
    main()
