"""Whether what the network has outlined is the thing that was taught, and not only the likeliest around.

The network only tells the object from the backgrounds that it has seen, so to it a bear is an elephant. Each
region is therefore compared with the labelled objects: it must both look like one, and be of a like class.
"""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array, size_of, unit_length
from attention_viewer.networks import load_network
from attention_viewer.regions.deep import COLOUR, IDENTITY, PARTS, DeepImage
from attention_viewer.regions.edges import snapped
from attention_viewer.regions.features import Marks
from attention_viewer.regions.network import Network

_SAYS = ((IDENTITY, 0.5), (PARTS, 0.3), (COLOUR, 0.2))
_LOOK_LENGTH = sum(part.stop - part.start for part, _ in _SAYS)
SIGNATURE_LENGTH = _LOOK_LENGTH + 256
_ALIKE = (0.39, 0.15)
"""The likeness of look, and of class, at which a region is as likely the taught thing as not."""
_DOUBT = 0.045
"""The change in likeness that changes the odds by a factor of e."""
_COMPANY = 0.1
"""Beside a region that surely is the taught thing, another may be this much less alike."""
_SPECK = 0.0006
"""As a share of the frame."""
_UNSEEN = 0.25
"""No place is more probable than this in a picture where nothing is outlined."""
_MOST_REGIONS = 48
_KINSHIP = 2.5
_PALETTE_SAY = 1.0
"""With no clicks to go by, the picture's own colours count double."""
_GROUND_STEP = 11


def looks(means: Array) -> Array:
    """From regions' mean features. The product of two is their likeness, at most 1."""
    return np.concatenate([unit_length(means[..., part], math.sqrt(say)) for part, say in _SAYS], axis=-1)


def signatures(means: Array, last: Array, shares: Array) -> Array:
    """Regions' looks and then their classes. `shares` is each one's share of each cell of `last`."""
    weights = (shares / (shares.sum(axis=1, keepdims=True) + 1e-9)).astype(np.float32)
    classes = load_network("regions_classes").run(None, {"last": last, "regions": weights})[0]
    return np.hstack([looks(means), unit_length(classes)])


def regions_of(described: DeepImage, mask: Array) -> tuple[Array, Array, Array]:
    """A map of the mask's parts by number, the numbers of all but specks, and their signatures.

    A last signature is that of the whole mask.
    """
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    areas = stats[1:, cv2.CC_STAT_AREA]
    kept = 1 + np.argsort(-areas, kind="stable")[: min(_MOST_REGIONS, np.sum(areas >= _SPECK * mask.size))]
    regions = [
        each.view(np.uint8) * np.uint8(255) for each in (*(numbers == number for number in kept), mask)
    ]
    fine, coarse = (
        np.array(
            [cv2.resize(each, grid, interpolation=cv2.INTER_AREA).ravel() for each in regions], np.float32
        )
        for grid in (size_of(described.cells), described.last.shape[:1:-1])
    )
    return numbers, kept, signatures(fine @ described.cells.reshape(-1, COLOUR.stop), described.last, coarse)


def recognised(described: DeepImage, network: Network, marks: Marks | None, taught: Array) -> Array:
    """The map of a picture on which no important point says where the object is."""
    logits = described.logits(network)
    return _verified(
        snapped(logits + _kinship(described, logits), described.pyramid, marks, _PALETTE_SAY),
        described,
        taught,
    )


def _kinship(described: DeepImage, logits: Array) -> Array:
    """How much more each place is like this very picture's sure object than like its sure background.

    Within one picture the light and the pose are the same, so this fills in what the labels did not show.
    """
    cells = described.cells.reshape(-1, COLOUR.stop)
    coarse = cv2.resize(logits, size_of(described.cells)).ravel()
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
    if not (mask := probability > 0.5).any():
        return np.minimum(probability, np.float32(_UNSEEN))
    numbers, kept, found = regions_of(described, mask)
    parts = np.s_[:, :_LOOK_LENGTH], np.s_[:, _LOOK_LENGTH:]
    leads = np.minimum(
        *(found[part] @ taught[part].T - least for part, least in zip(parts, _ALIKE, strict=True))
    ).max(axis=1)
    chances = 1 / (1 + np.exp(-np.minimum(leads[:-1] + _COMPANY, leads.max()) / _DOUBT))
    # The rim of a region that is turned down must not outshine it.
    limits = np.full(numbers.max() + 1, min(0.49, chances.max(initial=_UNSEEN)), np.float32)
    limits[kept] = chances
    return np.minimum(probability, limits[numbers])
