"""What the head learns from: the teacher's description of each photo, and altered views of the photos."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import timm
import torch
from encoder import DEVIATION, MEAN, MEANING, principal_axes
from PIL import Image
from torch import Tensor
from torch.nn import functional

TEACHER = "vit_small_patch14_reg4_dinov2.lvd142m"
_PATCH = 14
_COLUMNS, _ROWS = 24, 18
_CANVAS = np.array([256, 192])
_TOKENS = (np.indices((_ROWS, _COLUMNS)).reshape(2, -1).T[:, ::-1] + 0.5) / (_COLUMNS, _ROWS)


def teacher_targets(photos: list[Path], cache: Path) -> Tensor:
    """Unit vectors (photos, tokens, MEANING), less each token's mean, which only encodes its place."""
    size = _COLUMNS * _PATCH, _ROWS * _PATCH
    teacher = timm.create_model(TEACHER, pretrained=True, img_size=size[::-1]).eval()
    cache.mkdir(parents=True, exist_ok=True)
    files = [cache / f"{photo.parent.name}-{photo.stem}.npy" for photo in photos]
    for photo, file in zip(photos, files, strict=True):
        if not file.exists():
            image = torch.from_numpy(np.array(Image.open(photo).convert("RGB").resize(size))).permute(2, 0, 1)
            with torch.no_grad():
                tokens = teacher.forward_features(((image - MEAN) / DEVIATION)[None])
            np.save(file, tokens[0, teacher.num_prefix_tokens :].half().numpy())
    tokens = torch.from_numpy(np.stack([np.load(file).reshape(len(_TOKENS), -1) for file in files])).float()
    tokens -= tokens.mean(0)
    return functional.normalize(tokens @ principal_axes(tokens.flatten(0, 1), MEANING), dim=-1)


@dataclass(frozen=True)
class View:
    """One photo with another inset. That teaches small objects, sharp borders and strange surroundings."""

    image: Tensor
    photos: list[int]
    places: Tensor
    """Where both photos' tokens lie in the image, −1 to 1."""
    visible: Tensor


def random_view(photos: list[Image.Image], index: int, random: np.random.Generator) -> View:
    other = int(random.integers(len(photos)))
    ground, ground_places = _placed(photos[index], (256, 480), random)
    inset, inset_places = _placed(photos[other], (150, 340), random)
    centre = random.uniform(inset_places.min(0).clip(0), np.minimum(inset_places.max(0), _CANVAS))
    radii = random.uniform(25, 110, 2) if random.random() < 0.6 else np.full(2, 0.01)
    pixels = np.indices(_CANVAS[::-1]).transpose(1, 2, 0)[..., ::-1] + 0.5

    def in_inset(places: np.ndarray) -> np.ndarray:
        within = ((places >= inset_places.min(0)) & (places <= inset_places.max(0))).all(-1)
        return within & ((((places - centre) / radii) ** 2).sum(-1) < 1)

    image = torch.from_numpy(np.where(in_inset(pixels)[..., None], inset, ground)).permute(2, 0, 1)
    places = 2 * np.concatenate([ground_places, inset_places]) / _CANVAS - 1
    visible = np.concatenate([~in_inset(ground_places), in_inset(inset_places)]) & (abs(places) < 1).all(-1)
    return View(image.float(), [index, other], torch.from_numpy(places).float(), torch.from_numpy(visible))


def _placed(
    photo: Image.Image, widths: tuple[int, int], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A canvas with the photo scaled, moved, relit and perhaps mirrored, and its tokens' places in pixels."""
    width = np.exp(random.uniform(*np.log(widths)))
    size = np.ceil([width, width * random.uniform(0.75, 0.85)]).astype(int)
    corner = np.round(random.random(2) * (_CANVAS - size)).astype(int)
    canvas = Image.new("RGB", tuple(_CANVAS))
    canvas.paste(photo.resize(tuple(size), Image.Resampling.BILINEAR), tuple(corner))
    gains = np.exp(random.normal(0, 0.06, 3) + random.normal(-0.05, 0.15))
    levels = (np.arange(256) / 255) ** np.exp(random.normal(0, 0.25)) * gains[:, None]
    pixels = np.array(canvas.point((255 * levels.clip(0, 1)).astype(int).ravel().tolist()))
    places = _TOKENS * size + corner
    if random.random() < 0.5:
        pixels, places[:, 0] = pixels[:, ::-1], _CANVAS[0] - places[:, 0]
    return pixels, places
