"""The dynamic Markov random field (Kimura et al., section 2.2), as one Kalman filter per DCT frequency."""

from functools import lru_cache

import numpy as np

from attention_viewer.arrays import Array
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
    """The filter's coefficients. It runs at its steady variance, so its whole state is its mean."""

    def __init__(self, shape: tuple[int, ...], settings: Settings) -> None:
        spatial = np.inf if settings.field == "independent" else settings.spatial_noise
        transition, process = dynamics(laplacian_eigenvalues(shape), settings.temporal_noise, spatial)
        if settings.field == "off":
            gain = np.ones(shape)
        elif settings.field == "mean-field":
            # The approximation holds a cell's neighbours fixed, which gives every frequency one variance.
            alone = dynamics(np.full(shape, _NEIGHBOURS), settings.temporal_noise, spatial)
            gain = _steady_gain(*alone, settings.observation_noise)
        else:
            gain = _steady_gain(transition, process, settings.observation_noise)
        self._gain = gain.astype(np.float32)
        self._memory = ((1 - gain) * transition).astype(np.float32)
        self._at_rest = (gain / (1 - transition + gain * transition)).astype(np.float32)

    def settled(self, observed: Array) -> Array:
        """The mean's spectrum after seeing the spectrum `observed` for a long time."""
        return self._at_rest * observed

    def advanced(self, mean: Array, observed: Array) -> Array:
        """The mean's spectrum one tick later."""
        return self._memory * mean + self._gain * observed
