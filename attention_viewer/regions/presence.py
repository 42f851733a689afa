"""Whether what the network has outlined is the thing that was taught, and not only the likeliest around.

The network only tells the object from the backgrounds that it has seen, so to it a bear is an elephant. Each
region's mean features are therefore compared with those of the labelled objects.
"""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array, size_of, unit_length
from attention_viewer.regions.deep import COLOUR, IDENTITY, PARTS, DeepImage
from attention_viewer.regions.edges import snapped
from attention_viewer.regions.features import Marks
from attention_viewer.regions.network import Network

_SAYS = ((IDENTITY, 0.5), (PARTS, 0.3), (COLOUR, 0.2))
SIGNATURE_LENGTH = sum(part.stop - part.start for part, _ in _SAYS)
_ALIKE = 0.46
"""The likeness at which a region is as likely the taught thing as not."""
_COMPANY = 0.1
"""Beside a region that surely is, another may be this much less alike."""
_DOUBT = 0.05
"""The change in likeness that changes the odds by a factor of e."""
_SPECK = 0.0006
"""As a share of the frame."""
_MOST_REGIONS = 48
_KINSHIP = 2.5
_GROUND_STEP = 11


def signatures(means: Array) -> Array:
    """From regions' mean features. The product of two is their likeness, at most 1."""
    return np.concatenate([unit_length(means[..., part], math.sqrt(say)) for part, say in _SAYS], axis=-1)


def regions_of(described: DeepImage, mask: Array) -> tuple[Array, Array, Array]:
    """A map of the mask's connected parts by number, the numbers of all but specks, and their signatures."""
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    areas = stats[1:, cv2.CC_STAT_AREA]
    kept = 1 + np.argsort(-areas, kind="stable")[: min(_MOST_REGIONS, np.sum(areas >= _SPECK * mask.size))]
    cells = described.cells.reshape(-1, COLOUR.stop)
    shares = np.zeros((len(kept), len(cells)), np.float32)
    for row, number in zip(shares, kept, strict=True):
        inside = (numbers == number).view(np.uint8) * np.uint8(255)
        row[:] = cv2.resize(inside, size_of(described.cells), interpolation=cv2.INTER_AREA).ravel()
    return numbers, kept, signatures(shares @ cells)


def recognised(described: DeepImage, network: Network, marks: Marks | None, taught: Array) -> Array:
    """The map of a picture on which no important point says where the object is."""
    logits = described.logits(network)
    return _verified(
        snapped(logits + _kinship(described, logits), described.pyramid, marks), described, taught
    )


def _kinship(described: DeepImage, logits: Array) -> Array:
    """How much more each place is like this very picture's sure object than like its sure background.

    Within one picture the light and the pose are the same, so this fills in what the labels did not show.
    """
    cells, coarse = (
        described.cells.reshape(-1, COLOUR.stop),
        cv2.resize(logits, size_of(described.cells)).ravel(),
    )
    weights, ground = np.maximum(np.tanh(coarse / 2), 0) ** 2, np.flatnonzero(coarse < -1)[::_GROUND_STEP]
    if weights.sum() < 0.2 or len(ground) < 3:
        return np.zeros_like(logits)
    cells = unit_length(cells - cells.mean(axis=0) / 2)
    lead = cells @ unit_length(weights @ cells) - np.sort(cells @ cells[ground].T, axis=1)[:, -3:].mean(
        axis=1
    )
    return _KINSHIP * cv2.resize(lead.reshape(described.cells.shape[:2]), size_of(logits))


def _verified(probability: Array, described: DeepImage, taught: Array) -> Array:
    """The map, with no region more probable than that it is one of the `taught` signatures."""
    numbers, kept, found = regions_of(described, probability > 0.5)
    likeness = (found @ taught.T).max(axis=1)
    best = likeness.max(initial=0)
    chances = 1 / (1 + np.exp((_ALIKE - np.minimum(likeness + _COMPANY, best)) / _DOUBT))
    # The rim of a region that is turned down must not outshine it.
    limits = np.full(numbers.max() + 1, min(0.49, chances.max(initial=0.25)), np.float32)
    limits[kept] = chances
    return np.minimum(probability, limits[numbers])
