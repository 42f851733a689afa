"""How a shot changes from frame to frame: cuts, stillness and sudden events."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, resized
from attention_viewer.saliency.flow import carried
from attention_viewer.saliency.front_end import Change, SaliencyMap

_NOTICED = 10
"""A cell has changed if a colour of it has, by this many levels."""
_RECENT_SECONDS = 0.2
_CALM_SECONDS = 0.5
_FEWEST_SUDDEN = 4
_SUDDEN_FACTOR = 4
_CHECK_SECONDS = 0.13


class ChangeMeter:
    """Follows one shot, given as pictures on the model's grid."""

    def __init__(self, first: Image) -> None:
        self._last, self._recent = first, first.astype(np.float32)
        self._age = self._moving = self._usual = 0.0

    @property
    def is_static(self) -> bool:
        return self._moving < 1

    def __call__(self, image: Image, elapsed: float) -> Change:
        moving = _changed_cells(image, cv2.convertScaleAbs(self._recent), _NOTICED)
        jumped = _changed_cells(image, self._last, 2 * _NOTICED)
        is_sudden = self._age > 0 and jumped > _FEWEST_SUDDEN + _SUDDEN_FACTOR * self._usual
        self._last, self._age = image, self._age + elapsed
        cv2.accumulateWeighted(image, self._recent, -math.expm1(-elapsed / _RECENT_SECONDS))
        # The first frames give a plain mean, rather than one that rises from nothing.
        rate = math.expm1(-elapsed / _CALM_SECONDS) / math.expm1(-self._age / _CALM_SECONDS)
        self._moving += rate * (moving - self._moving)
        self._usual = max(jumped, self._usual + rate * (jumped - self._usual))
        return Change(elapsed, self._moving / (image.shape[0] * image.shape[1]), is_sudden)


class FlowCheck:
    """Damps the flow wherever it has failed to predict how saliency moved.

    When the camera follows a small subject, coarse flow gives the subject the background's speed, and eyes
    that trusted it would slide off.
    """

    def __init__(self, first: Array) -> None:
        self._earlier, self._waited = first, 0.0
        self._travelled, self._evidence = np.zeros((2, *first.shape, 2), np.float32)
        self._trust = np.ones_like(self._travelled)

    def __call__(
        self, saliency: SaliencyMap, velocity: Array, elapsed: float, weights: Callable[[Array], Array]
    ) -> Array:
        """`weights` turns a map into how much each place matters, 0 to 1."""
        self._travelled += velocity * np.float32(elapsed)
        self._waited += elapsed
        if saliency.is_new and self._waited >= _CHECK_SECONDS:
            expected = carried(self._earlier, self._travelled) - self._earlier
            weighted = weights(saliency.scene) * expected
            sums = cv2.merge([weighted * (saliency.scene - self._earlier), weighted * expected])
            self._evidence = 0.6 * self._evidence + cv2.GaussianBlur(sums, (21, 21), 4)
            # This is the slope of the actual change over the expected one. Noise lowers it a little.
            slope = np.divide(*cv2.split(self._evidence + np.float32(1e-5)))
            self._trust = cv2.merge([np.clip(2.5 * slope - 1.3, 0, 1)] * 2)
            self._earlier, self._waited, self._travelled[:] = saliency.scene, 0.0, 0
        return velocity * self._trust


def _changed_cells(first: Image, second: Image, levels: int) -> int:
    same = cv2.inRange(cv2.absdiff(first, second), (0, 0, 0), (levels,) * 3)
    return same.size - cv2.countNonZero(same)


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
    first, second = (cv2.subtract(each, cv2.mean(each)) for each in (before, after))  # type: ignore[call-overload]
    in_place = float(np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second)))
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
