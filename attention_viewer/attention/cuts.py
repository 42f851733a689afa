"""Finding scene cuts, and telling them from pans and flashes."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, resized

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
