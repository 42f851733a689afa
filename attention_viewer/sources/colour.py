"""Bringing pictures to ordinary sRGB: HDR and wide-gamut colours, and a backdrop behind transparency."""

from functools import cache

import cv2
import numpy as np
from PIL import ImageColor

from attention_viewer.arrays import Array, Image, shrunk
from attention_viewer.errors import AttentionViewerError

AUTO = "auto"
BACKDROPS = {"white": "#ffffff", "dark": "#202020", "grey": "#808080"}
"""What `AUTO` chooses from, in order of preference."""

# These codes are those of ITU-T H.273, which video, HEIC and AVIF share.
_PQ, _HLG = 16, 18
_BT709 = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_WIDE_PRIMARIES = {9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
_D65 = (0.3127, 0.329)

_WHITE_NITS = 203
"""How bright HDR shows a sheet of paper (ITU-R BT.2408)."""
_PEAK = 1000 / _WHITE_NITS
_KNEE = 0.3
"""Darker light is left as it is. Brighter light is pressed into the rest of the range."""
_GAMMA = 2.4
_STRIP = 32

_FAINT = 48
"""An edge whose colour is this near to the backdrop's, in every channel, does not show."""
_TOLERATED_LOSS = 0.1


class ToSrgb:
    """Converts 16-bit RGB by look-ups around a matrix. FFmpeg's own conversion takes seconds to start."""

    def __init__(self, primaries: int, transfer: int) -> None:
        levels = np.linspace(0, 1, 2**16)
        top = _PEAK if transfer in (_PQ, _HLG) else 1.0
        self._to_light = np.round(np.minimum(_light(levels, transfer) / top, 1) * 65535).astype(np.uint16)
        self._matrix = np.linalg.solve(_to_xyz(_BT709), _to_xyz(_WIDE_PRIMARIES.get(primaries, _BT709)))
        light = np.maximum(levels * top, 1e-6)
        self._gain = np.round(_tone_curve(light) / light * 65535).astype(np.uint16) if top > 1 else None
        self._to_signal = np.round(np.minimum(levels * top, 1) ** (1 / _GAMMA) * 255).astype(np.uint8)

    def __call__(self, image: Array) -> Image:
        result = np.empty(image.shape, np.uint8)
        for top in range(0, len(image), _STRIP):  # A strip stays in the processor's cache through all steps.
            light = cv2.transform(cv2.LUT(image[top : top + _STRIP], self._to_light), self._matrix)
            if self._gain is not None:  # The brightest channel dims all three, so colours keep their hue.
                red, green, blue = cv2.split(light)
                gain = cv2.LUT(cv2.max(cv2.max(red, green), blue), self._gain)
                light = cv2.multiply(light, cv2.merge([gain] * 3), scale=1 / 65535)
            cv2.LUT(light, self._to_signal, result[top : top + _STRIP])
        return result


@cache
def srgb_converter(primaries: int, transfer: int) -> ToSrgb | None:
    """The conversion for these H.273 codes, or None where the pixels can be shown as they are."""
    return ToSrgb(primaries, transfer) if primaries in _WIDE_PRIMARIES or transfer in (_PQ, _HLG) else None


def checked_backdrop(backdrop: object) -> str:
    """`AUTO`, or a colour such as "black" or "#0f766e" in the form #rrggbb."""
    name = str(backdrop).strip().lower()
    try:
        return name if name == AUTO else "#" + bytes(ImageColor.getrgb(BACKDROPS.get(name, name))[:3]).hex()
    except ValueError:
        raise AttentionViewerError(
            f'The backdrop must be "auto" or a colour such as "black" or "#0f766e", not {backdrop!r}.'
        ) from None


def choose_backdrop(rgba: Array) -> str:
    """White, unless a tenth of the artwork's outline would vanish on it and another backdrop does better."""
    small = shrunk(rgba, (1024, 1024))
    solid = (small[..., 3] > 0.6 * small[..., 3].max()).view(np.uint8)
    outline = small[solid > cv2.erode(solid, np.ones((3, 3), np.uint8))][:, :3].astype(int)
    lost = {
        colour: np.count_nonzero(np.abs(outline - _rgb(colour)).max(axis=1) < _FAINT) / max(len(outline), 1)
        for colour in BACKDROPS.values()
    }
    return next(
        (colour for colour in lost if lost[colour] < _TOLERATED_LOSS), min(lost, key=lost.__getitem__)
    )


def flattened(rgba: Array, backdrop: str) -> Image:
    """An RGBA picture on a backdrop, which is `AUTO` or #rrggbb."""
    alpha = cv2.cvtColor(cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
    front = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), alpha, scale=1 / 255)
    colour = np.array(_rgb(choose_backdrop(rgba) if backdrop == AUTO else backdrop))
    showing = np.round(np.outer(np.linspace(1, 0, 256), colour)).astype(np.uint8)
    return cv2.add(front, cv2.LUT(alpha, showing[None], alpha), front)


def is_transparent(rgba: Array) -> bool:
    return bool(rgba[..., 3].min() < 255)


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def _light(signal: Array, transfer: int) -> Array:
    """Displayed light, with paper white at 1. The constants are those of ITU-R BT.2100."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        return 10_000 / _WHITE_NITS * ratio ** (1 / 0.1593017578125)
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return _PEAK * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return signal**_GAMMA


def _tone_curve(light: Array) -> Array:
    """Straight up to the knee, and then a Möbius curve that leaves it smoothly and reaches 1 at the peak."""
    above = np.maximum(light - _KNEE, 0)
    bend = 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
    return np.minimum(light, _KNEE) + above / (1 + bend * above)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Array:
    *corners, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in (*primaries, _D65))
    matrix = np.column_stack(corners)
    return matrix * np.linalg.solve(matrix, white)
