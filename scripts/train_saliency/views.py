"""The pictures that both networks learn from, each stored with the backbone's tokens for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import save_file
from tqdm import tqdm

from attention_viewer.arrays import Array, Image
from attention_viewer.files import replacing
from attention_viewer.saliency.learned.views import large_view

from .augment import cropped, mirrored
from .backbone import Backbone
from .data import DESIGNS, TEST_PHOTOS, Clip, Example, read_clip, read_clips, read_stills
from .drills import odd_one_out
from .layouts import collage, layout

TOKEN_STEP = 1 / 12
"""Tokens are stored as bytes, in steps of this size."""
FRAMES_A_CLIP = 28


@dataclass(frozen=True)
class View:
    path: Path
    group: str
    name: str
    """Of the picture or clip that it comes from."""
    is_whole: bool

    def read(self, part: str) -> Array:
        with safe_open(self.path, "numpy") as file:
            return file.get_tensor(part)

    @property
    def image(self) -> Image:
        return cv2.imdecode(self.read("jpeg"), cv2.IMREAD_COLOR)


def stored(folder: Path) -> list[View]:
    paths = sorted(folder.glob("[0-9]*.safetensors"))
    fields = (path.stem.split(" ", 3) for path in paths)
    return [
        View(path, each[1], each[3], each[2] == "whole") for path, each in zip(paths, fields, strict=True)
    ]


@torch.no_grad()
def store(data: Path, folder: Path) -> None:
    """Views that are there already are kept."""
    backbone = Backbone()
    folder.mkdir(parents=True, exist_ok=True)
    for number, (group, example, is_whole) in enumerate(tqdm(_examples(data), "Views")):
        path = folder / f"{number:05} {group} {'whole' if is_whole else 'varied'} {example.name}.safetensors"
        if path.exists():
            continue
        view = large_view(example.image)
        with torch.autocast("cpu"):
            tokens = backbone(torch.tensor(view).permute(2, 0, 1)[None].float())[0]
        parts = {
            "tokens": (tokens.float() / TOKEN_STEP).round().clamp(-127, 127).to(torch.int8).numpy(),
            "jpeg": cv2.imencode(".jpg", view)[1],
            "points": np.ascontiguousarray(example.points, np.float32),
        }
        with replacing(path) as temporary:
            save_file(parts, temporary)


def _examples(data: Path) -> Iterator[tuple[str, Example, bool]]:
    """Those with gaze come first."""
    rng, photos = np.random.default_rng(0), []
    for group, variants in (("osie", 1), ("crowd", 1), ("scene", 0)):
        for example in read_stills(data / "images" / group, TEST_PHOTOS * (group == "osie")):
            photos.append(example)
            yield group, example, True
            yield from [(group, mirrored(cropped(example, rng, 0.8)), False)] * variants
    for group in DESIGNS:
        for example in read_stills(data / "designs" / group):
            yield group, example, True
            yield from ((group, cropped(example, rng, 0.75), False) for _ in range(4))
    for clip in read_clips(data):
        for number, frame in enumerate(_spread(clip, FRAMES_A_CLIP)):
            yield (
                ("clip", mirrored(cropped(frame, rng, 0.75)), False) if number % 2 else ("clip", frame, True)
            )
    yield from (("drill", odd_one_out(rng), True) for _ in range(250))

    unlabelled = list(read_stills(data / "unlabelled/photos"))
    yield from (("photo", example, True) for example in unlabelled)
    for path in sorted((data / "unlabelled/video").rglob("*.mp4")):
        yield from (("frame", cropped(frame, rng, 0.6), False) for frame in _spread(read_clip(path), 14))
    photos += unlabelled * 2
    yield from (("layout", layout(photos, rng), True) for _ in range(700))
    yield from (("collage", collage(photos, rng), True) for _ in range(500))
    for index in rng.integers(len(photos), size=600):
        yield "photo", cropped(photos[index], rng, 0.55, 16 / 9), False


def _spread(clip: Clip, count: int) -> list[Example]:
    """People take half a second to settle on a clip."""
    frames = clip.frames[round(0.5 / clip.interval) :]
    frames = [frame for frame in frames if len(frame.points) >= 10] or frames
    return [frames[index] for index in np.linspace(0, len(frames) - 1, count).astype(int)]
