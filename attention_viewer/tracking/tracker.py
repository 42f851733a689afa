"""Following one individual from frame to frame, in a close-up around it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Box, Image, Size, resized, size_of
from attention_viewer.parallel import side_by_side
from attention_viewer.regions.closeup import CloseUp
from attention_viewer.regions.deep import input_size
from attention_viewer.regions.edges import neighbour_votes, rings
from attention_viewer.regions.masks import Mask, around, iou, slices
from attention_viewer.regions.tidying import without_holes
from attention_viewer.tracking.appearance import Appearance, Sighting, keys_of
from attention_viewer.tracking.extent import Extent
from attention_viewer.tracking.movement import Movement, movement_of

_MARGIN = 0.2
"""Around the object, as a share of its side."""
_LEAST_MARGIN = 16
_EDGE = 3
"""Both in pixels."""
_REMEMBER_EVERY = 3
_PINHOLES = 0.02
"""In an object that had no holes, those up to this share of it are mistakes, such as a car's windows."""
_LEAST_SHARE = 0.06
"""With less than this share of its usual area, the object is out of sight."""
_ALIKE = 0.62
_ALIKE_AGAIN = 0.68
"""The least likeness of what is taken for the object: while it is followed, and after it was hidden."""
_CLEAR = 1.8
"""The least mean logit of a part that has come into sight by itself."""
_WIDENING = 0.05
"""For each frame that the object is hidden, the search widens by this share of its side."""
_EDGE_RINGS = (rings(1, 2), rings(4, 8), rings(2))
_COLOUR_TOLERANCE = 15.0


class Found(NamedTuple):
    mask: Mask
    """Empty while the object is hidden."""
    confidence: float


