"""Masks as PNG files, in which a pixel's value is its label set's number."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from attention_viewer.annotations.pictures import AnnotatedPicture, Instance
from attention_viewer.arrays import Array, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import read_bytes
from attention_viewer.regions.masks import Mask, slices
from attention_viewer.regions.objects import separate
from attention_viewer.sources.images import opened

NAMES = "labels.txt"
_VOID = 255
"""In the VOC challenge's files, and those like them, this index marks an edge that belongs to nothing."""
_BACKGROUND = "_background_"
_MOST_VALUES = 64
_MOST_OBJECTS = 256


def indexed_png(
    picture: AnnotatedPicture, categories: Sequence[str], colours: Sequence[tuple[int, ...]]
) -> bytes:
    if len(categories) >= _VOID:
        raise AttentionViewerError(f"An indexed PNG holds at most {_VOID - 1} label sets.")
    indices = np.zeros(picture.size[::-1], np.uint8)
    for category, mask, *_ in picture.instances:
        indices[slices(mask.box)][mask.pixels(mask.box)] = 1 + categories.index(category)
    image, file = PIL.Image.fromarray(indices), io.BytesIO()
    image.putpalette(np.array([(0, 0, 0), *colours], np.uint8).tobytes())
    image.save(file, "PNG", compress_level=1, bits=8)
    return file.getvalue()


def index_names(categories: Sequence[str]) -> bytes:
    """Line n, from 0, names index n."""
    return "".join(f"{name}\n" for name in (_BACKGROUND, *categories)).encode()


def read_png(path: Path) -> AnnotatedPicture:
    """A mask of one object, or a value or colour for each label set. A list of names may lie near it."""
    with opened(path, path.name) as picture:
        values, is_indexed = _values(picture), picture.mode == "P"
    found = np.flatnonzero(np.bincount(values.ravel())) if values.dtype == np.uint8 else np.unique(values)
    if (
        not is_indexed
        and len(found) > 2
        and found[-1] == _VOID
        and (len(found) > _MOST_VALUES or found[-2] > 200)
    ):
        if np.count_nonzero((values > 16) & (values < 239)) > 0.2 * values.size:
            raise AttentionViewerError(f"{path.name} is a picture, and not a mask.")
        values, found = (values > 127).view(np.uint8), np.arange(2)  # Its edges were smoothed.
        is_plain = True
    else:
        is_plain = not is_indexed and bool(np.count_nonzero(found) < 2)
    if len(found) > _MOST_VALUES:
        raise AttentionViewerError(f"{path.name} has more than {_MOST_VALUES} colours, so it is not a mask.")
    wanted = [
        value for value in found.tolist() if value and not (value == _VOID and np.count_nonzero(found) > 1)
    ]
    names, instances = _names(path) if is_indexed or not is_plain else [], []
    for value in wanted:
        name = "" if is_plain or value == _VOID else _name(value, names)
        for pixels, corner in separate(values == value)[:_MOST_OBJECTS]:
            instances.append(Instance(name, Mask.of(pixels, corner, size_of(values))))
    return AnnotatedPicture(path.as_posix(), size_of(values), instances)


def _values(picture: PIL.Image.Image) -> Array:
    """A colour becomes one number. In a cut-out, the transparency is the mask."""
    if picture.mode in ("P", "L", "I", "I;16"):
        return np.asarray(picture)
    red, green, blue, alpha = np.moveaxis(np.asarray(picture.convert("RGBA")), 2, 0)
    if alpha.min() == 0:
        return alpha
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return red
    return (red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue) + (1 << 24) * (
        (red | green | blue) > 0
    )


def _name(value: int, names: list[str]) -> str:
    if value >> 24:
        return f"Colour {value & 0xFFFFFF:06x}"
    return names[value] if value < len(names) else f"Object {value}"


def _names(path: Path) -> list[str]:
    """labelme's lists start with a name for what is ignored, which has no index."""
    if not (
        file := next(filter(Path.is_file, (folder / NAMES for folder in path.absolute().parents[:2])), None)
    ):
        return []
    lines = (line.strip() for line in read_bytes(file, 1_000_000).decode("utf-8-sig", "replace").splitlines())
    names = [line for line in lines if line and line != "__ignore__"]
    if names and names[0].strip("_").casefold() != "background":
        raise AttentionViewerError(
            f"The first line of {file} must be {_BACKGROUND}, so that line n names index n."
        )
    return names
