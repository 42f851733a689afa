"""From a file's coordinates to the stimulus's pixels, and to degrees."""

from typing import NamedTuple

from attention_viewer.arrays import Size
from attention_viewer.gaze.options import ChoiceNeeded, GazeOptions
from attention_viewer.gaze.recording import Recording, Trial

Extent = tuple[float, float]
Rectangle = tuple[float, float, float, float]

_USUAL_SCREEN = (1920, 1080)


class Mapping(NamedTuple):
    """Stimulus pixel = coordinate × scale + offset, and degrees = coordinate × degrees."""

    scale_x: float
    scale_y: float
    offset_x: float
    offset_y: float
    degrees_x: float
    degrees_y: float


def mapping(recording: Recording, trial: Trial, size: Size | None, options: GazeOptions) -> Mapping:
    """`size` is the stimulus's, if known."""
    target = size or _extent(trial.native_width, trial.native_height)
    screen = None if recording.on_stimulus else screen_of(trial, options)
    if screen is None and isinstance(options.placement, str) and not recording.on_stimulus:
        raise ChoiceNeeded(
            "screen", f"Placing the stimulus of {recording.path} needs the screen's size in pixels."
        )
    space = screen or target
    unit: Extent = (1, 1)
    origin: Extent = (0, 0)
    if recording.coordinates != "pixels" or options.flip_y:
        if space is None:
            reason = (
                "is to be flipped" if recording.coordinates == "pixels" else f"is {recording.coordinates}"
            )
            raise ChoiceNeeded(
                "size",
                f"The gaze in {recording.path} {reason}, so it needs the stimulus's size=(width, height).",
            )
        if recording.coordinates == "normalised":
            unit = space
        elif recording.coordinates == "centred":
            origin = space[0] / 2, space[1] / 2
        if options.flip_y:
            unit, origin = (unit[0], -unit[1]), (origin[0], space[1] - origin[1])
    left, top, scale_x, scale_y = 0.0, 0.0, 1.0, 1.0
    if shown := _shown(recording, trial, target, screen, options):
        left, top, width, height = shown
        if target:
            scale_x, scale_y = target[0] / width, target[1] / height
    if recording.field_of_view:
        degrees = recording.field_of_view / (space or _USUAL_SCREEN)[0]
    elif screen or shown or not target:
        degrees = options.screen_degrees / (screen or _USUAL_SCREEN)[0]
    else:
        degrees = options.screen_degrees / max(target[0], target[1] * _USUAL_SCREEN[0] / _USUAL_SCREEN[1])
    offsets = (origin[0] - left) * scale_x, (origin[1] - top) * scale_y
    return Mapping(unit[0] * scale_x, unit[1] * scale_y, *offsets, unit[0] * degrees, unit[1] * degrees)


def screen_of(trial: Trial, options: GazeOptions) -> Extent | None:
    return options.screen or _extent(trial.screen_width, trial.screen_height)


def is_placed(recording: Recording, trial: Trial, options: GazeOptions) -> bool:
    """Whether the file or the user says where the stimulus was."""
    return bool(recording.on_stimulus or options.placement or (trial.left, trial.centre_x) != (None, None))


def keeps_pixels(recording: Recording, trial: Trial, options: GazeOptions) -> bool:
    """Whether the file's pixels are taken for the stimulus's, as nothing says how the two relate."""
    is_open = not is_placed(recording, trial, options) and screen_of(trial, options) is None
    return is_open and recording.coordinates == "pixels"


def _shown(
    recording: Recording, trial: Trial, target: Extent | None, screen: Extent | None, options: GazeOptions
) -> Rectangle | None:
    """Where the stimulus was on the screen, or None to leave the coordinates as they are."""
    if isinstance(options.placement, tuple):
        return options.placement
    if options.placement is None:
        extent = _extent(trial.width, trial.height) or target
        if trial.left is not None and trial.top is not None:
            width, height = extent or (1, 1)
            return trial.left, trial.top, width, height
        if trial.centre_x is not None and trial.centre_y is not None and extent:
            return trial.centre_x - extent[0] / 2, trial.centre_y - extent[1] / 2, *extent
    if screen is None or target is None:
        return None
    scale_x, scale_y = screen[0] / target[0], screen[1] / target[1]
    if options.placement is None:
        _refuse_doubtful_fit(recording, target, screen)
    placement = options.placement or "fit"
    if placement != "stretch":
        scale_x = scale_y = min(scale_x, scale_y) if placement == "fit" else 1
    width, height = target[0] * scale_x, target[1] * scale_y
    return (screen[0] - width) / 2, (screen[1] - height) / 2, width, height


def _refuse_doubtful_fit(recording: Recording, target: Extent, screen: Extent) -> None:
    """A stimulus of the screen's shape, or one too large for it, is taken to have filled it."""
    scales = sorted([screen[0] / target[0], screen[1] / target[1]])
    if scales[0] < 1.01 or scales[1] / scales[0] < 1.01:
        return
    raise ChoiceNeeded(
        "placement",
        f"{recording.path} does not say where the {target[0]:.0f}×{target[1]:.0f} stimulus was on the "
        f"{screen[0]:.0f}×{screen[1]:.0f} screen. Set the placement: fit, stretch, centre or a rectangle.",
    )


def _extent(width: float | None, height: float | None) -> Extent | None:
    return (width, height) if width and height and min(width, height) >= 1 else None
