"""labelme's format: one JSON file for each picture."""

import base64
import io
import json
from collections import defaultdict

import msgspec
import numpy as np

from attention_viewer.annotations.pictures import AnnotatedPicture, Instance
from attention_viewer.annotations.polygons import filled, polygons_of
from attention_viewer.arrays import Size
from attention_viewer.regions.masks import Count, Mask, Pixels, overlap, slices, united
from attention_viewer.sources.images import opened

_VERSION = "5.5.0"
_NO_OBJECTS = ("__ignore__", "_background_")


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: Count | None = None
    mask: bytes | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_path: str
    image_width: Pixels
    image_height: Pixels


def labelme_file(picture: AnnotatedPicture, image_path: str, image: bytes | None) -> bytes:
    """labelme opens no file without its picture: that must be `image`, or else lie at `image_path`."""
    shapes = [
        {
            "label": instance.category,
            "points": polygon.tolist(),
            "group_id": instance.track or number,
            "description": "",
            "shape_type": "polygon",
            "flags": {},
        }
        for number, instance in enumerate(picture.instances, start=1)
        for polygon in polygons_of(instance.mask)
    ]
    content: dict[str, object] = {
        "version": _VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": image and base64.b64encode(image).decode(),
        "imageHeight": picture.size[1],
        "imageWidth": picture.size[0],
    }
    return json.dumps(content).encode()


def read_labelme(text: str) -> AnnotatedPicture:
    """Points and lines enclose nothing, and are left out. Raises `ValueError` for another kind of file."""
    file = msgspec.json.decode(text, type=_File, strict=False)
    size, groups = Mask((file.image_width, file.image_height)).size, defaultdict(list)
    for number, shape in enumerate(file.shapes):
        if shape.label not in _NO_OBJECTS and (mask := _mask(shape, size)):
            groups[shape.label, shape.group_id, number if shape.group_id is None else 0].append(mask)
    instances = [Instance(label, united(masks, size), group) for (label, group, _), masks in groups.items()]
    return AnnotatedPicture(file.image_path, size, instances)


def _mask(shape: _Shape, size: Size) -> Mask | None:
    points = np.clip(np.reshape(shape.points, (-1, 2)), -1e6, 1e6)
    match (shape.shape_type or "polygon").strip().lower(), len(points):
        case "polygon" | "oriented_rectangle", count if count > 2:
            return filled(points, size, has_edge=True)
        case "rectangle", 2 | 4:
            (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
            return filled(
                np.array([(left, top), (right, top), (right, bottom), (left, bottom)]), size, has_edge=True
            )
        case "circle", 2:
            angles, radius = np.linspace(0, 2 * np.pi, 180), np.linalg.norm(points[1] - points[0])
            return filled(
                points[0] + 0.5 + radius * np.c_[np.cos(angles), np.sin(angles)], size, has_edge=True
            )
        case "mask", 2 if shape.mask:
            with opened(io.BytesIO(shape.mask), f"the mask of {shape.label}") as picture:
                pixels = np.asarray(picture.convert("L")) > 0
            left, top = points[0].astype(int).tolist()
            box = left, top, left + pixels.shape[1], top + pixels.shape[0]
            inside = overlap(box, (0, 0, *size))
            return inside and Mask.of(pixels[slices(inside, box)], inside[:2], size)
        case "point" | "points" | "line" | "linestrip" | "polygon", _:
            return None
    raise ValueError(
        f"{shape.label} has a shape that is not known: {shape.shape_type}, of {len(points)} points"
    )
