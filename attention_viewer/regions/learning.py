"""Learning a model from labelled frames.

Clicks gather at difficult edges, so deep features also learn from whole masks: the accepted ones, and those
that the clicks give. The first few frames are learned one after another, each from itself and those before
it. So labelling a further frame never spoils one that is finished.
"""

from collections import defaultdict
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress, between, no_progress
from attention_viewer.regions.features import ClassifierOptions, ImageFeatures, Marks
from attention_viewer.regions.model import TrainedModel, feature_set
from attention_viewer.regions.network import Examples, Network, balanced_weights, train_network

if TYPE_CHECKING:
    from attention_viewer.regions.deep import DeepImage

IN_TURN = 6
"""How many frames are learned one after another. With more, one frame barely changes the rest."""

_FEW_POINTS = 20
_SURE = 0.75
_MASKS_SAY = 0.97
"""In the network for unlabelled pictures, where the clicks' hard cases would only mislead."""
_MOST_GUESSES = 2048
_MOST_PARTS = 8
_MOST_SIGNATURES = 512
GRID = (28, 21)
PLACES = (np.indices(GRID, np.float32).reshape(2, -1).T + 0.5) / np.array(GRID, np.float32)
"""Where a frame's context lies."""


class TooFewLabels(AttentionViewerError):
    """One kind is missing."""


class Outline(NamedTuple):
    """What a mask teaches."""

    features: Array
    inside: Array
    signatures: Array | None

    @classmethod
    def of(cls, described: ImageFeatures, mask: Array) -> "Outline":
        marks = Marks.sampled(mask)
        features, found = described.features_at(marks), None
        if described.fingerprint and mask.any():
            from attention_viewer.regions.presence import regions_of

            found = regions_of(cast("DeepImage", described), mask)[2]
            found = np.vstack([found[:-1][:_MOST_PARTS], found[-1]]) if len(found) > 2 else found[-1:]
        return cls(features.astype(np.float16), marks.important, found)


@dataclass(frozen=True, eq=False)
class LabelledFeatures:
    """All that training needs of one frame."""

    fingerprint: int
    marks: Marks
    features: Array
    """At the marks."""
    context: Array
    """At places spread over the frame, if the recipe has a use for them."""
    last: Array | None
    """The deep backbone's last maps."""
    accepted: Outline | None
    described: ImageFeatures | None
    """Only the first frames keep this, since it is large."""

    @classmethod
    def of(
        cls,
        described: ImageFeatures,
        size: Size,
        points: Array,
        important: Array,
        number: int,
        mask: Array | None = None,
    ) -> "LabelledFeatures":
        """For the frame that was labelled as the `number`th. `mask` is its accepted one, at any size."""
        marks, grid = Marks.in_frame(points, important, size), PLACES[: None if described.fingerprint else 0]
        return cls(
            described.fingerprint,
            marks,
            described.features_at(marks),
            described.features_at(Marks(grid, np.zeros(len(grid), bool))).astype(np.float16),
            getattr(described, "last", None),
            None if mask is None else Outline.of(described, mask),
            described if number < IN_TURN else None,
        )

    @property
    def kinds(self) -> Array:
        """Which of its labels, of either sort, are important."""
        return np.append(self.marks.important, self.accepted.inside if self.accepted else []).astype(bool)

    def only(self, kept: Array) -> "LabelledFeatures":
        marks = Marks(self.marks.places[kept], self.marks.important[kept])
        return replace(self, marks=marks, features=self.features[kept])


@dataclass(eq=False)
class Turn:
    """One of the first frames, with the network that it and those before it give."""

    network: Network
    described: ImageFeatures
    marks: Marks

    @cached_property
    def outline(self) -> Outline:
        return Outline.of(
            self.described, self.described.probability(self.network, self.marks)[1::2, 1::2] > 0.5
        )


Turns = MutableMapping[tuple[LabelledFeatures, ...], Turn]
"""By the frames up to and with the turn's own."""


def has_both_kinds(frames: Sequence[LabelledFeatures]) -> bool:
    return any(each.kinds.any() for each in frames) and not all(each.kinds.all() for each in frames)


def require_both_kinds(frames: Sequence[LabelledFeatures]) -> None:
    if has_both_kinds(frames):
        return
    if not frames:
        raise TooFewLabels("There are no labels. Mark an important point and a saccade point.")
    if not any(each.kinds.any() for each in frames):
        raise TooFewLabels("There is no important point. Mark one on what should be found.")
    raise TooFewLabels("There is no saccade point. Mark one on the background.")


