"""The default features: what a frozen network sees at a place, together with its colour."""

import math
import zlib
from dataclasses import dataclass

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, Size, resized, size_of, unit_length
from attention_viewer.networks import load_network
from attention_viewer.regions.edges import colour_pyramid, snapped
from attention_viewer.regions.features import Marks
from attention_viewer.regions.network import Network, Recipe

MEANING, PARTS, TEXTURE, IDENTITY, COLOUR = (
    slice(*ends) for ends in ((0, 64), (64, 112), (112, 136), (136, 200), (200, 224))
)
"""Where each kind of feature lies among the network's inputs."""

_TILE = 32
_TILES = 88
"""The backbone's input has about the area of 352×256, in whole tiles."""
_LENGTHS = {"meaning": 2.3, "parts": 1.6, "texture": 0.6, "identity": 1.5}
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


class DeepFeatures:
    backbone: str | None = "mobilenetv3-dinov2-2"
    """Stands for the weights and for everything in this file that shapes the network's input."""
    recipe = Recipe(inputs=COLOUR.stop, hidden=12, steps=50, rate=0.05, decay=0.02, prior=0.15, guesses=0.85)

    def describe(self, image: Image) -> "DeepImage":
        view = resized(image, input_size(size_of(image)))
        *outputs, trunk = load_network("regions").run([*list(_LENGTHS)[:-1], "trunk"], {"image": view})
        identity, last = load_network("regions_identity").run(None, {"trunk": trunk})
        outputs.append(cv2.resize(identity, size_of(outputs[0])))
        scaled = [unit_length(*pair) for pair in zip(outputs, _LENGTHS.values(), strict=True)]
        pyramid = colour_pyramid(view)
        phases = pyramid[0].reshape(3, -1).T @ _COLOUR_WAVES
        colours = np.concatenate([np.cos(phases), np.sin(phases)], axis=1)
        colours *= _COLOUR_LENGTH / math.sqrt(phases.shape[1])
        by_cell = colours.reshape(*pyramid[0].shape[1:], -1)
        cells = np.concatenate([*scaled, cv2.resize(by_cell, size_of(outputs[0]))], axis=2)
        return DeepImage(cells, by_cell, pyramid, last, 1 + zlib.crc32(view.data))


@dataclass(frozen=True, eq=False)
class DeepImage:
    cells: Array
    """(h, w, inputs): the features of each 8×8 input pixels."""
    colours: Array
    """The colour features on a grid twice as fine, on which the network runs."""
    pyramid: list[Array]
    last: Array
    """The backbone's last maps, (1, channels, h / 4, w / 4), from which a region's class is told."""
    fingerprint: int

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.cells, self.colours, self.last, *self.pyramid))

    def features_at(self, marks: Marks) -> Array:
        width, height = size_of(self.colours)
        rows, columns = marks.pixels((width, height))
        cells, cell_of_point = np.unique(rows * width + columns, return_inverse=True)
        return self._features(*np.divmod(cells, width))[cell_of_point]

    def logits(self, network: Network) -> Array:
        """On the finer grid."""
        weights, biases, output_weights, output_bias = network.layers()
        # The first layer is linear, so its few sums can be enlarged in place of its many inputs.
        sums = self.cells.reshape(-1, COLOUR.stop)[:, : COLOUR.start] @ weights[: COLOUR.start]
        net = cv2.resize(sums.reshape(*self.cells.shape[:2], -1), size_of(self.colours))
        net += self.colours @ weights[COLOUR] + biases
        return network.slope * (network.activation(net) @ output_weights + output_bias)

    def probability(self, network: Network, marks: Marks | None) -> Array:
        return snapped(self.logits(network), self.pyramid, marks)

    def _features(self, rows: Array, columns: Array) -> Array:
        """The descriptions are interpolated just as `cv2.resize` does it."""
        width, height = size_of(self.cells)
        near_rows, near_columns, cells = rows // 2, columns // 2, self.cells.reshape(width * height, -1)
        far_rows = np.clip(near_rows + rows % 2 * 2 - 1, 0, height - 1)
        far_columns = np.clip(near_columns + columns % 2 * 2 - 1, 0, width - 1)
        corners = [
            row * width + column for row in (near_rows, far_rows) for column in (near_columns, far_columns)
        ]
        features = np.array([9, 3, 3, 1], np.float32) / 16 @ cells.take(np.column_stack(corners), axis=0)
        features[:, COLOUR] = self.colours[rows, columns]
        return features


def input_size(size: Size) -> Size:
    shorter = max(2, round(math.sqrt(_TILES * min(size) / max(size))))
    sides = _TILE * round(_TILES / shorter), _TILE * shorter
    return sides if size[0] >= size[1] else sides[::-1]
