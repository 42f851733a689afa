"""Image files, as upright sRGB arrays."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from natsort import natsorted, ns
from PIL import ExifTags, ImageCms, ImageOps

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.sources.base import MAX_PIXELS

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".gif", ".ppm", ".pgm"}
)
# Pillow would otherwise hand PostScript, whatever its suffix, to an interpreter.
_FORMATS = ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "AVIF", "GIF", "PPM"]
_STRIP = 128

warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)  # MAX_PIXELS is the limit.


def list_photos(folder: PathLike) -> list[Path]:
    """The photos in a folder, in natural order. Hidden and other files are passed over."""
    try:
        photos = [
            path
            for path in Path(folder).iterdir()
            if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()
        ]
    except OSError as error:
        raise AttentionViewerError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    return natsorted(sorted(photos), key=lambda path: path.stem, alg=ns.IGNORECASE)


def read_image(path: PathLike) -> Image:
    return _decoded(Path(path), Path(path).name)


def image_size(path: PathLike) -> Size:
    """The size that `read_image` gives. For a JPEG, only the header is read."""
    with _opened(Path(path), Path(path).name) as picture:
        if picture.format != "JPEG":
            return size_of(read_image(path))
        is_turned = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return picture.size[::-1] if is_turned else picture.size


def decode_image(data: bytes, name: str) -> Image:
    return _decoded(io.BytesIO(data), name)


def encode_png(image: Array) -> bytes:
    """An RGB image as a PNG file's content, compressed for speed."""
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


def _decoded(file: Path | io.BytesIO, name: str) -> Image:
    with _opened(file, name) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        rgb = _as_rgb(picture)
        image = np.empty((rgb.height, rgb.width, 3), np.uint8)
        for top in range(0, rgb.height, _STRIP):  # All at once, Pillow would make two more copies on the way.
            image[top : top + _STRIP] = np.asarray(
                rgb.crop((0, top, rgb.width, min(top + _STRIP, rgb.height)))
            )
        return image


@contextmanager
def _opened(file: Path | io.BytesIO, name: str) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(file, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            yield picture
    except PIL.Image.DecompressionBombError:
        raise AttentionViewerError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels.") from None
    except PIL.UnidentifiedImageError:
        raise AttentionViewerError(f"Cannot read {name}: it is damaged, or is not an image.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise AttentionViewerError(
            f"Cannot read {name}: {getattr(error, 'strerror', 0) or error}."
        ) from error


def _as_rgb(picture: PIL.Image.Image) -> PIL.Image.Image:
    if picture.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(picture, dtype=np.float32))
        white = 1.0 if picture.mode == "F" else 65535.0
        picture = PIL.Image.fromarray(
            cv2.convertScaleAbs(levels, alpha=255 / max(white, float(levels.max())))
        )
    profile = picture.info.get("icc_profile")
    if picture.has_transparency_data:
        paper = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")
    if profile and picture.mode in ("RGB", "CMYK"):
        picture = _in_srgb(picture, profile)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _in_srgb(picture: PIL.Image.Image, profile: bytes) -> PIL.Image.Image:
    try:
        own = ImageCms.getOpenProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(own):
            return picture
        return (
            ImageCms.profileToProfile(picture, own, ImageCms.createProfile("sRGB"), outputMode="RGB")
            or picture
        )
    except ImageCms.PyCMSError:  # The pixels are still worth showing.
        return picture
