from dataclasses import replace

import numpy as np
import pytest

from attention_viewer.parallel import no_progress
from attention_viewer.regions import ClassifierOptions
from attention_viewer.regions.features import Marks
from attention_viewer.regions.model import feature_set
from attention_viewer.regions.network import Network, Recipe, balanced_weights, train_network


def random_network(inputs, hidden, slope, dtype=np.float32):
    parameters = np.random.default_rng(0).standard_normal(Network.parameter_count(inputs, hidden), dtype)
    return Network(inputs, hidden, slope, parameters)


def test_the_activation_is_the_papers_bipolar_sigmoid():
    x = np.linspace(-6, 6, 25)
    assert random_network(2, 1, 1.7).activation(x) == pytest.approx(
        (1 - np.exp(-1.7 * x)) / (1 + np.exp(-1.7 * x))
    )


@pytest.mark.parametrize("slope", [0.3, 1.0, 4.0])
def test_back_propagation_matches_numerical_gradients(slope):
    random, network = np.random.default_rng(1), random_network(6, 3, slope, np.float64)
    examples = random.random((20, 6)), random.choice([-1.0, 1.0], 20), random.random(20)

    def loss(change):
        return replace(network, parameters=network.parameters + change).backward(*examples)[0]

    numerical = [(loss(step) - loss(-step)) / 2e-6 for step in 1e-6 * np.eye(len(network.parameters))]
    assert network.backward(*examples)[1] == pytest.approx(numerical, abs=1e-6)


def train(features, important):
    examples = (
        features.astype(np.float32),
        np.where(important, 1, -1).astype(np.float32),
        balanced_weights(important),
    )
    recipe = Recipe(features.shape[1], hidden=6, steps=300, rate=0.1, decay=1e-4)
    return train_network(recipe, 1.0, examples, np.random.default_rng(0), no_progress)


def test_it_learns_what_no_line_separates():
    corners, important = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([False, True, True, False])
    network, losses = train(2 * corners - 1, important)
    assert list(network.probability(2 * corners - 1) > 0.5) == list(important)
    assert losses[-1] < losses[0] / 5


@pytest.mark.parametrize("saccades", [200, 20_000])
def test_the_boundary_stays_midway_when_one_kind_is_far_commoner(saccades):
    from scipy.stats import norm

    def spread(mean, count):
        return norm.ppf((np.arange(count) + 0.5) / count, mean)

    features = np.concatenate([spread(1, 20), spread(-1, saccades)])[:, None]
    network, _ = train(features, np.arange(len(features)) < 20)
    assert network.probability(np.zeros((1, 1)))[0] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(("patch", "bins", "slope"), [(7, 8, 1.0), (1, 2, 0.5), (5, 7, 3.0), (31, 32, 1.0)])
def test_the_fused_kernel_is_the_network_on_each_patchs_histograms(patch, bins, slope):
    image = np.random.default_rng(2).integers(0, 256, (19, 23, 3), np.uint8)
    padded = np.pad(image, [(patch // 2,) * 2] * 2 + [(0, 0)], "symmetric")
    points = np.array([(x, y) for y in range(19) for x in range(23)])
    counts = [
        [np.histogram(padded[y : y + patch, x : x + patch, band], bins, (0, 256))[0] for band in range(3)]
        for x, y in points
    ]
    expected = np.reshape(counts, (len(points), -1)) / patch**2
    features = feature_set(ClassifierOptions("histogram", patch, bins, slope))
    assert features.recipe.hidden == 3 * bins // 2
    described, network = features.describe(image), random_network(3 * bins, features.recipe.hidden, slope)
    marks = Marks.in_frame(points, np.ones(len(points), bool), (23, 19))
    assert described.features_at(marks) == pytest.approx(expected, abs=1e-5)
    assert described.probability(network, None).ravel() == pytest.approx(
        network.probability(expected), abs=1e-3
    )


def test_the_deep_map_uses_the_features_that_training_uses(monkeypatch):
    monkeypatch.setattr("attention_viewer.regions.deep.snapped", lambda logits, *_: logits)
    features = feature_set(ClassifierOptions("deep"))
    described = features.describe(np.random.default_rng(3).integers(0, 256, (90, 70, 3), np.uint8))
    network = random_network(features.recipe.inputs, features.recipe.hidden, 0.7)
    logits = described.probability(network, None)
    cells = np.indices(logits.shape).reshape(2, -1).T[:, ::-1]
    at_cells = described.features_at(Marks.in_frame(cells, np.ones(len(cells), bool), logits.shape[::-1]))
    assert 1 / (1 + np.exp(-logits.ravel())) == pytest.approx(network.probability(at_cells), abs=1e-4)
