"""The dynamic Markov random field (Kimura et al., section 2.2), as one Kalman filter per DCT frequency."""

from functools import lru_cache

import cv2
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.saliency.flow import carried
from attention_viewer.settings import Settings

_NEIGHBOURS = 8


@lru_cache(maxsize=16)
def _cosines(length: int) -> Array:
    """The orthonormal DCT-II as a matrix. OpenCV's own refuses odd sizes."""
    index = np.arange(length)
    basis = np.sqrt(2 / length) * np.cos(np.pi * np.outer(index, index + 0.5) / length)
    basis[0] /= np.sqrt(2)
    return basis.astype(np.float32)


def to_frequencies(maps: Array) -> Array:
    return _cosines(maps.shape[-2]) @ maps @ _cosines(maps.shape[-1]).T


def from_frequencies(spectra: Array) -> Array:
    return _cosines(spectra.shape[-2]).T @ spectra @ _cosines(spectra.shape[-1])


def laplacian_eigenvalues(shape: tuple[int, ...]) -> Array:
    """Of the 8-neighbour Laplacian with mirrored borders, by DCT frequency."""
    rows, columns = (1 + 2 * np.cos(np.pi * np.arange(length) / length) for length in shape)
    return _NEIGHBOURS + 1 - np.outer(rows, columns)


def dynamics(eigenvalues: Array, temporal: float, spatial: float) -> tuple[Array, Array]:
    """Each frequency's transition factor and process variance, for the given noise levels."""
    process = 1 / (1 / temporal**2 + eigenvalues / spatial**2)
    return process / temporal**2, process


def _steady_gain(transition: Array, process: Array, observation: float) -> Array:
    """The Kalman gain at the fixed point of the variance recursion."""
    noise = observation**2
    half = (noise * (1 - transition**2) - process) / 2
    root = np.sqrt(half**2 + process * noise)
    predicted = np.where(half > 0, process * noise / (root + np.abs(half)), root - half)
    return predicted / (predicted + noise)


class RandomField:
    """The filter for one shot. It starts as if it had seen the first map for a long time.

    Each tick it predicts, and then takes in the front end's map if there is a new one. The exact filter's
    prediction follows the optical flow, so its memory stays on moving things. The paper's stands still.
    """

    _decay: Array
    _process: Array

    def __init__(self, first: Array, settings: Settings) -> None:
        self.mean = first
        self.configure(settings)
        gain = _steady_gain(self._decay, self._process, settings.observation_noise)
        self._variance = (gain * self._noise).astype(np.float32)
        if settings.field != "off":
            at_rest = gain / (1 - self._transition + gain * self._transition)
            self.mean = from_frequencies(at_rest.astype(np.float32) * to_frequencies(first))

    def configure(self, settings: Settings) -> None:
        self._kind, self._noise = settings.field, settings.observation_noise**2
        spatial = np.inf if settings.field == "independent" else settings.spatial_noise
        eigenvalues = laplacian_eigenvalues(self.mean.shape)
        self._transition = dynamics(eigenvalues, settings.temporal_noise, spatial)[0].astype(np.float32)
        # The mean-field approximation holds a cell's neighbours fixed, so all frequencies get one variance.
        coupled = np.full_like(eigenvalues, _NEIGHBOURS) if settings.field == "mean-field" else eigenvalues
        self._decay, self._process = (
            each.astype(np.float32) for each in dynamics(coupled, settings.temporal_noise, spatial)
        )

    def doubt(self) -> None:
        """Count the mean as one noisy map, so that the next ones soon outweigh it."""
        self._variance = np.maximum(self._variance, np.float32(self._noise))

    def advance(self, observed: Array | None, shift: Array | None = None) -> None:
        """One tick. `shift` is how far each cell's content has moved, (h, w, 2)."""
        if self._kind == "off":
            self.mean = self.mean if observed is None else observed
            return
        mean = (
            carried(self.mean, shift, cv2.INTER_CUBIC)
            if shift is not None and self._kind == "exact"
            else self.mean
        )
        spectrum = self._transition * to_frequencies(mean)
        self._variance = self._decay**2 * self._variance + self._process
        if observed is not None:
            gain = self._variance / (self._variance + self._noise)
            spectrum += gain * (to_frequencies(observed) - spectrum)
            self._variance = gain * self._noise
        self.mean = from_frequencies(spectrum)
