"""Stacking the layers on a frame."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image
from attention_viewer.attention.paths import states_of
from attention_viewer.render import palettes
from attention_viewer.render.layers import (
    draw_areas,
    draw_density,
    draw_gaze,
    draw_hot_spots,
    draw_human_heatmap,
    draw_marker,
    draw_outlines,
    draw_particles,
    draw_region_washes,
    draw_scanpath,
    draw_trails,
)
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import ATTENTION_LAYERS, GAZE_LAYERS, REGION, WHITE, Style
from attention_viewer.render.surface import Scaler, Surface, View

_WHOLE = View()
_MARGIN = 8


def render(scene: Scene, style: Style, view: View = _WHOLE) -> Image:
    """The frame under its layers, as RGB."""
    return cv2.cvtColor(render_padded(scene, style, view), cv2.COLOR_RGBA2RGB)


def render_padded(scene: Scene, style: Style, view: View, scaler: Scaler | None = None) -> Array:
    """Like `render`, with four bytes to a pixel, as screens want them."""
    surface = Surface(scene.frame.image, view, scaler)
    bare = surface.pixels[:, : round(view.wipe * surface.size[0])].copy()
    _draw_washes(surface, scene, style, view)
    _draw_marks(surface, scene, style)
    surface.pixels[:, : bare.shape[1]] = bare
    # While labelling only masks are shown, and those are no prediction of attention.
    is_masks_only = scene.all_regions and not (
        style.layers.intersection(ATTENTION_LAYERS) or scene.areas or scene.gaze
    )
    if scene.attention and view.caption and not is_masks_only:
        _draw_notice(surface, scene, style)
    return surface.pixels


def _draw_washes(surface: Surface, scene: Scene, style: Style, view: View) -> None:
    if scene.regions:
        draw_region_washes(surface, scene.regions, style)
    if scene.density is not None:
        draw_density(surface, scene.density, style, view.heat_scale)
    if scene.gaze and "human" in style.layers:
        draw_human_heatmap(surface, scene.gaze, style)


def _draw_marks(surface: Surface, scene: Scene, style: Style) -> None:
    attention, layers = scene.attention, style.layers
    if attention and "particles" in layers:
        draw_particles(surface, attention.particles, states_of(attention.active, attention.following))
    for regions in scene.all_regions if "outlines" in layers else ():
        draw_outlines(surface, regions, is_named=len(scene.all_regions) > 1)
    if scene.trails is not None and "trails" in layers:
        draw_trails(surface, scene.trails)
    if scene.gaze and "gaze" in layers:
        draw_gaze(surface, scene.gaze)
    if "areas" in layers:
        draw_areas(surface, scene.areas, not scene.is_provisional)
    if scene.path and "scanpath" in layers and scene.summed is None:
        draw_scanpath(surface, scene.path, scene.is_photo)
    if attention and "hotspots" in layers:
        draw_hot_spots(surface, scene)
    if scene.path and "marker" in layers and not scene.is_total:
        draw_marker(surface, scene.path)


def shows_recorded_gaze(scene: Scene, style: Style) -> bool:
    return scene.gaze is not None and bool(style.layers & GAZE_LAYERS)


def notice_of(scene: Scene, style: Style) -> tuple[str, str]:
    """What a picture says about itself, in short and in full."""
    words = "Predicted attention" + (", summed over time" if scene.summed is not None else "")
    words += ", first estimate" * scene.is_provisional
    ending = "" if scene.top_down else " · top-down off"
    if not shows_recorded_gaze(scene, style):
        return words, f"{words} · no eye tracking{ending}"
    if style.layers.intersection(ATTENTION_LAYERS):
        return "Predicted · blue: recorded", f"{words} · blue: recorded gaze{ending}"
    shares = " · areas' shares are predicted" * bool(scene.areas and "areas" in style.layers)
    return "Recorded gaze", f"Recorded gaze, from an eye tracker{shares}"


def _draw_notice(surface: Surface, scene: Scene, style: Style) -> None:
    """Every picture says what in it is predicted and what is recorded, and whether it was steered."""
    margin = surface.scaled(_MARGIN)
    bottom = surface.size[1] - margin - surface.scaled(22)
    words, longer = notice_of(scene, style)
    room = surface.size[0] - surface.text_width(longer) - 2 * margin
    surface.tag(longer if room > margin else words, margin, bottom, WHITE)
    if scene.top_down:
        surface.tag(f"Top-down on: {scene.top_down:.0%}", margin, bottom - surface.scaled(25), REGION)
    if "heatmap" in style.layers and room > surface.scaled(220):
        _draw_legend(surface, style, bottom)


def _draw_legend(surface: Surface, style: Style, top: int) -> None:
    gap, length, half = surface.scaled(7), surface.scaled(70), surface.scaled(4)
    before = surface.text_width("fewer") + 2 * gap
    width = before + length + surface.text_width("more looks") + 2 * gap
    left, middle = surface.plate(surface.size[0] - width - surface.scaled(_MARGIN), top, width)
    surface.text("fewer", left + gap, middle, WHITE)
    ramp = palettes.heat(style.colour_map, 1.0)[np.linspace(30, 255, length).astype(int), :3]
    surface.pixels[middle - half : middle + half, left + before : left + before + length, :3] = ramp
    surface.text("more looks", left + before + length + gap, middle, WHITE)
