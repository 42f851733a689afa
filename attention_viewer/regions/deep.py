"""The default features: what a frozen network sees at a place, together with its colour."""

import math
import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of
from attention_viewer.networks import load_network
from attention_viewer.regions.edges import colour_pyramid, snapped
from attention_viewer.regions.features import Marks
from attention_viewer.regions.network import Network, Recipe

_TILE = 32
_TILES = 88
"""The backbone's input has about the area of 352×256, in whole tiles."""
_LENGTHS = {"meaning": 2.3, "parts": 1.6, "texture": 0.6}
"""The backbone's outputs, and the length to which each is scaled: its say in the result."""
_COLOUR_LENGTH = 1.1
_COLOUR_WAVES = np.array(
    [
        [1, 0, 0, 2.5, 0, 0, 1.5, 1.5, 1.5, 1.5, 0, 0],
        [0, 1, 0, 0, 2.5, 0, 1.5, -1.5, 0, 0, 1.5, 1.5],
        [0, 0, 1, 0, 0, 2.5, 0, 0, 1.5, -1.5, 1.5, -1.5],
    ],
    np.float32,
) / np.float32(45)
"""Sines and cosines of these mixtures make near colours alike and far ones unrelated."""
_CONTEXT_STEP = 3


class DeepFeatures:
    backbone: str | None = "mobilenetv3-dinov2-1"
    """Stands for the weights and for everything in this file that shapes the network's input."""
    recipe = Recipe(inputs=160, hidden=12, steps=50, rate=0.05, decay=0.02, prior=0.15, guesses=0.85)

    def describe(self, image: Image) -> "DeepImage":
        view = resized(image, _input_size(size_of(image)))
        outputs = load_network("regions").run(list(_LENGTHS), {"image": view})
        for output, length in zip(outputs, _LENGTHS.values(), strict=True):
            output *= length / np.sqrt(np.einsum("...c,...c", output, output) + 1e-12)[..., None]
        pyramid = colour_pyramid(view)
        phases = pyramid[0].reshape(3, -1).T @ _COLOUR_WAVES
        colours = np.concatenate([np.cos(phases), np.sin(phases)], axis=1)
        colours *= _COLOUR_LENGTH / math.sqrt(phases.shape[1])
        by_cell = colours.reshape(*pyramid[0].shape[1:], -1)
        return DeepImage(np.concatenate(outputs, axis=2), by_cell, pyramid, 1 + zlib.crc32(view.data))


@dataclass(frozen=True, eq=False)
class DeepImage:
    """The network runs on cells of 4×4 input pixels. Descriptions are on a grid half as fine."""

    descriptions: Array
    colours: Array
    pyramid: list[Array]
    fingerprint: int

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.descriptions, self.colours, *self.pyramid))

    def features_at(self, marks: Marks) -> Array:
        width, height = size_of(self.colours)
        rows, columns = marks.pixels((width, height))
        cells, cell_of_point = np.unique(rows * width + columns, return_inverse=True)
        return self._features(*np.divmod(cells, width))[cell_of_point]

    def context(self) -> Array:
        width, height = size_of(self.colours)
        first = _CONTEXT_STEP // 2
        rows, columns = np.mgrid[first:height:_CONTEXT_STEP, first:width:_CONTEXT_STEP].reshape(2, -1)
        return self._features(rows, columns).astype(np.float16)

    def probability(self, network: Network, marks: Marks | None) -> Array:
        weights, biases, output_weights, output_bias = network.layers()
        described = self.descriptions.shape[2]
        # The first layer is linear, so its few sums can be enlarged in place of its many inputs.
        net = cv2.resize(self.descriptions @ weights[:described], size_of(self.colours))
        net += self.colours @ weights[described:] + biases
        logits = network.slope * (network.activation(net) @ output_weights + output_bias)
        return snapped(logits, self.pyramid, marks)

    def _features(self, rows: Array, columns: Array) -> Array:
        """The descriptions are interpolated just as `cv2.resize` does it."""
        width, height = size_of(self.descriptions)
        near_rows, near_columns, grid = rows // 2, columns // 2, self.descriptions
        far_rows = np.clip(near_rows + rows % 2 * 2 - 1, 0, height - 1)
        far_columns = np.clip(near_columns + columns % 2 * 2 - 1, 0, width - 1)
        near, far = (3 * grid[row, near_columns] + grid[row, far_columns] for row in (near_rows, far_rows))
        return np.concatenate([(3 * near + far) / 16, self.colours[rows, columns]], axis=1)


def _input_size(size: Size) -> Size:
    shorter = max(2, round(math.sqrt(_TILES * min(size) / max(size))))
    sides = _TILE * round(_TILES / shorter), _TILE * shorter
    return sides if size[0] >= size[1] else sides[::-1]
