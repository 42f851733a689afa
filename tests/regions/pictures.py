"""Pictures whose object is known."""

import cv2
import numpy as np

from attention_viewer.regions import LabelledFrame

SIZE = (200, 150)
IMPORTANT = [(60, 70), (45, 60), (75, 85)]
SACCADE = [(150, 30), (170, 120), (15, 15), (110, 135)]


def disc(centre=(60, 70), radius=30, size=SIZE):
    mask = np.zeros(size[::-1], np.uint8)
    return cv2.circle(mask, centre, radius, 1, -1).astype(bool)


def painted(mask, colour=(210, 50, 40)):
    """The colour on green grass."""
    grain = np.random.default_rng(0).integers(-15, 16, (*mask.shape, 3))
    return (np.where(mask[..., None], colour, (60, 130, 70)) + grain).clip(0, 255).astype(np.uint8)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def labelled(image, important=IMPORTANT, saccade=SACCADE, *, key=0, strokes=None, loads=None):
    def load():
        if loads is not None:
            loads.append(key)
        return image

    points = np.array([*important, *saccade], float).reshape(-1, 2)
    numbers = np.arange(len(points))
    strokes = numbers if strokes is None else np.array(strokes)
    return LabelledFrame(key, load, points, numbers < len(important), strokes)
