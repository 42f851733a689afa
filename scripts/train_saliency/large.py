"""The large network's head, which is all of it that is trained."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from attention_viewer.saliency.learned.answers import FEATURES
from attention_viewer.saliency.learned.views import PATCH

from .backbone import TOKENS, WIDTH
from .outputs import KINDS, Outputs, Priors

_HIDDEN = 96
_DETAIL = 8
_DROPOUT = 0.25


class Head(nn.Module):
    """Takes large views and the backbone's tokens for them. Its maps have 4×4 cells to a token."""

    def __init__(self) -> None:
        super().__init__()
        self.drop = nn.Dropout1d(_DROPOUT)
        self.narrow = nn.Linear(TOKENS, _HIDDEN)
        self.compare = nn.Conv2d(2 * _HIDDEN, _HIDDEN, 1)
        self.blocks = nn.ModuleList(_block(dilation) for dilation in (1, 2))
        self.features = nn.Conv2d(_HIDDEN, FEATURES, 1)
        self.coarse = nn.Sequential(
            nn.GELU(), nn.Conv2d(FEATURES, 4 * _DETAIL, 3, padding=1), nn.PixelShuffle(2)
        )
        self.detail = nn.Sequential(
            nn.Linear(3 * (PATCH // 4) ** 2, 2 * _DETAIL), nn.ReLU(), nn.Linear(2 * _DETAIL, _DETAIL)
        )
        self.looks = nn.Sequential(
            nn.GELU(), nn.Conv2d(_DETAIL, len(KINDS), 3, padding=1, padding_mode="replicate")
        )
        self.priors, self.design = Priors(), nn.Linear(WIDTH, 1)

    def forward(self, view: Tensor, tokens: Tensor) -> Outputs:
        count, rows, columns = view.shape[0], view.shape[2] // PATCH, view.shape[3] // PATCH
        x = self.narrow(self.drop(tokens[:, 1:].transpose(1, 2)).transpose(1, 2))
        x = functional.gelu(x.reshape(count, rows, columns, _HIDDEN).permute(0, 3, 1, 2))
        # What differs from the rest of the picture stands out.
        oddness = (x - x.mean(dim=(2, 3), keepdim=True)).abs()
        x = self.compare(torch.cat([x, oddness], dim=1))
        for block in self.blocks:
            x = x + block(x)
        features = self.features(x)
        coarse = functional.interpolate(self.coarse(features), scale_factor=2.0, mode="bilinear")
        summary = tokens[:, 0, -WIDTH:]
        looks = self.looks(coarse + self._detail(view))
        return Outputs(looks, self.priors(), self.design(summary)[:, 0], features)

    def _detail(self, view: Tensor) -> Tensor:
        """Edges at the view's full size, which is twice what the backbone sees, cell by cell."""
        side = PATCH // 4
        count, rows, columns = view.shape[0], view.shape[2] // side, view.shape[3] // side
        cells = (
            view.permute(0, 2, 3, 1).reshape(count, rows, side, columns, 3 * side).transpose(2, 3).flatten(3)
        )
        return self.detail((cells - cells.mean(dim=3, keepdim=True)) * (1 / 64)).permute(0, 3, 1, 2)


class Committee(nn.Module):
    """The mean of several heads' maps. Their features are not alike, so those are the first one's."""

    def __init__(self, heads: list[Head]) -> None:
        super().__init__()
        self.heads = nn.ModuleList(heads)

    def forward(self, view: Tensor, tokens: Tensor) -> Outputs:
        answers = [head(view, tokens) for head in self.heads]
        looks, priors = (torch.stack([each[part] for each in answers]).mean(dim=0) for part in (0, 1))
        return answers[0]._replace(looks=looks, priors=priors)


def _block(dilation: int) -> nn.Module:
    return nn.Sequential(
        nn.GroupNorm(1, _HIDDEN),
        nn.Conv2d(_HIDDEN, _HIDDEN // 2, 3, padding=dilation, dilation=dilation),
        nn.GELU(),
        nn.Conv2d(_HIDDEN // 2, _HIDDEN, 1),
    )
