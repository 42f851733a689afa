"""The files that one segmented picture gives, in each format."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.annotations.indexed import NAMES, index_names, indexed_png
from attention_viewer.annotations.labelme import labelme_file
from attention_viewer.annotations.pictures import AnnotatedPicture
from attention_viewer.annotations.yolo import yolo_description, yolo_labels
from attention_viewer.arrays import Image, size_of
from attention_viewer.errors import WrongCall
from attention_viewer.export.pictures import encode_jpeg
from attention_viewer.regions import cut_out, match_score
from attention_viewer.regions.objects import at_size
from attention_viewer.regions.sets import Regions
from attention_viewer.render.style import set_colour
from attention_viewer.sources import encode_png

FORMATS = {
    "coco": "COCO",
    "labelme": "labelme",
    "yolo": "YOLO segmentation",
    "indexed": "Indexed PNG",
    "images": "The pictures themselves",
    "mask": "Black and white masks",
    "cutout": "Cut-outs",
    "map": "Probability maps",
    "ranking": "A ranked table",
}
PICTURES = ("map", "mask", "cutout")
"""These and the ranking show one label set."""
USUAL = (*PICTURES, "ranking")
WITH_OBJECTS = frozenset({"coco", "labelme", "yolo", "indexed"})


def checked_formats(names: Collection[str]) -> frozenset[str]:
    """Each name may list several, with commas between them."""
    wanted = frozenset(filter(None, ",".join(names).lower().replace(" ", ",").split(",")))
    if unknown := wanted - FORMATS.keys():
        raise WrongCall.unknown("There is no format", min(unknown), FORMATS)
    return wanted or frozenset(USUAL)


class Ranking(NamedTuple):
    score: float
    area_share: float
    objects: int


def set_pictures(
    image: Image, regions: Regions | None, formats: Collection[str]
) -> tuple[dict[str, bytes], Ranking]:
    """One label set's PNG files by kind, and its row of the ranking."""
    size, threshold = size_of(image), regions.threshold if regions else 0.5
    if not set(USUAL).intersection(formats):
        return {}, Ranking(0, 0, 0)
    if regions and regions.predicted is not None:
        full = at_size(regions.predicted, size)
    else:
        full = regions.mask.pixels().astype(np.float32) if regions else np.zeros(size[::-1], np.float32)
    mask = full > threshold
    makers = {
        "map": lambda: cv2.convertScaleAbs(full, alpha=255),
        "mask": lambda: mask * np.uint8(255),
        "cutout": lambda: cv2.cvtColor(cut_out(image, full, threshold), cv2.COLOR_RGBA2BGRA),
    }
    files = {kind: cv2.imencode(".png", makers[kind]())[1].tobytes() for kind in PICTURES if kind in formats}
    score, objects = (match_score(regions.probability), len(regions.objects)) if regions else (0.0, 0)
    return files, Ranking(score, np.count_nonzero(mask) / mask.size, objects)


def image_suffix(name: str) -> str:
    """A photo keeps its name where every tool can read its format."""
    suffix = "." + name.rpartition(".")[2]
    return suffix if suffix.lower() in (".jpg", ".jpeg", ".png") else ".jpg"


def encoded(image: Image, suffix: str) -> bytes:
    """Upright and in sRGB, as the masks were made."""
    return encode_png(image) if suffix.lower() == ".png" else encode_jpeg(image, 95)


def object_files(
    picture: AnnotatedPicture, image: bytes | None, categories: Sequence[str], formats: Collection[str]
) -> dict[str, bytes]:
    """By their paths in the results' folder."""
    stem, files = picture.file.rpartition(".")[0], {}
    if "images" in formats and image:
        files[f"images/{picture.file}"] = image
    if "labelme" in formats:
        beside = "../" * (1 + stem.count("/")) + f"images/{picture.file}"
        where = (beside, None) if "images" in formats else (picture.file, image)
        files[f"labelme/{stem}.json"] = labelme_file(picture, *where)
    if "yolo" in formats:
        files[f"labels/{stem}.txt"] = yolo_labels(picture, categories)
    if "indexed" in formats:
        files[f"indexed/{stem}.png"] = indexed_png(
            picture, categories, list(map(set_colour, range(len(categories))))
        )
    return files


def naming_files(categories: Sequence[str], formats: Collection[str]) -> dict[str, bytes]:
    """Those that say which number is which label set."""
    named = {"yolo": ("data.yaml", yolo_description), "indexed": (f"indexed/{NAMES}", index_names)}
    return {path: make(categories) for kind, (path, make) in named.items() if kind in formats}
