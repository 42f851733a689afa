"""What both networks give for a picture, and how their maps are scored."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from attention_viewer.saliency.learned.views import EVEN_TERMS, PLACE_TERMS, place_terms

KINDS = ("photo", "design", "video")
CORRELATION_WEIGHT = 3.0


class Outputs(NamedTuple):
    looks: Tensor
    """(n, kinds, h, w): the part of the log-density that belongs to things."""
    priors: Tensor
    """(1, kinds, PLACE_TERMS): the weights of the part that belongs to places."""
    design: Tensor
    """(n,): the log-odds that the picture is a design."""
    features: Tensor
    """(n, FEATURES, ·, ·), on a coarser grid. A user's gaze is learned from these."""

    @property
    def logits(self) -> Tensor:
        """(n, kinds, h, w): the log-density, but for a constant."""
        terms = torch.from_numpy(place_terms(tuple(self.looks.shape[:1:-1])))
        return self.looks.float() + torch.tensordot(self.priors.float(), terms, dims=1)


class Priors(nn.Module):
    """A prior for each kind. Only a design's tells left from right."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(1, len(KINDS), PLACE_TERMS))
        self.register_buffer("allowed", torch.ones(len(KINDS), PLACE_TERMS))
        self.allowed[[0, 2], EVEN_TERMS:] = 0

    def forward(self) -> Tensor:
        # The factor lets these few weights reach their size at the rate that suits the convolutions.
        return 5 * self.weights * self.allowed


def nss(logits: Tensor, targets: Tensor) -> Tensor:
    """For each map. The last two axes are the grid's."""
    density = logits.flatten(-2).softmax(dim=-1)
    scores = (density - density.mean(dim=-1, keepdim=True)) / (density.std(dim=-1, keepdim=True) + 1e-9)
    return (scores * targets.flatten(-2)).sum(dim=-1)


def correlation(logits: Tensor, targets: Tensor) -> Tensor:
    return nss(logits, targets) / (
        targets.flatten(-2).std(dim=-1) * targets.shape[-1] * targets.shape[-2] + 1e-3
    )


def loss(logits: Tensor, targets: Tensor) -> Tensor:
    """For each map. Correlation is NSS as a share of the most possible, so easy pictures weigh no more."""
    likelihood = (logits.flatten(-2).log_softmax(dim=-1) * targets.flatten(-2)).sum(dim=-1)
    return -likelihood - CORRELATION_WEIGHT * correlation(logits, targets)
