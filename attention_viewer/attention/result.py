"""What the model returns for a frame or a photo."""

from dataclasses import dataclass

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.attention.grid import VIEWING_TICKS


@dataclass(frozen=True, eq=False)
class AttentionResult:
    """Maps are float32 (h, w) and cover the whole frame. Points are (x, y) in the frame's pixels."""

    size: Size
    """The frame's width and height."""
    channels: dict[str, Array]
    """The front end's feature maps, by name."""
    saliency: Array
    """The front end's map, 0 to 1."""
    filtered: Array
    """The random field's mean, on the scale of `saliency`."""
    peak: Array
    """Each cell's probability of being the maximum, with the centre bias and the top-down input."""
    density: Array
    """The eye-focus density, summing to 1."""
    particles: Array
    """Float32 (n, 2): each simulated viewer's gaze point."""
    active: Array
    """Bool (n,): True where that viewer's eyes are moving."""
    cut: bool = False
    """Whether this frame starts a new scene."""
    scanpaths: Array | None = None
    """For a photo, float32 (ticks, n, 2): `particles` at every tick so far."""
    scanpath_active: Array | None = None
    """For a photo, bool (ticks, n)."""

    @property
    def is_whole_viewing(self) -> bool:
        return self.scanpaths is not None and len(self.scanpaths) == VIEWING_TICKS

    @property
    def active_share(self) -> float:
        return np.count_nonzero(self.active) / len(self.active)

    @property
    def concentration(self) -> float:
        """The share of the frame that attention leaves out: 0 when spread evenly, towards 1 for one spot."""
        entropy = -float(np.vdot(self.density, np.log(np.maximum(self.density, 1e-30))))
        return float(np.clip(1 - np.exp(entropy) / self.density.size, 0, 1))

    @property
    def peak_point(self) -> tuple[float, float]:
        """The middle of the densest cell."""
        height, width = self.density.shape
        row, column = divmod(int(self.density.argmax()), width)
        return (column + 0.5) * self.size[0] / width, (row + 0.5) * self.size[1] / height
