"""The small network that weighs appearance, motion and place in a frame of video."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from attention_viewer.saliency.learned.motion import MAPS, STATES

from .appearance import CentreBias


class Weighing(nn.Module):
    """Takes the fields of `WeighingInputs`; gives the three terms of the log-density."""

    def __init__(self) -> None:
        super().__init__()
        self.appearance = nn.Conv2d(2, 1, 1, bias=False)
        self.motion = nn.Conv2d(3 * MAPS, 1, 1, bias=False)
        self.centre = CentreBias(1 + STATES)
        nn.init.constant_(self.appearance.weight, 0.5)
        nn.init.zeros_(self.motion.weight)

    def forward(self, looks: Tensor, motion: Tensor, states: Tensor, places: Tensor) -> Tensor:
        motion = functional.avg_pool2d(motion, 3, stride=1, padding=1, count_include_pad=False)
        bustle = motion.mean(dim=(2, 3), keepdim=True)
        above_the_rest = (1 + motion / (bustle + 0.1)).log()
        in_a_calm_scene = motion / (1 + (bustle / 0.15) ** 2)
        lift = self.motion(torch.cat([motion, above_the_rest, in_a_calm_scene], dim=1))
        lift = 2 * functional.interpolate(lift, scale_factor=2.0, mode="bilinear")
        priors = self.centre(places)
        centre = priors[:, :1] + 0.3 * (priors[:, 1:] * states).sum(dim=1, keepdim=True)
        return torch.cat([self.appearance(looks), lift, centre], dim=1)
