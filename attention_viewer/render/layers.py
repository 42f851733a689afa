"""The layers: predicted attention, taught regions, areas of interest and recorded gaze."""

import re

import cv2
import numpy as np

from attention_viewer.areas.placement import PlacedArea
from attention_viewer.areas.totals import FirstLookMap
from attention_viewer.arrays import Array, size_of
from attention_viewer.attention.paths import JUMPING, STATE_NAMES, ViewerPath
from attention_viewer.regions.hot_spots import hot_spots
from attention_viewer.regions.sets import Regions
from attention_viewer.render import palettes
from attention_viewer.render.scene import RecordedGaze, Scene
from attention_viewer.render.style import (
    AREA_COLOURS,
    DOUBT,
    RECORDED,
    STATE_COLOURS,
    UNCERTAIN,
    WHITE,
    Style,
    set_colour,
)
from attention_viewer.render.surface import Surface

_STATE_COLOURS = np.array(STATE_COLOURS, np.uint8)
_CONTOUR_SHARES = (0.75, 0.5, 0.25)
_RECENT_FIXATIONS = 8
_MOST_DOTS = 20_000
"""More would only paint over each other."""


def draw_density(surface: Surface, density: Array, style: Style, scale: float | None) -> None:
    levels = palettes.heat_levels(density, scale)
    if "spotlight" in style.layers:
        surface.tint(levels, palettes.shade(0.08, 0.45))
    if "heatmap" in style.layers:
        surface.tint(levels, palettes.heat(style.colour_map, style.opacity))
    if "contours" in style.layers:
        _draw_contours(surface, density, style)


def contour_levels(density: Array) -> Array:
    """The densities above which the contours' shares of attention lie."""
    ordered = np.sort(density, axis=None)[::-1]
    return ordered[np.searchsorted(np.cumsum(ordered), _CONTOUR_SHARES).clip(max=ordered.size - 1)]