class Tracker:
    def __init__(self, image: Image, mask: Mask) -> None:
        self._size, self._image = size_of(image), image
        self._velocity, self._usual_area = np.zeros(2), float(mask.area)
        self._extent = Extent(mask, _at_edge(mask))
        self._swerve = 0.0
        """The largest recent change of velocity, in pixels a frame."""
        self._whole_box = np.array(mask.box, float)
        """Where all of the object would be, seen or not."""
        self._is_solid = without_holes(mask).area == mask.area
        self.hidden_for = self._count = 0
        close = CloseUp(image, self._window(mask))
        self._last = self._last_good = Sighting(close, keys_of(close), mask)
        self._appearance = Appearance(self._last)

    @property
    def has_left(self) -> bool:
        """Whether the object was last seen crossing the picture's edge."""
        box, size = np.array(self._last.mask.box), np.array(self._size)
        leaving = ((box[:2] <= _EDGE) & (self._velocity < 0)) | (
            (box[2:] >= size - _EDGE) & (self._velocity > 0)
        )
        return self.hidden_for > 0 and bool(leaving.any())

    def step(self, image: Image) -> Found:
        self._whole_box += np.tile(self._velocity, 2)
        box, moved = self._window(self._last.mask), list[Movement]()
        width, height = input_size((box[2] - box[0], box[3] - box[1]))
        grid = width // 2, height // 2
        # The backbone and the optical flow need nothing of each other.
        close = side_by_side(
            lambda: CloseUp(image, box), lambda: moved.append(self._movement(image, box, grid))
        )
        keys, movement = keys_of(close), moved[0]
        logits, seems = self._logits(close, keys, movement)
        logits = self._own_parts(logits, close, movement.carried > 0.5, seems)
        area = float(np.mean(logits > 0) * np.prod(close.extent))
        swelling = 0 if self.hidden_for else self._extent.swelling(area)
        logits -= 8 * swelling * (1 - movement.carried)
        mask = close.mask(_snapped(logits, close.described.pyramid))
        if self._is_solid and (filled := without_holes(mask)).area < (1 + _PINHOLES) * mask.area:
            mask = filled
        share = mask.area / self._usual_area
        sighting = (
            Sighting(close, keys, mask) if share >= _LEAST_SHARE * (2 if self.hidden_for else 1) else None
        )
        likeness = self._appearance.likeness(sighting) if sighting else 0.0
        if sighting is None or likeness < (_ALIKE_AGAIN if self.hidden_for else _ALIKE):
            self.hidden_for += 1
            return Found(Mask(self._size), 0.0)
        found = logits > 0
        confidence = _confidence(iou(found, movement.carried > 0.5), iou(found, seems > 0), likeness)
        self._note(image, sighting, -movement.shift * close.extent / grid, confidence)
        # Where two have touched, the wrong one may have been followed, so the user should look.
        return Found(mask, min(confidence, round(1 - swelling, 2)))

    def _movement(self, image: Image, box: Box, grid: Size) -> Movement:
        self._appearance.catch_up()
        now, before = (
            cv2.cvtColor(resized(each[slices(box)], grid), cv2.COLOR_RGB2GRAY)
            for each in (image, self._image)
        )
        return movement_of(now, before, self._last.mask.shares(box, grid))

    def _window(self, last: Mask) -> Box:
        """Where the object was, and where it is heading."""
        boxes = np.array([last.box, self._whole_box])
        (left, top), (right, bottom) = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
        side = math.sqrt(np.prod(self._whole_box[2:] - self._whole_box[:2]))
        return around(
            (left, top, right, bottom),
            _MARGIN * side + self._reach(side) + _LEAST_MARGIN,
            self._size,
        )

    def _reach(self, side: float) -> float:
        """How far off its course a hidden object may be. One that has bounced may have done so again."""
        return self.hidden_for * max(_WIDENING * side, self._swerve)

    def _logits(self, close: CloseUp, keys: Array, movement: Movement) -> tuple[Array, Array]:
        """And the lead by its first appearance alone. A logistic regression gave the weights."""
        grid, cells = size_of(movement.carried), close.described.cells.shape[:2]
        places = close.places + (movement.shift * close.extent / grid).astype(np.float32)
        first, last = (
            cv2.resize(lead.reshape(cells), grid)
            for lead in (
                self._appearance.first.lead(keys),
                self._last_good.lead(keys) if self.hidden_for else self._last.lead(keys, places),
            )
        )
        looks = (
            0.43 * cv2.resize(close.described.logits(self._appearance.network), grid)
            + 7.7 * first
            + 4.5 * last
        )
        if self.hidden_for:
            return looks + 3.6 * np.minimum(movement.arriving, 0), first
        carried, inside = movement.carried, (movement.carried > 0.5).view(np.uint8)
        depth, distance = (cv2.distanceTransform(side, cv2.DIST_L2, 3) for side in (inside, 1 - inside))
        shape = 1.2 * carried - 3.4 * cv2.GaussianBlur(carried, (0, 0), 3)
        shape += 0.8 * np.sqrt(np.minimum(depth, 16)) - 0.15 * np.sqrt(np.minimum(distance, 99))
        moves = 1.1 * movement.keeping_up + 3.6 * movement.arriving + 1.2 * movement.staying
        return looks + shape + moves, first

    def _own_parts(self, logits: Array, close: CloseUp, carried: Array, seems: Array) -> Array:
        """A part that does not touch the carried mask is a look-alike, unless the object has lost as much."""
        count, numbers, stats, middles = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
        scale = np.divide(close.extent, size_of(logits))
        areas = stats[:, cv2.CC_STAT_AREA] * scale.prod()
        overlaps = np.bincount(numbers[carried], minlength=count)
        overlaps[0] = 0
        places, box = middles * scale + close.box[:2], self._whole_box
        away = np.linalg.norm(np.maximum(np.maximum(box[:2] - places, places - box[2:]), 0), axis=1)
        side = math.sqrt(self._usual_area)
        kept = (overlaps > 0.1 * stats[:, cv2.CC_STAT_AREA]) & (not self.hidden_for)
        kept &= (away < 0.2 * side) | (overlaps == overlaps.max())
        if kept.sum() > 1:
            fit = np.bincount(numbers.ravel(), seems.ravel()) * overlaps / stats[:, cv2.CC_STAT_AREA]
            order = np.flatnonzero(kept)[np.argsort(-fit[kept])]
            kept[order] = self._extent.together(areas[order], places[order])
        reach = self._reach(side)
        is_clear = np.bincount(numbers.ravel(), logits.ravel()) > _CLEAR * stats[:, cv2.CC_STAT_AREA]
        room = (1.5 if self.hidden_for else 1.1) * self._usual_area - areas[kept].sum()
        for number in 1 + np.argsort(away[1:], kind="stable"):
            if not kept[number] and is_clear[number] and away[number] <= reach and areas[number] <= room:
                kept[number], room = True, room - areas[number]
        return np.where(kept.take(numbers.view(np.int32)) | (numbers == 0), logits, np.float32(-3))

    def _note(self, image: Image, sighting: Sighting, velocity: Array, confidence: float) -> None:
        """A glimpse of a part teaches nothing about the whole object's size, place or look."""
        mask, self._count = sighting.mask, self._count + 1
        is_whole = mask.area > 0.75 * self._usual_area
        self._usual_area += (0.2 if is_whole else 0.03) * (mask.area - self._usual_area)
        self._extent.note(mask.area, self._usual_area, _at_edge(mask))
        if not self.hidden_for and (is_whole or _at_edge(mask)):
            if self._count > 1:
                self._swerve = max(0.98 * self._swerve, math.dist(velocity, self._velocity))
            self._velocity += (velocity - self._velocity) / min(self._count, 3)
        if is_whole:
            self._whole_box = np.array(mask.box, float)
        else:  # The whole must still hold the part.
            gaps = np.array(mask.box) - self._whole_box
            self._whole_box += np.tile(np.minimum(gaps[:2], 0) + np.maximum(gaps[2:], 0), 2)
        if is_whole and confidence > 0.15:
            self._last_good = sighting
            if self._count % _REMEMBER_EVERY == 0:
                self._appearance.remember(sighting)
        self._image, self._last, self.hidden_for = image, sighting, 0


def _at_edge(mask: Mask) -> bool:
    return min(*mask.box[:2], *np.subtract(mask.size, mask.box[2:])) <= _EDGE


def _snapped(logits: Array, pyramid: list[Array]) -> Array:
    """Each pixel leans towards its neighbours of like colour. This is gentle, or legs would wear away."""
    opinions = np.tanh(logits / 2)
    votes = sum(neighbour_votes(pyramid[1], opinions, ring, _COLOUR_TOLERANCE) for ring in _EDGE_RINGS[:2])
    logits = cv2.resize(0.7 * logits + 0.8 * votes, size_of(pyramid[2][0]))
    return logits + neighbour_votes(pyramid[2], np.tanh(logits / 2), _EDGE_RINGS[2], _COLOUR_TOLERANCE)


def _confidence(steadiness: float, familiarity: float, likeness: float) -> float:
    """Each of the three falls with the true overlap. One half stands for an IoU of about 0.8."""
    return round(float(np.clip(((steadiness + familiarity + likeness) / 3 - 0.6) / 0.4, 0, 1)), 2)
