"""One project's place on disk: its lock, its backups, and the guard against overwriting another's work."""

import hashlib
import shutil
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from attention_viewer.errors import AttentionViewerError
from attention_viewer.project.document import Document, new_id
from attention_viewer.project.file import SUFFIX, write_document
from attention_viewer.project.folders import user_folder

_BACKUPS_OF_EACH_KIND = 4
_BACKUP_SECONDS = 600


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
        self._stamp = self._current_stamp()
        self._backed_up = -float("inf")

    @classmethod
    def for_recovery(cls) -> "Store":
        """A new place for work that has no file of its own."""
        return cls(user_folder("unsaved") / f"{datetime.now():%Y-%m-%d %H.%M} {new_id()[:4]}{SUFFIX}")

    @property
    def is_recovery(self) -> bool:
        return self.path.parent == user_folder("unsaved").resolve()

    @property
    def backups(self) -> Path:
        return self.path.with_name(f"{self.path.stem} backups")

    def write(self, document: Document) -> None:
        if self._current_stamp() not in (self._stamp, None):
            raise AttentionViewerError(
                f"{self.path.name} was changed by another program, so it is left as it is."
            )
        if self.saved:
            self._back_up(self.saved, document)
        write_document(document, self.path)
        self.saved, self._stamp = document, self._current_stamp()

    def discard(self) -> None:
        """Delete the file and its backups."""
        with suppress(OSError):
            self.path.unlink()
        shutil.rmtree(self.backups, ignore_errors=True)
        self.close()

    def close(self) -> None:
        self._lock.release()

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def _back_up(self, old: Document, new: Document) -> None:
        """The two kinds roll apart, so routine backups never push out the one from before a mass delete."""
        if old.work is new.work or not (before := old.work.amount()):
            return
        lost = before - new.work.amount()
        mass_delete = lost >= min(max(5, before / 5), 100) or len(new.work.gaze) < len(old.work.gaze)
        if not mass_delete and time.monotonic() - self._backed_up < _BACKUP_SECONDS:
            return
        kind = "before delete" if mass_delete else "routine"
        with suppress(OSError, AttentionViewerError):  # The save itself matters more.
            self.backups.mkdir(exist_ok=True)
            write_document(old, self.backups / f"{datetime.now():%Y-%m-%d %H.%M.%S.%f} {kind}{SUFFIX}")
            self._backed_up = time.monotonic()
            for stale in sorted(self.backups.glob(f"* {kind}{SUFFIX}"))[:-_BACKUPS_OF_EACH_KIND]:
                stale.unlink()


def recoverable() -> list[Path]:
    """Unsaved work that no window has open, newest first."""
    found = []
    for path in user_folder("unsaved").glob(f"[!.]*{SUFFIX}"):
        with suppress(InUse, OSError):
            Store(path).close()
            found.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(found, reverse=True)]
