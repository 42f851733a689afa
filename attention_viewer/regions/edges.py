"""From the network's coarse answer to a map that follows the picture's edges and honours its clicks.

This is mean-field inference in a conditional random field, from coarse to fine: each pixel leans towards
the neighbours whose colour is like its own.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.regions.features import REPEATABLE_MATH, Marks

_CHROMA_GAIN = 2.0
_COLOUR_TOLERANCE = 15.0
_SUREST_LOGIT = 4.0
_LEAST_SUPPORT = 0.4
_PALETTE_BINS = 16
_CLICK_SAY = 3.0
_CLICK_REACH = 0.15
"""As a share of the frame's mean side."""
_CLICK_TOLERANCE = 30.0
_MOST_CLICKS = 128
_PIN_LOGIT = 12.0


def rings(*radii: int) -> Array:
    """Eight (row, column) offsets at each radius. Every other ring is turned by half a step."""
    angles = (np.arange(8) + np.arange(len(radii))[:, None] % 2 / 2) * (np.pi / 4)
    offsets = np.array(radii)[:, None, None] * np.stack([np.sin(angles), np.cos(angles)], axis=2)
    return offsets.round().astype(np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class _Level:
    neighbours: Array
    rounds: int
    own_say: float
    neighbours_say: float
    pin_radius: float


_LEVELS = (
    _Level(rings(1, 3, 6), rounds=2, own_say=1.0, neighbours_say=6.0, pin_radius=0.5),
    _Level(rings(2, 5), rounds=2, own_say=0.5, neighbours_say=5.0, pin_radius=0.8),
    _Level(rings(2), rounds=1, own_say=0.4, neighbours_say=4.0, pin_radius=1.2),
)


def colour_pyramid(view: Image) -> list[Array]:
    """Centred luma and chroma as float32 (3, h, w), at a quarter, a half and the whole of the size."""
    planes = np.array(cv2.split(cv2.cvtColor(view, cv2.COLOR_RGB2YCrCb)), np.float32)
    planes -= 128
    planes[1:] *= _CHROMA_GAIN
    pyramid: list[Array] = [planes]
    for _ in _LEVELS[1:]:
        _, height, width = pyramid[0].shape
        half = cv2.resize(pyramid[0].reshape(-1, width), (width // 2, 3 * height // 2))
        pyramid.insert(0, half.reshape(3, height // 2, -1))
    return pyramid


def snapped(logits: Array, pyramid: list[Array], marks: Marks | None, palette_say: float = 0.5) -> Array:
    """The probability at the pyramid's finest level, from logits at its coarsest.

    The field is sure of everything, so it only chooses each pixel's side. The network says how surely.
    """
    logits = np.clip(logits, -_SUREST_LOGIT, _SUREST_LOGIT)
    if marks is not None:
        logits += _CLICK_SAY * _click_votes(pyramid[0], marks)
    sides = _sides(logits + palette_say * _palette_logits(pyramid[0], logits), pyramid, marks)
    support: Array = cv2.resize(logits, size_of(sides))
    support *= sides
    support.clip(0, None, out=support)
    support += _LEAST_SUPPORT
    return 0.5 + 0.5 * np.tanh(0.6 * sides * support)


def _sides(logits: Array, pyramid: list[Array], marks: Marks | None) -> Array:
    """From −1 for background to 1 for object."""
    for colours, level in zip(pyramid, _LEVELS, strict=True):
        logits = cv2.resize(logits, size_of(colours[0]))
        if marks is not None:
            logits = _pinned(logits, marks, level.pin_radius)
        own = level.own_say * logits
        for _ in range(level.rounds):
            votes = neighbour_votes(colours, np.tanh(logits / 2), level.neighbours, _COLOUR_TOLERANCE)
            logits = own + level.neighbours_say * votes
    return np.tanh(logits / 2)


def _palette_logits(colours: Array, logits: Array) -> Array:
    """How much more each colour belongs to this picture's likely object than to its background."""
    bins = np.clip((colours + 128) * (_PALETTE_BINS / 256), 0, _PALETTE_BINS - 1).astype(np.intp)
    cells = (bins[0] * _PALETTE_BINS + bins[1]) * _PALETTE_BINS + bins[2]
    inside = 0.5 + 0.5 * np.tanh(logits.ravel() / 2)
    counts = np.array([np.bincount(cells.ravel(), mass, _PALETTE_BINS**3) for mass in (inside, 1 - inside)])
    distances = np.subtract.outer(range(_PALETTE_BINS), range(_PALETTE_BINS))
    blur = 0.79 * np.exp(-2.0 * distances**2)
    counts = blur @ counts.reshape(2, -1, _PALETTE_BINS, _PALETTE_BINS) @ blur
    object_counts, ground_counts = (blur @ counts.reshape(2, _PALETTE_BINS, -1)).reshape(2, -1) + 1
    odds = object_counts / ground_counts * (ground_counts.sum() / object_counts.sum()) ** 0.75
    return np.clip(np.log(odds.astype(np.float32)), -_SUREST_LOGIT, _SUREST_LOGIT)[cells]


def _click_votes(colours: Array, marks: Marks) -> Array:
    """−1 to 1: the labels of the clicks that are near in both place and colour."""
    _, height, width = colours.shape
    places = np.indices((height, width), np.float32) / (_CLICK_REACH * math.sqrt(height * width))
    cells = np.concatenate([places, colours / _CLICK_TOLERANCE])
    clicked = np.ravel_multi_index(marks.pixels((width, height)), (height, width))
    kinds = [np.unique(clicked[kind]) for kind in (marks.important, ~marks.important)]
    important, saccade = (kind[:: 1 + len(kind) // _MOST_CLICKS] for kind in kinds)
    cells = cells.reshape(len(cells), -1)
    clicks, half_squares = np.concatenate([important, saccade]), (cells * cells).sum(axis=0) / 2
    nearness = cells[:, clicks].T @ cells
    nearness -= half_squares
    nearness -= half_squares[clicks, None]
    # The floor keeps the results out of the denormal range, where arithmetic is many times slower.
    np.exp(np.maximum(nearness, -30, out=nearness), out=nearness)
    towards, against = (part.sum(axis=0) for part in np.split(nearness, [len(important)]))
    return ((towards - against) / np.maximum(towards + against, 1)).reshape(height, width)


def _pinned(logits: Array, marks: Marks, radius: float) -> Array:
    """The logits, with a small spot around each click forced to its label."""
    spots = np.zeros_like(logits)
    np.add.at(spots, marks.pixels(size_of(logits)), np.where(marks.important, np.float32(1), np.float32(-1)))
    pull = np.clip(cv2.GaussianBlur(np.sign(spots), (0, 0), radius) * (2 * np.pi * radius**2), -1, 1)
    return logits * (1 - np.abs(pull)) + _PIN_LOGIT * pull


@njit(nogil=True, cache=True, fastmath=REPEATABLE_MATH, error_model="numpy")
def neighbour_votes(colours: Array, opinions: Array, neighbours: Array, tolerance: float) -> Array:
    """The mean of the neighbours' opinions, each weighted by how alike its colour is."""
    height, width = opinions.shape
    votes = np.zeros((height, width), np.float32)
    weights = np.empty(width, np.float32)
    one, steepness = np.float32(1), np.float32(1 / tolerance**2)
    for y in range(height):
        weights[:] = 0
        for index in range(len(neighbours)):
            row, shift = min(max(y + neighbours[index, 0], 0), height - 1), neighbours[index, 1]
            here, there = max(0, -shift), max(0, shift)
            luma, red, blue = colours[0, y, here:], colours[1, y, here:], colours[2, y, here:]
            its_luma, its_red = colours[0, row, there:], colours[1, row, there:]
            its_blue, opinion = colours[2, row, there:], opinions[row, there:]
            vote_sum, weight_sum = votes[y, here:], weights[here:]
            for x in range(width - abs(shift)):
                gap = (luma[x] - its_luma[x]) ** 2 + (red[x] - its_red[x]) ** 2 + (blue[x] - its_blue[x]) ** 2
                weight = one / (one + steepness * gap) ** 2
                vote_sum[x] += weight * opinion[x]
                weight_sum[x] += weight
        for x in range(width):
            votes[y, x] /= weights[x]
    return votes
