"""Opening containers with PyAV, whose arguments differ between the versions that our Pythons install."""

from typing import Any

import av
from av.container import InputContainer

_MAJOR = int(av.__version__.partition(".")[0])
# Before version 19, a tag that is not UTF-8 would stop the whole file from opening.
_LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if _MAJOR < 19 else {}


def open_input(address: str, options: dict[str, str], timeout: float | None = None) -> InputContainer:
    return av.open(address, "r", options=options, timeout=timeout, **_LENIENT_TAGS)
