"""The tiny network that weighs appearance, motion and place in a frame of video."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from attention_viewer.saliency.learned.motion import MAPS, STATES
from attention_viewer.saliency.learned.views import SMOOTH_TERMS


class Weighing(nn.Module):
    """Takes the fields of `WeighingInputs`, and gives the appearance, motion and centre terms.

    The last two have half the size of the first.
    """

    def __init__(self) -> None:
        super().__init__()
        self.appearance = nn.Conv2d(2, 1, 1, bias=False)
        self.motion = nn.Conv2d(4 * MAPS, 1, 1, bias=False)
        self.centre = nn.Conv2d(STATES, SMOOTH_TERMS, 1)
        self.appearance.weight.data = torch.tensor([0.8, 0.1]).view(1, 2, 1, 1)
        for parameter in (*self.motion.parameters(), *self.centre.parameters()):
            nn.init.zeros_(parameter)

    def forward(
        self, looks: Tensor, prior: Tensor, motion: Tensor, states: Tensor, places: Tensor
    ) -> tuple[Tensor, ...]:
        cues, stillness = states.split([STATES, 1], dim=1)
        film = 1 - stillness  # The stiller a shot is, the more people look at it as they do at a still.
        appearance = film * self.appearance(looks) + (1 - film) * looks[:, 1:]
        centre = film * (2 * self.centre(0.3 * cues) * places).sum(dim=1, keepdim=True) + (1 - film) * prior

        bustle = motion.mean(dim=(2, 3), keepdim=True)
        above_the_rest = (1 + motion / (bustle + 0.1)).log()
        in_a_calm_scene = motion / (1 + (bustle / 0.15) ** 2)
        alone = (1 + motion / (bustle + 0.01)).log() / (1 + (bustle / 0.05) ** 2)
        lift = self.motion(torch.cat([motion, above_the_rest, in_a_calm_scene, alone], dim=1))
        return appearance, 2 * lift, centre


def logits_of(terms: tuple[Tensor, ...]) -> Tensor:
    appearance, motion, centre = terms
    return (appearance + functional.interpolate(motion + centre, scale_factor=2.0, mode="bilinear"))[:, 0]
