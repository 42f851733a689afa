"""Image files, recognised by their content and read as upright sRGB arrays."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image
from PIL import ExifTags, ImageCms, ImageOps

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.sources.colour import AUTO, flattened, is_transparent, srgb_converter
from attention_viewer.sources.locations import name_of, split_page
from attention_viewer.sources.source import MAX_PIXELS, unreadable

IMAGE_SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".apng", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif",
    ".heic", ".heif", ".hif", ".jp2", ".j2k", ".jpf", ".jpx", ".tga", ".psd", ".ppm", ".pgm", ".pbm", ".pnm",
    ".ico", ".pcx", ".qoi", ".dds", ".sgi",
})  # fmt: skip

# Pillow would otherwise hand PostScript, whatever its suffix, to an interpreter.
_COMMON = ["JPEG", "PNG", "BMP", "GIF", "PPM"]
# TGA has no signature, so it is tried last.
_RARER = ["TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "PSD", "QOI", "DDS", "SGI", "ICO", "PCX", "TGA"]
_PAGED = ("TIFF", "HEIF")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
"""In other formats, further frames are layers, previews or depth maps."""
_MOST_PAGES = 10_000
_STRIP = 128

warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)  # MAX_PIXELS is the limit.


class NotAnImage(AttentionViewerError):
    """Pillow does not recognise the file. It may still be a video."""


class Header(NamedTuple):
    """What an image file holds, as far as that is known without decoding it."""

    format: str
    pages: int
    is_animated: bool


class Decoded(NamedTuple):
    image: Image
    is_transparent: bool
    """Whether the backdrop shows anywhere."""


def read_header(path: PathLike) -> Header:
    """Raises `NotAnImage` for another kind of file."""
    with opened(Path(path), name_of(str(path))) as picture:
        return header_of(picture)


def header_of(picture: PIL.Image.Image) -> Header:
    is_animated = picture.format in _ANIMATED and getattr(picture, "is_animated", False)
    return Header(picture.format or "", len(_pages(picture)), is_animated)


def read_image(location: PathLike, backdrop: str = AUTO) -> Image:
    """A file's first page, or the one that a location such as `scan.tif#page=2` names."""
    with opened_page(str(location)) as picture:
        return decode(picture, backdrop).image


def image_size(location: PathLike) -> Size:
    """The size that `read_image` gives. For a JPEG, only the header is read."""
    with opened_page(str(location)) as picture:
        if picture.format not in ("JPEG", "MPO"):
            return size_of(decode(picture, AUTO).image)
        is_turned = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return picture.size[::-1] if is_turned else picture.size


def decode_image(data: bytes, name: str) -> Image:
    with opened(io.BytesIO(data), name) as picture:
        return decode(picture, AUTO).image


def encode_png(image: Array) -> bytes:
    """An RGB image as a PNG file's content, compressed for speed."""
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


@contextmanager
def opened_page(location: str) -> Iterator[PIL.Image.Image]:
    file, page = split_page(location)
    with opened(Path(file), name_of(location)) as picture:
        if picture.format in _PAGED:
            if not (pages := _pages(picture)):
                raise ValueError("it holds only a preview, as camera raw files do. Export it as JPEG")
            if (page or 0) >= len(pages):
                raise ValueError("the file has no such page")
            picture.seek(pages[page or 0])
            _check_size(picture)
        elif page:
            raise ValueError("the file has no such page")
        yield picture


@contextmanager
def opened(file: Path | io.BytesIO, name: str) -> Iterator[PIL.Image.Image]:
    with reading(name):
        try:
            picture = open_picture(file)
        except PIL.UnidentifiedImageError:
            raise NotAnImage(unreadable(file, name, "image")) from None
        with picture:
            _check_size(picture)
            if picture.format == "HEIF" and isinstance(file, Path) and _is_cut_short(file):
                raise ValueError("it is cut short")
            yield picture


def open_picture(file: Path | io.BytesIO) -> PIL.Image.Image:
    try:
        return PIL.Image.open(file, formats=_COMMON)
    except PIL.UnidentifiedImageError:
        import pillow_heif  # With Pillow's other plug-ins, it is too slow to load for every JPEG.

        pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        return PIL.Image.open(file, formats=_RARER)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the decoders' many errors into a message about `name`."""
    try:
        yield
    except PIL.Image.DecompressionBombError:
        raise AttentionViewerError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".")
        raise AttentionViewerError(f"Cannot read {name}: {cause}.") from error


