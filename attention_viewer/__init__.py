"""Predict where people will look. Names load on first use, so importing the package is quick."""

import os
from importlib import import_module
from typing import Any

__version__ = "1.0.0"

# With these on, Windows takes many seconds to open a camera. OpenCV reads this when it loads.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

_HOMES = {
    "AttentionModel": "attention",
    "AttentionResult": "attention",
    "AttentionViewerError": "errors",
    "Cancelled": "errors",
    "Frame": "sources",
    "RegionClassifier": "regions",
    "Settings": "settings",
    "list_cameras": "sources",
    "open_source": "sources",
    "read_gaze": "gaze",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
