"""Running the two appearance networks, which give the same things at different cost."""

import hashlib
import threading
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.networks import load_network
from attention_viewer.saliency.learned.views import place_terms

FEATURES = 64
_KEPT_ANSWERS = 170
"""About 40 MB. A fit looks at each photo twice, and the window again whenever a setting changes."""


class Answer(NamedTuple):
    looks: Array
    """(3, h, w): the part of the log density that belongs to things, in a photo, a design and a video."""
    priors: Array
    """(3, PLACE_TERMS): for each of those, the weights of the part that belongs to places."""
    design: float
    """The chance that the picture is a design."""
    features: Array
    """(FEATURES, ·, ·), on a coarser grid. A user's gaze is learned from these."""

    def as_still(self, design: float) -> tuple[Array, Array]:
        """Both parts. They are blended, so that two versions of a doubtful picture do not part ways."""
        shares = np.array([1 - design, design], np.float32)
        terms = place_terms(size_of(self.looks[0]))
        return np.tensordot(shares, self.looks[:2], 1), np.tensordot(shares @ self.priors[:2], terms, 1)


def small_answer(view: Image) -> Answer:
    return _run("saliency_small", view)


@cached(
    LRUCache(_KEPT_ANSWERS),
    key=lambda view: (view.shape, hashlib.sha256(view.tobytes()).digest()),
    condition=threading.Condition(),
)
def large_answer(view: Image) -> Answer:
    answer = _run("saliency_large", view)
    return answer._replace(features=answer.features.astype(np.float16))


def _run(network: str, view: Image) -> Answer:
    looks, priors, design, features = (
        each[0] for each in load_network(network).run(None, {"view": view[None]})
    )
    return Answer(looks, priors, float(design), features)
