"""Several label sets on one picture: each one's stored masks or else its classifier's, and no pixel twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from attention_viewer.arrays import Array, Image, Size, fitted, size_of
from attention_viewer.regions.classifier import RegionClassifier
from attention_viewer.regions.features import ClassifierOptions, ImageFeatures
from attention_viewer.regions.masks import Mask, StoredMask, StoredMasks, united
from attention_viewer.regions.model import feature_set
from attention_viewer.regions.objects import FoundObject, at_size, find_objects, masks_of, outlined
from attention_viewer.sources import Frame

_STORED_BOUNDS = (480, 480)


def mask_place(frame: Frame) -> tuple[str, int]:
    """The location and frame number under which masks are kept. A sequence counts as one clip."""
    ref = frame.ref
    return ref.stimulus, ref.frame if ref.location == ref.stimulus else frame.index


@dataclass(frozen=True, eq=False)
class TaughtSet:
    name: str
    classifier: RegionClassifier | None = None
    """With the set's threshold."""
    masks: StoredMasks = field(default_factory=StoredMasks)
    media: Mapping[str, str] = field(default_factory=dict)
    """Each location's id."""
    clicked: frozenset[tuple[str, int]] = frozenset()
    """The location and number of each frame that has points."""

    def stored_on(self, place: tuple[str, int]) -> list[StoredMask]:
        return self.masks.on(self.media.get(place[0], ""), place[1])

    def predicts_on(self, frame: Frame) -> bool:
        """Once masks are carried through a clip, a frame without one has no such object, unless it is
        clicked.
        """
        is_carried = self.media.get(frame.ref.stimulus) in self.masks.carried_media
        return self.classifier is not None and (not is_carried or frame.ref[:2] in self.clicked)


def alone(classifier: RegionClassifier | None, name: str = "object") -> tuple[TaughtSet, ...]:
    """The sets for a classifier that comes without a project."""
    return (TaughtSet(name, classifier),) if classifier else ()


@dataclass(frozen=True, eq=False)
class Regions:
    """What one label set has on a picture."""

    number: int
    """The set's, from 0."""
    name: str
    size: Size
    stored: Sequence[StoredMask] = ()
    predicted: Array | None = None
    """The classifier's map, where no mask is stored."""
    classifier: RegionClassifier | None = None
    """The one that made that map."""

    @property
    def threshold(self) -> float:
        return self.classifier.threshold if self.classifier else 0.5

    @cached_property
    def probability(self) -> Array:
        if self.predicted is not None:
            return self.predicted
        return self.mask.at_size(fitted(self.size, _STORED_BOUNDS)).pixels().astype(np.float32)

    @cached_property
    def objects(self) -> list[FoundObject]:
        if self.predicted is not None:
            return find_objects(self.predicted, self.threshold, self.size)
        return [
            outlined(mask.pixels(mask.box), mask.box[:2], mask.size, self.size, _score(stored))
            for stored in self.stored
            if (mask := stored.mask)
        ]

    @cached_property
    def instances(self) -> list[tuple[Mask, int | None, float | None]]:
        """Each object's mask at the picture's size, its track if it has one, and a score unless it is
        accepted.
        """
        if self.predicted is not None:
            return [
                (mask, None, score) for mask, score in masks_of(self.predicted, self.threshold, self.size)
            ]
        return [
            (each.mask.at_size(self.size), each.track, each.confidence) for each in self.stored if each.mask
        ]

    @property
    def mask(self) -> Mask:
        return united((mask for mask, *_ in self.instances), self.size)


def _score(stored: StoredMask) -> float:
    return 1.0 if stored.confidence is None else stored.confidence


class Probabilities:
    """Classifiers' maps of the picture that was last asked about. They share one run of the backbone."""

    def __init__(self) -> None:
        self._image: Image | None = None
        self._described: dict[ClassifierOptions, ImageFeatures] = {}
        self._maps: dict[object, Array] = {}

    def __call__(self, classifier: RegionClassifier, image: Image) -> Array:
        if image is not self._image:
            self._image, self._described, self._maps = image, {}, {}
        if (options := classifier.options) not in self._described:
            self._described[options] = feature_set(options).describe(image)
        if classifier.model not in self._maps:
            self._maps = dict(list(self._maps.items())[-100:])  # Every click brings new classifiers.
            self._maps[classifier.model] = classifier.model.probability(self._described[options])
        return self._maps[classifier.model]


def regions_on(
    frame: Frame,
    sets: Sequence[TaughtSet],
    probability_of: Callable[[RegionClassifier, Image], Array] | None,
    place: tuple[str, int] | None = None,
) -> list[Regions]:
    """For each set that has something to say. Without `probability_of`, only stored masks count."""
    size, place = size_of(frame.image), place or mask_place(frame)
    stored = [Regions(number, each.name, size, each.stored_on(place)) for number, each in enumerate(sets)]
    maps = {
        number: (probability_of(each.classifier, frame.image), each.classifier.threshold)
        for number, each in enumerate(sets)
        if probability_of and each.classifier and not stored[number].stored and each.predicts_on(frame)
    }
    stored = [each for each in stored if each.stored]
    predicted = (
        Regions(number, sets[number].name, size, (), probability, sets[number].classifier)
        for number, probability in zip(maps, _exclusive(list(maps.values()), stored), strict=True)
    )
    return sorted([*stored, *predicted], key=lambda regions: regions.number)


def _exclusive(maps: list[tuple[Array, float]], stored: list[Regions]) -> list[Array]:
    """A stored mask keeps its pixels. Any other goes to the set that is furthest above its threshold."""
    if len(maps) + len(stored) < 2 or not maps:
        return [probability for probability, _ in maps]
    grid = max((size_of(probability) for probability, _ in maps), key=lambda size: size[0])
    sized = [at_size(probability, grid) for probability, _ in maps]
    best = np.zeros_like(sized[0])
    for regions in stored:
        np.maximum(best, 2 * (at_size(regions.probability, grid) > 0.5), out=best)
    winners = np.full(best.shape, -1, np.int16)
    for number, (probability, (_, threshold)) in enumerate(zip(sized, maps, strict=True)):
        winners[probability - threshold > best] = number
        np.maximum(best, probability - threshold, out=best)
    return [
        np.where((probability > threshold) & (winners != number), np.float32(0), probability)
        for number, (probability, (_, threshold)) in enumerate(zip(sized, maps, strict=True))
    ]
