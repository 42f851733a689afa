"""A part of a picture, described at the backbone's full resolution, so that a small object gets detail."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Box, Image, resized, size_of
from attention_viewer.regions.deep import DeepFeatures, input_size
from attention_viewer.regions.masks import Mask, slices
from attention_viewer.saliency.flow import coordinates


class CloseUp:
    def __init__(self, image: Image, box: Box) -> None:
        self.box, self._picture_size = box, size_of(image)
        self.extent = box[2] - box[0], box[3] - box[1]
        self.view = resized(image[slices(box)], input_size(self.extent))
        self.described = DeepFeatures().describe(self.view)

    @property
    def places(self) -> Array:
        """The cells' middles, (cells, 2), in the picture's pixels."""
        grid = size_of(self.described.cells)
        return ((coordinates(grid).reshape(-1, 2) + 0.5) / grid * self.extent + self.box[:2]).astype(
            np.float32
        )

    def mask(self, logits: Array) -> Mask:
        """Where a map over the close-up is above zero."""
        return Mask.of(cv2.resize(logits, self.extent) > 0, self.box[:2], self._picture_size)
