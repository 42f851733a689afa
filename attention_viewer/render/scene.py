"""Everything that is drawn for one frame."""

import math
from dataclasses import dataclass

from attention_viewer.areas.placement import PlacedArea
from attention_viewer.areas.totals import FirstLookMap, GazeSample
from attention_viewer.arrays import Array
from attention_viewer.attention.paths import ViewerPath
from attention_viewer.attention.result import AttentionResult
from attention_viewer.regions.sets import Regions
from attention_viewer.sources import Frame
from attention_viewer.units import TICK

TRAIL_VIEWERS = 4
"""How many viewers leave a trail."""


@dataclass(frozen=True, eq=False)
class RecordedGaze:
    points: Array
    """(k, 2), in the frame's pixels."""
    density: Array
    subjects: list[str]
    """Everyone who saw this stimulus."""
    saccade_rate: float = math.nan
    """The saccades that they start in a second, at this moment."""


@dataclass(frozen=True, eq=False)
class Scene:
    """A result carries its frame, so picture and overlay cannot drift apart."""

    frame: Frame
    attention: AttentionResult | None = None
    trails: Array | None = None
    """(steps, viewers, 2): a few viewers' recent gaze points."""
    summed: Array | None = None
    """A density summed over a time range, which the attention layers then show."""
    all_regions: tuple[Regions, ...] = ()
    active_set: int = 0
    areas: tuple[PlacedArea, ...] = ()
    gaze: RecordedGaze | None = None
    top_down: float = 0.0
    """How strongly taught regions were weighted in."""
    held: float = 0.0
    """How long the frame had been on screen already."""
    seconds: float = 0.0
    """The media time for which this scene counts in totals."""
    ticks: tuple[GazeSample, ...] = ()
    """The simulated viewers at each tick of that time."""
    path: ViewerPath | None = None
    """The followed viewer's."""
    first_looks: FirstLookMap | None = None
    """Over the range that `summed` covers."""
    answer: AttentionResult | None = None
    """The end of a photo's viewing, which the heatmap and figures show while its viewers are replayed."""
    is_provisional: bool = False
    """Whether that is the quick network's answer, from which no figure is taken."""

    @property
    def regions(self) -> Regions | None:
        """The active label set's."""
        return next((each for each in self.all_regions if each.number == self.active_set), None)

    @property
    def is_photo(self) -> bool:
        return self.attention is not None and self.attention.scanpaths is not None

    @property
    def time(self) -> float:
        """Seconds into the clip, or into a photo's viewing."""
        if self.attention and self.attention.scanpaths is not None:
            return (len(self.attention.scanpaths) - 1) * TICK
        return self.frame.time + self.held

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
        return result.density if (result := self.answer or self.attention) else None
