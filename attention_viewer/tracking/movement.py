"""What the movement between two frames says about where the object is now."""

from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, length, size_of
from attention_viewer.saliency.flow import coordinates

_SAMPLES = np.s_[::4, ::4]
_FAINT = 6.0
"""A change of this many grey levels is as likely noise as not."""


class Movement(NamedTuple):
    """Maps over a close-up."""

    carried: Array
    """The earlier mask, moved with the optical flow."""
    shift: Array
    """(2,): from the object to where it was, in these maps' pixels."""
    keeping_up: Array
    """Positive where a place moves against the background as the object does."""
    arriving: Array
    """Positive where something has covered the background."""
    staying: Array
    """Where nothing has changed against the background: positive if the object was there, or else negative.
    """


def movement_of(now: Array, before: Array, mask: Array) -> Movement:
    """From two grey pictures, and the share of each of the earlier one's pixels that the object held."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    estimator.setFinestScale(0)
    flow, pixels = estimator.calc(now, before, None), coordinates(size_of(now))  # type: ignore[call-overload]

    def warped(values: Array, shifts: Array) -> Array:
        return cv2.remap(values, pixels + shifts, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    carried = warped(mask, flow)
    inside, nothing = carried > 0.5, np.zeros_like(carried)
    if not inside.any() or inside.all():
        return Movement(carried, np.zeros(2, np.float32), nothing, nothing, nothing)
    ground = _ground_flow(pixels, flow, inside)
    apart = length(*cv2.split(flow - ground))
    own, usual = (float(np.median(apart[side][::3])) for side in (inside, ~inside))
    # Each cue counts only as far as it tells the object from the rest in this very pair of frames.
    keeping_up = (np.minimum(apart / (own + 0.2), 1) - 0.5) * max((own - usual) / (own + 1), 0)
    change: Array = cv2.blur(cv2.absdiff(now, warped(before, ground)).astype(np.float32), (3, 3))
    change /= change + _FAINT
    trust = min(max(4 * float(change[inside].mean() - change[~inside].mean()), 0), 1)
    was = warped(mask, ground)
    arriving, staying = trust * (1 - was) * (change - 0.5), trust * (2 * was - 1) * (1 - change)
    return Movement(carried, np.median(flow[inside][::3], axis=0), keeping_up, arriving, staying)


def _ground_flow(pixels: Array, flow: Array, inside: Array) -> Array:
    """The flow of the one plane that best fits the background."""
    clear = cv2.dilate(inside.view(np.uint8), np.ones((7, 7), np.uint8))[_SAMPLES] == 0
    points, plane = pixels[_SAMPLES][clear], None
    if len(points) > 10:
        plane = cv2.estimateAffine2D(
            points, points + flow[_SAMPLES][clear], ransacReprojThreshold=0.5, maxIters=60, refineIters=2
        )[0]
    return np.zeros_like(flow) if plane is None else cv2.transform(pixels, plane - np.eye(2, 3))
