"""What is remembered between runs: the layout, the recent list, the look and the model's settings."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace
from PySide6.QtCore import QByteArray, QSettings

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import user_folder
from attention_viewer.project import Document
from attention_viewer.render.style import Style
from attention_viewer.settings import Settings
from attention_viewer.sources import redacted

_MOST_RECENT = 10
_UNREADABLE = (ValueError, TypeError, msgspec.MsgspecError, AttentionViewerError)


class Preferences:
    """A value that cannot be read gives way to its default."""

    def __init__(self) -> None:
        self._store = QSettings(str(user_folder() / "preferences.ini"), QSettings.Format.IniFormat)
        if (recent := self._list("recent")) != self.recent():  # Version 1.0 kept most of an address.
            self.put("recent", json.dumps(list(map(redacted, recent))))

    def text(self, key: str) -> str:
        return value if isinstance(value := self._store.value(key), str) else ""

    def data(self, key: str) -> QByteArray:
        return value if isinstance(value := self._store.value(key), QByteArray) else QByteArray()

    def put(self, key: str, value: str | QByteArray) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    def recent(self) -> list[str]:
        return list(dict.fromkeys(map(redacted, self._list("recent"))))

    def streams(self) -> list[str]:
        """The whole addresses that the user chose to have remembered on this computer, newest first."""
        return self._list("streams")

    def remember_stream(self, address: str, wanted: bool) -> None:
        others = [each for each in self.streams() if each != address]
        self.put("streams", json.dumps([address] * wanted + others))
        with suppress(OSError):
            Path(self._store.fileName()).chmod(0o600)

    def _list(self, key: str) -> list[str]:
        with suppress(*_UNREADABLE):
            return msgspec.convert(json.loads(self.text(key)), list[str])
        return []

    def add_recent(self, location: str) -> None:
        entries = list(dict.fromkeys([redacted(location), *self.recent()]))
        self.put("recent", json.dumps(entries[:_MOST_RECENT]))

    def new_document(self) -> Document:
        document = Document()
        with suppress(*_UNREADABLE):
            document = Document(style=msgspec.json.decode(self.text("look"), type=Style))
        with suppress(*_UNREADABLE):
            others = tuple(Settings().replace(**each) for each in json.loads(self.text("other settings")))
            document = replace(document, other_settings=others)
        with suppress(*_UNREADABLE):
            document = replace(document, settings=Settings().replace(**json.loads(self.text("settings"))))
        return document

    def remember(self, document: Document) -> None:
        self.put("settings", json.dumps(_changes(document.settings)))
        self.put("other settings", json.dumps(list(map(_changes, document.other_settings))))
        self.put("look", msgspec.json.encode(document.style).decode())


def _changes(settings: Settings) -> dict[str, Any]:
    """Only changed settings are kept, so that the others follow a later release's defaults.

    What was taught or learned belongs to its project.
    """
    defaults = Settings(saliency=settings.saliency).as_plain() | {"saliency": Settings().saliency}
    return {
        name: value
        for name, value in settings.replace(top_down=0.0, adaptation=None).as_plain().items()
        if value != defaults[name]
    }
