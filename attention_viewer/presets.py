"""Whole sets of settings to start from."""

from typing import Any, NamedTuple


class Preset(NamedTuple):
    title: str
    description: str
    values: dict[str, Any]
    """Whatever is left out has its default."""


PAPERS_STEP: dict[str, Any] = dict.fromkeys(
    (
        "hold_strength", "absorption", "pace_variety", "pursuit_gain", "catch_up", "foresight", "active_skew",
        "horizontal_bias", "axis_bias", "momentum", "reversal", "refixation", "correction", "follow_through",
        "inhibition", "return_pull", "reaction_time", "alertness", "novelty", "onset_haste", "onset_focus",
        "onset_centre", "isolation", "photo_absorption", "photo_refixation", "photo_inhibition",
    ),
    0.0,
) | {"pull": 1.0, "chained_jumps": True, "far_share": 0.001}  # fmt: skip
"""With these, the viewers' step is the paper's equation 2."""

# The paper prints no values. These give about three saccades a second, on a ring a tenth of the frame out.
_KIMURA = PAPERS_STEP | {
    "saliency": "itti", "field": "mean-field", "centre_bias": 0.0, "centre_height": 0.0,
    "decision_noise": 1.0,
    "observation_noise": 0.1, "temporal_noise": 0.1, "spatial_noise": 0.2, "to_active": 0.12,
    "to_passive": 0.9, "passive_radius": 0.002, "passive_width": 0.004, "active_radius": 0.1,
    "active_width": 0.1, "intensity_weight": 1.0, "colour_weight": 1.0, "orientation_weight": 1.0,
    "flicker_weight": 1.0, "motion_weight": 1.0, "channel_power": 1.0,
    "photo_centre_factor": 1.0, "photo_noise_factor": 1.0,
    "photo_pace_factor": 1.0, "photo_reach_factor": 1.0, "photo_settling_factor": 1.0,
}  # fmt: skip

PRESETS = {
    "people": Preset(
        "Most like people", "A network trained on gaze, and viewers who follow and remember.", {}
    ),
    "itti": Preset(
        "Itti’s features",
        "The same viewers, drawn by contrast, colour and motion alone.",
        {"saliency": "itti"},
    ),
    "kimura": Preset(
        "Kimura, as published", "Itti’s saliency, the mean-field filter, and two rings.", _KIMURA
    ),
}
