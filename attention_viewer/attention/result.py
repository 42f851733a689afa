"""What the model returns for a frame or a photo, and the fixations in its viewers' gaze."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size, fitted
from attention_viewer.attention.observer import Observation
from attention_viewer.units import TICK

if TYPE_CHECKING:
    from attention_viewer.attention.movement import Transition


@dataclass(frozen=True, eq=False, repr=False)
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
    """Bool (n,): True where that viewer is in a saccade."""
    following: Array
    """Bool (n,): True where a passive viewer's eyes follow something that moves."""
    observation: Observation
    """The front end's map in its own units, and the model's clock."""
    step: "Transition | None"
    """The viewers' last step, for showing how they move."""
    saccade_rate: float
    """The saccades that a viewer starts in a second, at this moment."""
    jumping_share: float
    following_share: float
    """Like the shares of `active` and `following`, but free of chance variation."""
    shift: float
    """The share of what draws the eye that has come within the last third of a second, 0 to 1."""
    ticks: tuple[tuple[Array, Array], ...] = ()
    """`particles` and `active` at each tick since the frame before."""
    top_down: float = 0.0
    """How strongly a top-down map was weighted in."""
    scanpaths: Array | None = None
    """For a photo, float32 (ticks, n, 2): `particles` at every tick so far."""
    scanpath_active: Array | None = None
    """For a photo, bool (ticks, n)."""
    is_whole_viewing: bool = False
    """Whether this is a photo at the end of its viewing."""

    def __repr__(self) -> str:
        (width, height), (x, y) = self.size, self.peak_point
        return (
            f"<AttentionResult: {width}×{height}, peak at ({x:.0f}, {y:.0f}), "
            f"focus {self.concentration:.0%}, {len(self.active):,} viewers>"
        )

    def _repr_png_(self) -> bytes:
        """A notebook shows the density. `draw` lays it over the picture."""
        levels = cv2.convertScaleAbs((self.density / self.density.max()) ** 0.6, alpha=255)
        enlarged = cv2.resize(levels, fitted(self.size, (480, 480)), interpolation=cv2.INTER_CUBIC)
        return cv2.imencode(".png", cv2.applyColorMap(enlarged, cv2.COLORMAP_INFERNO))[1].tobytes()

    @property
    def cut(self) -> bool:
        """Whether a new scene has started since the frame before."""
        return self.observation.cut_time is not None

    @property
    def kind(self) -> str | None:
        """What the learned front end took a still for: "photo" or "design". Otherwise None."""
        return None if self.scanpaths is None else self.observation.saliency.kind

    @property
    def active_share(self) -> float:
        return np.count_nonzero(self.active) / len(self.active)

    @property
    def scanpath_looking(self) -> Array:
        """For a photo, bool (ticks, n): passive, and past the fixation that was under way at the onset."""
        assert self.scanpath_active is not None
        return np.logical_or.accumulate(self.scanpath_active) & ~self.scanpath_active

    @property
    def state_shares(self) -> tuple[float, float, float]:
        """The shares of the viewers who fixate, follow and jump."""
        return (
            max(1 - self.following_share - self.jumping_share, 0.0),
            self.following_share,
            self.jumping_share,
        )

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


SHORTEST_FIXATION = 2
"""In ticks. Eye trackers also pass over pauses shorter than about 60 ms."""


class SimulatedFixations(NamedTuple):
    """One entry a fixation, ordered by viewer and then by time. Times are seconds."""

    viewer: Array
    start: Array
    duration: Array
    x: Array
    y: Array

    @property
    def saccade_lengths(self) -> Array:
        """A saccade leads from one fixation to the same viewer's next."""
        return np.hypot(np.diff(self.x), np.diff(self.y))[np.diff(self.viewer) == 0]


def simulated_fixations(points: Array, active: Array, times: Array | None = None) -> SimulatedFixations:
    """A fixation is a run of passive states that lasts two ticks or more, placed at its mean gaze point.

    `points` is (steps, n, 2) and `active` is (steps, n): a photo's scanpaths, or the stacked particles of
    a video's results. `times` gives each step's time where the steps are frames and not ticks.
    """
    steps = len(active)
    times = np.arange(steps) * TICK if times is None else np.asarray(times, float)
    last_step = times[-1] - times[-2] if steps > 1 else TICK
    borders = np.append(times, times[-1:] + last_step)
    edges = np.diff((~active).T.astype(np.int8), axis=1, prepend=0, append=0)
    (viewer, first), (_, stop) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    kept = borders[stop] - borders[first] > (SHORTEST_FIXATION - 0.5) * TICK + 1e-6
    viewer, first, stop = viewer[kept], first[kept], stop[kept]
    travelled = np.zeros((steps + 1, *points.shape[1:]))
    np.cumsum(points, axis=0, dtype=float, out=travelled[1:])
    x, y = (travelled[stop, viewer] - travelled[first, viewer]).T / (stop - first)
    return SimulatedFixations(viewer, borders[first], borders[stop] - borders[first], x, y)
