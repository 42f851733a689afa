"""Keeping the open project on disk, from a thread of its own."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import remove_abandoned
from attention_viewer.project.backups import Backups, private_content, purge_file
from attention_viewer.project.file import SUFFIX, read_document
from attention_viewer.project.project import Project
from attention_viewer.project.store import Store, recoverable

_DELAY_SECONDS = 0.4
_RETRY_SECONDS = 3.0


class Autosave:
    """Saves every change to the project's file. Work that has no file, or cannot reach it, goes to recovery.

    `report` is called on any thread, with a failure's message, or with None once saving works again.
    """

    def __init__(
        self, project: Project, report: Callable[[str | None], None], store: Store | None = None
    ) -> None:
        self.project = project
        self.failure: str | None = None
        self._report = report
        recovered = store is not None and store.is_recovery
        self._own = None if recovered else store
        self._recovery = store if recovered else None
        self._saving = threading.RLock()
        self._changed = threading.Event()
        self._closing = threading.Event()
        project.listeners.append(self._changed.set)
        self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
        self._thread.start()

    @classmethod
    def open(cls, path: Path, report: Callable[[str | None], None]) -> "Autosave":
        store = Store(path)
        try:
            store.saved = read_document(path)
        except AttentionViewerError:
            store.close()
            raise
        return cls(Project(store.saved), report, store)

    @property
    def path(self) -> Path | None:
        return self._own.path if self._own else None

    @property
    def backups(self) -> Path | None:
        store = self._own or self._recovery
        return store.backups.folder if store else None

    def save_as(self, path: Path) -> None:
        with self._saving:
            if self._own and self._own.path == path.resolve():
                self.flush()
                return
            if path.is_file() and path.stat().st_size:
                read_document(
                    path
                )  # A damaged or newer project may still be rescued, so it is never replaced.
            store = Store(path)
            try:
                store.write(self.project.document)
            except AttentionViewerError:
                store.close()
                raise
            if self._own:
                self._own.close()
            self._own = store
            self.flush()

    def flush(self) -> bool:
        """Save now. Returns whether the work is on disk, in its own file or in recovery."""
        with self._saving:
            own_failure = self._write(self._own) if self._own else None
            failure = None
            if self._own and not own_failure:
                self._drop_recovery()
            elif self._recovery or self.project.document.work.amount():
                self._recovery = self._recovery or Store.for_recovery()
                failure = self._write(self._recovery)
            message = own_failure or failure
            if message and not failure and self._recovery:
                message += " Your work is kept in a recovery copy."
            if message != self.failure:
                self.failure = message
                self._report(message)
            return not failure

    def purge(self) -> int:
        """Remove every deleted picture and gaze table from undo, the backups and other recovery copies.

        Returns how many files were rewritten.
        """
        with self._saving:
            gone = private_content(self.project.document, unused=True)
            self.project.forget_history()
            if not self.flush() or self.failure:
                raise AttentionViewerError("The project cannot be saved, so it cannot be purged yet.")
            kept, rewritten = private_content(self.project.document), 0
            for store in filter(None, (self._own, self._recovery)):
                remove_abandoned(store.path.parent, SUFFIX, seconds=2)
                gone |= store.backups.private_content()
                rewritten += store.backups.purge(gone - kept, always=True)
            for path in recoverable():
                rewritten += purge_file(path, gone - kept) + Backups(path).purge(gone - kept)
            return rewritten

    def close(self) -> None:
        """Save, and let go of the file. Unsaved work stays in recovery."""
        self._closing.set()
        self._changed.set()
        self._thread.join()
        self.flush()
        if (
            self._recovery
            and not self.project.document.work.amount()
            and not self._recovery.backups.folder.exists()
        ):
            self._drop_recovery()
        for store in filter(None, (self._own, self._recovery)):
            store.close()

    def _write(self, store: Store) -> str | None:
        document = self.project.document
        try:
            if document is not store.saved:
                store.write(document)
        except AttentionViewerError as error:
            return str(error)
        except Exception as error:  # This thread must outlive any fault, or later work would be lost unseen.
            logging.getLogger(__name__).exception("Saving failed")
            return f"Cannot write {store.path}: {error}."
        return None

    def _drop_recovery(self) -> None:
        if self._recovery:
            self._recovery.discard()
            self._recovery = None

    def _run(self) -> None:
        while True:
            self._changed.wait(_RETRY_SECONDS if self.failure else None)
            if self._closing.wait(_DELAY_SECONDS):
                return
            self._changed.clear()
            self.flush()
            if self._closing.is_set():
                return
