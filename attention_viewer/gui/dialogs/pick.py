"""Asking for files and folders."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.staging import Protected
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import icon
from attention_viewer.project import SUFFIX
from attention_viewer.sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES, file_of


def kinds(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in sorted(suffixes))});;All files (*)"


MEDIA = kinds("Videos and images", VIDEO_SUFFIXES | IMAGE_SUFFIXES)
ANYTHING = kinds("Videos, images and projects", VIDEO_SUFFIXES | IMAGE_SUFFIXES | {SUFFIX})

_ARROWS = {"backButton": "previous", "forwardButton": "next", "toParentButton": "up"}


class Picker:
    """Each dialog starts in the folder that was used last."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent, self._session = parent, session

    def file(self, title: str, filters: str, start: Path | None = None) -> Path | None:
        return next(iter(self._ask(title, QFileDialog.FileMode.ExistingFile, filters, start)), None)

    def files(self, title: str, filters: str) -> list[Path]:
        return self._ask(title, QFileDialog.FileMode.ExistingFiles, filters)

    def folder(self, title: str) -> Path | None:
        return next(iter(self._ask(title, QFileDialog.FileMode.Directory)), None)

    def target(self, title: str, name: str) -> Path | None:
        """A file to write, with the suffix of `name`. It is never a source, nor the project by mistake."""
        suffix = Path(name).suffix
        chosen = self._ask(
            title, QFileDialog.FileMode.AnyFile, f"{suffix[1:].upper()} file (*{suffix})", name=name
        )
        if not chosen:
            return None
        if chosen[0].suffix.lower() != suffix and chosen[0].exists():
            raise AttentionViewerError(
                f"{chosen[0].name} is another kind of file. Choose a name that ends in {suffix}."
            )
        session = self._session
        locations = [*session.photo_frames, *(media.location for media in session.workspace.document.media)]
        Protected(map(file_of, locations)).check(chosen[0])
        return chosen[0]

    def _ask(
        self,
        title: str,
        mode: QFileDialog.FileMode,
        filters: str = "",
        start: Path | None = None,
        name: str = "",
    ) -> list[Path]:
        preferences = self._session.preferences
        dialog = QFileDialog(
            self._parent, title, str(start or preferences.text("folder")), filters, fileMode=mode
        )
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        for button, picture in _ARROWS.items():  # Where the desktop has no dialog, Qt's own has black arrows.
            if found := dialog.findChild(QToolButton, button):
                found.setIcon(icon(picture))
        if name:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(Path(name).suffix)
            dialog.selectFile(name)
        chosen = list(map(Path, dialog.selectedFiles())) if dialog.exec() else []
        dialog.deleteLater()
        if chosen and start is None:
            preferences.put("folder", str(chosen[0].parent))
        return chosen
