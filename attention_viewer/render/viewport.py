"""Where a picture of any size lies in a window, with zoom and pan."""

import math
from dataclasses import dataclass, replace

import numpy as np

from attention_viewer.arrays import Array, Size
from attention_viewer.render.surface import View

_LARGEST_PIXEL = 64.0
"""Zooming stops when one pixel of the picture is this wide."""


@dataclass(frozen=True)
class Viewport:
    size: Size = (960, 540)
    """In the window's own units, which `pixel_ratio` turns into the screen's pixels."""
    pixel_ratio: float = 1.0
    zoom: float = 1.0
    """1 fits the whole picture."""
    centre: tuple[float, float] = (0.5, 0.5)
    """The point of the picture that lies in the middle, as fractions."""
    magnify: float = 1.0
    """How much larger than usual lines and text are."""
    mirror: bool = False
    wipe: float = 0.0
    heat_scale: float | None = None

    def placement(self, frame: Size) -> tuple[Array, float]:
        """The window position of the picture's corner, and window units to a pixel of the picture."""
        scale = self._allowed(self.zoom, frame) * self._fitting_scale(frame)
        extent, room = np.array(frame) * scale, np.array(self.size)
        wanted = np.clip(room / 2 - extent * self.centre, room - extent, 0)
        return np.where(extent > room, wanted, (room - extent) / 2), scale

    def view(self, frame: Size) -> View:
        """What to render so that the window can copy it pixel for pixel."""
        corner, scale = self.placement(frame)
        left, top = (math.floor(edge + 1e-6) for edge in np.maximum(-corner / scale, 0))
        right, bottom = (math.ceil(edge - 1e-6) for edge in np.minimum((self.size - corner) / scale, frame))
        width, height = (
            max(1, round(span * scale * self.pixel_ratio)) for span in (right - left, bottom - top)
        )
        unit = self.pixel_ratio * self.magnify
        return View(
            (width, height), (left, top, right, bottom), unit, self.mirror, self.wipe, self.heat_scale
        )

    def panned(self, frame: Size, shift: Array) -> "Viewport":
        return self._with_corner(frame, self.placement(frame)[0] + shift)

    def zoomed(self, frame: Size, factor: float, about: Array) -> "Viewport":
        """The window position `about` keeps showing the same point."""
        before = self._allowed(self.zoom, frame)
        zoom = self._allowed(before * factor, frame)
        corner = about + (self.placement(frame)[0] - about) * zoom / before
        return replace(self, zoom=zoom)._with_corner(frame, corner)

    def _fitting_scale(self, frame: Size) -> float:
        return min(self.size[0] / frame[0], self.size[1] / frame[1])

    def _allowed(self, zoom: float, frame: Size) -> float:
        return max(1.0, min(zoom, _LARGEST_PIXEL / self._fitting_scale(frame)))

    def _with_corner(self, frame: Size, corner: Array) -> "Viewport":
        x, y = (np.array(self.size) / 2 - corner) / (np.array(frame) * self.placement(frame)[1])
        return replace(self, centre=(float(x), float(y)))
