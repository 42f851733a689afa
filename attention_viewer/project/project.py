"""The open project and its undo history."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from attention_viewer.files import Blob, readable
from attention_viewer.project.document import Document, Media, Work, new_id
from attention_viewer.project.history import Patch, difference, patched
from attention_viewer.project.media import fingerprint


class _Step(NamedTuple):
    title: str
    patch: Patch
    """From the work after this step to the work before it, or for a redo the other way."""


class Project:
    """One thread edits. Any thread may read `document`, which is replaced whole on each change."""

    def __init__(self, document: Document | None = None) -> None:
        self.document = document or Document()
        self.listeners: list[Callable[[], None]] = []
        self._undo: list[_Step] = []
        self._redo: list[_Step] = []
        self._gesture: object = None

    @property
    def undo_title(self) -> str | None:
        return self._undo[-1].title if self._undo else None

    @property
    def redo_title(self) -> str | None:
        return self._redo[-1].title if self._redo else None

    def edit(self, title: str, work: Work, gesture: object = None) -> None:
        """Make an undoable change. Successive edits with the same `gesture`, such as a drag, are one step."""
        if work == self.document.work:
            return
        before = self.document.work
        if gesture is not None and gesture is self._gesture:
            before = patched(before, self._undo.pop().patch)
        self._undo.append(_Step(title, difference(work, before)))
        self._gesture = gesture
        self._redo.clear()
        self._become(work=work)

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def update(self, **changes: Any) -> None:
        """Change what undo does not cover, such as settings."""
        if any(getattr(self.document, name) != value for name, value in changes.items()):
            self._become(**changes)

    def rewrite(self, change: Callable[[Work], Work], **changes: Any) -> None:
        """Change the work as it is and as undo would restore it. This is no step of its own."""
        for steps in (self._undo, self._redo):
            old = self.document.work
            new = change(old)
            for place in reversed(range(len(steps))):
                old, later = patched(old, steps[place].patch), new
                steps[place] = _Step(steps[place].title, difference(later, new := change(old)))
        self.update(work=change(self.document.work), **changes)

    def forget_history(self) -> None:
        """Let go of everything that only undo could bring back."""
        self._undo.clear()
        self._redo.clear()
        self._gesture, self.document = None, self.document.pruned()
        self._notify()

    def media_for(self, location: str, name: str, picture: Blob | None = None, **facts: Any) -> Media:
        """The project's record of a location, made on first use. It is saved only once something uses it.

        `facts` are further fields of `Media`, as far as the caller knows them.
        """
        document = self.document
        known = document.media_at(location)
        if known and (known.picture or known.id in document.work.media_in_use()):
            return known
        if known:  # Nothing depends on the file's earlier content.
            media = replace(known, fingerprint=fingerprint(location), **facts)
        else:
            media = Media(
                new_id(), location, self._unique(name, location), fingerprint(location), picture, **facts
            )
        self.document = replace(document, media=(*(m for m in document.media if m is not known), media))
        return media

    def _become(self, **changes: Any) -> None:
        self.document = replace(self.document, **changes)
        self._notify()

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()

    def _unique(self, name: str, location: str) -> str:
        taken = {media.name for media in self.document.media}
        candidate = name = readable(name)
        number = 1
        if candidate in taken and Path(location).parent.name:
            candidate = f"{readable(Path(location).parent.name)}/{name}"
        while candidate in taken:
            number += 1
            candidate = f"{name} ({number})"
        return candidate

    def _travel(self, source: list[_Step], target: list[_Step]) -> None:
        if source:
            title, patch = source.pop()
            work = patched(self.document.work, patch)
            target.append(_Step(title, difference(work, self.document.work)))
            self._gesture = None
            self.update(work=work)
