"""Where an export's files go, and how they get there together or not at all."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import (
    PathLike,
    check_replaceable,
    remove_abandoned,
    seal,
    temporary_beside,
    writing,
)
from attention_viewer.sources import Source, file_of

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

    @classmethod
    def of(cls, source: Source) -> "Protected":
        return cls([source.location, *map(file_of, source.locations)])

    def holds(self, path: Path) -> bool:
        return _identity(path) in self._identities

    def check(self, path: Path) -> None:
        if self.holds(path):
            raise AttentionViewerError(
                f"{path} is a source, so nothing is written there. Choose another folder or name."
            )


def _identity(path: PathLike) -> tuple[int, int | Path] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or Path(path).resolve()  # Some network drives number no files.


class Staging(ExitStack[bool | None]):
    """Files take their final names only when the whole block has ended without an error.

    An `OSError` in the block becomes a message.
    """

    def __init__(self, protected: Iterable[Protected], overwrite: bool) -> None:
        super().__init__()
        self.files: list[Path] = []
        self._protected = list(protected)
        self._overwrite = overwrite
        self._temporaries: dict[Path, Path] = {}
        self._superseded: list[Path] = []
        self._folders: dict[Path, bool] = {}
        """Each folder in use, and whether it goes if it ends up empty."""

    def __exit__(self, *exception: Any) -> bool | None:
        try:
            with writing(self.files[0].parent if len(self.files) > 1 else next(iter(self.files), "")):
                super().__exit__(*exception)
                if isinstance(exception[1], OSError):
                    raise exception[1]
            if exception[1] is None:
                self._commit()
        finally:
            for temporary in self._temporaries.values():
                with suppress(OSError):
                    temporary.unlink()
            for folder in filter(self._folders.get, reversed(self._folders)):
                with suppress(OSError):
                    folder.rmdir()
        return None

    def folder(self, path: Path, may_hold_sources: bool = False) -> None:
        """Make a folder, which goes again if it stays empty."""
        if path in self._folders:
            return
        if not may_hold_sources:
            self._check(path)
        with writing(path):
            self._folders[path] = not path.is_dir()
            path.mkdir(parents=True, exist_ok=True)
        remove_abandoned(path)

    def file(self, path: Path) -> Path:
        """The temporary file to write in place of `path`. What would fail after the work fails now."""
        self._check(path)
        with writing(path):
            if path.is_dir():
                raise AttentionViewerError(f"Cannot write {path}: it is a folder.")
            if path.exists() and not self._overwrite:
                raise AttentionViewerError(f"{path} exists already. Add --overwrite to replace it.")
            check_replaceable(final := path.resolve())
            self._temporaries[final] = temporary = temporary_beside(final)
            temporary.touch()
        self.files.append(path)
        return temporary

    def supersede(self, folder: Path, names: Iterable[str]) -> None:
        """Have an earlier run's files in `folder` go when ours arrive, so that the two never mix."""
        inside = folder.resolve()
        for name in names if self._overwrite else ():
            path = inside / name
            # The names come from a file, which might point anywhere.
            is_inside = os.path.isfile(path) and path.resolve() == path  # noqa: PTH113  It never raises.
            if is_inside and path.is_relative_to(inside) and not self._is_source(path):
                with writing(path):
                    check_replaceable(path)
                self._superseded.append(path)

    def _commit(self) -> None:
        """Old files step aside first, and come back if any rename fails."""
        for final, temporary in self._temporaries.items():
            with writing(final):
                seal(temporary, final)
        old = [path for path in dict.fromkeys([*self._temporaries, *self._superseded]) if path.exists()]
        if len(self._temporaries) == 1 and not self._superseded:
            old = []  # A single file replaces its namesake in one step.
        aside = {path: temporary_beside(path) for path in old}
        with ExitStack() as undo:
            for source, target in [
                *aside.items(),
                *((new, final) for final, new in self._temporaries.items()),
            ]:
                with writing(source if source in aside else target):
                    source.replace(target)
                undo.callback(target.replace, source)
            undo.pop_all()
        self._temporaries = aside
        self._folders |= {path.parent: True for path in self._superseded}

    def _is_source(self, path: Path) -> bool:
        return any(protected.holds(path) for protected in self._protected)

    def _check(self, path: Path) -> None:
        for protected in self._protected:
            protected.check(path)
