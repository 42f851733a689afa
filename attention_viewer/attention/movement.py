"""How a viewer's gaze moves in one tick. The sampler, the density and the fit all take their rules from here.

Kimura's step (section 2.3) is p(x, u | x', u') ∝ p(x) Φ(u | u') K_u(x − x'), with p the target density, u
the state (0 passive, 1 active) and K_u a ring. So a passive viewer turns active with the odds Φ₀₁/Φ₀₀ · R,
where R = (K₁ * p) / (K₀ * p) weighs what is elsewhere against what is here, and lands in proportion to p K₁.

Ours multiplies those odds by terms for the fixation's age, the viewer's pace and events, and the landing
weights by terms for direction and memory. With all of them neutral, the step is the paper's.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, length
from attention_viewer.attention.peak import squared_eccentricity
from attention_viewer.settings import Settings
from attention_viewer.units import CELLS, TICK

NODE_SPACING = 5
DRIFT_REACH = 4
"""Both in cells."""
OLDEST = 90
"""In ticks. An older fixation counts as this old."""
REMEMBERED = 8
"""How many fixations before the present one a viewer remembers."""
TURNS = 64

_USUAL_AGE = 0.12
"""`to_active` is the chance for a fixation of this many seconds."""
_RETURN_WIDTH = 0.02
_CORRECTION_WIDTH = 0.017
_YOUNG = 0.1
_BRISK = 0.25
"""A speed of pursuit, in cells a tick, that needs half as many catch-up saccades as the fastest."""
_FIRST_GLANCE = 0.3
"""The seconds for which an onset draws saccades to the middle."""
_TYPICAL_AGE = 5
_FARTHEST_MEMORY = 40
"""In cells."""


class Landing(NamedTuple):
    """The factors in a landing place's weight, as tables that compiled code can read."""

    steps: Array
    """(2h − 1, 2w − 1, 4), by the offset from the start: K₁, the unit vector, and the nearness."""
    corrections: Array
    """By the age of the fixation that ends: how much more the nearest places weigh."""
    turns: Array
    """By that age, and the cosine between this saccade and the one before, from −1 to 1."""
    memory: Array
    """(squared distances, 2) from an earlier fixation: the inhibition, and the pull back."""
    fading: Array
    """How much each earlier fixation counts, newest first."""
    starts_freely: bool
    """Whether a viewer's first saccade after an onset ignores the ring. Nobody chose where it starts."""


def landing_for(shape: tuple[int, ...], settings: Settings) -> Landing:
    distance, across, down = _offsets(shape)
    level = 2 * across**2 - 1  # The cosine of twice the angle to the horizontal.
    kernel = _ring(distance, settings.active_radius, settings.active_width, settings.active_skew)
    kernel *= np.exp(
        (distance > 0) * (settings.horizontal_bias * level + settings.axis_bias * (2 * level**2 - 1))
    )
    kernel = (1 - settings.far_share) * kernel / kernel.sum() + settings.far_share / math.prod(shape)
    cosines, squares = np.linspace(-1, 1, TURNS), np.arange(_FARTHEST_MEMORY**2 + 1)
    # A very short fixation often only interrupts a saccade, which then goes a little further.
    youth = np.exp(-np.arange(OLDEST + 1) * TICK / _YOUNG)
    straight = (
        settings.momentum * np.maximum(cosines, 0) ** 4 + settings.reversal * np.minimum(cosines, 0) ** 4
    )
    turns = np.exp(straight + settings.follow_through * np.outer(youth, cosines))
    nearness = np.exp(-np.minimum((distance / (_CORRECTION_WIDTH * CELLS)) ** 2 / 2, 50))
    memory = [
        strength * np.exp(-squares / (2 * (width * CELLS) ** 2)) * (squares < squares[-1])
        for strength, width in _memory_terms(settings)
    ]
    tables = (
        np.dstack([kernel, across, down, nearness]),
        settings.refixation + settings.correction * youth,
        turns,
        np.column_stack(memory),
        settings.memory ** np.arange(REMEMBERED),
    )
    steps, corrections, turns, pulls, fading = (
        np.where(np.abs(table) < 1e-20, 0, table).astype(np.float32) for table in tables
    )
    return Landing(steps, corrections, turns, pulls, fading, not settings.takes_papers_step)


