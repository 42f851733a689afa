"""Random variations of the examples, and the maps that the network should give for them."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of
from attention_viewer.saliency.learned.saliency import STRIDE

from .data import Example

TARGET_BLUR = 0.011
"""As a share of the frame's width: about a third of a degree, since NSS rewards sharp maps."""


def varied(example: Example, size: Size, rng: np.random.Generator) -> tuple[Image, Array, Array]:
    """A random view of `size`: its pixels, its cells' places in the whole picture, and its gaze density."""
    corner, extent = _window(example, size, rng)
    whole = np.array(size_of(example.image))
    (left, top), (right, bottom) = (
        np.rint(corner * whole).astype(int),
        np.rint((corner + extent) * whole).astype(int),
    )
    image = resized(example.image[top:bottom, left:right], size)
    cells = size[0] // STRIDE, size[1] // STRIDE
    xs, ys = (2 * (corner[i] + extent[i] * (np.arange(cells[i]) + 0.5) / cells[i]) - 1 for i in (0, 1))
    places = np.stack(np.meshgrid(abs(xs), ys)).astype(np.float32)
    target = gaze_density((example.points - corner) / extent, cells, TARGET_BLUR * cells[0] / extent[0])
    if rng.random() < 0.5:
        image, places, target = image[:, ::-1], places[..., ::-1], target[:, ::-1]
    return _relit(image, rng), places, target


def gaze_density(points: Array, cells: Size, blur: float) -> Array:
    """A Gaussian of `blur` cells on every point, summing to 1."""
    across, down = (
        np.exp(-0.5 * ((np.arange(cells[i]) + 0.5 - points[:, i, None] * cells[i]) / blur) ** 2)
        for i in (0, 1)
    )
    density = down.T @ across + 1e-9
    return (density / density.sum()).astype(np.float32)


def _window(example: Example, size: Size, rng: np.random.Generator) -> tuple[Array, Array]:
    """The corner and extent, in fractions, of a crop that keeps most of the gaze."""
    width, height = size_of(example.image)
    shape = size[0] / size[1] * height / width * np.exp(rng.uniform(-0.12, 0.12))
    extent = np.array([min(1, shape), min(1, 1 / shape)]) * (1 - 0.4 * rng.random() ** 2)
    corners = rng.random((4, 2)) * (1 - extent)
    offsets = (example.points - corners[:, None]) / extent
    kept = ((offsets >= 0) & (offsets < 1)).all(axis=2).sum(axis=1)
    return corners[np.argmax(kept >= 0.85 * kept.max())], extent


def _relit(image: Image, rng: np.random.Generator) -> Image:
    """Another exposure, white balance and saturation, and now and then a poor camera's blur and noise."""
    saturation = rng.uniform(0.6, 1.3)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.uniform(0.92, 1.08, (3, 1))
    image = cv2.transform(np.ascontiguousarray(image), mixing)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.35, 0.35)) * rng.uniform(0.65, 1.1)
    image = cv2.LUT(image, curve.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    if rng.random() < 0.15:
        noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(2, 10)
        image = (image + noise).clip(0, 255).astype(np.uint8)
    return image
