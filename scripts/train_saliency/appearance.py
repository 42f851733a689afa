"""The network that judges one picture: an ImageNet backbone under a light top-down decoder."""

from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

BACKBONE = "mobilenetv3_large_100.ra_in1k"
STAGE_WIDTHS = (24, 40, 112, 160)
FEATURES = 16
CONTEXT_WIDTH = 64
WIDTH = 32


class Appearance(nn.Module):
    """RGB from 0 to 255 in; two maps (for photos, for video) out, at a quarter of the size."""

    def __init__(self) -> None:
        super().__init__()
        net = timm.create_model(BACKBONE, pretrained=True).eval()
        _fold_batch_norms(net)
        blocks = list(net.blocks)
        groups = [[net.conv_stem, net.bn1, *blocks[:2]], blocks[2:3], blocks[3:5], blocks[5:6]]
        self.stages = nn.ModuleList(nn.Sequential(*group) for group in groups)
        self.stages[0].requires_grad_(False)
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(net.pretrained_cfg[name]).view(1, 3, 1, 1))
        widths = (FEATURES, WIDTH, CONTEXT_WIDTH, CONTEXT_WIDTH)
        self.sides = nn.ModuleList(_pointwise(*pair) for pair in zip(STAGE_WIDTHS, widths, strict=True))
        self.context = Context()
        self.merges = nn.ModuleList(
            _separable(width, narrower) for width, narrower in zip(widths, (FEATURES, *widths), strict=False)
        )
        self.maps = nn.Conv2d(FEATURES, 2, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        x = (image - self.mean) / self.std
        sides = []
        for stage, side in zip(self.stages, self.sides, strict=True):
            x = stage(x)
            sides.append(side(x))
        x = self.merges[-1](self.context(sides.pop()))
        for merge in self.merges[-2::-1]:
            x = merge(functional.interpolate(x, scale_factor=2.0, mode="bilinear") + sides.pop())
        return self.maps(x)


class Context(nn.Module):
    """Self-attention over the coarsest cells, to weigh each thing against the rest of the picture."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Conv2d(CONTEXT_WIDTH, 3 * CONTEXT_WIDTH, 1)
        self.mix = nn.Sequential(
            nn.Conv2d(2 * CONTEXT_WIDTH, CONTEXT_WIDTH, 1),
            nn.ReLU(),
            nn.Conv2d(CONTEXT_WIDTH, CONTEXT_WIDTH, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).flatten(2).split(CONTEXT_WIDTH, dim=1)
        weights = (key.transpose(1, 2) @ query / CONTEXT_WIDTH**0.5).softmax(dim=1)
        return x + self.mix(torch.cat([x, (value @ weights).reshape_as(x)], dim=1))


class CentreBias(nn.Module):
    """Log-priors over a cell's place: its distance from the middle column, and its height, both to ±1."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.weigh = nn.Conv2d(4, count, 1, bias=False)
        nn.init.zeros_(self.weigh.weight)

    def forward(self, places: Tensor) -> Tensor:
        squares = places * places
        distance = (squares.sum(dim=1, keepdim=True) + 0.01).sqrt()
        # The factor lets these few weights reach their size at the rate that suits the convolutions.
        return 4 * self.weigh(torch.cat([squares, places[:, 1:], distance], dim=1))


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def _separable(inputs: int, outputs: int) -> nn.Module:
    spread = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(
        nn.ReLU(), spread, _pointwise(inputs, outputs), nn.ReLU() if inputs == FEATURES else nn.Identity()
    )


class _Scaled(nn.Module):
    def __init__(self, scale: Tensor) -> None:
        super().__init__()
        self.register_buffer("scale", scale.view(-1, 1, 1, 1))

    def forward(self, weight: Tensor) -> Tensor:
        return weight * self.scale


def _fold_batch_norms(net: nn.Module) -> None:
    """Move each norm's fixed statistics into the convolution before it, which makes training much quicker."""
    for parent in list(net.modules()):
        children = list(parent.named_children())
        for (_, conv), (name, norm) in pairwise(children):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                scale = (norm.weight / (norm.running_var + norm.eps).sqrt()).detach()
                conv.bias = nn.Parameter(norm.bias.detach() - norm.running_mean * scale)
                parametrize.register_parametrization(conv, "weight", _Scaled(scale))
                setattr(parent, name, norm.act)
