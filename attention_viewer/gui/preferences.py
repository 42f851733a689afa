"""What is remembered between runs: the layout, the recent list, the look and the model's settings."""

import json
from contextlib import suppress

import msgspec
from PySide6.QtCore import QByteArray, QSettings

from attention_viewer.errors import AttentionViewerError
from attention_viewer.project import Document
from attention_viewer.project.folders import user_folder
from attention_viewer.render.look import Look
from attention_viewer.settings import Settings
from attention_viewer.sources import redacted

_MOST_RECENT = 10
_UNREADABLE = (ValueError, msgspec.MsgspecError, AttentionViewerError)


class Preferences:
    """A value that cannot be read gives way to its default."""

    def __init__(self) -> None:
        self._store = QSettings(str(user_folder() / "preferences.ini"), QSettings.Format.IniFormat)

    def text(self, key: str) -> str:
        return value if isinstance(value := self._store.value(key), str) else ""

    def data(self, key: str) -> QByteArray:
        return value if isinstance(value := self._store.value(key), QByteArray) else QByteArray()

    def put(self, key: str, value: str | QByteArray) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    def recent(self) -> list[str]:
        with suppress(*_UNREADABLE):
            return msgspec.convert(json.loads(self.text("recent")), list[str])
        return []

    def add_recent(self, location: str) -> None:
        entries = list(dict.fromkeys([redacted(location), *self.recent()]))
        self.put("recent", json.dumps(entries[:_MOST_RECENT]))

    def new_document(self) -> Document:
        look, settings = Look(), Settings()
        with suppress(*_UNREADABLE):
            look = msgspec.json.decode(self.text("look"), type=Look)
        with suppress(*_UNREADABLE):
            changes = msgspec.json.decode(self.text("settings"), type=dict)
            settings = settings.replace(**changes)
        return Document(look=look, settings=settings)

    def remember(self, document: Document) -> None:
        """Only changed settings are kept, so that the others follow a later release's defaults."""
        settings = document.settings.replace(top_down=0.0)
        defaults = msgspec.structs.asdict(Settings(saliency=settings.saliency)) | {
            "saliency": Settings().saliency
        }
        changes = {
            name: value for name, value in msgspec.structs.asdict(settings).items() if value != defaults[name]
        }
        self.put("settings", json.dumps(changes))
        self.put("look", msgspec.json.encode(document.look).decode())
