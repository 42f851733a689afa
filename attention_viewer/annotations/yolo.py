"""YOLO's segmentation format: a line for each object, and a file that names the classes."""

import json
from collections.abc import Sequence

from attention_viewer.annotations.pictures import AnnotatedPicture
from attention_viewer.annotations.polygons import joined, polygons_of


def yolo_labels(picture: AnnotatedPicture, categories: Sequence[str]) -> bytes:
    """An object has only one polygon here, so lines join its parts."""
    lines = []
    for instance in picture.instances:
        shares = (joined(polygons_of(instance.mask)) + 0.5) / picture.size
        lines.append(
            f"{categories.index(instance.category)} {' '.join(f'{x:.6f}' for x in shares.ravel())}\n"
        )
    return "".join(lines).encode()


def yolo_description(categories: Sequence[str]) -> bytes:
    """A name in JSON's quotes is plain text in YAML, whatever it holds."""
    names = "".join(
        f"  {number}: {json.dumps(name, ensure_ascii=False)}\n" for number, name in enumerate(categories)
    )
    return f"train: images\nval: images\nnames:\n{names}".encode()
