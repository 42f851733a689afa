"""The network behind the deep features: a frozen ImageNet trunk and a small head."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

BACKBONE = "mobilenetv3_large_100.ra_in1k"
MEAN = 255 * torch.tensor([0.485, 0.456, 0.406])[:, None, None]
DEVIATION = 255 * torch.tensor([0.229, 0.224, 0.225])[:, None, None]
FINE, COARSE = 40, 112
"""The trunk's channels at strides 8 and 16."""
MEANING = 64


class Trunk(nn.Module):
    """The backbone up to stride 16."""

    def __init__(self) -> None:
        super().__init__()
        net = timm.create_model(BACKBONE, pretrained=True).eval().requires_grad_(False)
        net.conv_stem.weight /= DEVIATION
        self.to_fine = nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:3])
        self.to_coarse = net.blocks[3:5]

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.to_fine(images - MEAN)
        return fine, self.to_coarse(fine)


def _conv(inputs: int, outputs: int, kernel: int = 1, groups: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class _Block(nn.Module):
    def __init__(self, channels: int, inner: int, kernel: int = 3) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _conv(channels, channels, kernel, groups=channels),
            _conv(channels, inner),
            nn.ReLU(),
            nn.Conv2d(inner, channels, 1),
        )

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.body(maps)


class Head(nn.Module):
    """Predicts the teacher's description of each place, at stride 8."""

    def __init__(self) -> None:
        super().__init__()
        self.context = nn.Sequential(
            _conv(COARSE, 192),
            nn.ReLU(),
            nn.AvgPool2d(2),
            _conv(192, 128),
            _Block(128, 384, 5),
            _Block(128, 384),
        )
        self.from_coarse, self.from_fine = _conv(COARSE, 128), _conv(FINE, MEANING)
        self.middle = nn.Sequential(_Block(128, 256), _Block(128, 192), _conv(128, MEANING))
        self.detail = nn.Sequential(_Block(MEANING, 96), nn.Conv2d(MEANING, MEANING, 1))

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        middle = self.middle(self.from_coarse(coarse) + _doubled(self.context(coarse)))
        return self.detail(self.from_fine(fine) + _doubled(middle))


def principal_axes(rows: Tensor, count: int) -> Tensor:
    """(channels, count), the strongest first."""
    return torch.linalg.eigh(torch.cov(rows.T)).eigenvectors[:, -count:].flip(1)


def projection(maps: Tensor, count: int) -> nn.Module:
    """A layer that centres maps like these and keeps their principal components."""
    rows = maps.float().movedim(1, -1).flatten(0, 2)
    axes = principal_axes(rows, count)
    layer = nn.Conv2d(len(axes), count, 1).requires_grad_(False)
    layer.weight[:] = axes.T[..., None, None]
    layer.bias[:] = -rows.mean(0) @ axes
    return layer


class Encoder(nn.Module):
    """uint8 (height, width, 3) in. Meaning, parts and texture come out at stride 8, with channels last.

    So does the trunk's own output, as it is, for `identity.py`.
    """

    def __init__(self, trunk: Trunk, head: Head, parts: nn.Module, texture: nn.Module) -> None:
        super().__init__()
        self.trunk, self.head, self.parts, self.texture = trunk, head, parts, texture

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        fine, coarse = self.trunk(image.permute(2, 0, 1)[None].float())
        maps = self.head(fine, coarse), _doubled(self.parts(coarse)), self.texture(fine)
        return *(one.permute(0, 2, 3, 1).squeeze(0) for one in maps), coarse
