"""The paper's features: the red, green and blue histograms of the patch around a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from attention_viewer.arrays import Array, Image, shrunk, size_of
from attention_viewer.regions.features import REPEATABLE_MATH, ClassifierOptions, Marks
from attention_viewer.regions.network import Network, Recipe

_WORKING_BOUNDS = (640, 640)
_LANES = 4
"""Hidden units that the kernel handles together: four float32 move as one complex128."""


class HistogramFeatures:
    backbone: str | None = None

    def __init__(self, options: ClassifierOptions) -> None:
        self._options = options
        inputs = 3 * options.bins
        self.recipe = Recipe(inputs, hidden=inputs // 2, steps=200, rate=0.1, decay=1e-3)

    def describe(self, image: Image) -> "HistogramImage":
        edge = self._options.patch_size // 2
        padded = cv2.copyMakeBorder(
            shrunk(image, _WORKING_BOUNDS), edge, edge, edge, edge, cv2.BORDER_REFLECT
        )
        return HistogramImage(padded, self._options.patch_size, self._options.bins)


@dataclass(frozen=True, eq=False)
class HistogramImage:
    """The image at the working size, with a mirrored margin of half a patch."""

    pixels: Array
    patch: int
    bins: int
    fingerprint = 0

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes

    def features_at(self, marks: Marks) -> Array:
        width, height = size_of(self.pixels)
        rows, columns = marks.pixels((width - self.patch + 1, height - self.patch + 1))
        return _histograms(self.pixels, rows.copy(), columns.copy(), self.patch, self.bins)

    def probability(self, network: Network, marks: Marks | None) -> Array:
        """The first layer is linear in the histogram, so it is a look-up per pixel and a box sum."""
        weights, biases, output_weights, output_bias = (
            layer * np.float32(network.slope / 2) for layer in network.layers()
        )
        spare = -network.hidden % _LANES
        red, green, blue = np.pad(weights + biases / 3, ((0, 0), (0, spare))).reshape(3, self.bins, -1)
        by_colour = (red[:, None, None] + green[:, None] + blue) / np.float32(self.patch**2)
        tables = by_colour.reshape(self.bins**3, -1).view(np.complex128).T.copy()
        output_weights = np.pad(output_weights, (0, spare)).reshape(-1, _LANES)
        by_pixel = np.tile(output_weights, (1, self.pixels.shape[1]))
        return _dense_map(self.pixels, self.patch, self.bins, tables, by_pixel, output_bias[0])


@njit(nogil=True, cache=True)
def _histograms(pixels: Array, rows: Array, columns: Array, patch: int, bins: int) -> Array:
    shares = np.zeros((len(rows), 3 * bins), np.float32)
    for point in range(len(rows)):
        for y in range(rows[point], rows[point] + patch):
            for x in range(columns[point], columns[point] + patch):
                for band in range(3):
                    shares[point, band * bins + pixels[y, x, band] * bins // 256] += 1 / patch**2
    return shares


@njit(inline="always", fastmath=REPEATABLE_MATH, error_model="numpy")
def _tanh(x: np.float32) -> np.float32:
    """A Padé approximant, within 1e-4, that the compiler can vectorise."""
    x = min(max(x, np.float32(-4.95)), np.float32(4.95))
    s = x * x
    above = np.float32(135135) + s * (np.float32(17325) + s * (np.float32(378) + s))
    below = np.float32(135135) + s * (np.float32(62370) + s * (np.float32(3150) + s * np.float32(28)))
    return x * above / below


@njit(nogil=True, cache=True, fastmath=REPEATABLE_MATH, error_model="numpy")
def _dense_map(
    pixels: Array, patch: int, bins: int, tables: Array, output_weights: Array, output_bias: np.float32
) -> Array:
    """The whole network at every pixel, a row at a time, so that all of it stays in the processor's cache."""
    height, width = pixels.shape[0] - patch + 1, pixels.shape[1] - patch + 1
    padded, groups = pixels.shape[1], len(tables)
    result = np.empty((height, width), np.float32)
    row, colours = np.empty(3 * padded, np.uint8), np.empty(padded, np.uint32)
    looked_up = np.empty(padded, np.complex128)
    recent_rows = np.zeros((groups, patch, padded * _LANES), np.float32)
    column_sums = np.zeros((groups, padded * _LANES), np.float32)
    net, votes = np.empty(width * _LANES, np.float32), np.empty(width * _LANES, np.float32)
    for y in range(pixels.shape[0]):
        for i, level in enumerate(pixels[y].ravel()):
            row[i] = np.uint16(level * bins) >> 8
        for x in range(padded):
            colours[x] = (row[3 * x] * bins + row[3 * x + 1]) * bins + row[3 * x + 2]
        votes[:] = 0
        for group in range(groups):
            table, sums, weights = tables[group], column_sums[group], output_weights[group]
            for x in range(padded):
                looked_up[x] = table[colours[x]]
            _slide_down(sums, recent_rows[group, y % patch], looked_up.view(np.float32))
            _sum_across(net, sums, patch)
            for i in range(len(net)):
                votes[i] += weights[i] * _tanh(net[i])
        if y >= patch - 1:
            out = result[y - patch + 1]
            for x in range(width):
                total = votes[4 * x] + votes[4 * x + 1] + votes[4 * x + 2] + votes[4 * x + 3]
                out[x] = np.float32(0.5) + np.float32(0.5) * _tanh(total + output_bias)
    return result


@njit(inline="always", fastmath=REPEATABLE_MATH)
def _slide_down(sums: Array, oldest: Array, newest: Array) -> None:
    for i in range(len(sums)):
        sums[i] += newest[i] - oldest[i]
        oldest[i] = newest[i]


@njit(inline="always", fastmath=REPEATABLE_MATH)
def _sum_across(net: Array, sums: Array, patch: int) -> None:
    for i in range(len(net)):
        net[i] = sums[i]
    for offset in range(1, patch, 2):
        first, second = sums[offset * _LANES :], sums[(offset + 1) * _LANES :]
        for i in range(len(net)):
            net[i] += first[i] + second[i]
