"""Telling cameras and streams from files, and keeping a stream's secrets out of text."""

import os
import re
from pathlib import Path

HIDDEN = "***"

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
# Greedy, since people paste passwords that hold an unescaped @, / or space.
_LOGIN = re.compile(rf"({_SCHEME}).*@")
_SECRET_FIELD = re.compile(
    r"((?:pass|pwd?|pas|token|key|secret|auth|sig|credential|streamid)[\w-]*=)[^&\n]*", flags=re.IGNORECASE
)


def is_camera(location: str) -> bool:
    return location.lower().startswith("camera:")


def is_stream(location: str) -> bool:
    return re.match(_SCHEME, location) is not None


def locate(path: str | Path) -> str:
    """The one spelling by which a file or folder is known. A link keeps its own name."""
    return os.path.abspath(path)  # noqa: PTH100


def redacted(text: str) -> str:
    """`text` with the login and secret fields of any URL in it hidden."""
    return re.sub(
        rf"{_SCHEME}.*",
        lambda url: _SECRET_FIELD.sub(rf"\1{HIDDEN}", _LOGIN.sub(rf"\1{HIDDEN}@", url[0])),
        text,
    )
