"""Predict where people will look. The public names are in `__init__.pyi`, and each loads on first use."""

import os

import lazy_loader

__version__ = "2.0.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# With these on, Windows takes many seconds to open a camera. OpenCV reads this when it loads.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
