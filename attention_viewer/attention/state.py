"""Everything after the front end: the random field, the peak probability and the viewers."""

import math
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention.field import RandomField
from attention_viewer.attention.movement import OLDEST, Kernels, Transition, kernels_for
from attention_viewer.attention.observer import Evidence
from attention_viewer.attention.peak import centred_axes, target_density
from attention_viewer.attention.population import Population
from attention_viewer.attention.sampler import FOLLOWING_SPEED, ParticleSampler
from attention_viewer.saliency.flow import carried
from attention_viewer.saliency.front_end import SaliencyMap
from attention_viewer.settings import Settings
from attention_viewer.units import CELLS, TICK

START_SPREAD = 0.012
"""A photo's viewers start around its centre, with this deviation as a share of the frame."""
_HABIT = -math.expm1(-TICK / 0.3)
"""Viewers get used to a change within about 0.3 s."""
_NOTHING = Evidence(None)
_SETTLING_TICKS = 20
_EMPTY = 0.03
"""A place with less than this share of an even density counts as empty."""
_DEEPEST_SHORTFALL = 3.0
_PURSUIT_BLUR = 2.5
_FASTEST_PURSUIT = 1.0 * CELLS * TICK
"""In cells a tick: one frame width a second, or about 30° a second."""


class AttentionState:
    """The model's state over a run of frames. It starts from the first saliency map.

    A photo's viewers start from its centre. On video they start where they would be had they been watching,
    since any frame may be the first. The density comes from a recursion, so the sampler is optional.
    """

    step: Transition | None = None
    """The last tick's."""
    shift = 0.0
    """The share of the target that has come within the last third of a second."""

    def __init__(
        self,
        settings: Settings,
        saliency: SaliencyMap,
        top_down: Array | None = None,
        sampler: ParticleSampler | None = None,
        is_photo: bool = False,
        is_static: bool = False,
    ) -> None:
        self.sampler, self._top_down = sampler, top_down
        self._is_photo, self._is_static = is_photo, is_photo or is_static
        self._field, self._offset = RandomField(saliency.scene, settings), saliency.offset
        self._adopt(settings)
        self._aim()
        self._since_onset, self._habit = 0.0, self.target
        self._unseen = deque([(self.target, _NOTHING)] * round(settings.reaction_time / TICK))
        """The targets that viewers have not reacted to yet, each with its tick's evidence."""
        self._scatter(is_photo)

    @property
    def density(self) -> Array:
        """float32, summing to 1."""
        density = self._population.density
        return density / density.sum() if self.settings.eye_movements else self.target

    @property
    def shares(self) -> tuple[float, float, float]:
        """The shares of the viewers who start a saccade in this tick, who are in one, and who follow."""
        population, following = self._population, 0.0
        if self.step and self.step.pursuit is not None:
            is_moving = self.step.speed > FOLLOWING_SPEED
            following = float(np.vdot(population.density - population.active, is_moving.astype(np.float32)))
        return population.leaving_share, min(float(population.active.sum()), 1.0), following

    def configure(self, settings: Settings) -> None:
        """Take new settings, keeping the filter's memory and the viewers."""
        self._adopt(settings)
        self._field.configure(settings)
        if self.sampler:
            self.sampler.resize(settings.particles, self.density, _usual_ages(self._kernels))

    def observe(self, evidence: Evidence, top_down: Array | None = None) -> None:
        """Let the filter take one tick."""
        saliency, self._is_static, self._top_down = evidence.saliency, evidence.is_static, top_down
        if saliency and (evidence.is_cut or (evidence.is_sudden and self.settings.field == "exact")):
            self._field = RandomField(saliency.scene, self.settings)
            if self.settings.field == "exact":  # The first map after a change shows the change itself.
                self._field.doubt()
        else:
            self._field.advance(saliency.scene if saliency and saliency.is_new else None, evidence.shift)
        self._offset = saliency.offset if saliency else self._offset
        self._aim()

    def transition(self, evidence: Evidence) -> Transition:
        """The next tick's step. Viewers react to the target of a moment ago, and allow for its movement."""
        self._unseen.append((self.target, evidence))
        delay, seen = round(self.settings.reaction_time / TICK), self._unseen[0][0]
        while len(self._unseen) > delay:
            seen, noticed = self._unseen.popleft()
            if noticed.is_cut:
                self._start_shot()
        pursuit, shift = None, evidence.shift
        if (
            shift is not None
            and self.settings.pursuit_gain
            and not any(each.is_cut for _, each in self._unseen)
        ):
            pursuit = self._pursuit(shift)
            seen, self._habit = carried(seen, pursuit, steps=delay), carried(self._habit, pursuit)
        self.shift = float(np.maximum(seen - self._habit, 0).sum())
        self._habit = self._habit + _HABIT * (seen - self._habit)
        if pursuit is not None and self.settings.foresight:
            seen = seen * cv2.exp(_outwards(pursuit) * np.float32(-self.settings.foresight))
            seen /= seen.sum()
        shortfall = None if self._is_photo else _shortfall(seen, self._population.density)
        self.step = Transition(self._kernels, seen, pursuit, shortfall, self._since_onset)
        self._since_onset += TICK
        return self.step

    def move(self, evidence: Evidence = _NOTHING) -> None:
        """Let the viewers take one tick's step."""
        if not self.settings.eye_movements:
            self._scatter(from_centre=False)
            return
        step = self.transition(evidence)
        self._population.advance(step)
        if self.sampler:
            self.sampler.advance(step)

    def advance(self, evidence: Evidence, top_down: Array | None = None) -> None:
        self.observe(evidence, top_down)
        self.move(evidence)

    def settle(self, shift: Array | None) -> None:
        """Let the viewers get to know the present map, and start to follow what moves in it."""
        self._since_onset = math.inf
        for tick in range(_SETTLING_TICKS):
            self.move(Evidence(None, shift if tick == _SETTLING_TICKS - 1 else None))

    def viewing(self) -> Iterator[Array]:
        """View the present map as a photo. Yields the mean density so far after each tick.

        As in eye-tracking studies, the fixation that was under way at the onset is left out once it has
        ended. It says nothing about the picture, and would put a hot spot in the middle of every one.
        """
        total, waiting = np.zeros(self.target.shape, np.float32), self.density * self.settings.eye_movements
        for age in range(self.settings.viewing_ticks):
            self.move()
            if step := self.step:
                waiting = waiting / (1 + step.kernels.age_odds[min(age, OLDEST - 1)] * step.urge)
                waiting = (
                    step.target * step.kernels.drift(waiting / step.nearby)
                    if step.kernels.drifts
                    else waiting
                )
            total += np.maximum(self.density - waiting, 0)
            yield (mean := total + waiting) / mean.sum()

    @property
    def _kernels(self) -> Kernels:
        return kernels_for(self.target.shape, self._acting)

    @property
    def _acting(self) -> Settings:
        return self._photo_settings if self._is_static else self.settings

    def _adopt(self, settings: Settings) -> None:
        self.settings, self._photo_settings = settings, settings.for_photos()
        # A photo's saccades include blinks, but a clip's must not lengthen when it comes to rest.
        if not self._is_photo:
            self._photo_settings = settings.replace(photo_settling_factor=1.0).for_photos()

    def _start_shot(self) -> None:
        self._since_onset = 0.0
        self._population.forget()
        if self.sampler:
            self.sampler.forget()

    def _aim(self) -> None:
        self.filtered = self._field.mean if self._offset is None else self._field.mean + self._offset
        self.target = target_density(self.filtered, self._top_down, self._acting).astype(np.float32)

    def _pursuit(self, shift: Array) -> Array:
        """An eye follows the most salient thing near it, and not the background beside that thing."""
        weights = self.target * self.target
        sums = cv2.GaussianBlur(
            cv2.merge([*(part * weights for part in cv2.split(shift)), weights]), (13, 13), _PURSUIT_BLUR
        )
        across, down, total = cv2.split(sums)
        scale: Array = self.settings.pursuit_gain / total
        return np.clip(cv2.merge([across * scale, down * scale]), -_FASTEST_PURSUIT, _FASTEST_PURSUIT)

    def _scatter(self, from_centre: bool) -> None:
        density, ages = self.target, _usual_ages(self._kernels)
        if not self.settings.eye_movements:
            ages = np.eye(OLDEST + 1)[0]
        elif from_centre:
            rows, columns = (
                np.exp(-np.minimum(((np.arange(n) - (n - 1) / 2) / (START_SPREAD * CELLS)) ** 2 / 2, 25))
                for n in density.shape
            )
            density, ages = np.outer(rows, columns) / (rows.sum() * columns.sum()), np.eye(OLDEST + 1)[1]
        self._population = Population(density, ages)
        if self.sampler:
            self.sampler.scatter(self.settings.particles, density, ages)


def _shortfall(target: Array, crowd: Array) -> Array:
    """Both are blurred a little, since an eye takes in more than one cell. Empty places count as even."""
    wanted, present = (
        cv2.GaussianBlur(each, (7, 7), 1.5) + np.float32(_EMPTY / each.size) for each in (target, crowd)
    )
    return np.clip(cv2.log(wanted / present), -_DEEPEST_SHORTFALL, _DEEPEST_SHORTFALL)


def _outwards(pursuit: Array) -> Array:
    """How fast following each place would raise the eye's squared eccentricity, in a second."""
    (across, down), (y, x) = cv2.split(pursuit), centred_axes(pursuit.shape[:2])
    return across * (x * np.float32(4 / TICK / len(x))) + down * (y * np.float32(4 / TICK / len(y)))[:, None]


def _usual_ages(kernels: Kernels) -> Array:
    """The share of viewers in each state on a plain picture: active, and then passive by age."""
    lasting = np.cumprod(np.append(1, 1 / (1 + kernels.age_odds[:-1].astype(float))))
    shares = np.append(1 / kernels.settings.to_passive, lasting)
    return shares / shares.sum()
