"""Make attention_viewer/weights/regions_identity.onnx. Needs torch, timm and onnx.

It is the backbone's last stage as it is, which tells an elephant from a bear, and its principal components.
"""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from encoder import BACKBONE, Trunk, projection
from PIL import Image
from torch import Tensor, nn
from train import export

_PHOTOS = 600
_COMPONENTS = 64


class Identity(nn.Module):
    """The trunk's output in, and (height / 32, width / 32, components) out."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.stage = timm.create_model(BACKBONE, pretrained=True).eval().requires_grad_(False).blocks[5]
        self.components = projection(maps := self.stage(examples), _COMPONENTS)
        # Half whitened, the few strongest components do not drown the rest.
        scale = self.components(maps).std(dim=(0, 2, 3)) ** -0.5
        self.components.weight *= scale[:, None, None, None]
        self.components.bias *= scale

    def forward(self, coarse: Tensor) -> Tensor:
        return self.components(self.stage(coarse)).permute(0, 2, 3, 1).squeeze(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds images/osie")
    parser.add_argument("--out", type=Path, required=True)
    arguments, trunk = parser.parse_args(), Trunk().eval()
    paths = sorted((arguments.data / "images/osie").glob("*.jpg"))[:_PHOTOS]
    photos = (np.array(Image.open(path).convert("RGB").resize((352, 256))) for path in paths)
    coarse = torch.cat([trunk(torch.from_numpy(each).permute(2, 0, 1)[None].float())[1] for each in photos])
    export(Identity(coarse), coarse[:1], {"trunk": (2, 3), "identity": (0, 1)}, arguments.out)


if __name__ == "__main__":
    main()
