"""Both stages of fitting recover the parameters that made their data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from attention_viewer import Settings
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.evaluation import unfitted
from attention_viewer.evaluation.fitting import fit_traces
from attention_viewer.evaluation.metrics import cells_of
from attention_viewer.evaluation.noise import expectation_maximisation
from attention_viewer.evaluation.stages import Stages
from attention_viewer.evaluation.stimuli import EyeMovements
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.parallel import no_progress

SHAPE = (20, 40)
START = unfitted(Settings(saliency="itti"))
TRUTH = START.replace(
    decision_noise=0.6,
    centre_bias=0.8,
    to_active=0.08,
    to_passive=0.6,
    passive_width=0.007,
    active_radius=0.16,
    active_width=0.05,
)


@pytest.mark.parametrize("levels", [(0.1, 0.05, 0.12), (0.03, 0.06, 0.3), (0.1, 0.05, np.inf)])
def test_stage_one_recovers_the_noise_levels_and_never_loses_likelihood(levels):
    observation, temporal, spatial = levels
    random, identity = np.random.default_rng(0), np.eye(180)
    sums = [
        ndimage.convolve(row.reshape(12, 15), np.ones((3, 3)), mode="reflect").ravel() for row in identity
    ]
    covariance = np.linalg.inv(identity / temporal**2 + (9 * identity - np.array(sums)) / spatial**2)
    state, maps = np.zeros(180), []
    for noise in random.multivariate_normal(np.zeros(180), covariance, 150):
        state = covariance @ state / temporal**2 + noise
        maps.append(state + random.normal(0, observation, 180))
    shot = np.reshape(maps, (-1, 12, 15))
    found, likelihoods = zip(*expectation_maximisation([shot], coupled=spatial < np.inf), strict=True)
    assert np.diff(likelihoods).min() > -1e-9
    np.testing.assert_allclose(found[-1], levels, rtol=0.15)


def watched(seed, viewers=100, ticks=70):
    """A trace whose gaze comes from the model itself."""
    lumps = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(ticks, 1, *SHAPE)), (12, 0, 2, 2)
    )
    maps = ((lumps - lumps.min()) / np.ptp(lumps)).astype(np.float32)
    nothing = EyeMovements(np.empty(0), np.empty(0))
    trace = SaliencyTrace(str(seed), False, maps, np.arange(ticks) == 0, np.empty(0), nothing, 10)
    sampler, grid = ParticleSampler(np.random.default_rng(seed)), SHAPE[::-1]
    replay = trace.replay(TRUTH.replace(particles=viewers), sampler)
    gaze = np.array([cells_of(sampler.gaze_points(grid, grid), grid, SHAPE) for _ in replay])
    return replace(trace, gaze=gaze, movements=trace.simulate(TRUTH))


def test_the_likelihood_recovers_transitions_and_rings():
    start = TRUTH.replace(
        to_active=0.2, to_passive=0.9, passive_width=0.004, active_radius=0.05, active_width=0.12
    )
    found = Stages(None).steps([watched(0, viewers=400)], start, no_progress)
    for name in ("to_active", "to_passive", "passive_width", "active_radius", "active_width"):
        assert getattr(found, name) == pytest.approx(getattr(TRUTH, name), rel=0.15), name


def test_stage_two_recovers_the_parameters_from_neutral_ones():
    traces = [watched(seed) for seed in range(4)]
    fitted = fit_traces(traces, START)
    for name in ("decision_noise", "centre_bias", "to_active", "to_passive", "active_radius"):
        assert getattr(fitted.settings, name) == pytest.approx(getattr(TRUTH, name), rel=0.3), name
    scores = fitted.held_out["video"]
    assert scores.gain_after > scores.gain_before
    assert scores.nss_after == pytest.approx(traces[3].score(TRUTH)[0], abs=0.05)
    simulated, people = traces[3].simulate(fitted.settings), traces[3].movements
    np.testing.assert_allclose(list(map(np.median, simulated)), list(map(np.median, people)), rtol=0.25)
