"""Learning a last layer for the networks from a user's gaze, on features that are computed once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec import structs
from scipy.optimize import minimize

from attention_viewer.arrays import Array, fitted, size_of
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.saliency.learned.answers import FEATURES
from attention_viewer.saliency.learned.terms import GAINS, WAVES, WEIGHTS, Adaptation, Kind, Terms, waves

_GRID = (40, 40)
_GAZE_BLUR = 0.6
"""In cells of that grid."""
_POOLED_TICKS = 4
"""On video, gaze from this many ticks either side counts for a frame."""
_CORRELATION_WEIGHT = 1.5
_STRENGTHS = np.concatenate(
    [
        np.full(GAINS, 2.0),
        np.full(FEATURES, 30.0),
        1 + np.add.outer(*(np.arange(n) ** 2 for n in WAVES)).ravel() / 4,
    ]
)
"""How firmly each weight is held at zero, in units of one stimulus's evidence. Finer waves are held more."""


class Sample(NamedTuple):
    """One picture on a coarse grid, flattened."""

    logits: Array
    inputs: Array
    """(WEIGHTS, cells): what each weight multiplies."""
    gaze: Array
    """Sums to 1."""


def kind_of(trace: SaliencyTrace) -> Kind:
    kinds = next(iter(trace.terms.values())).kinds
    return max(kinds, key=kinds.__getitem__)


def samples_of(trace: SaliencyTrace) -> list[Sample]:
    found = []
    for tick, terms in trace.terms.items():
        cells = trace.gaze[max(tick - _POOLED_TICKS, 0) : tick + _POOLED_TICKS + 1]
        counts = np.bincount(cells[cells >= 0], minlength=np.prod(trace.shape)).reshape(trace.shape)
        side, top = terms.margins(size_of(counts))
        if (inside := counts[top : len(counts) - top, side : counts.shape[1] - side]).any():
            found.append(_sample(terms, inside.astype(np.float32)))
    return found


def learned(
    stimuli: Sequence[tuple[Kind, list[Sample]]], start: Adaptation | None, keep_alive: Callable[[], None]
) -> Adaptation:
    """Kinds that have no stimulus here keep what `start` has for them."""
    weights = {
        kind: _weights([samples for own, samples in stimuli if own == kind], keep_alive)
        for kind in {kind for kind, _ in stimuli}
    }
    return structs.replace(start or Adaptation(1), **weights)


def _sample(terms: Terms, counts: Array) -> Sample:
    width, height = size = fitted(size_of(counts), _GRID)

    def on_grid(values: Array) -> Array:
        shrinks = values.shape[1] > width
        return cv2.resize(
            values.astype(np.float32), size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )

    maps = np.stack(
        [on_grid(each) for each in (terms.appearance, terms.motion, terms.centre, *terms.features)]
    ).reshape(-1, width * height)
    places = np.kron(waves(height, WAVES[0]).T, waves(width, WAVES[1]).T)
    gaze = cv2.GaussianBlur(on_grid(counts), (0, 0), _GAZE_BLUR).ravel()
    maps -= maps.mean(axis=1, keepdims=True)
    return Sample(maps[:GAINS].sum(axis=0), np.vstack([maps, places]), gaze / gaze.sum())


def _weights(stimuli: Sequence[list[Sample]], keep_alive: Callable[[], None]) -> tuple[float, ...]:
    """Those with the least `loss`, with each stimulus counting once."""
    shares = [(sample, 1 / len(samples)) for samples in stimuli for sample in samples]
    # Features are penalised by their effect, whatever their units.
    scale = np.ones(WEIGHTS)
    spread = np.sqrt(np.mean([(sample.inputs**2).mean(axis=1) for sample, _ in shares], axis=0))
    scale[GAINS : GAINS + FEATURES] = np.maximum(spread[GAINS : GAINS + FEATURES], 1e-2)
    unit = 1 / (scale * np.sqrt(_STRENGTHS + len(stimuli)))

    def cost(position: Array) -> tuple[float, Array]:
        keep_alive()
        weights = position * unit
        total, slope = _STRENGTHS @ (weights * scale) ** 2 / 2, _STRENGTHS * weights * scale**2
        for sample, share in shares:
            value, by_cell = loss(sample.logits + weights.astype(np.float32) @ sample.inputs, sample.gaze)
            total += share * value
            slope += share * (sample.inputs @ by_cell)
        return total, slope * unit

    best = minimize(
        cost, np.zeros(WEIGHTS), jac=True, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-6}
    )
    return tuple(np.round(best.x * unit, 5).clip(-100, 100).tolist())


def loss(logits: Array, gaze: Array) -> tuple[float, Array]:
    """The cross-entropy with the gaze, less a multiple of the correlation, and its slope by each logit."""
    logits = logits - logits.max()
    density = np.exp(logits)
    total = float(density.sum())
    density /= total
    ours, theirs = density - 1 / len(density), gaze - 1 / len(density)
    length, other = (float(np.linalg.norm(each)) + 1e-9 for each in (ours, theirs))
    correlation = float(ours @ theirs) / (length * other)
    by_density = theirs / (length * other) - correlation * ours / length**2
    slope = density - gaze - _CORRELATION_WEIGHT * density * (by_density - float(density @ by_density))
    return float(np.log(total) - gaze @ logits) - _CORRELATION_WEIGHT * correlation, slope
