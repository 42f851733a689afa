"""A project's earlier states, in a folder beside it, and purging private content from them."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import remove_abandoned, writing
from attention_viewer.project.document import Document, Work
from attention_viewer.project.file import SUFFIX, read_document, write_document

_NEWEST_KEPT = 4
_BACKUP_SECONDS = 600


class Backups:
    """The two kinds roll apart, so routine backups never push out the one from before a mass delete."""

    def __init__(self, project: Path) -> None:
        self.folder = project.with_name(f"{project.stem} backups")
        self._backed_up = self._last_delete = -float("inf")
        self._before_deletes: Document | None = None
        """The state before the deletes that are under way, until it has been backed up."""

    def before_saving(self, old: Document, new: Document) -> None:
        """Deletes that follow one another count as one, however many saves they are spread over."""
        if old.work is new.work or not old.work.amount():
            return
        now = time.monotonic()
        if new.work.amount() > old.work.amount() and not _loses_gaze(old.work, new.work):
            self._before_deletes, self._last_delete = None, -float("inf")
        elif new.work.amount() < old.work.amount() or _loses_gaze(old.work, new.work):
            if now - self._last_delete > _BACKUP_SECONDS:
                self._before_deletes = old
            self._last_delete = now
            if self._before_deletes and _is_mass_delete(self._before_deletes.work, new.work):
                self._write(self._before_deletes, "before delete")
                self._before_deletes = None
        if now - self._backed_up >= _BACKUP_SECONDS:
            self._write(old, "routine")

    def private_content(self) -> set[str]:
        found: set[str] = set()
        for path in self._files():
            with suppress(AttentionViewerError):
                found |= private_content(read_document(path))
        return found

    def purge(self, digests: set[str], always: bool = False) -> int:
        """Returns how many were rewritten. Doing so `always` also drops what older formats kept of names."""
        if self._before_deletes:
            self._before_deletes = _without(self._before_deletes, digests)
        remove_abandoned(self.folder, seconds=0)
        return sum(purge_file(path, digests, always) for path in self._files())

    def _files(self, kind: str = "") -> list[Path]:
        return sorted(self.folder.glob(f"[!.]*{kind}{SUFFIX}"))

    def _write(self, document: Document, kind: str) -> None:
        with suppress(OSError, AttentionViewerError):  # The save itself matters more.
            self.folder.mkdir(exist_ok=True)
            write_document(document, self.folder / f"{datetime.now():%Y-%m-%d %H.%M.%S.%f} {kind}{SUFFIX}")
            self._backed_up = time.monotonic()
            files = self._files(f" {kind}")
            # However many deletes follow, the fullest state from before one stays.
            fullest = max(files, key=lambda path: path.stat().st_size) if kind != "routine" else None
            for stale in files[:-_NEWEST_KEPT]:
                if stale != fullest:
                    stale.unlink()


def private_content(document: Document, unused: bool = False) -> set[str]:
    """The digests of its stored pictures and gaze tables. `unused` adds pictures that only undo keeps."""
    media = document.media if unused else document.pruned().media
    return {each.picture.digest for each in media if each.picture} | {
        gaze.table.digest for gaze in document.work.gaze
    }


def purge_file(path: Path, digests: set[str], always: bool = False) -> bool:
    """Rewrite a copy of a project without this content. With `always`, a damaged copy is deleted."""
    try:
        document = read_document(path)
    except AttentionViewerError:
        if always:
            with writing(path):
                path.unlink()
        return always
    holds_some = bool(private_content(document) & digests)
    if holds_some or always:
        write_document(_without(document, digests), path)
    return holds_some


def _without(document: Document, digests: set[str]) -> Document:
    """A network that learned from a purged picture goes too. It is trained again when the copy is opened."""
    gone = {media.id for media in document.media if media.picture and media.picture.digest in digests}
    work, classifiers, label_sets = document.work, dict(document.classifiers), []
    for label_set in work.label_sets:
        frames = tuple(labels for labels in label_set.frames if labels.media not in gone)
        masks = label_set.masks.changed(
            removed=(each for each in label_set.masks.items if each.media in gone)
        )
        label_sets.append(replace(label_set, frames=frames, masks=masks))
        if label_sets[-1] != label_set:
            classifiers.pop(label_set.id, None)
    areas = tuple(area for area in work.areas if area.media not in gone)
    gaze = tuple(each for each in work.gaze if each.table.digest not in digests)
    return replace(document, work=Work(tuple(label_sets), areas, gaze), classifiers=classifiers).pruned()


def _loses_gaze(old: Work, new: Work) -> bool:
    """A table that is replaced may have lost viewers."""
    return not set(old.gaze) <= set(new.gaze)


def _is_mass_delete(old: Work, new: Work) -> bool:
    before, after = old.amount(), new.amount()
    return not after or before - after >= min(max(5, before / 5), 100) or _loses_gaze(old, new)
