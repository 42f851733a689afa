"""The layers that show taught regions, areas of interest and recorded gaze."""

import re

import cv2
import numpy as np

from attention_viewer.render import palettes
from attention_viewer.render.look import AREA_COLOURS, RECORDED, REGION, UNCERTAIN, Look
from attention_viewer.render.scene import PlacedArea, RecordedGaze, Regions
from attention_viewer.render.surface import Surface

_IN_FONT = re.compile("[ -\u017f\u0400-\u045f\u2013-\u2026\u20ac]*")
_LONGEST_NAME = 28


def draw_region_washes(surface: Surface, regions: Regions, look: Look) -> None:
    if "objects" in look.layers:
        surface.tint(regions.probability, palettes.shade(regions.threshold - 0.02, regions.threshold + 0.02))
    if "probability" in look.layers:
        surface.tint(regions.probability, palettes.wash(REGION, 0.75 * look.opacity))
    if "uncertainty" in look.layers:
        surface.tint(1 - np.abs(2 * regions.probability - 1), palettes.wash(UNCERTAIN, look.opacity))


def draw_outlines(surface: Surface, regions: Regions) -> None:
    step = surface.frame_size[0] / regions.probability.shape[1]  # Smoothing by this hides the map's pixels.
    outlines = (outline for found in regions.objects for outline in found.outlines)
    surface.lines(
        [surface.place_pixels(cv2.approxPolyDP(each, step, True)[:, 0]) for each in outlines], REGION
    )


def draw_areas(surface: Surface, areas: tuple[PlacedArea, ...]) -> None:
    for number, placed in enumerate(areas):
        paths = [surface.place(outline) for outline in placed.outlines]
        if not paths or not surface.shows(paths[0]):
            continue
        colour = AREA_COLOURS[number % len(AREA_COLOURS)]
        surface.lines(paths, colour)
        name = placed.area.name if _IN_FONT.fullmatch(placed.area.name) else f"Area {number + 1}"
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        left, top = paths[0].min(axis=0)
        surface.tag(f"{name}  {placed.share:.0%}", left, top - surface.scaled(25), colour)


def draw_human_heatmap(surface: Surface, gaze: RecordedGaze, look: Look) -> None:
    if len(gaze.points):
        surface.tint(palettes.heat_levels(gaze.density), palettes.wash((40, 150, 255), look.opacity))


def draw_gaze(surface: Surface, gaze: RecordedGaze) -> None:
    for place in surface.place_pixels(gaze.points):
        surface.ring(place, 5, RECORDED, 1.5)
