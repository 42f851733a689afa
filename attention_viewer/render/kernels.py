"""The per-pixel loops of the renderer. A canvas is uint8 (height, width, 4), RGB and padding."""

import numba
import numpy as np

from attention_viewer.arrays import Array


@numba.njit("void(uint32[:, ::1], uint8[:, ::1], uint32[::1])", nogil=True, cache=True)
def _tint(pixels: Array, levels: Array, table: Array) -> None:
    # Red and blue share one multiplication, in alternate bytes of a word.
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            colour = table[levels[y, x]]
            alpha = colour >> 24
            if alpha == 0:
                continue
            pixel, keep = pixels[y, x], 256 - alpha
            outer = ((pixel & 0xFF00FF) * keep + (colour & 0xFF00FF) * alpha) >> 8
            green = ((pixel & 0xFF00) * keep + (colour & 0xFF00) * alpha) >> 8
            pixels[y, x] = (outer & 0xFF00FF) | (green & 0xFF00) | 0xFF000000


@numba.njit(inline="always")
def _blend(canvas: Array, x: int, y: int, colour: Array, alpha: float) -> None:
    if alpha > 0:
        for channel in range(3):
            old = np.float64(canvas[y, x, channel])
            canvas[y, x, channel] = np.uint8(old + (colour[channel] - old) * alpha)


def tint(canvas: Array, levels: Array, table: Array) -> None:
    """Blend each pixel towards its level's RGBA row of `table`."""
    _tint(canvas.view(np.uint32)[..., 0], levels, table.view(np.uint32).ravel())


@numba.njit(
    "void(uint8[:, :, ::1], float64[:, ::1], uint8[:, ::1], float64, float64)", nogil=True, cache=True
)
def dots(canvas: Array, points: Array, colours: Array, radius: float, opacity: float) -> None:
    """Smooth discs, one colour each."""
    height, width = canvas.shape[:2]
    for index in range(len(points)):
        cx, cy = points[index, 0], points[index, 1]
        for y in range(max(0, int(cy - radius)), min(height, int(cy + radius) + 2)):
            for x in range(max(0, int(cx - radius)), min(width, int(cx + radius) + 2)):
                alpha = opacity * min(1.0, radius + 0.5 - np.sqrt((x - cx) ** 2 + (y - cy) ** 2))
                _blend(canvas, x, y, colours[index], alpha)


@numba.njit("void(uint8[:, :, ::1], float64[:, ::1], uint8[::1], float64)", nogil=True, cache=True)
def strokes(canvas: Array, segments: Array, colour: Array, radius: float) -> None:
    """Smooth lines with round ends. Each segment is x, y, x, y. OpenCV's are several times slower."""
    height, width = canvas.shape[:2]
    reach = radius + 0.5
    for index in range(len(segments)):
        x0, y0, x1, y1 = segments[index]
        dx, dy = x1 - x0, y1 - y0
        squared = dx * dx + dy * dy + 1e-12
        for y in range(max(0, int(min(y0, y1) - reach)), min(height, int(max(y0, y1) + reach) + 1)):
            # Only the part of the segment that is within reach of this row matters.
            first, last = 0.0, 1.0
            if abs(dy) > 1e-6:
                first = min(max((y - reach - y0) / dy, 0.0), 1.0)
                last = min(max((y + reach - y0) / dy, 0.0), 1.0)
            left, right = x0 + min(first * dx, last * dx), x0 + max(first * dx, last * dx)
            for x in range(max(0, int(left - reach)), min(width, int(right + reach) + 1)):
                along = min(max(((x - x0) * dx + (y - y0) * dy) / squared, 0.0), 1.0)
                distance = np.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                _blend(canvas, x, y, colour, min(1.0, reach - distance))
