"""What an export is asked for, what it says about itself, and what it has made."""

from dataclasses import dataclass
from pathlib import Path

from attention_viewer.areas.figures import MeasuredAreas
from attention_viewer.pipeline.passes import Consumer, Step
from attention_viewer.pipeline.summary import Summary
from attention_viewer.render.overlay import shows_recorded_gaze
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style

GIF_SECONDS = 8.0


@dataclass(frozen=True)
class ExportOptions:
    density: bool = False
    video: bool = False
    gif: bool = False
    report: bool = False
    scanpaths: bool = False
    start: int = 0
    stop: int | None = None
    """The range is the frames from `start` up to, but without, `stop`."""
    seconds: float | None = None
    """The longest that the range may be. It is how a live source ends."""
    seed: int = 0
    overwrite: bool = False
    """Whether earlier results in a folder may be replaced."""


@dataclass(frozen=True)
class Exported:
    """What was written for one source."""

    folder: Path
    files: list[Path]
    areas: dict[str, MeasuredAreas]
    """The figures, by the name of the clip or of each photo that has areas."""
    problems: list[str]
    """What could not be read, although the rest was exported."""
    skipped: int = 0
    """How many photos were left out."""


def provenance(top_down: float, recorded: bool = False) -> str:
    """What every export says about itself. `recorded` is for one that shows recorded gaze too."""
    weighting = f"on, at {top_down:.0%}" if top_down else "off"
    what = "with recorded gaze in blue" if recorded else "not eye tracking"
    return f"Predicted attention, {what}. Top-down weighting was {weighting}."


def provenance_of(scene: Scene, style: Style) -> str:
    return provenance(scene.top_down, shows_recorded_gaze(scene, style))


class Output(Consumer):
    """One file of an export."""

    def add(self, step: Step) -> None:
        if step.is_result:
            self.add_result(step)

    def add_result(self, step: Step) -> None:
        """Take a frame of a clip, or a photo at the end of its viewing."""

    def add_summary(self, summary: Summary) -> None:
        """Take the totals of the clip, or of the photo that has just ended."""

    def close(self) -> None:
        """Release what is open, whether or not the pass got to its end."""
