"""From a gesture to a mask: a box around an object, and a click that corrects a stored mask."""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array, Box, Image, size_of, unit_length
from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import no_progress
from attention_viewer.regions.closeup import CloseUp
from attention_viewer.regions.deep import COLOUR, IDENTITY, DeepFeatures
from attention_viewer.regions.edges import snapped
from attention_viewer.regions.features import ClassifierOptions, Marks
from attention_viewer.regions.learning import LabelledFeatures, Learner
from attention_viewer.regions.masks import Mask, around, united
from attention_viewer.regions.network import Network, Recipe, train_network
from attention_viewer.regions.tidying import without_specks

_SMALLEST_BOX = 6
_BOX_RECIPE = Recipe(inputs=COLOUR.stop, hidden=12, steps=50, rate=0.05, decay=0.04)
_BOX_ROUNDS = 4
_MOST_POINTS = 12
_CLOSE_ENOUGH = 0.93
_CLICK_REACH = 0.22
"""Half the side of what a click may change, as a share of the picture's mean side."""


def boxed(image: Image, box: Box) -> Mask:
    """The object in a box: what lies in it, and is unlike everything around it."""
    size, (width, height) = size_of(image), (box[2] - box[0], box[3] - box[1])
    if min(width, height) < _SMALLEST_BOX:
        raise AttentionViewerError("The box is too small. Drag it around the whole object.")
    close = CloseUp(image, around(box, 0.22 * math.sqrt(width * height), size))
    described, frame = close.described, Mask.of(np.ones((height, width), bool), box[:2], size)
    inside = frame.shares(close.box, size_of(described.colours)) > 0
    logits = np.where(inside, described.logits(_box_network(close, frame)) - 0.3, np.float32(-4))
    mask = close.mask(snapped(logits, described.pyramid, None) - 0.5)
    if not (mask := without_specks(Mask.of(mask.pixels(box), box[:2], size))):
        raise AttentionViewerError(
            "Nothing in the box stands out from what is around it. Click the object instead."
        )
    return mask


def _box_network(close: CloseUp, frame: Mask) -> Network:
    """As in GrabCut, the network and the object are guessed in turn, from what is odd and central."""
    cells, grid = close.described.cells.reshape(-1, COLOUR.stop).copy(), size_of(close.described.cells)
    cells[:, IDENTITY] = 0  # It is too coarse to tell the object from the rest of its box.
    corners = np.reshape(frame.box, (2, 2))
    squares = (((close.places - corners.mean(axis=0)) / np.diff(corners, axis=0) * 2) ** 2).sum(axis=1)
    outside = frame.shares(close.box, grid).ravel() < 0.5
    ground, keys = outside | (squares > 1.35), unit_length(cells)
    thing = ((1 - (keys[ground] @ keys.T).max(axis=0)) * np.exp(-1.5 * squares) * ~ground) ** 2 + 1e-12
    targets = np.repeat(np.array([1, -1], np.float32), len(cells))
    for _ in range(_BOX_ROUNDS):
        weights = np.concatenate(
            [side / (2 * side.sum() + 1e-9) for side in (thing, ground)], dtype=np.float32
        )
        examples = np.vstack([cells, cells]), targets, weights
        network = train_network(_BOX_RECIPE, 1.0, examples, np.random.default_rng(0), no_progress)[0]
        logits = network.forward(cells)[1]
        thing, ground = np.maximum(logits, 0) * ~outside + 1e-6 * thing, outside | (logits < 0)
    network.layers()[0][IDENTITY] = 0
    return network


def points_for(image: Image, mask: Mask) -> tuple[Array, Array]:
    """A few points, and which are important, that teach this mask. Each corrects the worst error."""
    described, learner = DeepFeatures().describe(image), Learner(ClassifierOptions(), 0)
    grid = size_of(described.pyramid[-1][0])
    wanted = mask.at_size(grid).pixels()
    points = [deepest(wanted)[1], deepest(~wanted)[1]]
    while len(points) < _MOST_POINTS and wanted.any() and not wanted.all():
        places = np.array(points)
        frame = LabelledFeatures.of(described, grid, places, wanted[places[:, 1], places[:, 0]], 0)
        found = described.probability(learner.network([frame], [None])[0], frame.marks) > 0.5
        depth, point = max(deepest(wanted & ~found), deepest(found & ~wanted))
        if len(points) >= 4 and (
            depth < 2 or np.sum(found & wanted) > _CLOSE_ENOUGH * np.sum(found | wanted)
        ):
            break
        points.append(point)
    places = np.array(points)
    return (places + 0.5) / grid * mask.size, wanted[places[:, 1], places[:, 0]]


def corrected(image: Image, mask: Mask, point: Array, adds: bool) -> Mask:
    """The mask with the part at `point` added or taken away: what adjoins the point, and looks like it."""
    size, (x, y) = size_of(image), np.minimum(point, np.subtract(size_of(image), 1)).astype(int).tolist()
    reach = _CLICK_REACH * math.sqrt(size[0] * size[1])
    close = CloseUp(
        image, around((x, y, x + 1, y + 1), min(reach, max(1.2 * math.sqrt(mask.area), reach / 2)), size)
    )
    described, grid, fine = close.described, size_of(close.described.cells), size_of(close.described.colours)
    marks = Marks.in_frame(np.array([[x - close.box[0], y - close.box[1]]]), np.ones(1, bool), close.extent)
    cells = unit_length(described.cells.reshape(-1, COLOUR.stop))
    likeness = cells @ unit_length(described.features_at(marks)[0])
    distances = np.linalg.norm((close.places - (x, y)) / close.extent, axis=1)
    open_side = (mask.shares(close.box, grid).ravel() < 0.5) == adds
    # What is rightly on the other side lies far from the click, or looks unlike it.
    rightly = open_side & ((distances > 0.47) | (likeness < np.quantile(likeness, 0.4)))
    if not rightly.any():
        rightly = likeness <= np.quantile(likeness, 0.1)
    seeds = (likeness > likeness.max() - 0.12) & (distances < 0.2)
    lead = (cells @ cells[seeds].T).max(axis=1) - np.sort(cells @ cells[rightly].T, axis=1)[:, -4:].mean(
        axis=1
    )
    logits = cv2.resize((15 * lead + 0.5).reshape(grid[::-1]), fine)
    logits = np.where((mask.shares(close.box, fine) < 0.5) == adds, logits, np.float32(1))
    grown = close.mask(snapped(logits, described.pyramid, marks) - 0.5).pixels(close.box)
    numbers = cv2.connectedComponents((grown & (mask.pixels(close.box) != adds)).view(np.uint8))[1]
    if not (number := numbers[y - close.box[1], x - close.box[0]]):
        return mask
    part = Mask.of(numbers == number, close.box[:2], size)
    return united([mask, part], size) if adds else _without_crumbs(mask.without([part]), part)


def _without_crumbs(mask: Mask, removed: Mask) -> Mask:
    """Taking a part away leaves slivers along its edge."""
    if not mask:
        return mask
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(mask.pixels(mask.box).view(np.uint8))
    kept = np.append(False, stats[1:, cv2.CC_STAT_AREA] > 0.15 * removed.area)
    kept[1 + stats[1:, cv2.CC_STAT_AREA].argmax()] |= mask.area > removed.area
    return Mask.of(kept.take(numbers.view(np.int32)), mask.box[:2], mask.size)


def deepest(region: Array) -> tuple[float, tuple[int, int]]:
    """The depth and (x, y) of the point furthest from the region's edge and from the picture's."""
    depths = cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    _, depth, _, (x, y) = cv2.minMaxLoc(depths)
    return depth, (x, y)
