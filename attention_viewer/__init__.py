"""Predict where people will look. Names load on first use, so importing the package is quick."""

import os
from typing import TYPE_CHECKING

from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.lazy import lazy_names

if TYPE_CHECKING:
    from attention_viewer.attention import AttentionModel, AttentionResult
    from attention_viewer.gaze import read_gaze
    from attention_viewer.regions import RegionClassifier
    from attention_viewer.settings import Settings
    from attention_viewer.sources import Frame, list_cameras, open_source

__version__ = "1.0.0"
__all__ = [
    "AttentionModel",
    "AttentionResult",
    "AttentionViewerError",
    "Cancelled",
    "Frame",
    "RegionClassifier",
    "Settings",
    "list_cameras",
    "open_source",
    "read_gaze",
]
__getattr__ = lazy_names(
    __name__,
    {
        "attention": "AttentionModel AttentionResult",
        "gaze": "read_gaze",
        "regions": "RegionClassifier",
        "settings": "Settings",
        "sources": "Frame list_cameras open_source",
    },
)

# With these on, Windows takes many seconds to open a camera. OpenCV reads this when it loads.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
