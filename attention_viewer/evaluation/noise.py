"""Stage one: the random field's noise levels from saliency maps alone, by EM with the exact smoother.

In the DCT basis each frequency is a scalar series s(t) = a s(t − 1) + N(0, q), seen with noise σo,
where a = 1 / (1 + λ σt²/σs²) and q = a σt².
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from attention_viewer.arrays import Array
from attention_viewer.attention.field import dynamics, laplacian_eigenvalues, to_frequencies

MOST_ITERATIONS = 50

_TOLERANCE = 1e-6
_SMALLEST_VARIANCE = 1e-10
_LOG_COUPLINGS = (-14.0, 10.0)


class NoiseLevels(NamedTuple):
    observation: float
    temporal: float
    spatial: float


class _Moments(NamedTuple):
    """Expectations under the smoother, summed over one shot's ticks. Arrays run over frequencies."""

    log_likelihood: float
    squared_error: float
    eigenvalues: Array
    steps: Array
    earlier: Array
    later: Array
    product: Array


def expectation_maximisation(
    shots: Sequence[Array], coupled: bool = True
) -> Iterator[tuple[NoiseLevels, float]]:
    """Ever better levels with their log-likelihood per cell.

    Each shot is (ticks, h, w), with two ticks or more. Without `coupled`, the spatial noise stays infinite.
    """
    spectra = [to_frequencies(shot).reshape(len(shot), -1).astype(float) for shot in shots]
    eigenvalues = [laplacian_eigenvalues(shot.shape[1:]).ravel() for shot in shots]
    cells = sum(shot.size for shot in shots)
    change = np.sqrt(sum(np.sum(np.diff(each, axis=0) ** 2) for each in spectra) / cells + _SMALLEST_VARIANCE)

    def expectation(levels: NoiseLevels) -> tuple[list[_Moments], float]:
        moments = [_smoothed(*shot, levels) for shot in zip(spectra, eigenvalues, strict=True)]
        return moments, sum(each.log_likelihood for each in moments) / cells

    levels, stride = NoiseLevels(change / 2, change / 2, 2 * change if coupled else np.inf), 1.0
    moments, likelihood = expectation(levels)
    yield levels, likelihood
    for _ in range(MOST_ITERATIONS):
        # Plain EM crawls. Its step is lengthened for as long as that pays, and taken as it is otherwise.
        plain, before = _maximised(moments, cells, levels), likelihood
        levels, stride = _lengthened(levels, plain, stride), 2 * stride
        moments, likelihood = expectation(levels)
        if likelihood < before:
            levels, stride = plain, 1.0
            moments, likelihood = expectation(levels)
        yield levels, likelihood
        if stride > 8 and likelihood - before < _TOLERANCE:
            return


def _lengthened(old: NoiseLevels, new: NoiseLevels, stride: float) -> NoiseLevels:
    def level(start: float, end: float) -> float:
        return end if np.isinf(end) else end * np.exp(np.clip(np.log(end / start) * (stride - 1), -1, 1))

    return NoiseLevels(*map(level, old, new))


def _smoothed(observed: Array, eigenvalues: Array, levels: NoiseLevels) -> _Moments:
    """The E step: a Kalman filter forwards, then the Rauch-Tung-Striebel smoother backwards."""
    transition, process = dynamics(eigenvalues, levels.temporal, levels.spatial)
    noise = levels.observation**2
    means, variances, predictions = (np.empty_like(observed) for _ in range(3))
    # The prior is wide and free of the parameters, so that no step can lower the likelihood.
    mean, variance = np.zeros(len(eigenvalues)), np.mean(observed**2, axis=0) + _SMALLEST_VARIANCE
    log_likelihood = 0.0
    for tick, seen in enumerate(observed):
        surprise, spread = seen - mean, variance + noise
        log_likelihood -= 0.5 * float(np.sum(np.log(2 * np.pi * spread) + surprise**2 / spread))
        gain = variance / spread
        predictions[tick], means[tick], variances[tick] = variance, mean + gain * surprise, gain * noise
        mean, variance = transition * means[tick], transition**2 * variances[tick] + process
    product = np.zeros(len(eigenvalues))
    for tick in range(len(observed) - 2, -1, -1):
        pull = transition * variances[tick] / predictions[tick + 1]
        means[tick] += pull * (means[tick + 1] - transition * means[tick])
        variances[tick] += pull**2 * (variances[tick + 1] - predictions[tick + 1])
        product += means[tick] * means[tick + 1] + pull * variances[tick + 1]
    squares = means**2 + variances
    error = float(np.sum((observed - means) ** 2 + variances))
    steps = np.full(len(eigenvalues), len(observed) - 1)
    return _Moments(
        log_likelihood, error, eigenvalues, steps, squares[:-1].sum(0), squares[1:].sum(0), product
    )


def _maximised(moments: list[_Moments], cells: int, old: NoiseLevels) -> NoiseLevels:
    """The M step. σo and σt have closed forms, which leaves a search over the coupling σt²/σs²."""
    eigenvalues, steps, earlier, later, product = map(np.concatenate, list(zip(*moments, strict=True))[2:])

    def temporal_variance(transition: Array) -> float:
        residual = later - 2 * transition * product + transition**2 * earlier
        return max(float(np.sum(residual / transition) / steps.sum()), _SMALLEST_VARIANCE)

    def cost(log_coupling: float) -> float:
        transition = 1 / (1 + np.exp(log_coupling) * eigenvalues)
        return float(np.average(np.log(transition * temporal_variance(transition)), weights=steps))

    observation = np.sqrt(max(sum(each.squared_error for each in moments) / cells, _SMALLEST_VARIANCE))
    if np.isinf(old.spatial):
        return NoiseLevels(observation, np.sqrt(temporal_variance(np.ones(1))), np.inf)
    found = minimize_scalar(cost, bounds=_LOG_COUPLINGS, options={"xatol": 1e-3}).x
    coupling = np.exp(min(found, 2 * np.log(old.temporal / old.spatial), key=cost))
    temporal = np.sqrt(temporal_variance(1 / (1 + coupling * eigenvalues)))
    return NoiseLevels(observation, temporal, temporal / np.sqrt(coupling))
