"""Both stages of fitting recover the parameters that made their data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from attention_viewer import Settings
from attention_viewer.attention.observer import Evidence
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.evaluation import unfitted
from attention_viewer.evaluation.fitting import fit_traces
from attention_viewer.evaluation.fixations import RecordedFixations
from attention_viewer.evaluation.metrics import cells_of
from attention_viewer.evaluation.noise import expectation_maximisation
from attention_viewer.evaluation.stages import Stages
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.parallel import no_progress
from attention_viewer.presets import PAPERS_STEP
from attention_viewer.saliency.front_end import SaliencyMap

SHAPE = (20, 40)
START = unfitted(Settings(saliency="itti"))
TRUTH = START.replace(
    decision_noise=0.6, centre_bias=0.8, to_active=0.08, to_passive=0.6, hold_strength=3.5, pull=0.3,
    active_radius=0.1, active_width=0.05, horizontal_bias=0.5, momentum=0.6, inhibition=0.5,
)  # fmt: skip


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


def watched(seed, truth=TRUTH, viewers=100, ticks=100, shift=None):
    """A trace whose gaze comes from the model itself."""
    lumps = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(ticks, *SHAPE)), (12, 2, 2))
    maps = ((lumps - lumps.min()) / np.ptp(lumps)).astype(np.float32)
    trace = SaliencyTrace(
        str(seed), False, [Evidence(SaliencyMap(each, {}), shift) for each in maps], np.empty(0), None, 10
    )
    sampler, grid = ParticleSampler(np.random.default_rng(seed)), SHAPE[::-1]
    states = [
        (sampler.gaze_points(grid, grid), sampler.active)
        for _ in trace.replay(truth.replace(particles=viewers), sampler)
    ]
    points, active = map(np.array, zip(*states, strict=True))
    edges = np.diff((~active).T.astype(int), prepend=0, append=0)
    (viewer, first), (_, stop) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    gaps = np.where(np.diff(viewer, append=-1) == 0, (np.roll(first, -1) - stop) / 30, np.inf)
    fixations = RecordedFixations(viewer, first, stop - first, gaps, points.swapaxes(0, 1)[~active.T])
    return replace(
        trace, gaze=np.array([cells_of(each, grid, SHAPE) for each in points]), fixations=fixations
    )


def test_the_likelihood_recovers_how_viewers_move():
    truth = TRUTH.replace(passive_width=0.006)
    start = START.replace(decision_noise=truth.decision_noise, centre_bias=truth.centre_bias)
    found = Stages(None).viewers([watched(0, truth, viewers=1500)], start, no_progress)
    for name in ("to_active", "to_passive", "hold_strength", "pull", "passive_width", "horizontal_bias"):
        assert getattr(found, name) == pytest.approx(getattr(truth, name), rel=0.25), name
    assert (
        found.active_radius == pytest.approx(0.1, abs=0.03)
        and found.momentum > 0.3
        and found.inhibition > 0.3
    )


def test_the_likelihood_recovers_the_gain_of_pursuit():
    trace = watched(
        0,
        TRUTH.replace(pursuit_gain=0.6, passive_width=0.003),
        shift=np.float32(np.full((*SHAPE, 2), (0.3, 0))),
    )
    assert Stages(None).viewers([trace], START, no_progress).pursuit_gain == pytest.approx(0.6, abs=0.08)


def test_the_papers_model_stays_the_papers_when_it_is_fitted():
    kimura = Settings.preset("kimura")
    found = Stages(None).viewers([watched(0)], kimura, no_progress)
    assert all(getattr(found, name) == value for name, value in PAPERS_STEP.items()) and found != kimura


def test_a_whole_fit_from_neutral_recovers_the_movements_and_predicts_as_well_as_the_truth():
    traces = [watched(seed) for seed in range(4)]
    fitted = fit_traces(traces, START)
    for name in (
        "to_active",
        "to_passive",
        "hold_strength",
        "active_radius",
        "horizontal_bias",
    ):
        assert getattr(fitted.settings, name) == pytest.approx(getattr(TRUTH, name), rel=0.25), name
    scores = fitted.held_out["video"]
    assert scores.gain_after > scores.gain_before
    assert scores.nss_after == pytest.approx(traces[3].score(TRUTH)[0], abs=0.05)
    assert ("to_passive", START.to_passive, fitted.settings.to_passive) in fitted.changes
    assert "e-" not in fitted.to_markdown().replace("held-out", "")
