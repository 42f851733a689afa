"""The model's stages, side by side or one at a time, and what each of them means."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from attention_viewer.arrays import Array, Box, Size, fitted, resized, size_of
from attention_viewer.attention.paths import FIXATING, FOLLOWING, JUMPING, STATE_NAMES, states_of
from attention_viewer.attention.result import AttentionResult
from attention_viewer.render import palettes
from attention_viewer.render.layers import draw_particles
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import STATE_COLOURS, WHITE, Style
from attention_viewer.render.surface import Surface, View
from attention_viewer.units import TICK

EXPLANATION_HEIGHT = 132
"""An enlarged stage leaves this many units free at the bottom."""
_GROUND = (13, 15, 19)
_WORDS = (200, 206, 218)


class Explanation(NamedTuple):
    """The symbol and the equation are HTML, in the notation of Kimura and others' paper."""

    symbol: str
    words: str
    equation: str = ""


EXPLANATIONS = {
    "Input": Explanation("I(t)", "The frame. Nothing else goes into the model, and no eye is tracked."),
    "Channel": Explanation("", "One kind of evidence. The front end adds them up to the saliency map."),
    "Saliency": Explanation(
        "s̄(t, y)",
        "How much each place y stands out. The model takes it as a noisy measurement of the true saliency s. "
        "The network measures only about six times a second.",
        "p(s̄(t, y) | s(t, y)) = G(s̄; s, σ<sub>o</sub>)",
    ),
    "Filtered map": Explanation(
        "ŝ(t, y)",
        "The random field's estimate of the true saliency (section 2.2). It predicts from its past and from "
        "neighbouring places, and then moves towards each new measurement by the gain k.",
        "ŝ(t | t) = ŝ(t | t−1) + k · (s̄(t) − ŝ(t | t−1)), &nbsp; k = σ<sup>2</sup> / (σ<sup>2</sup> "
        "+ σ<sub>o</sub><sup>2</sup>)",
    ),
    "Peak probability": Explanation(
        "p(x | S)",
        "Each viewer sees the map with noise of their own. This is the chance that a place comes out on top "
        "(section 2.3).",
        "p(x | S) = ∫ p(s(x) = s) ∏<sub>y ≠ x</sub> P(s(y) ≤ s) ds",
    ),
    "State transitions": Explanation(
        "p(u(t) | u(t−1))",
        "A viewer is passive (u = 0: fixating or following) or active (u = 1: jumping). The arrows "
        "are the crowd's "
        "chances in this tick of 1/30 s. They rise when there is more to see elsewhere.",
        "odds of a jump = Φ<sub>01</sub> / Φ<sub>00</sub> · (L<sub>1</sub> ∗ p) / (L<sub>0</sub> ∗ p)",
    ),
    "Step kernel": Explanation(
        "L(x; x′, γ, σ)",
        "Where the followed viewer's next jump may land: a ring around the eye, times the peak probability. "
        "Beyond the paper, it also favours level jumps, and remembers where the viewer has been.",
        "L(x; x′, γ, σ) ∝ exp(−(‖x − x′‖ − γ)<sup>2</sup> / 2σ<sup>2</sup>), &nbsp; γ<sub>0</sub> "
        "&lt; γ<sub>1</sub>",
    ),
    "Viewers": Explanation(
        "x<sub>n</sub>(t), u<sub>n</sub>(t)",
        "Each dot is one sample of equation 2, and one simulated viewer: teal fixates, violet "
        "follows, and amber jumps.",
        "p(x, u | x′, u′) = p(x | S) · p(u | u′) · L(x; x′, γ<sub>u</sub>, σ<sub>u</sub>) / Z",
    ),
    "Eye-focus density": Explanation(
        "X(t)",
        "Where all those viewers are: the heatmap. It is worked out from their step, and not "
        "counted, so it does "
        "not flicker.",
        "X<sub>t</sub>(x, u) = ∑<sub>x′, u′</sub> p(x, u | x′, u′) · X<sub>t−1</sub>(x′, u′)",
    ),
}  # fmt: skip

Tile = Callable[[Size, float], Array]
"""Draws one stage as RGB, given its size and the unit of line width."""


def explanation_of(title: str) -> Explanation:
    return EXPLANATIONS[title.partition(":")[0]]


def stage_tiles(scene: Scene, style: Style) -> dict[str, Tile]:
    """By title, in the order in which a frame passes them."""
    tiles: dict[str, Tile] = {"Input": lambda size, _: resized(scene.frame.image, size)}
    if not (result := scene.attention):
        return tiles
    maps = {f"Channel: {name}": channel for name, channel in result.channels.items()}
    maps |= {"Saliency": result.saliency, "Filtered map": result.filtered, "Peak probability": result.peak}
    tiles |= {title: partial(_map, values, style) for title, values in maps.items()}
    if result.step and scene.path:
        tiles["State transitions"] = partial(_transitions, result, result.step.kernels.settings.to_passive)
        tiles["Step kernel"] = partial(_step_kernel, scene, style)
    return tiles | {
        "Viewers": partial(_viewers, scene),
        "Eye-focus density": partial(_map, result.density, style),
    }


