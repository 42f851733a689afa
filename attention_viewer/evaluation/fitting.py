"""Fitting the model's parameters to media and recorded gaze (Kimura et al., section 3)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from attention_viewer.errors import AttentionViewerError, WrongCall, public
from attention_viewer.evaluation.adaptation import NetworkFit, adapt
from attention_viewer.evaluation.scores import HeldOut, held_out_table, markdown_table
from attention_viewer.evaluation.stages import Iteration, Stages, mean_score
from attention_viewer.evaluation.stimuli import chosen_for_fit, folds
from attention_viewer.evaluation.traces import SaliencyTrace, record
from attention_viewer.gaze import Stimulus
from attention_viewer.parallel import Progress, between, in_parallel, no_progress
from attention_viewer.setting_fields import FITTED_NAMES, PHOTO_FACTORS, WEIGHTS
from attention_viewer.settings import Settings, checked_settings, number_text

# A dozen parameters need no more than this, and the limits bound a fit's time and memory.
_MOST_TICKS = 4000
_MOST_CLIPS = 32
_FOLDS = 4
_NEUTRAL_VIEWERS = {
    "to_active": 0.12, "hold_time": 0.15, "hold_strength": 2.0, "absorption": 0.2, "pace_variety": 0.3,
    "pull": 0.1, "pursuit_gain": 1.0, "passive_radius": 0.0, "passive_width": 0.004, "to_passive": 0.7,
    "active_radius": 0.04, "active_width": 0.04, "active_skew": 1.0, "far_share": 0.1, "horizontal_bias": 0.0,
    "axis_bias": 0.0, "momentum": 0.0, "reversal": 0.0, "inhibition": 0.2, "inhibition_width": 0.08,
    "return_pull": 1.0, "memory": 0.8, "reaction_time": 0.133, "alertness": 1.0, "onset_time": 0.5,
    "onset_haste": 0.0, "onset_focus": 0.2, "onset_centre": 1.0, "refixation": 1.0, "correction": 5.0,
    "follow_through": 0.5,  "novelty": 1.0, "photo_absorption": 0.0, "photo_refixation": 1.0,
    "photo_inhibition": 0.2, "catch_up": 0.5, "foresight": 0.5, "isolation": 0.5,
    "centre_height": 0.03,
}  # fmt: skip


@dataclass(frozen=True)
class Fit:
    settings: Settings
    """The fitted settings or, if those scored worse on held-out gaze, the ones that the fit started from."""
    start: Settings
    trace: list[Iteration]
    held_out: dict[str, HeldOut]
    """Under "video" and "photos", where there is gaze to hold out."""
    used_gaze: bool
    rejected: Settings | None = None
    """The fitted settings, if they scored worse."""
    network: NetworkFit | None = None
    """What the learned networks made of the gaze. `held_out` and `rejected` are about the step after that."""

    @property
    def changes(self) -> list[tuple[str, float, float]]:
        """Each setting that the fit changed: its name, and its values before and after."""
        return _changes(self.start, self.settings)

    @property
    def verdict(self) -> str:
        if self.rejected is None:
            return "The scores are on gaze that the fit did not see."
        worse = next(each for each in self.held_out.values() if each.is_worse)
        return (
            f"The fit made the held-out score worse (NSS {worse.nss_before:.2f} to {worse.nss_after:.2f}), "
            "so the viewers' settings stay as they were. A fit to more stimuli may do better."
        )

    def to_markdown(self) -> str:
        rows, parts = [[name, *map(number_text, values)] for name, *values in self.changes], []
        if network := self.network:
            parts += [held_out_table(network.held_out.values())] * bool(network.held_out) + [network.verdict]
        if self.trace or not network:
            parts += [markdown_table(["setting", "before", "after"], rows)] * bool(rows) + [self.summary]
        return "\n\n".join(parts)

    @property
    def summary(self) -> str:
        if not self.used_gaze:
            return (
                "There is no recorded gaze, so only the three noise levels were fitted. "
                "Fitted to video alone, they leave the filter with little effect."
            )
        if not self.held_out:
            return "There is too little gaze to hold any out for scoring."
        return f"{held_out_table(self.held_out.values())}\n\n{self.verdict}"


def _changes(before: Settings, after: Settings) -> list[tuple[str, float, float]]:
    return [
        (name, old, new)
        for name in FITTED_NAMES
        if (old := getattr(before, name)) != (new := getattr(after, name))
    ]


def unfitted(settings: Settings) -> Settings:
    """The same choices with neutral parameters, for a fit that owes nothing to an earlier one."""
    return settings.replace(
        adaptation=None,
        channel_power=0.5 if settings.channel_weights and not settings.takes_papers_step else 1.0,
        centre_bias=0.5,
        decision_noise=settings.front_end.neutral_noise,
        observation_noise=0.1,
        temporal_noise=0.04,
        spatial_noise=0.6,
        **{
            name: getattr(settings, name) if settings.takes_papers_step else value
            for name, value in _NEUTRAL_VIEWERS.items()
        },
        **dict.fromkeys(WEIGHTS.values(), 1.0),
        **dict.fromkeys(PHOTO_FACTORS, 1.0),
    )


@public
def fit(
    stimuli: Sequence[Stimulus],
    settings: Settings | None = None,
    *,
    only: Literal["network", "viewers"] | None = None,
    progress: Progress = no_progress,
    on_iteration: Callable[[Iteration], None] | None = None,
) -> Fit:
    """Fit the model to `stimuli`, and score the result on gaze that was held out.

    First the learned front end's networks learn a last layer from the gaze. Then the parameters of the field
    and the viewers are fitted. `only` picks one of the two steps. Each is kept only if it scores well.
    A stimulus's gaze table may be empty. Both callbacks run on the caller's thread. To fit to your own
    function, pass `AttentionModel(front_end=function).settings`.

    Raises:
        AttentionViewerError: If media cannot be read, or there is neither video nor gaze on photos.
    """
    settings = checked_settings(settings)
    if only not in (None, "network", "viewers"):
        raise WrongCall(f'only must be "network" or "viewers", not {only!r:.40}.')
    if only == "network":
        return _fit_network(stimuli, settings, progress)
    network, rest = None, progress
    if only is None and settings.front_end.learns_from_gaze and any(len(each.gaze) for each in stimuli):
        network, rest = adapt(stimuli, settings, between(progress, 0, 0.25)), between(progress, 0.25, 1)
    adapted = network.settings if network else settings
    traces = recorded(stimuli, adapted, between(rest, 0, 0.2))
    return replace(
        fit_traces(traces, adapted, between(rest, 0.2, 1), on_iteration), start=settings, network=network
    )


def _fit_network(stimuli: Sequence[Stimulus], settings: Settings, progress: Progress) -> Fit:
    if not settings.front_end.learns_from_gaze:
        raise AttentionViewerError(
            f"Only the learned front end can learn from gaze, not {settings.front_end.name}."
        )
    network = adapt(stimuli, settings, progress)
    if not network.held_out:
        raise AttentionViewerError(network.verdict)
    progress(1.0)
    return Fit(network.settings, settings, [], {}, True, network=network)


def recorded(
    stimuli: Sequence[Stimulus], settings: Settings, progress: Progress = no_progress
) -> list[SaliencyTrace]:
    """The front end's view of as much of the stimuli as a fit needs."""
    chosen, ticks = chosen_for_fit(stimuli, _MOST_CLIPS, _MOST_TICKS)
    return in_parallel(lambda each, report: record(each, settings, ticks, report), chosen, progress)


