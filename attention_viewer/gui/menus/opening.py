"""Opening sources: by dialog, drop, paste, camera, stream or the recent list."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QColorSpace, QGuiApplication, QImage, QKeySequence
from PySide6.QtWidgets import QInputDialog, QMenu, QWidget

from attention_viewer.arrays import Image
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import readable
from attention_viewer.gaze import GAZE_SUFFIXES
from attention_viewer.gui.dialogs import pick
from attention_viewer.gui.dialogs.gaze_import import GazeImport
from attention_viewer.gui.dialogs.stream import StreamDialog
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.project import SUFFIX
from attention_viewer.project.media import is_path
from attention_viewer.sources import DEMO, is_stream, list_cameras
from attention_viewer.sources.colour import flattened
from attention_viewer.sources.locations import HIDDEN


class Opening:
    def __init__(
        self,
        window: QWidget,
        session: Session,
        commands: Commands,
        menu: QMenu,
        open_project: Callable[[Path], None],
    ) -> None:
        self._window, self._session, self._commands, self._open_project = (
            window,
            session,
            commands,
            open_project,
        )
        self._picker = pick.Picker(window, session)
        add = partial(commands.add, menu)
        self.open_file = add("&Open…", self._ask_file, QKeySequence.StandardKey.Open, "open")
        add("Open a &folder of photos…", self._ask_folder, "Ctrl+Shift+O")
        add("Open a folder as a se&quence…", self._ask_sequence)
        self.cameras = menu.addMenu("Open a &camera")
        self.cameras.aboutToShow.connect(self._list_cameras)
        add("Open a s&tream…", self._ask_stream, "Ctrl+U")
        add(
            "&Paste a screenshot",
            lambda: self.take(QGuiApplication.clipboard().mimeData()),
            QKeySequence.StandardKey.Paste,
        )
        add("Play the &demo", partial(session.open, DEMO))
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)

    def open(self, location: str) -> None:
        suffix = Path(location).suffix.lower() if is_path(location) else ""
        if suffix == SUFFIX:
            self._open_project(Path(location))
        elif suffix in GAZE_SUFFIXES:
            GazeImport(self._window, self._session, [Path(location)]).open()
        elif is_stream(location) and location.endswith(HIDDEN):
            self._ask_stream(location)
        else:
            self._session.open(location)

    def take(self, data: QMimeData | None) -> None:
        """Open what was dropped or pasted. A link is only offered, so that nothing connects unasked."""
        files = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []
        if files and all(file.suffix.lower() in GAZE_SUFFIXES for file in files):
            GazeImport(self._window, self._session, files).open()
        elif files:
            self.open(str(files[0]))
            if len(files) > 1:
                self._session.notices.tell(
                    f"Opened {files[0].name}. To step through several photos, open their folder."
                )
        elif data and data.hasImage() and not (image := QImage(data.imageData())).isNull():
            self._session.paste(_as_array(image, self._session.workspace.document.backdrop))
        elif data and is_stream(data.text().strip()):
            self._ask_stream(data.text().strip())
        else:
            raise AttentionViewerError("That is neither a picture, nor a file, nor a stream's address.")

    def _ask_file(self) -> None:
        if path := self._picker.file("Open", pick.ANYTHING):
            self.open(str(path))

    def _ask_folder(self) -> None:
        if folder := self._picker.folder("Open a folder of photos"):
            self._session.open(str(folder))

    def _ask_sequence(self) -> None:
        if folder := self._picker.folder("Open a folder of frames"):
            fps, accepted = QInputDialog.getDouble(
                self._window, "Sequence", "Frames a second:", 30, 0.1, 1000, 2
            )
            if accepted:
                self._session.open(str(folder), fps)

    def _ask_stream(self, known: str = "") -> None:
        StreamDialog(self._window, self._session, known).open()

    def _list_cameras(self) -> None:
        self._fill(self.cameras, list_cameras(), "No camera was found")

    def _list_recent(self) -> None:
        recent = self._session.preferences.recent()
        titles = {
            each: readable(f"{Path(each).name}  ({Path(each).parent.name})") if is_path(each) else each
            for each in recent
        }
        self._fill(self.recent, titles, "Nothing yet")

    def _fill(self, menu: QMenu, titles: dict[str, str], empty: str) -> None:
        menu.clear()
        for location, title in titles.items():
            menu.addAction(
                title.replace("&", "&&"), partial(self._commands.run, partial(self.open, location))
            )
        if not titles:
            menu.addAction(empty).setEnabled(False)


def _as_array(image: QImage, backdrop: str) -> Image:
    if image.colorSpace().isValid():
        image = image.convertedToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return flattened(
        np.frombuffer(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4), backdrop
    )
