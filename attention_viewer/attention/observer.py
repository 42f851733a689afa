"""From frames at any rate and size to saliency maps on the model's grid and clock."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, checked_image, resized, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.settings import Settings
from attention_viewer.units import LONGEST_GAP, TICK, TICK_PHASE, grid_for

_MOST_TICKS = 15
_SAME_TIME = 1e-4
_WORKING_SIDE = 320
"""Front ends need no more pixels than this along the longer side."""


@dataclass(frozen=True)
class Observation:
    """What the front end made of one frame."""

    size: Size
    saliency: Array
    channels: dict[str, Array]
    ticks: int
    """How many ticks passed since the frame before."""
    fresh: bool
    """Whether attention starts afresh: on a first frame, a cut or a jump in time."""
    cut_time: float | None = None
    """When a new scene started, if one did since the last frame that was seen."""


class Observer:
    """The front end, the cut detector and the clock, for one sequence of frames."""

    def __init__(self, settings: Settings) -> None:
        self.front_end = settings.front_end
        self._saliency = self.front_end.start()
        self.configure(settings)
        self._cuts = CutDetector()
        self._last: tuple[Observation, Image] | None = None
        self._time = self._checked_at = self._ticks_due = 0.0
        self._cut_time: float | None = None

    def configure(self, settings: Settings) -> None:
        """Take new settings for the same front end."""
        self._saliency.weights = settings.channel_weights

    def see(self, image: Image, time: float) -> Observation:
        image, time = checked_image(image), _checked_time(time)
        size, small = size_of(image), _reduced(image)
        shown, elapsed = image if self.front_end.wants_whole_image else small, time - self._time
        if self._last is None or self._last[0].size != size or not -_SAME_TIME < elapsed <= LONGEST_GAP:
            self._cuts, self._cut_time = CutDetector(), None
            self._cuts(small, 0.0)
            observation = self._afresh(shown, size)
        elif elapsed < _SAME_TIME and np.array_equal(small, self._last[1]):
            observation = replace(self._last[0], ticks=0, fresh=False, cut_time=None)
        else:
            self._look_for_cut(small, time)
            is_cut = self._cut_time is not None
            observation = self._afresh(shown, size) if is_cut else self._following(shown, size, elapsed)
        self._last, self._time, self._checked_at, self._cut_time = (observation, small), time, time, None
        return observation

    def skip(self, image: Image, time: float) -> None:
        """Look only for a cut in this frame. The next observation reports it."""
        self._look_for_cut(_reduced(checked_image(image)), _checked_time(time))

    def _look_for_cut(self, small: Image, time: float) -> None:
        if self._cuts(small, _apart(time - self._checked_at)):
            self._cut_time = time
        self._checked_at = time

    def _following(self, image: Image, size: Size, elapsed: float) -> Observation:
        ticks, self._ticks_due = divmod(max(self._ticks_due + elapsed / TICK, 0), 1)
        saliency, channels = self._saliency(image, _apart(elapsed), grid_for(size))
        return Observation(size, saliency, channels, min(int(ticks), _MOST_TICKS), fresh=False)

    def _afresh(self, image: Image, size: Size) -> Observation:
        self._saliency.reset()
        self._ticks_due = TICK_PHASE
        saliency, channels = self._saliency(image, None, grid_for(size))
        return Observation(size, saliency, channels, ticks=0, fresh=True, cut_time=self._cut_time)


def _apart(elapsed: float) -> float:
    """Two pictures with one time stamp are taken to be a tick apart, though the clock stands still."""
    return elapsed if elapsed >= _SAME_TIME else TICK


def _checked_time(time: float) -> float:
    try:
        if math.isfinite(time):
            return float(time)
    except TypeError:
        pass
    raise AttentionViewerError(f"A frame's time must be a finite number of seconds, not {time!r}.")


def _reduced(image: Image) -> Image:
    """A small copy, made by halving, which OpenCV does fastest. The caller may reuse its own buffer."""
    small = image
    while max(small.shape[:2]) >= 2 * _WORKING_SIDE:
        half = (small.shape[1] + 1) // 2, (small.shape[0] + 1) // 2
        small = cv2.resize(small, half, interpolation=cv2.INTER_LINEAR)
    return image.copy() if small is image else small


_THUMBNAIL = (40, 30)
_SEARCH = 6
"""The largest shift that counts as a pan, in thumbnail pixels a frame."""
_SAME_SCENE = 0.6
"""The correlation above which two pictures show one scene."""
_SUDDEN = 0.25
"""A cut lowers the correlation by this much more than recent frames did."""
_FLAT = 1.5
_GLARE = 200
_FLASH_RISE = 20
_FLASH_SECONDS = 0.15


class CutDetector:
    """Compares each picture with the last one by correlation, which ignores changes of exposure."""

    def __init__(self) -> None:
        self._scene: Array | None = None
        self._hidden_for = 0.0
        self._usual_change = 0.0

    def __call__(self, image: Image, elapsed: float) -> bool:
        thumbnail = resized(image, _THUMBNAIL).astype(np.float32)
        before = self._scene
        if before is not None and self._hidden_for < _FLASH_SECONDS and _hides(before, thumbnail):
            self._hidden_for += elapsed
            return False
        change = 0.0 if before is None else 1 - _likeness(before, thumbnail)
        differs = change > max(1 - _SAME_SCENE, self._usual_change + _SUDDEN)
        self._scene, self._hidden_for = thumbnail, 0.0
        self._usual_change += 0.3 * (change - self._usual_change)
        return differs


def _is_flat(thumbnail: Array) -> bool:
    return bool(cv2.meanStdDev(thumbnail)[1].max() < _FLAT)


def _hides(scene: Array, thumbnail: Array) -> bool:
    """Whether this may be the same scene under a flash, or a blank frame in the middle of it."""
    if _is_flat(thumbnail):
        return not _is_flat(scene)
    glaring = thumbnail.mean() > max(_GLARE, float(scene.mean()) + _FLASH_RISE)
    return bool(glaring and np.mean(thumbnail >= scene) > 0.97)


def _likeness(before: Array, after: Array) -> float:
    if _is_flat((after - before) / 3):  # No more than noise has changed.
        return 1.0
    if _is_flat(before) or _is_flat(after):
        return 0.0
    in_place = _best_correlation(before, after)
    if in_place > _SAME_SCENE:
        return in_place
    # The border is mirrored for a small object on a plain ground, and left out for a pan.
    widened = cv2.copyMakeBorder(before, _SEARCH, _SEARCH, _SEARCH, _SEARCH, cv2.BORDER_REFLECT)
    middle = after[_SEARCH:-_SEARCH, _SEARCH:-_SEARCH]
    return max(
        _best_correlation(widened, after), 0.0 if _is_flat(middle) else _best_correlation(before, middle)
    )


def _best_correlation(picture: Array, part: Array) -> float:
    return float(cv2.matchTemplate(picture, part, cv2.TM_CCOEFF_NORMED).max())