def decode(picture: PIL.Image.Image, backdrop: str) -> Decoded:
    pixels = srgb_pixels(picture)
    if pixels.shape[2] == 3:
        return Decoded(pixels, False)
    if is_transparent(pixels):
        return Decoded(flattened(pixels, backdrop), True)
    return Decoded(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), False)


def srgb_pixels(picture: PIL.Image.Image) -> Array:
    """Upright RGB, or RGBA where the file has an alpha channel."""
    ImageOps.exif_transpose(picture, in_place=True)
    profile, codes = picture.info.get("icc_profile"), picture.info.get("nclx_profile")
    picture = _eight_bit(picture)
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    rgb = _in_srgb(picture, profile)
    pixels = np.empty((rgb.height, rgb.width, 3), np.uint8)
    to_srgb = (
        codes and not profile and srgb_converter(codes["color_primaries"], codes["transfer_characteristics"])
    )
    for top in range(0, rgb.height, _STRIP):  # All at once, Pillow would make two more copies on the way.
        strip = np.asarray(rgb.crop((0, top, rgb.width, min(top + _STRIP, rgb.height))))
        pixels[top : top + _STRIP] = to_srgb(strip * np.uint16(257)) if to_srgb else strip
    return pixels if alpha is None else cv2.merge([pixels, np.asarray(alpha)])


def _pages(picture: PIL.Image.Image) -> list[int]:
    """The frames that are pages. A HEIC's main picture comes first, and a TIFF's previews are left out."""
    if picture.format not in _PAGED:
        return [0]
    first, count = picture.tell(), min(getattr(picture, "n_frames", 1), _MOST_PAGES + 1)
    if count > _MOST_PAGES:
        raise ValueError(f"it has more than the limit of {_MOST_PAGES:,} pages")
    if picture.format == "HEIF":
        return sorted(range(count), key=lambda frame: frame != first)
    pages = []
    for frame in range(count):
        picture.seek(frame)
        if not picture.getexif().get(ExifTags.Base.NewSubfileType, 0) & 0b101:  # A preview or a mask.
            pages.append(frame)
    picture.seek(first)
    return pages


def _is_cut_short(heic: Path) -> bool:
    """Whether its boxes claim more than the file holds. The decoder would paint the missing tiles green."""
    length, end = heic.stat().st_size, 0
    with heic.open("rb") as file:
        while end + 16 <= length:
            file.seek(end)
            size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
            end += max(long_size if size == 1 else size or length - end, 8)
            if kind == b"mdat":  # Some phones append data of their own after it.
                return end > length
    return False


def _check_size(picture: PIL.Image.Image) -> None:
    if picture.width * picture.height > MAX_PIXELS:
        raise PIL.Image.DecompressionBombError


def _eight_bit(picture: PIL.Image.Image) -> PIL.Image.Image:
    if not picture.mode.startswith(("I", "F")):
        return picture
    levels = np.nan_to_num(np.asarray(picture, dtype=np.float32))
    white = 1.0 if picture.mode == "F" else 65535.0
    return PIL.Image.fromarray(cv2.convertScaleAbs(levels, alpha=255 / max(white, float(levels.max()))))


def _in_srgb(picture: PIL.Image.Image, profile: bytes | None) -> PIL.Image.Image:
    mode = "L" if picture.mode in ("1", "L", "LA") else "CMYK" if picture.mode == "CMYK" else "RGB"
    picture = picture if picture.mode == mode else picture.convert(mode)
    try:
        own = ImageCms.getOpenProfile(io.BytesIO(profile)) if profile else None
        name = ImageCms.getProfileDescription(own).lower() if own else ""
        if own and ("srgb" not in name or "linear" in name or "g10" in name):
            return (
                ImageCms.profileToProfile(picture, own, ImageCms.createProfile("sRGB"), outputMode="RGB")
                or picture
            )
    except ImageCms.PyCMSError:
        pass  # The pixels are still worth showing.
    return picture if picture.mode == "RGB" else picture.convert("RGB")
