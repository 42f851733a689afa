"""Where an export's files go, and how they get there together or not at all."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, replacing

_LONGEST_NAME = 200
"""In bytes. It leaves room for a number and a suffix within what file systems allow."""
_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def unique_name(name: str, taken: set[str]) -> str:
    """A file name that every system accepts, numbered if it is taken in any letter case."""
    name = name.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore")
    name = _FORBIDDEN.sub("_", name).strip(". ") or "source"
    name = f"_{name}" if _WINDOWS_DEVICE.match(name) else name
    candidate, number = name, 1
    while (key := unicodedata.normalize("NFC", candidate).casefold()) in taken:
        number += 1
        candidate = f"{name}-{number}"
    taken.add(key)
    return candidate


class Protected:
    """Files and folders that are being read, known under any spelling or link."""

    def __init__(self, paths: Iterable[PathLike] = ()) -> None:
        # Of sources' locations, only the absolute ones are paths: "demo" is not.
        self._identities = {_identity(path) for path in paths if Path(path).is_absolute()} - {None}

    def check(self, path: Path) -> None:
        if _identity(path) in self._identities:
            raise AttentionViewerError(
                f"{path} is a source, so nothing is written there. Choose another place."
            )


def _identity(path: PathLike) -> tuple[int, int | Path] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or Path(path).resolve()  # Some network drives number no files.


class Staging(ExitStack[bool | None]):
    """Files take their final names only when the whole block has ended without an error."""

    def __init__(self, protected: Iterable[Protected], overwrite: bool) -> None:
        super().__init__()
        self.files: list[Path] = []
        self._protected = list(protected)
        self._overwrite = overwrite

    def folder(self, path: Path) -> None:
        """Make a folder, which goes again if it stays empty."""
        self._check(path)
        try:
            if not path.is_dir():
                path.mkdir(parents=True, exist_ok=True)
                self.callback(_remove_if_empty, path)
        except OSError as error:
            raise AttentionViewerError(f"Cannot make the folder {path}: {error.strerror}.") from error

    def file(self, path: Path) -> Path:
        """The temporary file to write in place of `path`."""
        self._check(path)
        temporary = self.enter_context(replacing(path))
        if path.is_dir():
            raise AttentionViewerError(f"Cannot write {path}: it is a folder.")
        if path.exists() and not self._overwrite:
            raise AttentionViewerError(f"{path} exists already. Add --overwrite to replace it.")
        temporary.touch()  # Fails now, and not after the long work.
        self.files.append(path)
        return temporary

    def _check(self, path: Path) -> None:
        for protected in self._protected:
            protected.check(path)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