class Learner:
    """Its results depend only on the frames, their order and the seed. `turns` saves work between calls."""

    def __init__(self, options: ClassifierOptions, seed: int, turns: Turns | None = None) -> None:
        self._slope, self._recipe, self._seed = options.slope, feature_set(options).recipe, seed
        self._turns = {} if turns is None else turns

    def learn(
        self, frames: Sequence[LabelledFeatures], progress: Progress = no_progress
    ) -> tuple[TrainedModel, Array]:
        """The model and its loss at each step. The frames hold both kinds of label."""
        outlines, own = list[Outline | None](), dict[int, Network]()
        for count, frame in enumerate(frames, start=1):
            progress(min(count / IN_TURN, 1) / 2)
            turn = self.turn(frames[:count]) if count <= IN_TURN else None
            outlines.append(turn.outline if turn else frame.accepted)
            own |= {frame.fingerprint: turn.network} if turn else {}
        network, losses, taught = self.network(frames, outlines, between(progress, 0.5, 1), is_final=True)
        found = [each.signatures for each in taught if each.signatures is not None]
        known = np.vstack(found) if found else None
        if known is not None:
            known = known[:: 1 + len(known) // _MOST_SIGNATURES]
        return TrainedModel(network, _marks_by_fingerprint(frames), own, known), losses

    def turn(self, frames: Sequence[LabelledFeatures]) -> Turn | None:
        """The last frame's. It has none if its mask is accepted, or nothing says that the object is there."""
        frame, key = frames[-1], tuple(frames)
        if frame.accepted or not (frame.described and frame.marks.important.any() and self._recipe.guesses):
            return None
        if key not in self._turns and has_both_kinds(frames):
            earlier = (self.turn(frames[:count]) for count in range(1, len(frames)))
            outlines = [
                turn.outline if turn else each.accepted for turn, each in zip(earlier, frames, strict=False)
            ]
            self._turns[key] = Turn(self.network(frames, [*outlines, None])[0], frame.described, frame.marks)
        return self._turns.get(key)

    def preview(self, frames: Sequence[LabelledFeatures]) -> TrainedModel | None:
        """Soon, a model whose map of the last frame is the one that `learn` will give, if it has a turn."""
        turn = self.turn(frames)
        return TrainedModel(turn.network, _marks_by_fingerprint(frames[-1:])) if turn else None

    def network(
        self,
        frames: Sequence[LabelledFeatures],
        outlines: Sequence[Outline | None],
        progress: Progress = no_progress,
        is_final: bool = False,
    ) -> tuple[Network, Array, list[Outline]]:
        """A first round guesses the masks that are missing, and a second learns from the guesses too."""
        features = np.concatenate([each.features for each in frames])
        important = np.concatenate([each.marks.important for each in frames])
        taught = [each for each in outlines if each]
        missing = [frame for frame, outline in zip(frames, outlines, strict=True) if not outline]
        # More points bear a more detailed rule.
        share = min(max(_FEW_POINTS / max(len(important), 1), 0.01), 1) ** 0.5
        recipe = replace(self._recipe, decay=self._recipe.decay * share)
        random = np.random.default_rng(self._seed)
        prior = _examples(np.zeros((1, recipe.inputs), np.float32), np.zeros(1, bool), 2 * recipe.prior)

        def trained(dense: float, report: Progress) -> tuple[Network, Array]:
            parts = [_examples(features, important, 1 - dense if taught else 1), prior]
            if taught:
                step = 1 + sum(len(each.inside) for each in taught) // (4 * _MOST_GUESSES)
                rows = np.concatenate([each.features[::step] for each in taught], dtype=np.float32)
                parts.append(_examples(rows, np.concatenate([each.inside[::step] for each in taught]), dense))
            return train_network(recipe, self._slope, _joined(*parts), random, report)

        if not recipe.guesses:
            return *trained(0.5, progress), taught
        losses = []
        if missing:
            network, first = trained(0.5, between(progress, 0, 0.5))
            taught += [_guessed(network, frame, len(missing), is_final) for frame in missing]
            losses.append(first)
        network, last = trained(_MASKS_SAY if is_final else recipe.guesses, between(progress, 0.5, 1))
        return network, np.concatenate([*losses, last]), taught


def _examples(features: Array, important: Array, weight: float) -> Examples:
    return features, np.where(important, np.float32(1), np.float32(-1)), weight * balanced_weights(important)


def _joined(*parts: Examples) -> Examples:
    features, targets, weights = (np.concatenate(column) for column in zip(*parts, strict=True))
    return features, targets, weights


def _guessed(network: Network, frame: LabelledFeatures, among: int, is_final: bool) -> Outline:
    """The places that the network is sure of. On a frame without important points, it may well be wrong."""
    from attention_viewer.regions.presence import signatures

    step, clicked = 1 + among * len(frame.context) // (4 * _MOST_GUESSES), frame.only(frame.marks.important)
    context, found = frame.context[::step], None
    probability = network.probability(context.astype(np.float32))
    inside = (probability > _SURE) & (len(clicked.features) > 0)
    sure = inside | (1 - probability > _SURE)
    if is_final and len(clicked.features) and frame.last is not None:
        places = np.vstack([PLACES[::step][inside], clicked.marks.places])
        (rows, columns) = frame.last.shape[2:]
        shares = np.histogram2d(places[:, 1], places[:, 0], (rows, columns), [(0, 1), (0, 1)])[0].reshape(
            1, -1
        )
        found = signatures(
            np.vstack([context[inside], clicked.features]).mean(axis=0)[None], frame.last, shares
        )
    return Outline(context[sure], inside[sure], found)


def _marks_by_fingerprint(frames: Sequence[LabelledFeatures]) -> dict[int, Marks]:
    """Two frames may show the very same picture."""
    groups = defaultdict(list)
    for frame in frames:
        if frame.fingerprint and len(frame.marks.places):
            groups[frame.fingerprint].append((frame.marks.places, frame.marks.important))
    return {key: Marks(*map(np.concatenate, zip(*group, strict=True))) for key, group in groups.items()}
