"""Carrying a mask through a run of frames, until the shot ends or the object is gone."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from attention_viewer.arrays import Array, Image, checked_image, shrunk, size_of
from attention_viewer.attention.changes import CutDetector
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.regions.masks import Mask
from attention_viewer.units import TICK

_LONGEST_HIDING = 1.2
"""In seconds."""


class Propagation:
    """One object's way from one frame, forwards or backwards. `interval` is the seconds between frames."""

    def __init__(self, image: Image, mask: Mask, interval: float = TICK) -> None:
        from attention_viewer.tracking.tracker import Tracker  # Loads numba and the backbone.

        self._tracker, self._cuts, self._interval = Tracker(image, mask), CutDetector(), interval
        self._is_cut(image)
        self.is_over = False
        """Whether the shot has ended or the object has left. A way can also end because the object is lost.
        """

    def step(self, image: Image) -> tuple[Mask, float] | None:
        """The mask, empty while the object is hidden, and the confidence in it. None ends the way."""
        found = None if self._is_cut(image) else self._tracker.step(image)
        self.is_over = found is None or self._tracker.has_left
        is_lost = self._tracker.hidden_for > max(_LONGEST_HIDING / self._interval, 3)
        return None if self.is_over or is_lost else found

    def _is_cut(self, image: Image) -> bool:
        return self._cuts(shrunk(image, (160, 160)), self._interval)


@public
def propagate(images: Iterable[Image], first_mask: Array) -> Iterator[Array]:
    """Carry the first image's mask through the rest. Yields one bool (height, width) mask for each image.

    It follows that individual, and not its look-alikes. A mask is empty while the object is hidden, and all
    are from a cut on, or once the object has left. To go backwards, give the images in reverse.

    Raises:
        AttentionViewerError: For a bad image or mask, or if their sizes differ.

    Example:
        >>> frames = [frame.image for frame in open_source("demo").frames(0, 3)]
        >>> balloon = RegionClassifier().fit([(frames[0], [(1120, 320)], [(700, 650)])]).mask(frames[0])
        >>> [bool(mask[320, 1120]) for mask in propagate(frames, balloon)]
        [True, True, True]
    """
    if not isinstance(images, Iterable) or getattr(images, "ndim", 4) != 4:
        raise AttentionViewerError("propagate() takes a sequence of images, and the first one's mask.")
    first = np.asarray(first_mask)
    if first.ndim != 2 or first.dtype.kind not in "biu":
        raise AttentionViewerError(
            f"The mask must be a bool array, (height, width), not {first.dtype} {first.shape}."
        )
    pictures = (_checked(number, image, first) for number, image in enumerate(images))
    start = next(pictures, None)
    return iter(()) if start is None else chain([first != 0], _carried(start, first != 0, pictures))


def _checked(number: int, image: Any, mask: Array) -> Image:
    image = checked_image(getattr(image, "image", image))  # A source gives frames.
    if size_of(image) != size_of(mask):
        sizes = ("{}×{}".format(*size_of(each)) for each in (image, mask))
        raise AttentionViewerError("Image {} is {}, but the mask is {}.".format(number, *sizes))
    return image.copy()  # The caller may reuse its buffer.


def _carried(start: Image, first: Array, pictures: Iterator[Image]) -> Iterator[Array]:
    way = Propagation(start, Mask.of(first)) if first.any() else None
    for image in pictures:
        found = way and way.step(image)
        way = way if found else None
        yield found[0].pixels() if found else np.zeros_like(first)
