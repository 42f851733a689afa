"""The array types that cross module borders, and the image operations that every layer needs."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from attention_viewer.errors import AttentionViewerError

Array = NDArray[Any]
Image = NDArray[Any]
"""uint8 RGB, (height, width, 3), upright, with square pixels."""
Size = tuple[int, int]
"""Width and height."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom."""


def checked_image(image: object) -> Image:
    """The caller's image as a contiguous array, or an error that says what is wrong with it."""
    array = np.asarray(image)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or array.size == 0:
        raise AttentionViewerError(
            f"An image must be a uint8 RGB array, (height, width, 3), not {array.dtype} {array.shape}."
        )
    return np.ascontiguousarray(array)


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def fitted(size: Size, bounds: Size) -> Size:
    """The largest size of the same shape inside `bounds`."""
    scale = min(bounds[0] / size[0], bounds[1] / size[1])
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resized(image: Array, size: Size) -> Array:
    """Scale without aliasing. Halving in steps is far quicker than one `INTER_AREA` at an odd ratio."""
    width, height = size
    while image.shape[1] > 2 * width and image.shape[0] > 2 * height:
        half = (image.shape[1] + 1) // 2, (image.shape[0] + 1) // 2
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR)
    if size_of(image) == size:
        return image
    steep = image.shape[1] > 2 * width or image.shape[0] > 2 * height
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if steep else cv2.INTER_LINEAR)


def shrunk(image: Array, bounds: Size) -> Array:
    """The image itself if it fits inside `bounds`, and otherwise a copy that does."""
    width, height = size_of(image)
    if width <= bounds[0] and height <= bounds[1]:
        return image
    return resized(image, fitted((width, height), bounds))


def length(x: Array, y: Array) -> Array:
    """`cv2.magnitude` rounds differently from run to run, and `np.hypot` is slow."""
    return np.sqrt(x * x + y * y)


def unit_length(vectors: Array, length: float = 1.0) -> Array:
    """Scaled along the last axis to `length`."""
    return vectors * (length / np.sqrt(np.einsum("...c,...c", vectors, vectors) + 1e-12))[..., None]
