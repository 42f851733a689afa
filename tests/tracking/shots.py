"""Shots whose objects are known."""

import cv2
import numpy as np

from tests.regions.pictures import disc

SIZE = (240, 160)


def _texture(seed, colour, contrast):
    grain = np.random.default_rng(seed).normal(0, contrast, (20, 30, 3))
    return (cv2.resize(grain, SIZE, interpolation=cv2.INTER_CUBIC) + colour).clip(0, 255).astype(np.uint8)


GROUND, SKIN, OTHER_GROUND = (
    _texture(0, (70, 130, 80), 14),
    _texture(1, (210, 60, 50), 22),
    _texture(2, (90, 90, 150), 50),
)


def ball(x, y=80):
    return disc((int(x), int(y)), 18, SIZE)


def picture(*places, ground=GROUND):
    """Balls that are all alike."""
    image = ground.copy()
    for x, y in places:
        image[ball(x, y)] = np.roll(SKIN, (int(y), int(x)), (0, 1))[ball(x, y)]
    return image
