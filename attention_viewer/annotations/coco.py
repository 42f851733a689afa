"""COCO's instance format, with the fields for video that trackers' tools add to it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from attention_viewer.annotations.pictures import AnnotatedPicture, Instance
from attention_viewer.annotations.polygons import filled
from attention_viewer.arrays import Size
from attention_viewer.regions.masks import Count, Mask, Pixels, united

Id = int | str


class _Runs(msgspec.Struct):
    size: tuple[Pixels, Pixels]
    counts: str | list[Count]


class _Image(msgspec.Struct):
    id: Id
    file_name: str
    width: Pixels
    height: Pixels
    video_id: Id | None = None
    frame_id: Count | None = None


class _Category(msgspec.Struct):
    id: Id
    name: str


class _Video(msgspec.Struct):
    id: Id
    name: str = ""


class _Annotation(msgspec.Struct):
    image_id: Id
    category_id: Id
    segmentation: _Runs | list[list[float]] | None = None
    track_id: Count | None = None


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]
    videos: list[_Video] = []


class CocoFile:
    """Ids count from 1. An object has one annotation on each frame, and all of those share a `track_id`."""

    def __init__(self, categories: Sequence[str]) -> None:
        self._categories = {name: number for number, name in enumerate(categories, start=1)}
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []
        self._videos: dict[tuple[str, str], int] = {}
        self._tracks: dict[object, int] = {}

    def add(self, picture: AnnotatedPicture) -> None:
        image = {
            "id": len(self._images) + 1,
            "file_name": picture.file,
            "width": picture.size[0],
            "height": picture.size[1],
        }
        video = None
        if picture.clip is not None:
            video = self._videos.setdefault(
                (picture.file.rpartition("/")[0], picture.clip), len(self._videos) + 1
            )
            image |= {"video_id": video, "frame_id": picture.frame}
        self._images.append(image)
        for category, mask, track, score in picture.instances:
            left, top, right, bottom = mask.box
            annotation = {
                "id": len(self._annotations) + 1,
                "image_id": image["id"],
                "category_id": self._categories[category],
                "segmentation": {"size": picture.size[::-1], "counts": _packed(_runs(mask))},
                "area": mask.area,
                "bbox": [left, top, right - left, bottom - top],
                "iscrowd": 0,
            }
            if video:
                annotation["track_id"] = self._tracks.setdefault(
                    (video, category, track), len(self._tracks) + 1
                )
            self._annotations.append(annotation | ({} if score is None else {"score": round(score, 4)}))

    def to_bytes(self) -> bytes:
        content = {
            "info": {
                "description": "Masks from Attention Viewer. Those with a score were predicted or carried."
            },
            "licenses": [],
            "categories": [{"id": number, "name": name} for name, number in self._categories.items()],
            "videos": [{"id": number, "name": name} for (_, name), number in self._videos.items()],
            "images": self._images,
            "annotations": self._annotations,
        }
        # pycocotools reads with the system's encoding, so only ASCII is safe.
        return json.dumps(content, separators=(",", ":")).encode()


def read_coco(text: str) -> Iterator[AnnotatedPicture]:
    """Raises `ValueError` for a file that is not COCO."""
    file = msgspec.json.decode(text, type=_File, strict=False)
    names = {category.id: category.name for category in file.categories}
    clips = {video.id: video.name for video in file.videos if video.name}
    by_image = defaultdict(list)
    for annotation in file.annotations:
        if annotation.category_id not in names:
            raise ValueError(f"there is no category {annotation.category_id}")
        if annotation.segmentation:
            by_image[annotation.image_id].append(annotation)
    if file.annotations and not by_image:
        raise ValueError("it holds boxes, but no masks")
    for image in file.images:
        size = Mask((image.width, image.height)).size
        instances = [
            Instance(names[each.category_id], _mask(each.segmentation or [], size), each.track_id)
            for each in by_image[image.id]
        ]
        clip = (
            clips.get(image.video_id) if image.video_id is not None and image.frame_id is not None else None
        )
        yield AnnotatedPicture(image.file_name, size, instances, clip, image.frame_id or 0)


def _mask(segmentation: _Runs | list[list[float]], size: Size) -> Mask:
    if isinstance(segmentation, list):
        polygons = (np.reshape(each, (-1, 2)) for each in segmentation if len(each) >= 6)
        return united((filled(polygon, size, has_edge=False) for polygon in polygons), size)
    counts = segmentation.counts
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    if segmentation.size != size[::-1] or sum(runs) != size[0] * size[1] or min(runs) < 0:
        raise ValueError("a mask does not fit its image")
    return Mask.of(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(size).T)


def _runs(mask: Mask) -> list[int]:
    """Their lengths, column by column, starting with the background."""
    (width, height), (left, _, right, _) = mask.size, mask.box
    columns = mask.pixels((left, 0, right, height)).T.ravel()
    edges = left * height + np.flatnonzero(np.diff(columns, prepend=False, append=False))
    return np.diff(edges[edges < width * height], prepend=0, append=width * height).tolist()


def _packed(runs: list[int]) -> str:
    """From the fourth on, each is given as a change from the last of its kind. A sign holds five bits."""
    signs = []
    for number, run in enumerate(runs):
        value, has_more = run - runs[number - 2] if number > 2 else run, True
        while has_more:
            value, bits = value >> 5, value & 31
            has_more = value != (-1 if bits & 16 else 0)
            signs.append(48 + bits + 32 * has_more)
    return bytes(signs).decode()


def _unpacked(text: str) -> list[int]:
    runs, value, shift = list[int](), 0, 0
    for sign in text.encode():
        value, shift = value | ((sign - 48) & 31) << shift, shift + 5
        if shift > 40:
            raise ValueError("a mask is damaged")
        if not (sign - 48) & 32:
            value -= 1 << shift if (sign - 48) & 16 else 0
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs
