"""Reading and writing users' files safely."""

import errno
import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import platformdirs

from attention_viewer.errors import AttentionViewerError

PathLike = str | os.PathLike[str]

Stamp = tuple[int, int]
"""A file's length, and when it was last written."""

_SAMPLE_BYTES = 65_536
_ABANDONED_SECONDS = 600
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only when the block ends without an error."""
    final = Path(path).resolve()
    temporary = temporary_beside(final)
    try:
        with writing(path):
            check_replaceable(final)
            yield temporary
            seal(temporary, final)
            temporary.replace(final)
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn the system's errors into a message about `path`."""
    try:
        yield
    except OSError as error:
        # Windows reports a file that is open elsewhere with the first code, or as denied access.
        is_open = getattr(error, "winerror", None) in (32, 5) and Path(path).is_file()
        cause = "it is open in another program. Close it there first" if is_open else error.strerror or error
        raise AttentionViewerError(f"Cannot write {path}: {cause}.") from error


def temporary_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(4)}.part{path.suffix}")


def check_replaceable(path: Path) -> None:
    """Raise the `OSError` now that replacing the file would raise after the work."""
    if path.is_file():
        if not os.access(path, os.W_OK):  # A rename would get past this.
            raise PermissionError(errno.EACCES, "the file is read-only")
        if os.name == "nt":  # There, a file that a spreadsheet holds cannot be renamed, even to its own name.
            path.rename(path)


def seal(temporary: Path, final: Path) -> None:
    """Put a finished file on the disk, with the permissions of the one that it will replace."""
    with temporary.open("rb+") as written:
        os.fsync(written.fileno())
    with suppress(OSError):
        shutil.copymode(final, temporary)


def remove_abandoned(folder: Path, suffix: str = ".*", seconds: float = _ABANDONED_SECONDS) -> None:
    """Delete the temporary files of a run that was killed. A living run keeps writing to one of its own."""
    with suppress(OSError):
        parts = list(folder.glob(f".{'[0-9a-f]' * 8}.part{suffix}"))
        if all(time.time() - part.stat().st_mtime > seconds for part in parts):
            for part in parts:
                part.unlink()


def stamp_of(path: PathLike) -> Stamp | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def fingerprint_of(path: PathLike, length: int | None = None) -> str:
    """A hash of a file's length, start, middle and end, or of its first `length` bytes. "" if unreadable."""
    try:
        if not Path(path).is_file():
            return ""
        length = Path(path).stat().st_size if length is None else length
        digest = hashlib.sha256(str(length).encode())
        with Path(path).open("rb") as file:
            for offset in (0, length // 2, max(0, length - _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(min(_SAMPLE_BYTES, length - offset)))
    except OSError:
        return ""
    return digest.hexdigest()[:24]


def readable(name: str) -> str:
    """A file's name as text that can be shown and stored. Bytes that are not UTF-8 become escapes."""
    return name.encode(errors="backslashreplace").decode().replace("\\udc", "\\x")


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A file's content. One over `limit` bytes is refused without being read."""
    try:
        if Path(path).stat().st_size > limit:
            raise AttentionViewerError(f"{path} is larger than the limit of {limit / 1e6:,.0f} MB.")
        return Path(path).read_bytes()
    except OSError as error:
        raise AttentionViewerError(f"Cannot read {path}: {error.strerror or error}.") from error


def as_cell(text: str) -> str:
    """Users' text for a table, guarded with an apostrophe where a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip("' ").startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    """The inverse of `as_cell`."""
    return cell[1:] if cell.startswith("'") and as_cell(cell[1:]) == cell else cell


class Blob:
    """Known by the hash of its content, so that a project stores equal content once."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.data)


def user_folder(*parts: str) -> Path:
    """A folder under `ATTENTION_VIEWER_HOME`, or else the platform's place for application data."""
    home = os.environ.get("ATTENTION_VIEWER_HOME") or platformdirs.user_data_dir("attention-viewer", False)
    folder = Path(home, *parts)
    with suppress(OSError):  # Whoever writes there reports the fault.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
