"""Al-Azawi's network and its back-propagation. It knows nothing of images."""

from dataclasses import dataclass

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.parallel import Progress

_BATCH = 256

Examples = tuple[Array, Array, Array]
"""Features (k, inputs), targets of ±1 (k,) and weights (k,)."""


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer and one output, both through the bipolar sigmoid. All parameters lie in one vector."""

    inputs: int
    hidden: int
    slope: float
    parameters: Array

    @staticmethod
    def parameter_count(inputs: int, hidden: int) -> int:
        return (inputs + 2) * hidden + 1

    def layers(self) -> tuple[Array, Array, Array, Array]:
        """Views of the hidden weights (inputs, hidden) and biases, and of the output weights and bias."""
        end = self.inputs * self.hidden
        flat, hidden = self.parameters, self.hidden
        return flat[:end].reshape(-1, hidden), flat[end : end + hidden], flat[end + hidden : -1], flat[-1:]

    def activation(self, net: Array) -> Array:
        """(1 − e^−αx) / (1 + e^−αx), in the form that cannot overflow."""
        return np.tanh(net * (self.slope / 2))

    def forward(self, features: Array) -> tuple[Array, Array]:
        """The hidden layer's outputs (k, hidden) and the output unit's net input (k,)."""
        weights, biases, output_weights, output_bias = self.layers()
        hidden = self.activation(features @ weights + biases)
        return hidden, hidden @ output_weights + output_bias

    def probability(self, features: Array) -> Array:
        """The output for each row of features, moved from −1..1 to 0..1."""
        return (self.activation(self.forward(features)[1]) + 1) / 2

    def backward(self, features: Array, targets: Array, weights: Array) -> tuple[float, Array]:
        """The weighted cross-entropy against targets in −1..1, and its gradient by the parameters."""
        hidden, net = self.forward(features)
        logit = self.slope * net
        loss = weights @ (np.logaddexp(0, logit) - (targets + 1) / 2 * logit)
        output_error = weights * (self.activation(net) - targets) * (self.slope / 2)
        hidden_error = (1 - hidden * hidden) * output_error[:, None] * (self.layers()[2] * (self.slope / 2))
        by_layer = (
            (features.T @ hidden_error).ravel(),
            hidden_error.sum(axis=0),
            output_error @ hidden,
            output_error.sum(keepdims=True),
        )
        return float(loss), np.concatenate(by_layer)


@dataclass(frozen=True)
class Recipe:
    """A network's shape and the course of its training."""

    inputs: int
    hidden: int
    steps: int
    rate: float
    decay: float
    """The weight decay for a handful of points."""
    prior: float = 0.0
    """The weight of the belief that whatever resembles no label is background."""
    guesses: float = 0.0
    """In a second round, the share that the first network's guesses about unlabelled places have."""


def balanced_weights(important: Array) -> Array:
    """Weights that sum to a half in each class, however many points it has."""
    counts = np.bincount(important, minlength=2)
    return (0.5 / counts[important.astype(np.intp)]).astype(np.float32)


def train_network(
    recipe: Recipe,
    slope: float,
    examples: Examples,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[Network, Array]:
    """Back-propagation with Adam. Returns the network and the loss at each step.

    Many examples are drawn in batches by their weights, so the time does not grow with their number.
    """
    features, targets, weights = examples
    count = Network.parameter_count(recipe.inputs, recipe.hidden)
    network = Network(recipe.inputs, recipe.hidden, slope, 0.1 * random.standard_normal(count, np.float32))
    decay = np.zeros(count, np.float32)
    for layer in Network(recipe.inputs, recipe.hidden, slope, decay).layers()[::2]:
        layer[:] = recipe.decay * slope**2  # Or a gentle slope would leave the network unable to learn.
    batches = _batches(weights, recipe.steps, random) if len(features) > _BATCH else None
    even = np.full(_BATCH, weights.sum() / _BATCH, np.float32)
    mean, square = np.zeros((2, count), np.float32)
    losses = np.empty(recipe.steps, np.float32)
    for step in range(recipe.steps):
        progress(step / recipe.steps)
        batch = examples if batches is None else (features[batches[step]], targets[batches[step]], even)
        losses[step], gradient = network.backward(*batch)
        gradient += decay * network.parameters
        mean += 0.15 * (gradient - mean)
        square += 0.02 * (gradient * gradient - square)
        rate = recipe.rate * min(1, 3 * (1 - step / recipe.steps))
        rate *= (1 - 0.98 ** (step + 1)) ** 0.5 / (1 - 0.85 ** (step + 1))
        network.parameters[:] -= rate * mean / (np.sqrt(square) + 1e-8)
    return network, losses


def _batches(weights: Array, steps: int, random: np.random.Generator) -> Array:
    """Rows for each step, by systematic sampling, so that every batch holds the classes in equal shares."""
    cumulative = np.cumsum(weights, dtype=np.float64)
    shares = (np.arange(_BATCH) + random.random((steps, 1))) / _BATCH
    return np.searchsorted(cumulative[:-1], shares * cumulative[-1])
