"""Make regions_identity.onnx and regions_classes.onnx. Needs torch, timm and onnx.

Nothing is trained. They are the rest of the backbone as it is, which tells an elephant from a bear.
"""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from encoder import BACKBONE, Trunk, projection
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional
from train import export

_PHOTOS = 600
_COMPONENTS = 64
_CLASS_COMPONENTS = 256


class Identity(nn.Module):
    """The trunk's output in, and (height / 32, width / 32, components) out. Then the stage's own output."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.stage = timm.create_model(BACKBONE, pretrained=True).eval().requires_grad_(False).blocks[5]
        self.components = projection(maps := self.stage(examples), _COMPONENTS)
        # Half whitened, the few strongest components do not drown the rest.
        scale = self.components(maps).std(dim=(0, 2, 3)) ** -0.5
        self.components.weight *= scale[:, None, None, None]
        self.components.bias *= scale

    def forward(self, coarse: Tensor) -> tuple[Tensor, Tensor]:
        last = self.stage(coarse)
        return self.components(last).permute(0, 2, 3, 1).squeeze(0), last


class Classes(nn.Module):
    """For regions given as weights, (regions, cells): ImageNet's scores less the usual, compressed."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        net = timm.create_model(BACKBONE, pretrained=True).eval().requires_grad_(False)
        self.widen, self.head = net.blocks[6], nn.Sequential(net.conv_head, net.act2)
        _, strengths, axes = torch.linalg.svd(net.classifier.weight, full_matrices=False)
        weights = (strengths[:, None] * axes)[:_CLASS_COMPONENTS]
        regions = functional.avg_pool2d(self.widen(examples), 4, 2)
        self.scores = nn.Conv2d(weights.shape[1], _CLASS_COMPONENTS, 1).requires_grad_(False)
        self.scores.weight[:] = weights[..., None, None]
        self.scores.bias[:] = -weights @ self.head(regions).mean(dim=(0, 2, 3))

    def forward(self, last: Tensor, regions: Tensor) -> Tensor:
        means = regions @ self.widen(last).flatten(2)[0].T
        return self.scores(self.head(means[..., None, None])).flatten(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds images/osie")
    parser.add_argument("--out", type=Path, required=True, help="the folder of weights")
    arguments, trunk = parser.parse_args(), Trunk().eval()
    paths = sorted((arguments.data / "images/osie").glob("*.jpg"))[:_PHOTOS]
    photos = (np.array(Image.open(path).convert("RGB").resize((352, 256))) for path in paths)
    coarse = torch.cat([trunk(torch.from_numpy(each).permute(2, 0, 1)[None].float())[1] for each in photos])
    identity, axes = Identity(coarse), {"trunk": (2, 3), "identity": (0, 1), "last": (2, 3)}
    export(identity, (coarse[:1],), axes, arguments.out / "regions_identity.onnx")
    last, axes = identity(coarse)[1], {"last": (2, 3), "regions": (0, 1), "classes": (0, 1)}
    export(Classes(last), (last[:1], torch.ones(2, 88)), axes, arguments.out / "regions_classes.onnx")


if __name__ == "__main__":
    main()
