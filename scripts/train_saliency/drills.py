"""Generated displays, labelled by rule: the odd one out, or the one that moves, draws most of the gaze.

The recordings hold no such displays, and without them the networks barely respond to pop-out.
"""

import cv2
import numpy as np
from scipy.special import softmax

from attention_viewer.arrays import Array, Image, resized, size_of
from attention_viewer.saliency.learned.answers import small_answer
from attention_viewer.saliency.learned.views import small_view

from .data import Clip, Example

_SIZE = (448, 288)
_VIEWERS = 200
_ODD_SHARE = 0.55
_FRAMES = 24
_INTERVAL = 1 / 30


def odd_one_out(rng: np.random.Generator) -> Example:
    """Like items of which one differs in colour, tilt or size; now and then an empty picture."""
    ground, colour, other = _distinct_colours(rng)
    image = np.full((_SIZE[1], _SIZE[0], 3), ground, np.uint8)
    if rng.random() < 0.15:
        image[:] = (0, 255, ground)[rng.integers(3)]
        return Example(image, rng.normal(0.5, 0.22, (10 * _VIEWERS, 2)))
    centres, radius = _layout(rng)
    kind = rng.choice(["colour", "tilt", "size"], p=[0.6, 0.3, 0.1])
    slimness = rng.uniform(0.15, 0.35) if kind == "tilt" else rng.choice([1, rng.uniform(0.2, 1)])
    axes, tilt, is_round = radius * np.array([1, slimness]), rng.integers(4) * 45.0, rng.random() < 0.5
    for centre in centres[1:]:
        _draw(image, centre, axes * (0.55 if kind == "size" else 1), tilt, colour, is_round)
    turn = rng.uniform(40, 140) if kind == "tilt" else 0
    _draw(image, centres[0], axes, tilt + turn, other if kind == "colour" else colour, is_round)
    return Example(image, _gaze(centres[0], radius, _central_choice(centres, rng), rng))


def lone_mover(scenery: list[Example], rng: np.random.Generator) -> Clip:
    """One of many like items moves, on a plain ground or over a blurred photo that may pan."""
    ground, colour, _ = _distinct_colours(rng)
    wide = 2 * _SIZE[0], _SIZE[1]
    backdrop = np.full((wide[1], wide[0], 3), ground, np.uint8)
    pan = 0
    if rng.random() < 0.5:
        photo = resized(scenery[rng.integers(len(scenery))].image, wide)
        backdrop, pan = cv2.GaussianBlur(photo, (0, 0), 3), int(rng.integers(3))
    centres, radius = _layout(rng)
    axes = radius * np.array([1, rng.uniform(0.4, 1)])
    for centre in centres[1:]:
        _draw(backdrop, centre, axes, 0, colour, is_round=True)
    velocity = (np.array(_SIZE) / 2 - centres[0]) + rng.normal(0, 60, 2)
    velocity *= rng.uniform(0.7, 3.5) / np.hypot(*velocity)
    frames = []
    for index in range(_FRAMES):
        image = backdrop[:, pan * index : pan * index + _SIZE[0]].copy()
        mover = centres[0] + index * velocity
        _draw(image, mover, axes, 0, colour, is_round=True)
        others = _central_choice(centres - (pan * index, 0), rng)
        frames.append(Example(image, _gaze(mover, radius, others, rng)))
    return Clip("lone mover", frames, _INTERVAL)


def distant_mover(scenery: list[Example], rng: np.random.Generator) -> Clip:
    """One small figure crosses a photo that stands still. Whoever misses it views the photo as usual."""
    backdrop = resized(scenery[rng.integers(len(scenery))].image, _SIZE)
    logs = sum(small_answer(small_view(backdrop)).as_still(design=0))
    cells = rng.choice(logs.size, _VIEWERS, p=softmax(logs.ravel().astype(float)))
    others = (np.column_stack(np.unravel_index(cells, logs.shape)[::-1]) + 0.5) / size_of(logs) * _SIZE
    start, axes = rng.uniform(0.15, 0.85, 2) * _SIZE, rng.uniform(3, 8) * np.array([rng.uniform(0.4, 1), 1])
    velocity = rng.normal(0, (1, 0.4))
    velocity *= rng.uniform(0.15, 1) / np.hypot(*velocity)
    colour = (backdrop[int(start[1]), int(start[0])] + rng.uniform(70, 186) + rng.normal(0, 10, 3)) % 256
    frames = []
    for index in range(_FRAMES):
        _draw(image := backdrop.copy(), mover := start + index * velocity, axes, 0, colour, is_round=True)
        frames.append(Example(image, _gaze(mover, axes[1], others, rng)))
    return Clip("distant mover", frames, _INTERVAL)


def _distinct_colours(rng: np.random.Generator) -> Array:
    """A muted ground and two item colours, all easy to tell apart."""
    while True:
        colours = rng.uniform(0, 255, (3, 3))
        colours[0] = 0.25 * colours[0] + 0.75 * rng.choice([0, 128, 255, rng.uniform(0, 255)])
        if np.linalg.norm(colours - np.roll(colours, 1, axis=0), axis=1).min() > 110:
            return colours


def _layout(rng: np.random.Generator) -> tuple[Array, float]:
    """The centres of a jittered grid, in random order, and a radius that fits."""
    columns = int(rng.integers(4, 12))
    rows = max(3, round(columns * _SIZE[1] / _SIZE[0]))
    cells = np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).reshape(-1, 2) + 0.5
    cells += rng.uniform(-1, 1, cells.shape) * rng.choice([0, 0.15])
    spread = rng.uniform(0.8, 0.98)
    centres = (0.5 + spread * (cells / (columns, rows) - 0.5)) * _SIZE
    return rng.permutation(centres), rng.uniform(0.2, 0.36) * spread * _SIZE[0] / columns


def _draw(image: Image, centre: Array, axes: Array, tilt: float, colour: Array, is_round: bool) -> None:
    box = tuple(centre), tuple(2 * axes), float(tilt)
    if is_round:
        cv2.ellipse(image, box, colour.tolist(), cv2.FILLED, cv2.LINE_AA)
    else:
        cv2.fillConvexPoly(image, np.rint(cv2.boxPoints(box)).astype(np.int32), colour.tolist(), cv2.LINE_AA)


def _central_choice(centres: Array, rng: np.random.Generator) -> Array:
    weights = np.exp(-0.5 * (((centres / _SIZE - 0.5) / 0.25) ** 2).sum(axis=1))
    return rng.choice(centres, _VIEWERS, p=weights / weights.sum())


def _gaze(odd: Array, radius: float, others: Array, rng: np.random.Generator) -> Array:
    looked_at = np.where(rng.random((_VIEWERS, 1)) < _ODD_SHARE, odd, others)
    return (looked_at + rng.normal(0, 3 + radius / 3, looked_at.shape)) / _SIZE