def stage_boxes(scene: Scene, titles: list[str], size: Size, unit: float) -> dict[str, Box]:
    """Where each tile lies in an output of this size."""
    gap, header = round(8 * unit), round(22 * unit)

    def tile_for(columns: int) -> Size:
        room = (size[0] - gap) // columns - gap, (size[1] - gap) // math.ceil(len(titles) / columns) - header
        return fitted(size_of(scene.frame.image), (max(room[0], 1), max(room[1], 1)))

    columns = max(range(1, len(titles) + 1), key=tile_for)
    width, height = tile_for(columns)
    left = (size[0] - columns * (width + gap) + gap) // 2
    top = (size[1] - math.ceil(len(titles) / columns) * (height + header)) // 2 + header
    corners = (
        (left + n % columns * (width + gap), top + n // columns * (height + header))
        for n in range(len(titles))
    )
    return {title: (x, y, x + width, y + height) for title, (x, y) in zip(titles, corners, strict=True)}


def render_stages(scene: Scene, style: Style, size: Size, unit: float, enlarged: str | None = None) -> Array:
    """Four bytes to a pixel, like `render_padded`."""
    surface, tiles, room = _blank(size, unit), stage_tiles(scene, style), size
    if enlarged in tiles:
        tiles, room = {enlarged: tiles[enlarged]}, (size[0], size[1] - round(EXPLANATION_HEIGHT * unit))
    for title, (left, top, right, bottom) in stage_boxes(scene, list(tiles), room, unit).items():
        slot = surface.pixels[max(top, 0) : bottom, max(left, 0) : right, :3]
        if size_of(slot) == (right - left, bottom - top):
            slot[:] = tiles[title](
                size_of(slot), float(np.clip((right - left) / 420, 0.62 * unit, 1.5 * unit))
            )[..., :3]
            surface.text(title, left, top - 9 * unit, _WORDS)
    return surface.pixels


def _blank(size: Size, unit: float, colour: palettes.Colour = _GROUND) -> Surface:
    return Surface(np.full((1, 1, 3), colour, np.uint8), View(size=size, unit=unit))


def _map(values: Array, style: Style, size: Size, unit: float) -> Array:
    levels = cv2.convertScaleAbs(values - values.min(), alpha=255 / max(float(np.ptp(values)), 1e-4))
    return cv2.resize(palettes.colours(style.colour_map)[levels], size, interpolation=cv2.INTER_LINEAR)


def _dimmed(scene: Scene, size: Size, unit: float) -> Surface:
    surface = Surface(scene.frame.image, View(size, unit=unit))
    surface.pixels[..., :3] //= 3
    return surface


def _viewers(scene: Scene, size: Size, unit: float) -> Array:
    assert scene.attention is not None
    surface = _dimmed(scene, size, min(unit, 1.0))
    draw_particles(
        surface, scene.attention.particles, states_of(scene.attention.active, scene.attention.following)
    )
    return surface.pixels


def _step_kernel(scene: Scene, style: Style, size: Size, unit: float) -> Array:
    from attention_viewer.attention.landing import landing_density  # It loads numba.

    assert scene.attention and scene.attention.step and scene.path
    step, path, found = scene.attention.step, scene.path, scene.path.fixations
    is_over = found.start + found.duration < path.times[-1] + TICK / 2
    points = np.vstack([np.column_stack([found.x, found.y])[is_over], path.points[-1]])
    grid = size_of(step.goal)
    cells = np.minimum(points * grid / scene.attention.size, np.subtract(grid, 1)).astype(int)[:, ::-1]
    age = int(np.argmax(np.append(path.states[::-1] == JUMPING, True)))
    density, surface = landing_density(step, cells, max(age, 1)), _dimmed(scene, size, unit)
    surface.tint((density / density.max()).astype(np.float32) ** 0.4, palettes.heat(style.colour_map, 0.9))
    centre, settings = surface.place_pixels(path.points[-1]), step.kernels.settings
    surface.ring(centre, (settings.active_radius + settings.active_width) * max(size) / unit, WHITE, 1)
    surface.ring(centre, 4, STATE_COLOURS[path.states[-1]], 1, STATE_COLOURS[path.states[-1]])
    return surface.pixels


def _transitions(result: AttentionResult, to_passive: float, size: Size, unit: float) -> Array:
    """The two states as boxes, with an arrow each way."""
    surface, (width, height) = _blank(size, unit, (24, 28, 36)), size
    lines = [f"{name} {share:.0%}" for name, share in zip(STATE_NAMES, result.state_shares, strict=True)]

    def write(words: str, x: float, y: float, colour: palettes.Colour, points: float = 15) -> None:
        surface.text(words, x * width - surface.text_width(words, points) / 2, y * height, colour, points)

    for x, title, states in ((0.2, "Passive", (FIXATING, FOLLOWING)), (0.8, "Active", (JUMPING,))):
        box = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (0.17, 0.3) + (x, 0.5)
        surface.lines([box * size], STATE_COLOURS[states[0]], 1.2)
        write(title, x, 0.33, WHITE, 17)
        for number, state in enumerate(states):
            write(lines[state], x, 0.52 + 0.15 * number, STATE_COLOURS[state])
    leaving = result.saccade_rate * TICK / max(1 - result.jumping_share, 1e-6)
    for y, way, chance in ((0.4, 1, min(leaving, 1)), (0.6, -1, to_passive)):
        tip = np.array([0.5 + 0.11 * way, y]) * size
        head = np.array([(-way, -0.7), (0, 0), (-way, 0.7)]) * 7 * unit
        surface.lines([np.array([(width - tip[0], tip[1]), tip]), tip + head], _WORDS, 1.4, closed=False)
        write(f"{chance:.0%}", 0.5, y - 0.11 * way, _WORDS)
    return surface.pixels
