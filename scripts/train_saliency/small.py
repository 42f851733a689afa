"""The small network, for video and for a first answer on stills: MobileNetV3 under a light decoder."""

from functools import partial
from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from attention_viewer.saliency.learned.answers import FEATURES

from .outputs import KINDS, Outputs, Priors

BACKBONE = "mobilenetv3_large_100.ra_in1k"
STAGE_WIDTHS = (24, 40, 112, 160)
NARROWEST = 16
CONTEXT_WIDTH = 64
WIDTH = 32


class Small(nn.Module):
    """Takes small views, (n, 3, h, w) from 0 to 255. Its maps have a quarter of their size."""

    def __init__(self) -> None:
        super().__init__()
        net = timm.create_model(BACKBONE, pretrained=True).eval()
        _fold_batch_norms(net)
        blocks = list(net.blocks)
        groups = [[net.conv_stem, net.bn1, *blocks[:2]], blocks[2:3], blocks[3:5], blocks[5:6]]
        self.stages = nn.ModuleList(nn.Sequential(*group) for group in groups)
        self.stages[0].requires_grad_(False)
        for layer in self.stages.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)
                layer.forward = partial(_depthwise, layer)
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(net.pretrained_cfg[name]).view(1, 3, 1, 1))
        widths = (NARROWEST, WIDTH, CONTEXT_WIDTH, CONTEXT_WIDTH)
        self.sides = nn.ModuleList(_pointwise(*pair) for pair in zip(STAGE_WIDTHS, widths, strict=True))
        self.context = Context()
        self.merges = nn.ModuleList(
            _separable(width, narrower) for width, narrower in zip(widths, (NARROWEST, *widths), strict=False)
        )
        self.looks = nn.Conv2d(NARROWEST, len(KINDS), 3, padding=1)
        self.features = nn.Conv2d(CONTEXT_WIDTH, FEATURES, 1)
        self.summary = nn.Sequential(nn.Linear(STAGE_WIDTHS[-1], CONTEXT_WIDTH), nn.ReLU())
        self.priors, self.design = Priors(), nn.Linear(CONTEXT_WIDTH, 1)

    def forward(self, image: Tensor) -> Outputs:
        x = (image - self.mean) / self.std
        sides = []
        for stage, side in zip(self.stages, self.sides, strict=True):
            x = stage(x)
            sides.append(side(x))
        summary = self.summary(x.mean(dim=(2, 3)))
        levels = [self.context(sides.pop())]
        for merge in self.merges[:0:-1]:
            levels.append(
                functional.interpolate(merge(levels[-1]), scale_factor=2.0, mode="bilinear") + sides.pop()
            )
        looks = self.looks(self.merges[0](levels[-1]))
        return Outputs(looks, self.priors(), self.design(summary)[:, 0], self.features(levels[1]))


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


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def _separable(inputs: int, outputs: int) -> nn.Module:
    spread = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(
        nn.ReLU(), spread, _pointwise(inputs, outputs), nn.ReLU() if inputs == NARROWEST else nn.Identity()
    )


def _depthwise(layer: nn.Conv2d, x: Tensor) -> Tensor:
    return _FixedKernel.apply(x, layer) if x.requires_grad else nn.Conv2d.forward(layer, x)


class _FixedKernel(torch.autograd.Function):
    """A depthwise convolution that is not trained. PyTorch's own gradient would double a step's time."""

    @staticmethod
    def forward(context: Any, x: Tensor, layer: nn.Conv2d) -> Tensor:
        context.layer, context.shape = layer, x.shape
        return nn.Conv2d.forward(layer, x)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None]:
        layer, spread = context.layer, slope
        if (stride := layer.stride[0]) > 1:
            spread = torch.empty(context.shape, dtype=slope.dtype, memory_format=torch.channels_last).zero_()
            spread[..., ::stride, ::stride] = slope
        kernel = layer.weight.flip(2, 3).to(slope.dtype)
        return functional.conv2d(spread, kernel, padding=layer.padding, groups=layer.groups), None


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
