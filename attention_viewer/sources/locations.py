"""The text that says where a source is: a path, a page of a file, a camera or a stream's address."""

import os
import re
from pathlib import Path

from attention_viewer.files import readable

HIDDEN = "***"
"""Stands for all of a stream's address that follows its host."""

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+://"
_HOST = r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::\d*)?"
_PAGE = re.compile(r"(.+)#page=([1-9]\d{0,5})", re.DOTALL)


def is_camera(location: str) -> bool:
    return location.lower().startswith("camera:")


def is_stream(location: str) -> bool:
    return re.match(_SCHEME, location) is not None


def locate(path: str | Path) -> str:
    """The one spelling by which a file or folder is known. A link keeps its own name."""
    return os.path.abspath(path)  # noqa: PTH100


def page_location(file: str, page: int) -> str:
    """Such as `scan.tif#page=2`, for `page` 1. The first page goes by the file's own location."""
    return f"{file}#page={page + 1}" if page else file


def split_page(location: str) -> tuple[str, int | None]:
    """The file, and the page from 0 if `location` names one."""
    found = _PAGE.fullmatch(location)
    if found is None or os.path.lexists(location):
        return location, None
    return found[1], int(found[2]) - 1


def file_of(location: str) -> str:
    return split_page(location)[0]


def name_of(location: str) -> str:
    """What to call a file, a folder or a page."""
    file, page = split_page(location)
    return readable(Path(file).name) + (f", page {page + 1}" if page else "")


def host_of(address: str) -> str:
    """A stream's host, or "stream" where a pasted password makes it unclear which part that is."""
    rest = address.partition("://")[2]
    authority = re.split(r"[/?#\s]", rest, maxsplit=1)[0]
    if "@" in rest[len(authority) :] and ":" in authority and not re.fullmatch(_HOST, authority):
        # People paste passwords that hold an unescaped @, / or space.
        login, _, after = rest.rpartition("@")
        found = None if "?" in login else re.match(rf"{_HOST}/", after)
    else:
        found = re.fullmatch(_HOST, authority.rpartition("@")[2])
    return found[1] if found else "stream"


def redacted(text: str) -> str:
    """`text` with each address cut down to its scheme and host. Any other part may be a key.

    An address may hold spaces, so the rest of its line goes too.
    """
    return re.sub(rf"({_SCHEME}).*", lambda address: f"{address[1]}{host_of(address[0])}/{HIDDEN}", text)
