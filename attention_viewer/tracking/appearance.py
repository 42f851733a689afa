"""What the tracker remembers of how its object and that object's surroundings look."""

import math
from collections import deque

import cv2
import numpy as np

from attention_viewer.arrays import Array, size_of, unit_length
from attention_viewer.parallel import no_progress
from attention_viewer.regions.closeup import CloseUp
from attention_viewer.regions.deep import COLOUR, IDENTITY, MEANING, TEXTURE
from attention_viewer.regions.features import Marks
from attention_viewer.regions.masks import Mask
from attention_viewer.regions.network import Recipe, train_network
from attention_viewer.regions.presence import looks

_RECIPE = Recipe(inputs=COLOUR.stop, hidden=12, steps=60, rate=0.05, decay=0.005)
_SAMPLES = 1500
_REMEMBERED = 5
_SAYS = np.ones(COLOUR.stop, np.float32)
_SAYS[MEANING], _SAYS[TEXTURE], _SAYS[IDENTITY], _SAYS[COLOUR] = 0.8, 1.5, 0.6, 1.3
"""For matching cells within one shot, where fine features tell more than broad ones."""
_LOCALITY = 0.25
"""A match loses half the square of this for each of the object's sides that it lies away."""


def keys_of(close: CloseUp) -> Array:
    """(cells, features), of unit length."""
    return unit_length(close.described.cells.reshape(-1, COLOUR.stop) * _SAYS)


class Sighting:
    """The object in one frame."""

    def __init__(self, close: CloseUp, keys: Array, mask: Mask) -> None:
        self.close, self.mask = close, mask
        shares = mask.shares(close.box, size_of(close.described.cells)).ravel()
        inside = (shares >= min(0.5, shares.max())).reshape(close.described.cells.shape[:2])
        # Away from the outline neighbours are alike, so a quarter of them will do for matching.
        kept = cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        kept[::2, ::2] = True
        self._keys, self._places, self._inside = keys[kept.ravel()], close.places[kept.ravel()], inside[kept]
        self.look = looks(shares @ close.described.cells.reshape(len(shares), -1))

    def lead(self, keys: Array, places: Array | None = None) -> Array:
        """How much better each cell matches the object than its surroundings.

        With `places`, where each cell would have been in this frame, near matches count for more.
        """
        own = self._keys
        if places is not None:
            middle, scale = np.array(self.mask.box[:2], np.float32), _LOCALITY / math.sqrt(self.mask.area)
            here, there = (self._places - middle) * scale, (places - middle) * scale
            own = np.hstack([own, here, -0.5 * (here * here).sum(axis=1, keepdims=True)])
            keys = np.hstack([keys, there, np.ones_like(there[:, :1])], dtype=np.float32)
        inside, outside = (own[side] @ keys.T for side in (self._inside, ~self._inside))
        return inside.max(axis=0) - (outside.max(axis=0) if len(outside) else 0.5)

    def examples(self) -> tuple[Array, Array]:
        """Features and targets, drawn mostly near the outline."""
        described = self.close.described
        shares = self.mask.shares(self.close.box, grid := size_of(described.colours))
        edge = cv2.GaussianBlur(shares, (0, 0), 3)
        sums = np.cumsum(0.15 + 4 * edge * (1 - edge) + 0.2 * shares, dtype=float)
        rows, columns = np.divmod(
            sums.searchsorted((np.arange(_SAMPLES) + 0.5) * sums[-1] / _SAMPLES), grid[0]
        )
        marks = Marks.in_frame(np.column_stack([columns, rows]), shares[rows, columns] > 0.5, grid)
        return described.features_at(marks), 2 * shares[rows, columns] - 1


class Appearance:
    """The paper's network, trained again and again on the first sighting and the latest good ones."""

    def __init__(self, first: Sighting) -> None:
        self.first, self._first_examples = first, first.examples()
        self._later: deque[tuple[Array, Array, Array]] = deque(maxlen=_REMEMBERED)
        self._unlearned: Sighting | None = None
        self._train()

    def remember(self, sighting: Sighting) -> None:
        self._unlearned = sighting

    def catch_up(self) -> None:
        """Learn what was last remembered. This is left for a moment when a core is free."""
        if sighting := self._unlearned:
            self._unlearned = None
            self._later.append((*sighting.examples(), sighting.look))
            self._train()

    def likeness(self, sighting: Sighting) -> float:
        """To the object as it has been seen, at most 1."""
        known = [self.first.look, *(each[2] for each in self._later)]
        return float((np.array(known) @ sighting.look).max())

    def _train(self) -> None:
        parts = [self._first_examples, *(each[:2] for each in self._later)]
        features, targets = (np.concatenate(column) for column in zip(*parts, strict=True))
        weights = np.ones(len(targets), np.float32)
        weights[:_SAMPLES] = max(1, len(parts) / 2)  # Only the first mask is certain.
        examples, random = (features, targets, weights / weights.sum()), np.random.default_rng(0)
        self.network = train_network(_RECIPE, 1.0, examples, random, no_progress)[0]
