"""DINOv2-small, frozen, in a form that exports at any size."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

MODEL = "facebook/dinov2-small"
LAYERS = (4, 8, 10, 12)
WIDTH = 384
TOKENS = WIDTH * len(LAYERS)

_HEADS = 6
_MEAN, _DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 1, 3, 1, 1)


class Backbone(nn.Module):
    """Takes a large view, (1, 3, h, w) from 0 to 255, and looks at it at half its size.

    Gives four layers' normalised tokens, (1, 1 + patches, TOKENS). The first is the picture's summary.
    """

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
        self.patches = nn.Conv2d(3, WIDTH, 14, 14)
        self.patches.load_state_dict(_under(weights, "embeddings.patch_embeddings.projection"))
        places = weights["embeddings.position_embeddings"]
        self.summary = nn.Parameter(weights["embeddings.cls_token"] + places[:, :1])
        self.places = nn.Parameter(places[:, 1:].transpose(1, 2).reshape(1, WIDTH, 37, 37).contiguous())
        self.blocks = nn.ModuleList(_Block(_under(weights, f"encoder.layer.{n}")) for n in range(LAYERS[-1]))
        self.requires_grad_(False)

    def forward(self, view: Tensor) -> Tensor:
        x = self.patches((functional.avg_pool2d(view, 2) / 255 - _MEAN) / _DEVIATION)
        x = x + functional.interpolate(self.places, x.shape[2:], mode="bilinear")
        x, layers = torch.cat([self.summary, x.flatten(2).transpose(1, 2)], dim=1), []
        for number, block in enumerate(self.blocks, start=1):
            x = block(x)
            layers += [functional.layer_norm(x, (WIDTH,))] if number in LAYERS else []
        return torch.cat(layers, dim=2)


class _Block(nn.Module):
    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH, 1e-6) for _ in range(2))
        for number, norm in enumerate(self.norms, start=1):
            norm.load_state_dict(_under(weights, f"norm{number}"))
        self.project = nn.ModuleList(
            _linear(weights, f"attention.attention.{name}") for name in ("query", "key", "value")
        )
        self.merge = _linear(weights, "attention.output.dense", weights["layer_scale1.lambda1"])
        self.mix = nn.Sequential(
            _linear(weights, "mlp.fc1"),
            nn.GELU(),
            _linear(weights, "mlp.fc2", weights["layer_scale2.lambda1"]),
        )

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norms[0](x)
        query, key, value = (
            each(normal).view(-1, _HEADS, WIDTH // _HEADS).transpose(0, 1).contiguous()
            for each in self.project
        )
        # On a processor this is twice as quick as PyTorch's fused attention.
        weights = (query * (WIDTH // _HEADS) ** -0.5 @ key.transpose(1, 2)).softmax(dim=2)
        x = x + self.merge((weights @ value).transpose(0, 1).reshape(1, -1, WIDTH))
        return x + self.mix(self.norms[1](x))


def _linear(weights: dict[str, Tensor], name: str, scale: Tensor | None = None) -> nn.Linear:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    scale = torch.ones_like(bias) if scale is None else scale
    layer = nn.Linear(*weight.shape[::-1])
    layer.load_state_dict({"weight": weight * scale[:, None], "bias": bias * scale})
    return layer


def _under(weights: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name[len(prefix) + 1 :]: each for name, each in weights.items() if name.startswith(f"{prefix}.")}
