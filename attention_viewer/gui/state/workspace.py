"""The open project, as the widgets see it."""

from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal

from attention_viewer.errors import AttentionViewerError
from attention_viewer.project import Document, Project, Work, read_document
from attention_viewer.project.autosave import Autosave
from attention_viewer.project.store import InUse
from attention_viewer.saliency import DEFAULT
from attention_viewer.saliency.custom import is_trusted, trust
from attention_viewer.settings import Settings


class Workspace(QObject):
    changed = Signal()
    replaced = Signal()
    """Another project has been opened. `changed` follows."""
    saving_changed = Signal()
    """The file's name, or whether saving works."""
    _reported = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._reported.connect(lambda _: self.saving_changed.emit(), Qt.ConnectionType.QueuedConnection)
        self.autosave = Autosave(Project(document), self._reported.emit)
        self.project.listeners.append(self.changed.emit)
        self.trial_settings: Settings | None = None
        """In use in place of the project's own until another project opens, and never saved."""
        self._is_trusted = cache(is_trusted)

    @property
    def settings(self) -> Settings:
        """The ones in use. The default front end stands in for a model file that is not accepted yet."""
        chosen = self.trial_settings or self.document.settings
        return self.document.with_settings(chosen).settings_for(DEFAULT) if self.untrusted_model else chosen

    @property
    def untrusted_model(self) -> str | None:
        file = (self.trial_settings or self.document.settings).front_end.file
        return file if file and not self._is_trusted(file) else None

    def accept_model(self, file: str) -> None:
        """From now on, this very file may run on this computer."""
        trust(file)
        self._is_trusted.cache_clear()
        self.changed.emit()

    @property
    def project(self) -> Project:
        return self.autosave.project

    @property
    def document(self) -> Document:
        return self.project.document

    @property
    def work(self) -> Work:
        return self.document.work

    @property
    def has_unsaved_work(self) -> bool:
        return self.autosave.path is None and self.work.amount() > 0

    def new(self, document: Document) -> None:
        self._require_safe()
        self._adopt(Autosave(Project(document), self._reported.emit))

    def open(self, path: Path, as_copy: bool = False) -> bool:
        """Returns False if another window has the project, so that a copy was opened instead."""
        if self.autosave.path == path.resolve():
            return True
        self._require_safe()
        try:
            if not as_copy:
                self._adopt(Autosave.open(path, self._reported.emit))
                return True
        except InUse:
            pass
        self.new(read_document(path))
        return as_copy

    def save_as(self, path: Path) -> None:
        self.autosave.save_as(path)
        self.saving_changed.emit()

    def change_set(self, title: str, gesture: object = None, **changes: Any) -> None:
        self.project.edit(title, self.work.with_set(replace(self.document.label_set, **changes)), gesture)

    def change_style(self, **changes: Any) -> None:
        self.project.update(style=replace(self.document.style, **changes))

    def show_layer(self, name: str, shown: bool = True) -> None:
        layers = self.document.style.layers
        self.change_style(layers=layers | {name} if shown else layers - {name})

    def change_settings(self, **changes: Any) -> None:
        """A change of `saliency` brings back that front end's parameters as they last were."""
        document = self.document.with_settings(self.trial_settings) if self.trial_settings else self.document
        settings = document.settings_for(changes.pop("saliency", self.settings.saliency)).replace(**changes)
        self.try_settings(settings) if self.trial_settings else self.keep_settings(settings)

    def try_settings(self, settings: Settings | None) -> None:
        self.trial_settings = settings
        self.changed.emit()

    def keep_settings(self, settings: Settings) -> None:
        changed = self.document.with_settings(settings)
        self.trial_settings = None
        self.project.update(settings=settings, other_settings=changed.other_settings)
        self.changed.emit()

    def _require_safe(self) -> None:
        if not self.autosave.flush():
            raise AttentionViewerError(
                "The open project cannot be saved. Use Save As first, or it would be lost."
            )

    def _adopt(self, autosave: Autosave) -> None:
        self.autosave.close()
        self.autosave, self.trial_settings = autosave, None
        self._is_trusted.cache_clear()
        self.project.listeners.append(self.changed.emit)
        self.replaced.emit()
        self.changed.emit()
        self.saving_changed.emit()
