"""What one pass over a source comes to."""

from dataclasses import dataclass

from attention_viewer.analysis.figures import AreaFigures
from attention_viewer.arrays import Array
from attention_viewer.render.scene import Scene
from attention_viewer.settings import Settings


@dataclass(frozen=True, eq=False)
class Curve:
    """One value a frame. For a photo it is one a tick, of the attention so far."""

    times: Array
    concentration: Array
    active_share: Array
    shares: Array
    """(frames, areas)."""
    cuts: list[float]
    """The times at which a new scene starts."""


@dataclass(frozen=True, eq=False)
class Summary:
    name: str
    """Fit to be shared: it holds no path or password."""
    is_still: bool
    frames: range
    start_time: float
    end_time: float
    """When the last frame ends."""
    density: Array
    """The mean over the range, with each frame weighted by its duration. It sums to 1."""
    areas: tuple[AreaFigures, ...]
    curve: Curve
    scene: Scene
    """A frame from the middle, with the whole range's density and shares, ready to be rendered."""
    settings: Settings
    seed: int

    @property
    def seconds(self) -> float:
        return self.end_time - self.start_time

    @property
    def top_down(self) -> float:
        return self.scene.top_down
