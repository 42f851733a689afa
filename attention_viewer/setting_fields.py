"""Every setting of the model, with its label, meaning and range."""

from typing import Annotated, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec

from attention_viewer.saliency import DEFAULT
from attention_viewer.saliency.learned.terms import Adaptation

FieldName = Literal["exact", "mean-field", "independent", "off"]

FITTED = float("nan")  # Known by identity, so that a caller's own NaN is still refused.


class Control(NamedTuple):
    """What a settings panel needs to show one setting. Only numbers have a range."""

    group: str
    title: str
    help: str
    low: float = 0
    high: float = 0
    logarithmic: bool = False


CHANNEL_GROUP = "Itti channels"


def _weight(channel: str, meaning: str) -> Control:
    return Control(CHANNEL_GROUP, channel, f"How much {meaning} draws attention.", 0, 4)


def _noise(title: str, meaning: str) -> Control:
    return Control("Smoothing", title, meaning, 1e-4, 100, True)


def _photo_factor(title: str) -> Control:
    return Control(
        "Photos", title, f"{title} on photos, as a multiple of its value on video.", 0.01, 100, True
    )


class Fields(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`Settings` adds the checks and the fitted defaults."""

    saliency: Annotated[
        str,
        Control(
            "Model", "Saliency", "A network trained on people's gaze, Itti's features, or your own model."
        ),
    ] = DEFAULT
    particles: Annotated[
        int, Control("Viewers", "Simulated viewers", "How many viewers are simulated.", 1, 100_000, True)
    ] = 2000
    centre_bias: Annotated[
        float, Control("Model", "Centre bias", "How strongly viewers favour the middle of the picture.", 0, 5)
    ] = FITTED
    centre_height: Annotated[
        float, Control("Model", "Centre's height", "How far above the middle viewers favour.", 0, 0.25)
    ] = FITTED
    decision_noise: Annotated[
        float,
        Control(
            "Model", "Spread", "Low: all look at the strongest spot. High: they spread out.", 0.02, 50, True
        ),
    ] = FITTED
    top_down: Annotated[
        float, Control("Model", "Taught regions", "How strongly the regions you taught draw attention.", 0, 1)
    ] = 0.0

    viewing_time: Annotated[
        float, Control("Photos", "Viewing time", "For how many seconds a photo is viewed.", 0.2, 10)
    ] = 3.0

    intensity_weight: Annotated[float, _weight("Brightness", "a contrast in brightness")] = FITTED
    colour_weight: Annotated[float, _weight("Colour", "a contrast in colour")] = FITTED
    orientation_weight: Annotated[float, _weight("Orientation", "an edge at an odd angle")] = FITTED
    flicker_weight: Annotated[float, _weight("Flicker", "a change in brightness")] = FITTED
    motion_weight: Annotated[float, _weight("Motion", "movement against the background")] = FITTED
    channel_power: Annotated[
        float,
        Control(CHANNEL_GROUP, "Competition", "Lower lets weaker contrasts count too. Itti has 1.", 0.3, 1),
    ] = FITTED

    field: Annotated[
        FieldName,
        Control("Smoothing", "Filter", "How saliency is smoothed. Independent smooths over time alone."),
    ] = "exact"
    observation_noise: Annotated[
        float, _noise("Observation noise", "Higher trusts each frame less: a calmer, slower heatmap.")
    ] = FITTED
    temporal_noise: Annotated[float, _noise("Temporal noise", "Higher follows changes sooner.")] = FITTED
    spatial_noise: Annotated[float, _noise("Spatial noise", "Higher keeps finer detail.")] = FITTED

    eye_movements: Annotated[
        bool,
        Control("Viewers", "Simulate eye movements", "Off: viewers pick a new spot at every instant."),
    ] = True
    to_active: Annotated[
        float,
        Control("Fixations", "Restlessness", "How readily a fixating viewer moves on.", 0.001, 0.99, True),
    ] = FITTED
    hold_time: Annotated[
        float, Control("Fixations", "Hold time", "For how many seconds a new fixation is held.", 0.03, 0.5)
    ] = FITTED
    hold_strength: Annotated[
        float, Control("Fixations", "Hold", "How rarely a fixation ends in that time.", 0, 8)
    ] = FITTED
    absorption: Annotated[
        float, Control("Fixations", "Absorption", "How much a long fixation tends to go on.", -1, 2)
    ] = FITTED
    pace_variety: Annotated[
        float, Control("Fixations", "Variety", "How much viewers differ in pace.", 0, 1.5)
    ] = FITTED
    pull: Annotated[
        float, Control("Fixations", "Pull", "How much stronger things elsewhere shorten a fixation.", 0, 1)
    ] = FITTED
    pursuit_gain: Annotated[
        float, Control("Fixations", "Following", "How fully a resting eye follows what it is on.", 0, 1.2)
    ] = FITTED
    catch_up: Annotated[
        float, Control("Fixations", "Catching up", "How much following something shortens a fixation.", 0, 3)
    ] = FITTED
    passive_radius: Annotated[
        float, Control("Fixations", "Drift", "The typical step of a fixating eye.", 0, 0.0125)
    ] = FITTED
    passive_width: Annotated[
        float, Control("Fixations", "Drift variation", "How much those steps vary.", 0.003, 0.015)
    ] = FITTED

    to_passive: Annotated[
        float, Control("Saccades", "Settling", "How readily a moving viewer starts to fixate.", 0.01, 0.99)
    ] = FITTED
    chained_jumps: Annotated[
        bool, Control("Saccades", "Jump at every active tick", "As in the paper. Off: a saccade is one jump.")
    ] = False
    active_radius: Annotated[
        float, Control("Saccades", "Jump length", "The radius of the ring on which saccades land.", 0, 0.8)
    ] = FITTED
    active_width: Annotated[
        float, Control("Saccades", "Jump variation", "The width of that ring.", 0.003, 1, True)
    ] = FITTED
    active_skew: Annotated[
        float, Control("Saccades", "Long jumps", "How far the ring's outer side is stretched.", 0, 2)
    ] = FITTED
    far_share: Annotated[
        float,
        Control("Saccades", "Far jumps", "The share of the ring that reaches anywhere.", 0.001, 0.9, True),
    ] = FITTED
    horizontal_bias: Annotated[
        float, Control("Saccades", "Sideways", "How much level saccades are preferred.", -2, 2)
    ] = FITTED
    axis_bias: Annotated[
        float, Control("Saccades", "Along the axes", "How much diagonal saccades are avoided.", -2, 2)
    ] = FITTED
    momentum: Annotated[
        float, Control("Saccades", "Momentum", "How much a saccade keeps the last one's direction.", -2, 2)
    ] = FITTED
    reversal: Annotated[
        float, Control("Saccades", "Reversal", "How much a saccade turns straight back.", -2, 2)
    ] = FITTED

    foresight: Annotated[
        float,
        Control("Saccades", "Foresight", "How much things that move towards the middle are preferred.", 0, 3),
    ] = FITTED
    isolation: Annotated[
        float,
        Control(
            "Saccades", "Standing alone", "How much a lone thing is preferred to one among many.", 0, 1.5
        ),
    ] = FITTED
    refixation: Annotated[
        float, Control("Saccades", "Small steps", "How much more the very nearest places weigh.", 0, 20)
    ] = FITTED
    correction: Annotated[
        float,
        Control("Saccades", "Corrections", "How much more they weigh after a very short fixation.", 0, 100),
    ] = FITTED
    follow_through: Annotated[
        float,
        Control("Saccades", "Follow-through", "How much a saccade goes on after such a fixation.", 0, 4),
    ] = FITTED

    inhibition: Annotated[
        float,
        Control(
            "Memory", "Exploring", "How much the surroundings of earlier fixations are avoided.", 0, 0.95
        ),
    ] = FITTED
    inhibition_width: Annotated[
        float, Control("Memory", "Avoided radius", "How far those surroundings reach.", 0.02, 0.2, True)
    ] = FITTED
    return_pull: Annotated[
        float, Control("Memory", "Coming back", "How much their exact places draw the eye again.", 0, 20)
    ] = FITTED
    memory: Annotated[
        float, Control("Memory", "Memory", "How much a fixation still counts after each later one.", 0, 1)
    ] = FITTED

    reaction_time: Annotated[
        float, Control("Reactions", "Reaction time", "The seconds before a change can move an eye.", 0, 0.3)
    ] = FITTED
    alertness: Annotated[
        float,
        Control(
            "Reactions", "Alertness", "How much sooner viewers leave a place that has lost its draw.", 0, 4
        ),
    ] = FITTED
    novelty: Annotated[
        float, Control("Reactions", "Novelty", "How much saccades favour what few have reached yet.", 0, 3)
    ] = FITTED
    onset_time: Annotated[
        float,
        Control("Reactions", "First impression", "For how many seconds a picture is new.", 0.1, 3, True),
    ] = FITTED
    onset_haste: Annotated[
        float, Control("Reactions", "Haste at first", "How much shorter fixations are in that time.", -1, 3)
    ] = FITTED
    onset_focus: Annotated[
        float,
        Control("Reactions", "Focus at first", "How much more the strongest places win in that time.", 0, 3),
    ] = FITTED

    onset_centre: Annotated[
        float,
        Control("Reactions", "Middle at first", "How much the first saccades favour the middle.", 0, 12),
    ] = FITTED

    photo_centre_factor: Annotated[float, _photo_factor("Centre bias")] = FITTED
    photo_noise_factor: Annotated[float, _photo_factor("Spread")] = FITTED
    photo_pace_factor: Annotated[float, _photo_factor("Restlessness")] = FITTED
    photo_reach_factor: Annotated[float, _photo_factor("Jump length")] = FITTED
    photo_settling_factor: Annotated[float, _photo_factor("Settling")] = FITTED
    photo_absorption: Annotated[float, Control("Photos", "Absorption", "Its value on photos.", -1, 2)] = (
        FITTED
    )
    photo_refixation: Annotated[float, Control("Photos", "Small steps", "Its value on photos.", 0, 20)] = (
        FITTED
    )
    photo_inhibition: Annotated[float, Control("Photos", "Exploring", "Its value on photos.", 0, 0.95)] = (
        FITTED
    )

    adaptation: Annotated[
        Adaptation | None,
        Control("Model", "Learned from your gaze", "A last layer for the learned networks, from `fit`."),
    ] = None


HINTS = {name: get_args(hint) for name, hint in get_type_hints(Fields, include_extras=True).items()}

CONTROLS: dict[str, Control] = {name: control for name, (_, control) in HINTS.items()}
"""Every setting's label, tooltip and range, in the order for a panel."""
CHOICES: dict[str, tuple[str, ...]] = {
    name: get_args(kind) for name, (kind, _) in HINTS.items() if get_origin(kind) is Literal
}
"""The allowed values of the settings that are words."""
FITTED_NAMES = tuple(field.name for field in msgspec.structs.fields(Fields) if field.default is FITTED)
"""The settings whose defaults depend on the front end."""


PHOTO_FACTORS = {
    "photo_centre_factor": ("centre_bias",),
    "photo_noise_factor": ("decision_noise",),
    "photo_pace_factor": ("to_active",),
    "photo_reach_factor": ("active_radius", "active_width"),
    "photo_settling_factor": ("to_passive",),
}
"""The settings that each factor multiplies."""
PHOTO_VALUES = {
    "photo_absorption": "absorption",
    "photo_refixation": "refixation",
    "photo_inhibition": "inhibition",
}
"""These take a setting's place on photos. No factor could, since on video it may be zero."""
WEIGHTS = {
    "intensity": "intensity_weight",
    "colour": "colour_weight",
    "orientation": "orientation_weight",
    "flicker": "flicker_weight",
    "motion": "motion_weight",
}
"""The setting that weighs each channel."""
