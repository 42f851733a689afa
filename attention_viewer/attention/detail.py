"""A still's maps on the finer grid that its front end can see."""

from dataclasses import replace

import cv2
import numpy as np

from attention_viewer.arrays import Array, size_of
from attention_viewer.attention.result import AttentionResult
from attention_viewer.saliency.front_end import LOG_DEPTH, SaliencyMap


class Detail:
    """Viewers decide how much attention each of the model's cells gets, and the fine map where in it."""

    def __init__(self, saliency: SaliencyMap) -> None:
        assert saliency.fine is not None
        self._fine, self._grid = saliency.fine, size_of(saliency.fine.scene)
        fine = self._fine.whole
        self._saliency = np.exp(fine - fine.max())
        self._within = self._saliency / self._enlarged(np.exp(saliency.whole - fine.max()))
        self._within[fine < fine.max() - 1.5 * LOG_DEPTH] = 0  # Black bars.

    def refined(self, result: AttentionResult) -> AttentionResult:
        filtered, peak, density = (
            self._enlarged(each) * self._within for each in (result.filtered, result.peak, result.density)
        )
        return replace(
            result,
            channels=self._fine.channels,
            saliency=self._saliency,
            filtered=filtered / filtered.max(),
            peak=_distribution(peak),
            density=_distribution(density),
        )

    def _enlarged(self, values: Array) -> Array:
        """Logarithms are smoother than densities, so peaks keep their shape."""
        logs = cv2.log(np.maximum(values, values.max() * np.float32(np.exp(-LOG_DEPTH))))
        return cv2.exp(cv2.resize(logs, self._grid, interpolation=cv2.INTER_CUBIC))


def _distribution(values: Array) -> Array:
    """No place is impossible."""
    values = values + values.mean() * np.float32(1e-4)
    return values / values.sum()
