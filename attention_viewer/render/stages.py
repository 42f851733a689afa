"""The model's stages, side by side."""

import math

import cv2
import numpy as np

from attention_viewer.arrays import Array, Size, fitted, resized, size_of
from attention_viewer.render import palettes
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style
from attention_viewer.render.surface import Surface, View


def stage_maps(scene: Scene) -> dict[str, Array]:
    """Each stage's map by its title, in the order in which a frame passes them."""
    if not (result := scene.attention):
        return {}
    return {f"Channel: {name}": channel for name, channel in result.channels.items()} | {
        "Saliency": result.saliency,
        "Filtered map": result.filtered,
        "Peak probability": result.peak,
        "Eye-focus density": result.density,
    }


def render_stages(scene: Scene, style: Style, size: Size, unit: float) -> Array:
    """Four bytes to a pixel, like `render_padded`."""
    surface = Surface(np.full((1, 1, 3), (13, 15, 19), np.uint8), View(size=size, unit=unit))
    stages = {"Input": scene.frame.image} | stage_maps(scene)
    gap, header = surface.scaled(8), surface.scaled(22)

    def tile_for(columns: int) -> Size:
        room = (size[0] - gap) // columns - gap, (size[1] - gap) // math.ceil(len(stages) / columns) - header
        return fitted(size_of(scene.frame.image), (max(room[0], 1), max(room[1], 1)))

    columns = max(range(1, len(stages) + 1), key=tile_for)
    width, height = tile_for(columns)
    left = (size[0] - columns * (width + gap) + gap) // 2
    top = (size[1] - math.ceil(len(stages) / columns) * (height + header)) // 2
    for number, (title, values) in enumerate(stages.items()):
        x, y = left + number % columns * (width + gap), top + number // columns * (height + header) + header
        slot = surface.pixels[max(y, 0) : y + height, max(x, 0) : x + width, :3]
        if slot.shape[:2] == (height, width):
            slot[:] = _tile(values, (width, height), style)
            surface.text(title, x, y - header * 0.42, (200, 206, 218))
    return surface.pixels


def _tile(values: Array, size: Size, style: Style) -> Array:
    if values.ndim == 3:
        return resized(values, size)
    levels = cv2.convertScaleAbs(values - values.min(), alpha=255 / max(float(np.ptp(values)), 1e-4))
    return cv2.resize(palettes.colours(style.colour_map)[levels], size, interpolation=cv2.INTER_LINEAR)
