"""One project's place on disk: its lock, and the guard against overwriting another's work."""

import hashlib
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import remove_abandoned, stamp_of, user_folder
from attention_viewer.project.backups import Backups
from attention_viewer.project.document import Document, new_id
from attention_viewer.project.file import SUFFIX, write_document


class InUse(AttentionViewerError):
    """Another window has the project open."""


class Store:
    """Holds the project's lock until it is closed. The system frees the lock if the process dies."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        key = hashlib.sha256(bytes(self.path)).hexdigest()[:24]
        self._lock = FileLock(user_folder("locks") / key, thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InUse(f"{path.name} is open in another window.") from None
        except OSError:
            pass  # Without a lock, the stamp still keeps us from overwriting another's save.
        self.saved: Document | None = None
        """What the file holds."""
        self._stamp = stamp_of(self.path)
        self.backups = Backups(self.path)
        remove_abandoned(self.path.parent, SUFFIX)

    @classmethod
    def for_recovery(cls) -> "Store":
        """A new place for work that has no file of its own."""
        return cls(user_folder("unsaved") / f"{datetime.now():%Y-%m-%d %H.%M} {new_id()[:4]}{SUFFIX}")

    @property
    def is_recovery(self) -> bool:
        return self.path.parent == user_folder("unsaved").resolve()

    def write(self, document: Document) -> None:
        if stamp_of(self.path) not in (self._stamp, None):
            raise AttentionViewerError(
                f"{self.path.name} was changed by another program, so it is left as it is."
            )
        if self.saved:
            self.backups.before_saving(self.saved, document)
        write_document(document, self.path)
        self.saved, self._stamp = document, stamp_of(self.path)

    def discard(self) -> None:
        """Delete the file and its backups."""
        with suppress(OSError):
            self.path.unlink()
        shutil.rmtree(self.backups.folder, ignore_errors=True)
        self.close()

    def close(self) -> None:
        self._lock.release()


def recoverable() -> list[Path]:
    """Unsaved work that no window has open, newest first."""
    found = []
    for path in user_folder("unsaved").glob(f"[!.]*{SUFFIX}"):
        with suppress(InUse, OSError):
            Store(path).close()
            found.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(found, reverse=True)]


def discard(path: Path) -> None:
    """Delete a recovery copy and its backups."""
    Store(path).discard()
