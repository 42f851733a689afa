"""What every format says about a picture, in one form."""

from collections.abc import Sequence
from typing import NamedTuple

from attention_viewer.arrays import Size
from attention_viewer.regions.masks import Mask


class Instance(NamedTuple):
    category: str
    """Its label set's name. A plain mask has none."""
    mask: Mask
    track: int | None = None
    """The same for one individual throughout a clip."""
    score: float | None = None
    """None for a mask that somebody has accepted."""


class AnnotatedPicture(NamedTuple):
    file: str
    """The picture's path, with forward slashes, as the annotations name it."""
    size: Size
    instances: Sequence[Instance]
    clip: str | None = None
    frame: int = 0
    """Its number in `clip`, which is a file's name."""
