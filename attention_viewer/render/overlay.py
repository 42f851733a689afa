"""Stacking the layers on a frame."""

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image
from attention_viewer.render import attention_layers, palettes, region_layers
from attention_viewer.render.look import ATTENTION_LAYERS, GAZE_LAYERS, REGION, WHITE, Look
from attention_viewer.render.scene import Scene
from attention_viewer.render.surface import Scaler, Surface, View

_WHOLE = View()
_MARGIN = 8


def render(scene: Scene, look: Look, view: View = _WHOLE) -> Image:
    """The frame under its layers, as RGB."""
    return cv2.cvtColor(render_padded(scene, look, view), cv2.COLOR_RGBA2RGB)


def render_padded(scene: Scene, look: Look, view: View, scaler: Scaler | None = None) -> Array:
    """Like `render`, with four bytes to a pixel, as screens want them."""
    surface = Surface(scene.frame.image, view, scaler)
    bare = surface.pixels[:, : round(view.wipe * surface.size[0])].copy()
    _draw_washes(surface, scene, look, view)
    _draw_marks(surface, scene, look)
    surface.pixels[:, : bare.shape[1]] = bare
    if scene.attention:
        _draw_notice(surface, scene, look)
    return surface.pixels


def _draw_washes(surface: Surface, scene: Scene, look: Look, view: View) -> None:
    if scene.regions:
        region_layers.draw_region_washes(surface, scene.regions, look)
    if scene.density is not None:
        attention_layers.draw_density(surface, scene.density, look, view.heat_scale)
    if scene.gaze and "human" in look.layers:
        region_layers.draw_human_heatmap(surface, scene.gaze, look)


def _draw_marks(surface: Surface, scene: Scene, look: Look) -> None:
    attention, layers = scene.attention, look.layers
    if attention and "particles" in layers:
        attention_layers.draw_particles(surface, attention.particles, attention.active)
    if scene.regions and "outlines" in layers:
        region_layers.draw_outlines(surface, scene.regions)
    if scene.trails is not None and "trails" in layers:
        attention_layers.draw_trails(surface, scene.trails)
    if scene.gaze and "gaze" in layers:
        region_layers.draw_gaze(surface, scene.gaze)
    if "areas" in layers:
        region_layers.draw_areas(surface, scene.areas)
    if scene.density is not None and "hotspots" in layers:
        attention_layers.draw_hot_spots(surface, scene.density)
    if attention and "marker" in layers and not scene.is_total:
        attention_layers.draw_marker(surface, attention.particles[0], bool(attention.active[0]))


def shows_recorded_gaze(scene: Scene, look: Look) -> bool:
    return scene.gaze is not None and bool(look.layers & GAZE_LAYERS)


def notice_of(scene: Scene, look: Look) -> tuple[str, str]:
    """What a picture says about itself, in short and in full."""
    words = "Predicted attention" + (", summed over time" if scene.summed is not None else "")
    ending = "" if scene.top_down else " · top-down off"
    if not shows_recorded_gaze(scene, look):
        return words, f"{words} · no eye tracking{ending}"
    if look.layers.intersection(ATTENTION_LAYERS):
        return "Predicted · blue: recorded", f"{words} · blue: recorded gaze{ending}"
    shares = " · areas' shares are predicted" * bool(scene.areas and "areas" in look.layers)
    return "Recorded gaze", f"Recorded gaze, from an eye tracker{shares}"


def _draw_notice(surface: Surface, scene: Scene, look: Look) -> None:
    """Every picture says what in it is predicted and what is recorded, and whether it was steered."""
    margin = surface.scaled(_MARGIN)
    bottom = surface.size[1] - margin - surface.scaled(22)
    words, longer = notice_of(scene, look)
    room = surface.size[0] - surface.text_width(longer) - 2 * margin
    surface.tag(longer if room > margin else words, margin, bottom, WHITE)
    if scene.top_down:
        surface.tag(f"Top-down on: {scene.top_down:.0%}", margin, bottom - surface.scaled(25), REGION)
    if "heatmap" in look.layers and room > surface.scaled(220):
        _draw_legend(surface, look, bottom)


def _draw_legend(surface: Surface, look: Look, top: int) -> None:
    gap, length, half = surface.scaled(7), surface.scaled(70), surface.scaled(4)
    before = surface.text_width("fewer") + 2 * gap
    width = before + length + surface.text_width("more looks") + 2 * gap
    left, middle = surface.plate(surface.size[0] - width - surface.scaled(_MARGIN), top, width)
    surface.text("fewer", left + gap, middle, WHITE)
    ramp = palettes.heat(look.colour_map, 1.0)[np.linspace(30, 255, length).astype(int), :3]
    surface.pixels[middle - half : middle + half, left + before : left + before + length, :3] = ramp
    surface.text("more looks", left + before + length + gap, middle, WHITE)
