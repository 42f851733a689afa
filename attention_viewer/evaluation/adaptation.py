"""Adapting the learned networks to a user's gaze, and judging the result on stimuli that it has not seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.evaluation.last_layer import Sample, kind_of, learned, samples_of
from attention_viewer.evaluation.scores import HeldOut
from attention_viewer.evaluation.stimuli import chosen_for_fit, folds
from attention_viewer.evaluation.traces import record
from attention_viewer.gaze import Stimulus
from attention_viewer.parallel import Progress, between, in_parallel
from attention_viewer.saliency.learned.terms import NOUNS, Kind
from attention_viewer.settings import Settings

FEWEST_STIMULI = 3

_MOST_CLIPS = 100
_MOST_TICKS = 9000
_FOLDS = 5
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class NetworkFit:
    settings: Settings
    """With the new last layer for each kind of material on which it did better, and otherwise unchanged."""
    held_out: dict[Kind, HeldOut]
    """Each stimulus is scored by a layer that was learned without it."""
    kept: list[Kind]

    @property
    def verdict(self) -> str:
        if not self.held_out:
            return (
                f"The network needs gaze on at least {FEWEST_STIMULI} photos, designs or clips to learn from."
            )
        better, same = (
            " and ".join(NOUNS[kind] for kind in self.held_out if (kind in self.kept) == is_kept)
            for is_kept in (True, False)
        )
        praise = f"Recommended: with your gaze, the network does better on {better} that it has not seen."
        doubt = f"On {same}, your gaze made the network no better, so it stays as it was."
        return " ".join([praise] * bool(better) + [doubt] * bool(same))


class _Seen(NamedTuple):
    stimulus: Stimulus
    kind: Kind
    samples: list[Sample]
    before: Array


def adapt(stimuli: Sequence[Stimulus], settings: Settings, progress: Progress) -> NetworkFit:
    watched, ticks = chosen_for_fit([each for each in stimuli if len(each.gaze)], _MOST_CLIPS, _MOST_TICKS)

    def look(stimulus: Stimulus, report: Progress) -> _Seen | None:
        trace = record(stimulus, settings, ticks, report, keep_terms=True)
        samples = samples_of(trace) if trace.has_gaze else []
        return _Seen(stimulus, kind_of(trace), samples, trace.score(settings)) if samples else None

    if len(watched) < FEWEST_STIMULI:
        return NetworkFit(settings, {}, [])
    seen = list(filter(None, in_parallel(look, watched, between(progress, 0, 0.6))))
    groups = {kind: [each for each in seen if each.kind == kind] for kind in NOUNS}
    groups = {
        kind: group
        for kind, group in groups.items()
        if len({each.stimulus.name for each in group}) >= FEWEST_STIMULI
    }

    def taught(group: Sequence[_Seen], share: float) -> Settings:
        lessons = [(each.kind, each.samples) for each in group]
        return settings.replace(adaptation=learned(lessons, settings.adaptation, partial(progress, share)))

    trials = [trial for group in groups.values() for trial in _trials(group, partial(taught, share=0.6))]
    after = in_parallel(
        lambda trial, report: record(trial[0].stimulus, trial[1], ticks, report).score(trial[1]),
        trials,
        between(progress, 0.6, 0.98),
    )
    held_out, kept = {}, []
    for kind in groups:
        pairs = [
            (each.before, new) for (each, _), new in zip(trials, after, strict=True) if each.kind == kind
        ]
        old, new = np.transpose(pairs, (1, 2, 0))
        means = (float(scores[measure].mean()) for measure in (0, 1) for scores in (old, new))
        held_out[kind] = HeldOut(f"each of {old.shape[1]} {NOUNS[kind]} in turn", *means)
        kept += [kind] * _is_better(new - old)
    chosen = [each for kind in kept for each in groups[kind]]
    return NetworkFit(taught(chosen, 0.98) if chosen else settings, held_out, kept)


def _trials(
    group: list[_Seen], taught: Callable[[list[_Seen]], Settings]
) -> Iterator[tuple[_Seen, Settings]]:
    """Each stimulus, with settings that were learned without its fold."""
    dealt = list(zip(group, folds([each.stimulus.name for each in group], _FOLDS), strict=True))
    for fold in sorted({number for _, number in dealt}):
        settings = taught([each for each, number in dealt if number != fold])
        yield from ((each, settings) for each, number in dealt if number == fold)


def _is_better(gains: Array) -> bool:
    """NSS must rise by more than its standard error, and information gain must not fall."""
    nss, bits = gains[:2]
    return bool(nss.mean() > max(_LEAST_GAIN, nss.std(ddof=1) / np.sqrt(len(nss))) and bits.mean() >= 0)
