"""Everything that frames come from, behind one interface."""

from attention_viewer.sources.camera import list_cameras
from attention_viewer.sources.demo import DEMO
from attention_viewer.sources.images import IMAGE_SUFFIXES, decode_image, encode_png, read_image
from attention_viewer.sources.kinds import kind_of, open_source
from attention_viewer.sources.locations import file_of, is_stream, locate, name_of, redacted
from attention_viewer.sources.photos import list_folder
from attention_viewer.sources.source import VIDEO_SUFFIXES, Frame, FrameRef, Source, SourceChanged

__all__ = [
    "DEMO", "IMAGE_SUFFIXES", "VIDEO_SUFFIXES", "Frame", "FrameRef", "Source", "SourceChanged",
    "decode_image", "encode_png", "file_of", "is_stream", "kind_of", "list_cameras", "list_folder", "locate",
    "name_of", "open_source", "read_image", "redacted",
]  # fmt: skip