def _draw_contours(surface: Surface, density: Array, style: Style) -> None:
    fine = cv2.resize(density, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    for level, shade in zip(contour_levels(density), (150, 200, 250), strict=True):
        found, _ = cv2.findContours((fine > level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        paths = [
            surface.place((_smoothed(path[:, 0]) + 0.5) / size_of(fine)) for path in found if len(path) > 12
        ]
        surface.lines(paths, tuple(palettes.colours(style.colour_map)[shade].tolist()))


def _smoothed(path: Array) -> Array:
    wrapped = np.concatenate([path[-3:], path, path[:3]]).astype(np.float32)
    return cv2.blur(wrapped, (1, 7))[3:-3:3]


def ordered_hot_spots(scene: Scene) -> list[tuple[float, float]]:
    """In the order of the viewers' first looks. One moment of a clip has none, so its strongest leads."""
    assert scene.density is not None and scene.attention is not None
    looks = FirstLookMap.of_photo(scene.answer or scene.attention) if scene.is_photo else scene.first_looks
    spots = hot_spots(scene.density)
    return sorted(spots, key=looks.order) if looks else spots


def draw_hot_spots(surface: Surface, scene: Scene) -> None:
    places = surface.place(np.array(ordered_hot_spots(scene)).reshape(-1, 2))
    if len(places):
        surface.lines([places], WHITE, 1.4, closed=False)
    for number, place in enumerate(places, start=1):
        surface.ring(place, 14, WHITE, 1.5, fill=(24, 28, 38))
        surface.text(str(number), place[0] - surface.text_width(str(number), 15) / 2 + 1, place[1], WHITE, 15)


def draw_particles(surface: Surface, points: Array, states: Array) -> None:
    from attention_viewer.render.kernels import dots

    places = np.ascontiguousarray(surface.place_pixels(points[:_MOST_DOTS]))
    crowding = min(1.0, (2000 / len(places)) ** 0.3)
    colours = _STATE_COLOURS[states[:_MOST_DOTS]]
    dots(surface.pixels, places, colours, 1.4 * surface.unit * crowding, 0.85 * crowding)


def draw_trails(surface: Surface, trails: Array) -> None:
    for viewer, path in enumerate(surface.place_pixels(trails).swapaxes(0, 1)):
        colour = AREA_COLOURS[viewer % len(AREA_COLOURS)]
        rests = _resting_places(path, surface.scaled(24))
        surface.lines([np.vstack([rests[:-1], path[-1]])], colour, 1.6, closed=False)
        for place in rests[:-1]:
            surface.ring(place, 2, colour, 1, fill=colour)
        surface.ring(path[-1], 6, colour)


def _resting_places(path: Array, jump: float) -> Array:
    """The mean of each stretch between jumps. Drawing every small step would be a scribble."""
    starts = np.flatnonzero(np.r_[True, np.hypot(*np.diff(path, axis=0).T) > jump])
    return np.add.reduceat(path, starts) / np.diff(np.r_[starts, len(path)])[:, None]


def draw_marker(surface: Surface, path: ViewerPath) -> None:
    place, state = surface.place_pixels(path.points[-1]), int(path.states[-1])
    if surface.shows(place[None]):
        surface.ring(place, 9 if state == JUMPING else 15, STATE_COLOURS[state], 2.5)
        x, y = place + surface.scaled(14)
        surface.tag(STATE_NAMES[state], x, y, STATE_COLOURS[state])


def draw_scanpath(surface: Surface, path: ViewerPath, is_photo: bool) -> None:
    """A disc's area is in proportion to its fixation's duration. On video, only the latest are shown."""
    found, shown = path.fixations, slice(None if is_photo else -_RECENT_FIXATIONS, None)
    places = surface.place_pixels(np.column_stack([found.x, found.y])[shown])
    if len(places):
        surface.lines([places], WHITE, 1.4, closed=False)
    for number, (place, seconds) in enumerate(zip(places, found.duration[shown], strict=True), start=1):
        surface.ring(place, np.clip(28 * np.sqrt(seconds), 8, 44), WHITE, 1.2, fill=(16, 92, 96))
        surface.text(str(number), place[0] - surface.text_width(str(number)) / 2 + 1, place[1], WHITE)


_IN_FONT = re.compile("[ -\u017f\u0400-\u045f\u2013-\u2026\u20ac]*")
_LONGEST_NAME = 28
_MOST_TAGS = 6


def draw_region_washes(surface: Surface, regions: Regions, style: Style) -> None:
    if "objects" in style.layers:
        surface.tint(regions.probability, palettes.shade(regions.threshold - 0.02, regions.threshold + 0.02))
    if "probability" in style.layers:
        surface.tint(regions.probability, palettes.wash(set_colour(regions.number), 0.75 * style.opacity))
    if "uncertainty" in style.layers:
        surface.tint(1 - np.abs(2 * regions.probability - 1), palettes.wash(UNCERTAIN, style.opacity))


def draw_outlines(surface: Surface, regions: Regions, is_named: bool) -> None:
    """A stored mask has a fuller fill and a tag, so that it is never mistaken for the classifier's guess."""
    colour, stored = set_colour(regions.number), [each for each in regions.stored if each.mask]
    # Smoothing by a map's pixel hides its steps.
    step = 0.6 if regions.predicted is None else surface.frame_size[0] / regions.predicted.shape[1]
    for number, found in enumerate(regions.objects):
        paths = [surface.place_pixels(cv2.approxPolyDP(each, step, True)[:, 0]) for each in found.outlines]
        if not surface.shows(paths[0]):
            continue
        own = stored[number] if stored else None
        surface.fill(paths, colour, 0.3 if own and own.is_accepted else 0.18)
        surface.lines(paths, DOUBT if own and own.is_doubtful else colour, 2.2 if own is None else 1.6)
        if (own or is_named) and number < _MOST_TAGS:
            words = _drawable(regions.name, f"Set {regions.number + 1}")
            if own:
                words += f" {own.track} · " + (
                    "accepted" if own.is_accepted else "doubtful" if own.is_doubtful else "carried"
                )
            left, top = paths[0].min(axis=0)
            surface.tag(words, left, top - surface.scaled(25), DOUBT if own and own.is_doubtful else colour)


def _drawable(name: str, otherwise: str) -> str:
    name = name if _IN_FONT.fullmatch(name) else otherwise
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def draw_areas(surface: Surface, areas: tuple[PlacedArea, ...], with_shares: bool) -> None:
    for number, placed in enumerate(areas):
        paths = [surface.place(outline) for outline in placed.outlines]
        if not paths or not surface.shows(paths[0]):
            continue
        colour = AREA_COLOURS[number % len(AREA_COLOURS)]
        surface.lines(paths, colour)
        name = _drawable(placed.area.name, f"Area {number + 1}")
        left, top = paths[0].min(axis=0)
        surface.tag(name + f"  {placed.share:.0%}" * with_shares, left, top - surface.scaled(25), colour)


def draw_human_heatmap(surface: Surface, gaze: RecordedGaze, style: Style) -> None:
    if len(gaze.points):
        surface.tint(palettes.heat_levels(gaze.density), palettes.wash((40, 150, 255), style.opacity))


def draw_gaze(surface: Surface, gaze: RecordedGaze) -> None:
    for place in surface.place_pixels(gaze.points):
        surface.ring(place, 5, RECORDED, 1.5)
