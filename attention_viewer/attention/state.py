"""Everything after the front end: the random field, the peak probability and the viewers."""

from collections.abc import Iterator

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.attention.field import RandomField, from_frequencies, to_frequencies
from attention_viewer.attention.movement import Kernels, Transition
from attention_viewer.attention.peak import target_density
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.settings import Settings
from attention_viewer.units import VIEWING_TICKS


class AttentionState:
    """The model's state within one shot. It starts from the shot's first saliency map.

    The density comes from the exact recursion, which does not flicker, so the sampler is optional.
    """

    _step: Transition | None
    _population: Array

    def __init__(
        self,
        settings: Settings,
        saliency: Array,
        top_down: Array | None = None,
        sampler: ParticleSampler | None = None,
    ) -> None:
        self.sampler = sampler
        self._adopt(settings, saliency.shape)
        self._mean = self._field.settled(to_frequencies(saliency))
        self._aim(top_down)
        self._start_from_target()

    @property
    def density(self) -> Array:
        """Float64, summing to 1."""
        return self._population[0] + self._population[1]

    def configure(self, settings: Settings) -> None:
        """Take new settings, keeping the filter's memory and the viewers."""
        self._adopt(settings, self.target.shape)
        if self.sampler:
            self.sampler.resize(settings.particles, self.density, float(self._population[1].sum()))

    def observe(self, saliency: Array, top_down: Array | None = None) -> None:
        """Let the filter see one tick of this map."""
        self._mean = self._field.advanced(self._mean, to_frequencies(saliency))
        self._aim(top_down)

    def move(self) -> None:
        """Let the viewers take one tick's step."""
        if not self.settings.eye_movements:
            self._start_from_target()
            return
        self._step = self._step or Transition(self._kernels, self.target)
        self._population = self._step.advanced(self._population)
        if self.sampler:
            self.sampler.advance(self._step)

    def viewing(self) -> Iterator[Array]:
        """View the present map as a photo. Yields the sum of the densities so far after each tick."""
        total = np.zeros(self.target.shape)
        for _ in range(VIEWING_TICKS):
            self.move()
            total += self.density
            yield total

    def _adopt(self, settings: Settings, shape: tuple[int, ...]) -> None:
        self.settings = settings
        self._field = RandomField(shape, settings)
        self._kernels = Kernels(shape, settings)
        self._step = None

    def _aim(self, top_down: Array | None) -> None:
        self.filtered = from_frequencies(self._mean)
        self.target = target_density(self.filtered, top_down, self.settings)
        self._step = None

    def _start_from_target(self) -> None:
        share = self._kernels.resting_active_share if self.settings.eye_movements else 1.0
        self._population = np.multiply.outer([1 - share, share], self.target)
        if self.sampler:
            self.sampler.scatter(self.settings.particles, self.target, share)
