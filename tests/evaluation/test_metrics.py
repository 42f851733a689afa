"""Each measure against SciPy or a direct count."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cityblock

from attention_viewer.evaluation import metrics
from attention_viewer.evaluation.scores import Estimate

SIZE = (640, 480)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from([4, 1000]))
def test_measures_match_independent_calculations(seed, levels):
    random = np.random.default_rng(seed)
    values, human, baseline = random.integers(1, levels, (3, 60, 80)).astype(np.float32)
    points, elsewhere = random.random((2, 25, 2)) * SIZE

    def at(picture, where):
        return np.array([picture[int(y) // 8, int(x) // 8] for x, y in where], float)

    def rank_sum(others):
        return stats.mannwhitneyu(at(values, points), others).statistic / (25 * len(others))

    z_scores, (rows, columns) = stats.zscore(values.astype(float), axis=None), np.indices(values.shape)
    nearby = [z_scores[np.hypot(columns - x // 8, rows - y // 8) * 8 <= 30].max() for x, y in points]
    ratio = at(values, points) / values.sum() / (at(baseline, points) / baseline.sum())
    shares = [each.ravel() / each.sum(dtype=float) for each in (values, human)]
    expected = [
        (metrics.nss(values, points, SIZE), at(z_scores, points).mean()),
        (metrics.paper_nss(values, points, SIZE), np.mean(nearby)),
        (metrics.auc(values, points, SIZE), rank_sum(values.ravel())),
        (metrics.shuffled_auc(values, points, SIZE, elsewhere), rank_sum(at(values, elsewhere))),
        (metrics.information_gain(values, points, SIZE, baseline), np.log2(ratio).mean()),
        (metrics.cc(values, human), stats.pearsonr(*shares).statistic),
        (metrics.sim(values, human), 1 - cityblock(*shares) / 2),
        (metrics.kl(values, human), stats.entropy(shares[1], shares[0])),
    ]
    np.testing.assert_allclose(*zip(*expected, strict=True), atol=1e-5)


@pytest.mark.parametrize("level", [0, 1 / 4800])
def test_a_constant_map_scores_as_chance(level):
    flat, human = np.full((60, 80), level, np.float32), metrics.centre_baseline((60, 80))
    point = np.array([[5.0, 5.0]])
    assert (
        metrics.nss(flat, point, SIZE) == metrics.paper_nss(flat, point, SIZE) == metrics.cc(flat, human) == 0
    )
    assert metrics.auc(flat, point, SIZE) == 0.5
    assert np.isfinite([metrics.kl(flat, human), metrics.information_gain(flat, point, SIZE, human)]).all()


@pytest.mark.parametrize("points", [np.empty((0, 2)), np.array([[-1, 5], [640, 5], [np.nan, 5]])])
def test_no_gaze_in_the_frame_gives_no_score(points):
    assert metrics.nss(metrics.centre_baseline((60, 80)), points, SIZE) is None


def test_the_interval_matches_the_normal_one():
    values = np.random.default_rng(0).normal(2, 1, 200)
    estimate = Estimate.of(values.tolist())
    expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
    np.testing.assert_allclose([estimate.low, estimate.high], expected, atol=0.015)
    assert Estimate.of([1.5]) == Estimate(1.5)
