"""The region classifier as the API offers it: fit, predict, save and load."""

from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from attention_viewer.arrays import Array, Image, Size, checked_image, size_of
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.files import PathLike, read_bytes, replacing
from attention_viewer.regions import storage
from attention_viewer.regions.features import ClassifierOptions
from attention_viewer.regions.learning import LabelledFeatures, Learner, require_both_kinds
from attention_viewer.regions.model import TrainedModel, feature_set
from attention_viewer.regions.objects import at_size

_DEFAULTS = ClassifierOptions()


class RegionClassifier:
    """Learns from important and saccade points which regions matter. Once trained, threads may share it.

    Args:
        features: "deep", from a pretrained network, or "histogram", the paper's.
        seed: Decides the network's starting weights.
        patch_size, bins: The histograms' window in pixels, and their number of bins.
        slope: The steepness α of the network's sigmoid.

    Raises:
        AttentionViewerError: For a bad option, image or point, or for use before `fit`.

    Example:
        >>> image = open_source("demo")[0].image
        >>> classifier = RegionClassifier().fit([(image, [(1120, 320)], [(300, 250), (700, 650)])])
        >>> bool(classifier.mask(image)[320, 1120])
        True
    """

    @public
    def __init__(
        self,
        features: str = _DEFAULTS.features,
        seed: int = 0,
        *,
        patch_size: int = _DEFAULTS.patch_size,
        bins: int = _DEFAULTS.bins,
        slope: float = _DEFAULTS.slope,
    ) -> None:
        if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
            raise AttentionViewerError(f"The seed must be a whole number from 0 to 2^63 − 1, not {seed!r}.")
        self.options: ClassifierOptions = ClassifierOptions(features, patch_size, bins, slope)
        self.seed: int = int(seed)
        self.threshold: float = 0.5
        """The probability above which a pixel is in the mask. It is saved with the classifier."""
        self._model: TrainedModel | None = None

    @classmethod
    def from_model(
        cls, options: ClassifierOptions, seed: int, model: TrainedModel, threshold: float = 0.5
    ) -> "RegionClassifier":
        classifier = cls(seed=seed)
        classifier.options, classifier._model, classifier.threshold = options, model, threshold
        return classifier

    def with_threshold(self, threshold: float) -> "RegionClassifier":
        """The same network with another threshold, from 0 to 1."""
        return self.from_model(self.options, self.seed, self.model, _checked_threshold(threshold))

    @property
    def model(self) -> TrainedModel:
        if self._model is None:
            raise AttentionViewerError("The classifier is not trained yet. Call fit() first.")
        return self._model

    @property
    def is_older(self) -> bool:
        """Whether it was trained on the first backbone, so that training it again would change its masks."""
        return self.options.features == "deep" and self.model.taught is None

    @public
    def fit(self, examples: Iterable[tuple[Image, ArrayLike, ArrayLike]]) -> "RegionClassifier":
        """Train afresh on (image, important points, saccade points) tuples. Points are (k, 2), x then y.

        The labels of a later image do not change the mask of an earlier one.
        """
        frames: list[LabelledFeatures] = []
        for example in examples:
            frames += filter(None, [self._labelled(example, len(frames))])
        require_both_kinds(frames)
        self._model, _ = Learner(self.options, self.seed).learn(frames)
        return self

    def probability_map(self, image: Image) -> Array:
        """float32, 0 to 1, over the whole frame, at a bounded working resolution."""
        return self.model.probability(feature_set(self.options).describe(checked_image(image)))

    @public
    def predict(self, image: Image) -> Array:
        """float32 (height, width), 0 to 1."""
        image = checked_image(image)
        return at_size(self.probability_map(image), size_of(image))

    @public
    def mask(self, image: Image, threshold: float | None = None) -> Array:
        """bool (height, width). The default threshold is the classifier's own."""
        return self.predict(image) > _checked_threshold(self.threshold if threshold is None else threshold)

    def to_bytes(self) -> bytes:
        return storage.encode(self.options, self.seed, self.model, _checked_threshold(self.threshold))

    @classmethod
    def from_bytes(cls, data: bytes) -> "RegionClassifier":
        return cls.from_model(*storage.decode(data, "The stored classifier"))

    def save(self, path: PathLike) -> None:
        with replacing(path) as temporary:
            temporary.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: PathLike) -> "RegionClassifier":
        return cls.from_model(*storage.decode(read_bytes(path, storage.SIZE_LIMIT), str(path)))

    def _labelled(self, example: tuple[Image, ArrayLike, ArrayLike], number: int) -> LabelledFeatures | None:
        if not isinstance(example, tuple | list) or len(example) != 3:
            raise AttentionViewerError("fit() takes a list of (image, important points, saccade points).")
        image = checked_image(example[0])
        size = size_of(image)
        important = _checked_points(example[1], "important", size)
        points = np.concatenate([important, _checked_points(example[2], "saccade", size)])
        if not len(points):
            return None
        described = feature_set(self.options).describe(image)
        return LabelledFeatures.of(described, size, points, np.arange(len(points)) < len(important), number)


def _checked_threshold(threshold: float) -> float:
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise AttentionViewerError(f"The threshold must be from 0 to 1, not {threshold!r}.")
    return float(threshold)


def _checked_points(given: ArrayLike, kind: str, size: Size) -> Array:
    try:
        points = np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise AttentionViewerError(f"The {kind} points must be a (k, 2) array of numbers.") from error
    if points.size == 0:
        return np.empty((0, 2))
    if points.ndim != 2 or points.shape[1] != 2:
        raise AttentionViewerError(f"The {kind} points must have shape (k, 2), not {points.shape}.")
    inside = ((points >= -0.5) & (points <= size)).all(axis=1)
    if not inside.all():
        x, y = points[~inside][0]
        raise AttentionViewerError(
            f"The {kind} point ({x:g}, {y:g}) lies outside the {size[0]}×{size[1]} image. Points are (x, y)."
        )
    return points
