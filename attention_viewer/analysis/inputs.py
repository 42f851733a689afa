"""Everything besides the frames that a scene depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from attention_viewer.labels import Area, Blob
from attention_viewer.regions import RegionClassifier
from attention_viewer.settings import Settings


@dataclass(frozen=True, eq=False)
class Inputs:
    settings: Settings = field(default_factory=Settings)
    classifier: RegionClassifier | None = None
    threshold: float = 0.5
    show_regions: bool = True
    """Whether the classifier's map is wanted for its own sake, and not only as the top-down input."""
    areas: Mapping[str, tuple[Area, ...]] = field(default_factory=dict)
    """By `FrameRef.stimulus`."""
    gaze: Mapping[str, Blob] = field(default_factory=dict)
    """Stored gaze tables, by `FrameRef.stimulus`."""
    subject: str | None = None
    """The one recorded viewer to show, or None for all."""

    @property
    def top_down(self) -> float:
        """The weight in effect: without a classifier there is nothing to weight in."""
        return self.settings.top_down if self.classifier else 0.0
