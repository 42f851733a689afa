"""Everything that is drawn for one frame."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from attention_viewer.arrays import Array
from attention_viewer.labels import Area
from attention_viewer.regions import FoundObject
from attention_viewer.sources import Frame

if TYPE_CHECKING:  # The model loads numba, which the first picture must not wait for.
    from attention_viewer.attention import AttentionResult


@dataclass(frozen=True, eq=False)
class PlacedArea:
    """An area as it lies on one frame."""

    area: Area
    outlines: list[Array]
    """Closed polygons in fractions of the frame. A region whose object is out of sight has none."""
    mask: Array
    """uint8, 1 inside, over the whole frame on a grid finer than the density's."""
    size: float
    """The share of the frame that it covers."""
    share: float
    """Its share of the predicted attention."""


@dataclass(frozen=True, eq=False)
class Regions:
    probability: Array
    threshold: float
    objects: list[FoundObject]


@dataclass(frozen=True, eq=False)
class RecordedGaze:
    points: Array
    """(k, 2), in the frame's pixels."""
    density: Array
    subjects: list[str]
    """Everyone who saw this stimulus."""
    nss: float | None
    """The prediction's score against these points."""


@dataclass(frozen=True, eq=False)
class Scene:
    """A result carries its frame, so picture and overlay cannot drift apart."""

    frame: Frame
    attention: "AttentionResult | None" = None
    trails: Array | None = None
    """(steps, viewers, 2): a few viewers' recent gaze points."""
    summed: Array | None = None
    """A density summed over a time range, which the attention layers then show."""
    regions: Regions | None = None
    areas: tuple[PlacedArea, ...] = ()
    gaze: RecordedGaze | None = None
    top_down: float = 0.0
    """How strongly taught regions were weighted in."""

    @property
    def location(self) -> str:
        """What its areas and recorded gaze belong to."""
        return self.frame.ref.stimulus

    @property
    def is_total(self) -> bool:
        """Whether it sums up a range or a photo's whole viewing, rather than showing one moment."""
        return self.summed is not None or bool(self.attention and self.attention.is_whole_viewing)

    @property
    def density(self) -> Array | None:
        if self.summed is not None:
            return self.summed
        return self.attention.density if self.attention else None