def fit_traces(
    traces: Sequence[SaliencyTrace],
    start: Settings,
    progress: Progress = no_progress,
    on_iteration: Callable[[Iteration], None] | None = None,
) -> Fit:
    """`fit`, for traces recorded with the same front end."""
    clips = [trace for trace in traces if not trace.is_photo]
    video = _Sets.of([trace for trace in clips if trace.has_gaze], "clips")
    photos = _Sets.of([trace for trace in traces if trace.is_photo and trace.has_gaze], "photos")
    if not photos.training and not any(len(clip.ticks) > 1 for clip in clips):
        raise AttentionViewerError("Fitting needs a video, or photos with recorded gaze.")
    stages = Stages(on_iteration)
    plan = _plan(stages, video.training or clips, video.training, photos.training, start)
    borders = np.cumsum([0, *(cost for _, _, cost in plan)])
    borders = 0.98 * borders / borders[-1]
    settings = start
    for (stage, chosen, _), low, high in zip(plan, borders, borders[1:], strict=False):
        settings = stage(chosen, settings, between(progress, float(low), float(high)))
    settings = settings.clamped(
        **{name: float(number_text(getattr(settings, name))) for name, *_ in _changes(start, settings)}
    )
    held_out = {
        kind: sets.scores(start, settings, lambda: progress(0.98))
        for kind, sets in (("video", video), ("photos", photos))
        if sets.held_out
    }
    progress(1.0)
    used_gaze = bool(video.training or photos.training)
    if any(each.is_worse for each in held_out.values()):
        return Fit(start, start, stages.trace, held_out, used_gaze, rejected=settings)
    return Fit(settings, start, stages.trace, held_out, used_gaze)