def age_odds(settings: Settings) -> Array:
    """The odds of ending a fixation, by its age in ticks from 1. They rise at first, and then slowly fall."""

    def shape(age: Array | float) -> Array:
        rise = np.logaddexp(0, (1 - age / settings.hold_time) * 6) / 6
        return -settings.hold_strength * rise - settings.absorption * np.log(
            np.maximum(age / settings.hold_time, 1)
        )

    logs = shape(np.arange(1, OLDEST + 1) * TICK) - shape(_USUAL_AGE)
    return settings.to_active / (1 - settings.to_active) * np.exp(logs)


def urge(
    settings: Settings, lure: Array, shortfall: Array, speed: Array, since_onset: Array | float
) -> Array:
    """The log of the factor by which the picture raises those odds. `lure` is log R."""
    haste = settings.onset_haste * _onset(settings, since_onset)
    chase = settings.catch_up * speed / (speed + _BRISK)
    return settings.pull * lure - settings.alertness * shortfall + chase + haste


def aim(
    settings: Settings,
    log_target: Array,
    shortfall: Array,
    crowding: Array,
    eccentricity: Array,
    since_onset: Array | float,
) -> Array:
    """The log of what saccades aim at. At an onset they favour the strongest places and the middle."""
    centring = settings.onset_centre * math.e ** (-since_onset / _FIRST_GLANCE)
    return (
        (1 + settings.onset_focus * _onset(settings, since_onset)) * log_target
        + settings.novelty * shortfall
        - settings.isolation * crowding
        - centring * eccentricity
    )


def _onset(settings: Settings, seconds: Array | float) -> Array | float:
    """1 as viewers first see a picture, and towards 0 once they know it."""
    return math.e ** (-seconds / settings.onset_time)


def _memory_terms(settings: Settings) -> list[tuple[float, float]]:
    """The strength and width of the inhibition, and of the pull back."""
    return [(settings.inhibition, settings.inhibition_width), (settings.return_pull, _RETURN_WIDTH)]


def _gaussian(side: int, width: float) -> Array:
    exponent = np.subtract.outer(*[np.arange(side)] * 2) ** 2 / (2 * (width * CELLS) ** 2)
    return np.where(exponent < 12, np.exp(-exponent), 0).astype(np.float32)  # Tiny numbers slow a product.


def _ring(distance: Array, radius: float, width: float, skew: float = 0) -> Array:
    """A Gaussian ring. Skew stretches its outer side, and at 1 the ring is log-normal."""
    reach, power = (distance / CELLS + width) / (radius + width), 1 - skew
    gap = (reach**power - 1) / power if abs(power) > 1e-6 else np.log(reach)
    return np.exp(-np.minimum((gap * (radius + width) / width) ** 2 / 2, 40))


