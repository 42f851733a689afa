"""What passes between the capture thread, the worker thread and the window."""

from collections.abc import Callable
from dataclasses import dataclass, field

from attention_viewer.areas.totals import FirstLookMap
from attention_viewer.arrays import Array, Box
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style
from attention_viewer.render.surface import Viewport
from attention_viewer.sources import Frame, Source
from attention_viewer.units import TICK

Opener = Callable[[], Source]


@dataclass(frozen=True)
class PlaybackState:
    playing: bool = False
    speed: float = 1.0
    loop: bool = True
    span: tuple[int, int] | None = None
    """The marked range: the frames to play, without the second."""
    generation: int = 0


@dataclass(frozen=True, eq=False)
class Delivery:
    """A frame on its way to the worker. Off the capture thread, only the source's constants may be read."""

    source: Source
    frame: Frame
    generation: int
    run: object
    """The same for frames that follow one another without a jump."""
    captured: float
    """On the clock of `time.perf_counter`."""
    serial: int | None = None
    """Counts the frames that were due while playing, shown or not."""
    previous: Frame | None = None
    """Shortly before, to give motion when attention is settled on this frame."""
    seconds: float = TICK
    """The media time for which the frame stays on screen."""
    speed: float = 1.0


@dataclass(frozen=True, eq=False)
class Request:
    """What the worker should make of the frames."""

    inputs: Inputs = field(default_factory=Inputs)
    style: Style = field(default_factory=Style)
    viewport: Viewport = field(default_factory=Viewport)
    stages: bool = False
    enlarged: str | None = None
    """The one stage to show, by its title."""
    playing: bool = False
    summed: Array | None = None
    first_looks: FirstLookMap | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    delivery: Delivery
    scene: Scene
    pixels: Array
    crop: Box | None
    """The part of the frame that `pixels` shows. The stage view has none."""


@dataclass(frozen=True)
class Opened:
    source: Source
    frame: int = 0


@dataclass(frozen=True)
class Trouble:
    """A message about the source, or None once a live one works again."""

    message: str | None
    gave_up: bool = False


@dataclass(frozen=True)
class Ended:
    generation: int


@dataclass(frozen=True)
class Fault:
    error: Exception


class PictureWaiting:
    """`Player.take` has something."""


class ModelReady:
    """The kernels are compiled or loaded."""


Event = Opened | Trouble | Ended | Fault | PictureWaiting | ModelReady
