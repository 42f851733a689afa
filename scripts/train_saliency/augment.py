"""Random variations of the examples, and the maps that a network should give for them."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, size_of

from .data import Example


def cropped(example: Example, rng: np.random.Generator, least: float, shape: float | None = None) -> Example:
    """A crop with sides of at least `least`, which keeps most of the gaze. `shape` is width over height."""
    whole = np.array(size_of(example.image))
    ratio = 1 if shape is None else shape * whole[1] / whole[0]
    extent = np.array([min(1, ratio), min(1, 1 / ratio)]) * rng.uniform(least, 1)
    corners = rng.random((4, 2)) * (1 - extent)
    offsets = (example.points - corners[:, None]) / extent
    inside = ((offsets >= 0) & (offsets < 1)).all(axis=2)
    chosen = np.argmax(inside.sum(axis=1) >= 0.9 * inside.sum(axis=1).max())
    (left, top), (right, bottom) = np.rint((corners[chosen] + [(0, 0), extent]) * whole).astype(int)
    points = offsets[chosen, inside[chosen]].astype(np.float32)
    return Example(example.image[top:bottom, left:right], points, example.name)


def mirrored(example: Example) -> Example:
    points = example.points * np.float32((-1, 1)) + np.float32((1, 0))
    return Example(cv2.flip(example.image, 1), points, example.name)


def gaze_density(points: Array, cells: Size, blur: float) -> Array:
    """A Gaussian on every point, summing to 1. `blur` is a share of the longer side."""
    across, down = (
        np.exp(-np.minimum((np.arange(n, dtype=np.float32) + 0.5 - xs[:, None] * n) ** 2 / spread, 30))
        for n, xs in zip(cells, points.T, strict=True)
        for spread in [2 * (blur * max(cells)) ** 2]
    )
    density = down.T @ across + 1e-9
    return (density / density.sum()).astype(np.float32)


def relit(image: Image, rng: np.random.Generator) -> Image:
    """Another exposure, white balance and saturation, and now and then a poor camera's blur and noise."""
    saturation = rng.uniform(0.6, 1.3) * (rng.random() > 0.04)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * rng.uniform(0.92, 1.08, (3, 1))
    image = cv2.transform(np.ascontiguousarray(image), mixing)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.35, 0.35)) * rng.uniform(0.7, 1.1)
    image = cv2.LUT(image, curve.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.0))
    if rng.random() < 0.15:
        noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(2, 10)
        image = (image + noise).clip(0, 255).astype(np.uint8)
    return image
