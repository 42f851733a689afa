"""Reading and writing users' files safely."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attention_viewer.errors import AttentionViewerError

PathLike = str | os.PathLike[str]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only when the block ends without an error."""
    final = Path(path).resolve()
    temporary = final.with_name(f".{secrets.token_hex(4)}.part{final.suffix}")
    try:
        if final.exists() and not os.access(final, os.W_OK):  # A rename would get past this.
            raise PermissionError(errno.EACCES, "the file is read-only")
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(OSError):
            shutil.copymode(final, temporary)
        temporary.replace(final)
    except OSError as error:
        raise AttentionViewerError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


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