@lru_cache(8)
def _offsets(shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Each offset's length, and its unit vector across and down."""
    down, across = np.meshgrid(*(np.arange(1 - side, side) for side in shape), indexing="ij")
    distance = np.hypot(down, across)
    return distance, across / np.maximum(distance, 1), down / np.maximum(distance, 1)


def _tents(side: int) -> Array:
    """Each cell's interpolation weights on the nodes, (side, nodes). The lattice is centred."""
    count = side // NODE_SPACING + 1 + (side % NODE_SPACING > 1)
    nodes = (np.arange(count) - (count - 1) / 2) * NODE_SPACING + (side - 1) / 2
    return np.maximum(1 - np.abs(np.arange(side)[:, None] - nodes) / NODE_SPACING, 0).astype(np.float32)


class Kernels:
    """Everything about a step that depends only on the settings and the grid.

    The wide active ring is also held on a lattice of nodes and interpolated linearly at both ends, so that a
    convolution with it is one small matrix product.
    """

    def __init__(self, shape: tuple[int, ...], settings: Settings) -> None:
        self.settings = settings
        self.landing = landing_for(shape, settings)
        self.age_odds = age_odds(settings).astype(np.float32)
        reach = min(math.ceil((settings.passive_radius + 2.5 * settings.passive_width) * CELLS), DRIFT_REACH)
        passive = _ring(_offsets((reach + 1, reach + 1))[0], settings.passive_radius, settings.passive_width)
        self.passive = (passive / passive.sum()).astype(np.float32)
        self.drifts = bool(self.passive.max() < 0.95)
        """False where the ring moves too little to be worth a convolution."""
        self.row_tents, self.column_tents = _tents(shape[0]), _tents(shape[1])
        self.row_nodes, self.column_nodes = self.row_tents.argmax(axis=1), self.column_tents.argmax(axis=1)
        """Each cell's nearest node."""
        self.active = self._between_nodes(shape)
        """The active kernel's value from node to node."""
        self.proposing = np.vstack([self.active, np.ones_like(self.active[0])])
        """The same, with a last row for a saccade that ignores the ring."""
        self.memory_blurs = [
            (_gaussian(shape[0], width) * np.float32(strength), _gaussian(shape[1], width))
            for strength, width in _memory_terms(settings)
        ]
        """The inhibition and the pull back, each as a matrix for rows and one for columns."""

    def _between_nodes(self, shape: tuple[int, ...]) -> Array:
        steps = self.landing.steps
        smooth = cv2.blur(
            steps[..., 0] * (1 + steps[..., 3] * self.landing.corrections[_TYPICAL_AGE]),
            (NODE_SPACING, NODE_SPACING),
        )
        rows, columns = (
            np.clip(
                side - 1 + NODE_SPACING * np.subtract.outer(*[np.arange(tents.shape[1])] * 2),
                0,
                2 * side - 2,
            )
            for side, tents in zip(shape, (self.row_tents, self.column_tents), strict=True)
        )
        return smooth[rows[:, None, :, None], columns[None, :, None, :]].reshape(len(rows) * len(columns), -1)

    def drift(self, values: Array) -> Array:
        """The convolution with the passive ring."""
        return cv2.filter2D(values, -1, self.passive, borderType=cv2.BORDER_CONSTANT)

    def jump(self, values: Array) -> Array:
        """The convolution with the active ring."""
        at_nodes = self.row_tents.T @ values @ self.column_tents
        return self.row_tents @ (self.active @ at_nodes.ravel()).reshape(at_nodes.shape) @ self.column_tents.T


@lru_cache(8)
def kernels_for(shape: tuple[int, ...], settings: Settings) -> Kernels:
    return Kernels(shape, settings)


class Transition:
    """One tick's step. All maps are float32.

    Args:
        target: The target density p, as the viewers see it.
        pursuit: (h, w, 2): how far a resting eye is carried, in cells.
        shortfall: How much more of the target each place has than of the crowd, in natural logs.
        since_onset: Seconds since the viewers first saw this shot.
    """

    def __init__(
        self,
        kernels: Kernels,
        target: Array,
        pursuit: Array | None = None,
        shortfall: Array | None = None,
        since_onset: float = math.inf,
    ) -> None:
        settings = kernels.settings
        self.kernels, self.target, self.pursuit = kernels, target, pursuit
        self.shortfall = np.zeros_like(target) if shortfall is None else shortfall
        self.since_onset = since_onset
        self.speed = np.zeros_like(target) if pursuit is None else length(*cv2.split(pursuit))
        self.nearby = kernels.drift(target)
        """K₀ * p."""
        self.crowding = np.log(kernels.jump(target))
        """log(K₁ * p). The ring alone would trap viewers where many things lie close together."""
        self.lure = self.crowding - np.log(self.nearby)
        self.urge = np.exp(
            np.minimum(urge(settings, self.lure, self.shortfall, self.speed, since_onset), 30),
            dtype=np.float32,
        )
        aims = aim(
            settings,
            np.log(target),
            self.shortfall,
            self.crowding,
            squared_eccentricity(target.shape),
            since_onset,
        )
        self.goal = np.exp(np.maximum(aims - aims.max(), -40))
        """What saccades aim at."""
        self.odds_of_staying_active = (1 - settings.to_passive) / settings.to_passive
