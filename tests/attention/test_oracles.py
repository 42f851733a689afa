"""Each stage against a slow, direct calculation from the paper."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, special, stats

from attention_viewer import Settings
from attention_viewer.attention.field import RandomField, from_frequencies, to_frequencies
from attention_viewer.attention.movement import FAR_SHARE, Kernels, Transition
from attention_viewer.attention.peak import peak_probability
from attention_viewer.attention.sampler import ParticleSampler
from tests.attention.scenes import total_variation

NOISE = {"observation_noise": 0.3, "temporal_noise": 0.12, "spatial_noise": 0.2}
EYES = Settings(
    to_active=0.2,
    to_passive=0.6,
    passive_radius=0.006,
    passive_width=0.008,
    active_radius=0.1,
    active_width=0.15,
)
NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])


def filtered(maps, variant):
    field = RandomField(maps.shape[1:], Settings(field=variant, **NOISE))
    mean = field.settled(to_frequencies(maps[0]))
    for each in maps[1:]:
        mean = field.advanced(mean, to_frequencies(each))
    return from_frequencies(mean)


def long_held(maps):
    """The product starts as if it had seen the first map for a long time."""
    return np.concatenate([np.repeat(maps[:1], 150, axis=0), maps[1:]])


@pytest.mark.parametrize("variant", ["mean-field", "independent"])
def test_filter_matches_the_papers_iteration(variant):
    maps = np.random.default_rng(0).random((6, 7, 9)).astype(np.float32)
    observation, temporal, spatial = (level**2 for level in NOISE.values())
    spatial = np.inf if variant == "independent" else spatial
    combined = 1 / (1 / temporal + 8 / spatial)
    mean, variance = maps[0].astype(float), observation
    for seen in long_held(maps):
        guess = mean
        for _ in range(60):
            around = ndimage.convolve(guess, NEIGHBOURS, mode="reflect")
            guess = combined / temporal * mean + combined / spatial * around
        predicted = combined + (combined / temporal) ** 2 * variance
        variance = observation * predicted / (observation + predicted)
        mean = variance / predicted * guess + variance / observation * seen
    np.testing.assert_allclose(filtered(maps, variant), mean, atol=1e-4)


def test_exact_filter_matches_a_kalman_filter_over_all_cells():
    maps = np.random.default_rng(1).random((6, 5, 8)).astype(np.float32)
    observation, temporal, spatial = (level**2 for level in NOISE.values())
    identity = np.eye(40)
    around = [ndimage.convolve(row.reshape(5, 8), NEIGHBOURS, mode="reflect").ravel() for row in identity]
    process = np.linalg.inv(identity / temporal + (8 * identity - np.array(around)) / spatial)
    transition = process / temporal
    mean, covariance = np.zeros(40), identity
    for seen in long_held(maps):
        mean, covariance = transition @ mean, transition @ covariance @ transition.T + process
        gain = covariance @ np.linalg.inv(covariance + observation * identity)
        mean, covariance = mean + gain @ (seen.ravel() - mean), (identity - gain) @ covariance
    np.testing.assert_allclose(filtered(maps, "exact").ravel(), mean, atol=1e-4)


def test_filter_switched_off_passes_the_map_through():
    maps = np.random.default_rng(2).random((3, 45, 80)).astype(np.float32)
    np.testing.assert_allclose(filtered(maps, "off"), maps[-1], atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.sampled_from([1, 2, 30, 900, 6400]), st.floats(0, 30), st.integers(0, 99))
def test_peak_probability_matches_the_full_integral(cells, scale, seed):
    means = (np.random.default_rng(seed).random((1, cells)) ** 3 * scale).astype(np.float32)
    responses = np.linspace(means.max() - 7, means.max() + 8, 150)[:, None]
    below = special.log_ndtr(responses - means)
    integrand = np.exp(stats.norm.logpdf(responses - means) + below.sum(axis=1, keepdims=True) - below)
    expected = np.trapezoid(integrand, responses.ravel(), axis=0)
    assert total_variation(peak_probability(means).ravel(), expected) < 1e-3


def lumpy_target(shape, seed=0):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2)
    target = np.exp(1.2 * values / (values.std() or 1))
    return target / target.sum()


def test_recursion_matches_equation_two_with_true_rings():
    shape = (24, 33)
    target = lumpy_target(shape)
    cells = np.indices(shape).reshape(2, -1).T
    distance = np.linalg.norm(cells[:, None] - cells, axis=2)
    plane = np.hypot(*np.meshgrid(*[np.arange(-90, 91)] * 2))

    def ring(radius, width):
        bell = stats.norm(80 * radius, 80 * width)
        return bell.pdf(distance) / bell.pdf(plane).sum()

    rings = [ring(0.006, 0.008), (1 - FAR_SHARE) * ring(0.1, 0.15) + FAR_SHARE / target.size]
    switching = [[0.8, 0.2], [0.6, 0.4]]
    matrix = np.block(
        [[switching[old][new] * rings[new] * target.ravel() for new in (0, 1)] for old in (0, 1)]
    )
    matrix /= matrix.sum(axis=1, keepdims=True)
    population = np.zeros((2, *shape))
    population[0, 3, 4] = 1
    expected, step = population.ravel(), Transition(Kernels(shape, EYES), target)
    for _ in range(12):
        population, expected = step.advanced(population), expected @ matrix
        assert total_variation(population.ravel(), expected) < 0.02
    assert population.sum() == pytest.approx(1)


@pytest.mark.parametrize("shape", [(12, 17), (1, 23), (22, 2), (10, 16)])
def test_sampler_matches_the_recursion(shape):
    first, count = lumpy_target(shape), 100_000
    sampler, kernels = ParticleSampler(np.random.default_rng(0)), Kernels(shape, EYES)
    sampler.scatter(count, first, 0.3)
    population = np.multiply.outer([0.7, 0.3], first)
    for seed in range(1, 5):
        step = Transition(kernels, lumpy_target(shape, seed))
        sampler.advance(step)
        population = step.advanced(population)
    x, y = sampler.gaze_points(shape[::-1], shape[::-1]).astype(int).T
    counts = np.bincount(
        np.ravel_multi_index((sampler.active, y, x), population.shape), minlength=population.size
    )
    assert stats.chisquare(counts, population.ravel() * count).pvalue > 1e-3


def test_viewers_far_from_a_sudden_peak_reach_it():
    target = np.full((60, 80), 0.002 / 4800)
    target[55, 75] += 0.998
    start = np.zeros((60, 80))
    start[2, 2] = 1
    sampler = ParticleSampler(np.random.default_rng(0))
    sampler.scatter(1000, start, 0)
    for _ in range(5):
        sampler.advance(Transition(Kernels(target.shape, EYES), target))
    assert np.mean(np.all(sampler.gaze_points((80, 60), (80, 60)).astype(int) == (75, 55), axis=1)) > 0.95
