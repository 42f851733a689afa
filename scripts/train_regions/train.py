"""Make attention_viewer/weights/regions.onnx. Needs torch, timm and onnx.

No mask is used: a head on the frozen trunk learns to imitate DINOv2 on the training split's photos.
Classifiers saved with other weights stop working, so new weights need a new name in regions/deep.py.
"""

import argparse
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from encoder import Encoder, Head, Trunk, projection
from onnx import numpy_helper
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from views import View, random_view, teacher_targets

_TEST_PHOTOS = 100
_VIEWS_PER_PHOTO = 12
_EPOCHS = 8
_BATCH = 16
_PARTS, _TEXTURE = 48, 24


def trunk_maps(
    trunk: Trunk, paths: list[Path], random: np.random.Generator
) -> tuple[list[View], Tensor, Tensor]:
    """The trunk is frozen, so it sees each view only once."""
    photos = [Image.open(path).convert("RGB").resize((512, 384)) for path in paths]
    views, maps = [], []
    for index in np.repeat(range(len(photos)), _VIEWS_PER_PHOTO).reshape(-1, 4):
        batch = [random_view(photos, int(one), random) for one in index]
        images = torch.stack([view.image for view in batch]).contiguous(memory_format=torch.channels_last)
        maps.append([one.half() for one in trunk(images)])
        views += [replace(view, image=torch.empty(0)) for view in batch]
    fine, coarse = (torch.cat(level) for level in zip(*maps, strict=True))
    return views, fine, coarse


def imitation_loss(maps: Tensor, views: list[View], targets: Tensor) -> Tensor:
    """Cosine distance, and the same after centring, which stresses what differs within one picture."""
    wanted = targets[torch.tensor([view.photos for view in views])].flatten(1, 2)
    places = torch.stack([view.places for view in views])[:, None]
    visible = functional.normalize(torch.stack([view.visible for view in views]).float(), p=1, dim=1)
    sampled = functional.grid_sample(maps, places, padding_mode="border", align_corners=False)
    found = functional.normalize(sampled[:, :, 0].transpose(1, 2), dim=-1)
    centred = (one - visible[:, None] @ one for one in (found, wanted))
    distance = 2 - (found * wanted).sum(-1) - functional.cosine_similarity(*centred, dim=-1)
    return (distance * visible).sum() / len(views)


def trained_head(views: list[View], fine: Tensor, coarse: Tensor, targets: Tensor) -> Head:
    head = Head().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    steps = len(views) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, _EPOCHS * steps, pct_start=0.1)
    for epoch in range(_EPOCHS):
        total = 0.0
        for rows in torch.randperm(len(views))[: steps * _BATCH].view(steps, _BATCH):
            maps = (one[rows].float().contiguous(memory_format=torch.channels_last) for one in (fine, coarse))
            loss = imitation_loss(head(*maps), [views[row] for row in rows], targets)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"Epoch {epoch + 1}: loss {total / steps:.3f}", flush=True)
    return head


def export(
    network: nn.Module, example: tuple[Tensor, ...], axes: dict[str, tuple[int, int]], path: Path
) -> None:
    """`axes` has the free ones of each input, and then of each output.

    Weights are stored as float16. ONNX Runtime folds the casts away when it loads them.
    """
    buffer, inputs, outputs = io.BytesIO(), list(axes)[: len(example)], list(axes)[len(example) :]
    free = {name: {axis: f"{name}_{axis}" for axis in pair} for name, pair in axes.items()}
    names = {"input_names": inputs, "output_names": outputs, "dynamic_axes": free}
    torch.onnx.export(network.eval(), example, buffer, dynamo=False, opset_version=17, **names)
    model = onnx.load_from_string(buffer.getvalue())
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) == 4:
            name, stored = weight.name, f"{weight.name}.half"
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), stored))
            model.graph.node.insert(
                0, onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds images/osie and images/crowd")
    parser.add_argument("--cache", type=Path, required=True, help="keeps the teacher's output and the head")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    osie, crowd = (sorted((arguments.data / "images" / name).glob("*.jpg")) for name in ("osie", "crowd"))
    paths = osie[:-_TEST_PHOTOS] + crowd
    targets = teacher_targets(paths, arguments.cache)
    trunk = Trunk().eval().to(memory_format=torch.channels_last)
    views, fine, coarse = trunk_maps(trunk, paths, np.random.default_rng(0))
    head = trained_head(views, fine, coarse, targets)
    torch.save(head.state_dict(), arguments.cache / "head.pt")
    parts, texture = (maps[::_VIEWS_PER_PHOTO] for maps in (coarse, fine))
    encoder = Encoder(trunk, head, projection(parts, _PARTS), projection(texture, _TEXTURE))
    axes = dict.fromkeys(("image", "meaning", "parts", "texture"), (0, 1)) | {"trunk": (2, 3)}
    export(encoder, (torch.zeros(288, 384, 3, dtype=torch.uint8),), axes, arguments.out)


if __name__ == "__main__":
    main()