_Stage = Callable[[Sequence[SaliencyTrace], Settings, Progress], Settings]


def _plan(
    stages: Stages,
    clips: list[SaliencyTrace],
    watched: list[SaliencyTrace],
    photos: list[SaliencyTrace],
    start: Settings,
) -> list[tuple[_Stage, list[SaliencyTrace], float]]:
    """Each stage, its traces and its rough cost. Eye movements and maps interact, so they alternate."""

    def restore_filter(_: Sequence[SaliencyTrace], settings: Settings, __: Progress) -> Settings:
        # Stage one all but switches the filter off, and a search from there has no slope to follow.
        scale = settings.temporal_noise / start.temporal_noise
        return settings.clamped(
            observation_noise=start.observation_noise * scale, spatial_noise=start.spatial_noise * scale
        )

    def restore_photos(_: Sequence[SaliencyTrace], settings: Settings, __: Progress) -> Settings:
        # What was learnt from video says nothing about photos.
        wanted = start.for_photos()
        bases = {factor: names[-1] for factor, names in PHOTO_FACTORS.items() if getattr(settings, names[-1])}
        return settings.clamped(
            **{factor: getattr(wanted, base) / getattr(settings, base) for factor, base in bases.items()}
        )

    plan: list[tuple[_Stage, list[SaliencyTrace], float]] = [(stages.noise, clips, 1)] if clips else []
    plan += [(restore_filter, watched, 0)] * bool(watched)
    for again in (False, True) if watched or photos else ():
        # Until the maps are fitted, the onset's terms would make up for a wrong spread or centre bias.
        held = () if again else ("onset_time", "onset_focus", "onset_centre")
        plan += [(partial(stages.viewers, held=held), watched + photos, 3)]
        plan += [(stages.reaction, watched, 1)] * (bool(watched) and not again)
        plan += [(stages.maps, each, cost) for each, cost in ((watched, 5), (photos, 3)) if each]
        plan += [(stages.crowd, watched, 2)] * (bool(watched) and not again)
    plan += [(stages.viewers, watched + photos, 3)] * bool(watched or photos)
    plan += [(restore_photos, watched, 0)] * (bool(watched) and not photos)
    return plan


class _Sets(NamedTuple):
    training: list[SaliencyTrace]
    held_out: list[SaliencyTrace]
    description: str

    @classmethod
    def of(cls, traces: list[SaliencyTrace], noun: str) -> "_Sets":
        """Hold out every fourth stimulus or, with fewer than four, the last quarter of each one's gaze."""
        fold = folds([trace.name for trace in traces], _FOLDS)
        if held_out := [trace for trace, number in zip(traces, fold, strict=True) if number == _FOLDS - 1]:
            training = [trace for trace in traces if trace not in held_out]
            return cls(training, held_out, f"{len(held_out)} of {len(traces)} {noun}")
        parts = [trace.split() for trace in traces]
        training = [head if head.has_gaze else trace for trace, (head, _) in zip(traces, parts, strict=True)]
        held_out = [tail for head, tail in parts if head.has_gaze and tail.has_gaze]
        return cls(training, held_out, f"the last quarter of the gaze on {noun}")

    def scores(self, before: Settings, after: Settings, keep_alive: Callable[[], None]) -> HeldOut:
        old, new = (mean_score(self.held_out, each, keep_alive).tolist() for each in (before, after))
        return HeldOut(self.description, old[0], new[0], old[1], new[1])
