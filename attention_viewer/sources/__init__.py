"""Everything that frames come from, behind one interface."""

from attention_viewer.sources.addresses import is_camera, is_stream, locate, redacted
from attention_viewer.sources.base import Frame, Source
from attention_viewer.sources.camera import list_cameras
from attention_viewer.sources.demo import DEMO
from attention_viewer.sources.images import IMAGE_SUFFIXES, decode_image, encode_png, list_photos, read_image
from attention_viewer.sources.opening import VIDEO_SUFFIXES, open_source

__all__ = [
    "DEMO",
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Frame",
    "Source",
    "decode_image",
    "encode_png",
    "is_camera",
    "is_stream",
    "list_cameras",
    "list_photos",
    "locate",
    "open_source",
    "read_image",
    "redacted",
]
