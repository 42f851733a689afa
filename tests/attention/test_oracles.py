"""Each stage against a slow, direct calculation from the paper."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, special, stats

from attention_viewer import Settings
from attention_viewer.attention.field import RandomField
from attention_viewer.attention.landing import NOWHERE, land, landing_density, proposal_for
from attention_viewer.attention.movement import OLDEST, REMEMBERED, Kernels, Transition
from attention_viewer.attention.peak import peak_probability
from attention_viewer.attention.population import Population
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.presets import PAPERS_STEP
from tests.attention.scenes import total_variation

NOISE = {"observation_noise": 0.3, "temporal_noise": 0.12, "spatial_noise": 0.2}
EYES = Settings(
    **PAPERS_STEP | {"far_share": 0.1},
    to_active=0.2,
    to_passive=0.6,
    passive_radius=0.006,
    passive_width=0.008,
    active_radius=0.1,
    active_width=0.15,
)
STATES = np.eye(OLDEST + 1)
"""Everybody active, then everybody in a fixation one tick old, and so on."""
NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])


def filtered(maps, variant):
    field = RandomField(maps[0], Settings(field=variant, **NOISE))
    for each in maps[1:]:
        field.advance(each)
    return field.mean


def long_held(maps):
    """The product starts as if it had seen the first map for a long time."""
    return [*[maps[0]] * 150, *maps[1:]]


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


@pytest.mark.parametrize("missing", [(), (1, 2, 4)], ids=["every map", "intermittent maps"])
def test_exact_filter_matches_a_kalman_filter_over_all_cells(missing):
    maps = list(np.random.default_rng(1).random((6, 5, 8)).astype(np.float32))
    maps = [None if tick in missing else each for tick, each in enumerate(maps)]
    observation, temporal, spatial = (level**2 for level in NOISE.values())
    identity = np.eye(40)
    around = [ndimage.convolve(row.reshape(5, 8), NEIGHBOURS, mode="reflect").ravel() for row in identity]
    process = np.linalg.inv(identity / temporal + (8 * identity - np.array(around)) / spatial)
    transition = process / temporal
    mean, covariance = np.zeros(40), identity
    for seen in long_held(maps):
        mean, covariance = transition @ mean, transition @ covariance @ transition.T + process
        if seen is None:
            continue
        gain = covariance @ np.linalg.inv(covariance + observation * identity)
        mean, covariance = mean + gain @ (seen.ravel() - mean), (identity - gain) @ covariance
    np.testing.assert_allclose(filtered(maps, "exact").ravel(), mean, atol=1e-4)


def test_only_the_exact_filters_memory_moves_with_the_flow():
    first, shift = np.zeros((20, 30), np.float32), np.float32(np.full((20, 30, 2), (1, 0)))
    first[10, 8] = 1
    for variant, column in (("exact", 13), ("mean-field", 8)):
        field = RandomField(first, Settings(field=variant, **NOISE))
        for _ in range(5):
            field.advance(None, shift)
        assert np.unravel_index(field.mean.argmax(), first.shape) == (10, column)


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
    return np.float32(target / target.sum())


def test_recursion_matches_equation_two_with_true_rings():
    shape = (24, 33)
    target = lumpy_target(shape)
    cells = np.indices(shape).reshape(2, -1).T
    distance = np.linalg.norm(cells[:, None] - cells, axis=2)
    plane = np.hypot(*np.meshgrid(*[np.arange(-90, 91)] * 2))

    def ring(radius, width):
        bell = stats.norm(80 * radius, 80 * width)
        return bell.pdf(distance) / bell.pdf(plane).sum()

    rings = [ring(0.006, 0.008), 0.9 * ring(0.1, 0.15) + 0.1 / target.size]
    switching = [[0.8, 0.2], [0.6, 0.4]]
    matrix = np.block(
        [[switching[old][new] * rings[new] * target.ravel() for new in (0, 1)] for old in (0, 1)]
    )
    matrix /= matrix.sum(axis=1, keepdims=True)
    start = np.zeros((2, *shape))
    start[0, 3, 4] = 1
    population, expected = Population(start[0], STATES[1]), start.ravel()
    step = Transition(Kernels(shape, EYES), target)
    for _ in range(12):
        population.advance(step)
        expected = expected @ matrix
        assert total_variation(by_state(population).ravel(), expected) < 0.02
    assert population.density.sum() == pytest.approx(1, abs=1e-4)


def by_state(population):
    return np.stack([population.density - population.active, population.active])


def histogram(sampler, shape):
    x, y = sampler.gaze_points(shape[::-1], shape[::-1]).astype(int).T
    cells = np.ravel_multi_index((sampler.active, y, x), (2, *shape))
    return np.bincount(cells, minlength=2 * np.prod(shape)).reshape(2, *shape) / len(x)


@pytest.mark.parametrize("shape", [(12, 17), (1, 23), (22, 2), (10, 16)])
def test_sampler_matches_the_recursion(shape):
    first, ages = lumpy_target(shape), 0.3 * STATES[0] + 0.7 * STATES[1]
    sampler, kernels, population = (
        ParticleSampler(np.random.default_rng(0)),
        Kernels(shape, EYES),
        Population(first, ages),
    )
    sampler.scatter(40_000, first, ages)
    for seed in range(1, 5):
        step = Transition(kernels, lumpy_target(shape, seed), np.float32(np.full((*shape, 2), (seed % 2, 0))))
        sampler.advance(step)
        population.advance(step)
    assert (
        total_variation(histogram(sampler, shape), by_state(population)) < 0.05
    )  # Chance alone gives 0.035.


@pytest.mark.parametrize("seed", range(3))
def test_saccades_land_as_the_sum_over_all_cells_says(seed):
    step, count = Transition(Kernels((30, 40), Settings().for_photos()), lumpy_target((30, 40), seed)), 40_000
    fixations, random = np.random.default_rng(seed).integers(0, 30, (5, 2)), np.random.default_rng(0)
    memories = np.full((count, REMEMBERED, 2), NOWHERE, np.int16)
    memories[:, :4] = fixations[-2::-1]
    points, jumping = (
        np.float32(np.tile(fixations[-1, ::-1], (count, 1))),
        np.c_[np.arange(count), np.full(count, 6)],
    )
    draws = random.random((count, 20), np.float32)
    x, y = land(
        points, memories, jumping, draws, proposal_for(step.kernels, step.goal), step.kernels.landing
    ).T
    landed = np.histogram2d(y, x, (10, 10), [(0, 30), (0, 40)])[0] / count
    expected = landing_density(step, fixations, 6).reshape(10, 3, 10, 4).sum(axis=(1, 3))
    assert total_variation(landed, expected) < 0.08  # A choice among a few candidates is not exact.


def test_viewers_far_from_a_sudden_peak_reach_it():
    target = np.full((60, 80), 0.002 / 4800, np.float32)
    target[55, 75] += 0.998
    start = np.zeros((60, 80))
    start[2, 2] = 1
    sampler = ParticleSampler(np.random.default_rng(0))
    sampler.scatter(1000, start, STATES[1])
    for _ in range(5):
        sampler.advance(Transition(Kernels(target.shape, EYES), target))
    assert np.mean(np.all(sampler.gaze_points((80, 60), (80, 60)).astype(int) == (75, 55), axis=1)) > 0.95
