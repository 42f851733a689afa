"""Which layers are shown, and how."""

import re
from collections.abc import Iterable
from numbers import Real
from typing import Annotated, Literal, NamedTuple, cast, get_args

from msgspec import Meta, Struct

from attention_viewer.errors import AttentionViewerError, WrongCall

ColourMap = Literal["inferno", "viridis", "plasma", "cividis", "turbo"]

STATE_COLOURS = ((64, 216, 208), (178, 150, 255), (255, 176, 46))
"""Fixating, following and jumping."""
REGION = (126, 240, 110)
DOUBT = (255, 193, 94)
_SET_COLOURS = (
    REGION,
    (255, 128, 220),
    (80, 220, 255),
    (255, 240, 110),
    (176, 150, 255),
    (255, 130, 110),
    (70, 225, 190),
    (225, 225, 235),
    (190, 190, 70),
)
UNCERTAIN = (226, 110, 255)
RECORDED = (120, 200, 255)
WHITE = (255, 255, 255)
AREA_COLOURS = [
    (255, 214, 64),
    (96, 205, 255),
    (255, 128, 190),
    (150, 240, 130),
    (255, 160, 90),
    (190, 160, 255),
]


def set_colour(number: int) -> tuple[int, int, int]:
    return _SET_COLOURS[number % len(_SET_COLOURS)]


class Layer(NamedTuple):
    title: str
    caption: str
    """One line for somebody who has never seen a heatmap."""


LAYERS = {
    "heatmap": Layer("Heatmap", "The brighter the colour, the more people are likely to look there."),
    "spotlight": Layer("Spotlight", "Only what people are likely to notice is lit."),
    "contours": Layer("Contour lines", "From the inside out, the lines hold 25%, 50% and 75% of all looks."),
    "hotspots": Layer(
        "Hot spots",
        "The numbers show the order in which things are first seen, or at one moment their strength.",
    ),
    "particles": Layer(
        "Simulated viewers", "Each dot is a simulated viewer: teal fixates, violet follows, amber jumps."
    ),
    "trails": Layer("Gaze trails", "Each line is the path of one simulated viewer's gaze."),
    "marker": Layer(
        "Followed viewer", "The ring follows one simulated viewer, who fixates, follows or jumps."
    ),
    "scanpath": Layer(
        "Scanpath", "One simulated viewer's fixations in order. A larger disc is a longer look."
    ),
    "areas": Layer("Areas of interest", "Each area shows its share of all predicted attention."),
    "probability": Layer(
        "Probability map", "The stronger the colour, the more a place is like the points you marked."
    ),
    "outlines": Layer("Region outlines", "The outlines enclose what looks like the points you marked."),
    "objects": Layer("Extracted objects", "What looks like your points stays lit, and the rest is dimmed."),
    "uncertainty": Layer("Uncertainty", "Violet is where the network is unsure. Click there next."),
    "gaze": Layer("Recorded gaze", "Each blue ring is where a real person looked."),
    "human": Layer("Human heatmap", "Blue is where real people looked."),
}
ATTENTION_LAYERS = (
    "heatmap",
    "spotlight",
    "contours",
    "hotspots",
    "particles",
    "trails",
    "marker",
    "scanpath",
)
REGION_LAYERS = frozenset({"probability", "outlines", "objects", "uncertainty"})
GAZE_LAYERS = frozenset({"gaze", "human"})


class Style(Struct, frozen=True):
    layers: frozenset[str] = frozenset({"heatmap", "marker", "areas", "outlines", "gaze"})
    colour_map: ColourMap = "inferno"
    opacity: Annotated[float, Meta(ge=0, le=1)] = 0.65

    def __post_init__(self) -> None:
        if unknown := self.layers - LAYERS.keys():
            raise AttentionViewerError(
                f"There is no layer {min(unknown)!r}. The layers are {', '.join(LAYERS)}."
            )


def checked_style(layers: Iterable[str] | str, colour_map: str, opacity: float) -> Style:
    """A style from a caller's options. Layers may be one text, such as "spotlight, hotspots"."""
    try:
        names = re.findall(r"[^,;\s]+", (layers if isinstance(layers, str) else ",".join(layers)).lower())
    except TypeError:
        raise AttentionViewerError(f"The layers must be names, not {layers!r:.60}.") from None
    if colour_map not in get_args(ColourMap):
        raise WrongCall.unknown("There is no colour map", str(colour_map), get_args(ColourMap))
    if not (isinstance(opacity, Real) and 0 <= opacity <= 1):
        raise AttentionViewerError(f"The opacity must be from 0 to 1, not {opacity!r:.60}.")
    return Style(frozenset(names), cast(ColourMap, colour_map), float(opacity))
