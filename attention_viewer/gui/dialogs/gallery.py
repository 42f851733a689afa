"""Cut-outs from a folder of similar images, ranked by match."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListView, QWidget

from attention_viewer.arrays import shrunk
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.pick import Picker
from attention_viewer.gui.session import Session
from attention_viewer.gui.widgets import button, column, configured, label, row
from attention_viewer.progress import Progress
from attention_viewer.regions import RegionClassifier, cut_out, match_score
from attention_viewer.sources import open_source

_TILE = (168, 126)
_ROOT = QModelIndex()


@dataclass(frozen=True)
class Tile:
    index: int
    name: str
    score: float
    jpeg: bytes
    """Compressed, so that ten thousand fit in memory."""


def rank_photos(
    classifier: RegionClassifier, threshold: float, folder: Path, tiles: list[Tile], progress: Progress
) -> list[str]:
    """Append a tile for each photo. Returns what could not be read."""
    with open_source(folder) as photos:
        for frame in photos:
            progress(frame.index / len(photos))
            probability = classifier.probability_map(frame.image)
            small = shrunk(frame.image, (2 * _TILE[0], 2 * _TILE[1]))
            shown = np.where(cut_out(small, probability, threshold)[..., 3:] > 0, small, small // 8 + 22)
            spare = np.subtract(_TILE[::-1], np.divide(shown.shape[:2], 2))[:, None]
            shown = np.pad(
                shown, [*np.hstack([np.floor(spare), np.ceil(spare)]).astype(int), (0, 0)], constant_values=22
            )
            jpeg = cv2.imencode(".jpg", shown[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
            tiles.append(Tile(frame.index, frame.name, match_score(probability), jpeg))
        return photos.problems


class _Tiles(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.ranked: list[Tile] = []

    def rank(self, tiles: list[Tile]) -> None:
        self.beginResetModel()
        self.ranked = sorted(tiles, key=lambda tile: -tile.score)
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _ROOT) -> int:
        return len(self.ranked)

    def data(
        self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        tile = self.ranked[index.row()]
        if role == Qt.ItemDataRole.DecorationRole:
            pixmap = QPixmap()
            pixmap.loadFromData(tile.jpeg)
            pixmap.setDevicePixelRatio(2)
            return pixmap
        if role == Qt.ItemDataRole.SizeHintRole:
            return QSize(_TILE[0] + 10, _TILE[1] + 30)
        return f"{tile.score:.0%}  {tile.name}" if role == Qt.ItemDataRole.DisplayRole else None


class Gallery(Dialog):
    def __init__(self, parent: QWidget, session: Session, classifier: RegionClassifier, folder: Path) -> None:
        super().__init__(parent, session, f"Similar images in {folder.name}", (790, 560))
        self._classifier, self._folder, self._threshold = classifier, folder, session.inputs.threshold
        self._found: list[Tile] = []
        self.tiles = _Tiles()
        view = configured(
            QListView(),
            viewMode=QListView.ViewMode.IconMode,
            uniformItemSizes=True,
            accessibleName="Cut-outs",
        )
        view.setResizeMode(QListView.ResizeMode.Adjust)
        view.setMovement(QListView.Movement.Static)
        view.setSpacing(4)
        view.setModel(self.tiles)
        view.activated.connect(self._open)
        self._state = label("Looking…", "hint")
        save = button(
            "Save cut-outs…", partial(self.guarded, self._save), "Maps, masks, cut-outs and a ranked table."
        )
        bottom = row(self._state, save, button("Close", self.accept))
        bottom.setStretch(0, 1)
        self.setLayout(column(view, self.message, bottom, margin=12))
        self._timer = QTimer(self, interval=700)
        self._timer.timeout.connect(self._show_found)
        self._timer.start()
        self.work(
            "Ranking photos",
            partial(rank_photos, classifier, self._threshold, folder, self._found),
            self._ranked,
        )

    def _show_found(self) -> None:
        if len(self._found) > len(self.tiles.ranked):
            self.tiles.rank(self._found)

    def _ranked(self, problems: list[str]) -> None:
        self._timer.stop()
        self.tiles.rank(self._found)
        self._state.setText(
            f"{len(self._found):,} photos, best match first. Open one to correct it with a click."
        )
        self.message.setText(" ".join(problems[:3]))

    def _open(self, index: QModelIndex) -> None:
        self.session.playback.open(partial(open_source, self._folder), self.tiles.ranked[index.row()].index)

    def _save(self) -> None:
        from attention_viewer.export.segments import export_segments

        if parent := Picker(self, self.session).folder("Save the cut-outs in"):
            target = parent / f"{self._folder.name} cut-outs"
            if target.exists():
                raise AttentionViewerError(f"{target} exists already. Choose another folder.")
            work = partial(export_segments, self._classifier, [self._folder], target, self._threshold, False)
            self.work("Saving cut-outs", work, lambda _: self._state.setText(f"Saved in {target}."))
