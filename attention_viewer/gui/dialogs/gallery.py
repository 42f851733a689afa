"""Cut-outs from a folder of similar images, ranked by match."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QListView, QWidget

from attention_viewer.areas.figures import clock_text
from attention_viewer.arrays import shrunk
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.frames import each_frame
from attention_viewer.export.pictures import encode_jpeg
from attention_viewer.export.planner import Plan, Task, plan
from attention_viewer.export.segments import Segmenting, export_segments
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import button, column, configured, label, row
from attention_viewer.parallel import Progress
from attention_viewer.regions import RegionClassifier, cut_out, match_score
from attention_viewer.regions.sets import alone
from attention_viewer.sources import Frame

_TILE = (168, 126)
_ROOT = QModelIndex()
_FRAMES_A_SECOND = 2


@dataclass(frozen=True)
class Tile:
    task: Task
    """For a clip, it is limited to this one frame."""
    index: int
    name: str
    score: float
    jpeg: bytes
    """Compressed, so that ten thousand fit in memory."""


def rank_folder(
    classifier: RegionClassifier, folder: Path, backdrop: str, tiles: list[Tile], progress: Progress
) -> list[str]:
    """Append a tile for each photo, and for each clip's best frame. Returns what was left out."""
    found, problems = plan([str(folder)], backdrop=backdrop), list[str]()
    for task, source, frame, (score, jpeg) in each_frame(
        found, partial(_cut_out, classifier), problems, progress, _FRAMES_A_SECOND
    ):
        if not source.is_clip:
            tiles.append(Tile(task, frame.index, frame.name, score, jpeg))
            continue
        name = f"{source.name} at {clock_text(frame.time)}"
        tile = Tile(replace(task, span=(frame.time, frame.time)), frame.index, name, score, jpeg)
        if not (tiles and tiles[-1].task.location == task.location):
            tiles.append(tile)
        elif score > tiles[-1].score:
            tiles[-1] = tile
    return problems + found.notes


def _cut_out(classifier: RegionClassifier, frame: Frame) -> tuple[float, bytes]:
    probability = classifier.probability_map(frame.image)
    small = shrunk(frame.image, (2 * _TILE[0], 2 * _TILE[1]))
    shown = np.where(cut_out(small, probability, classifier.threshold)[..., 3:] > 0, small, small // 8 + 22)
    spare = np.subtract(_TILE[::-1], np.divide(shown.shape[:2], 2))[:, None]
    shown = np.pad(
        shown, [*np.hstack([np.floor(spare), np.ceil(spare)]).astype(int), (0, 0)], constant_values=22
    )
    return match_score(probability), encode_jpeg(shown, 85)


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
        self._classifier = classifier.with_threshold(session.workspace.document.label_set.threshold)
        self._folder = folder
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
        self.save = save
        save.setEnabled(False)
        self.work(
            "Ranking photos",
            partial(rank_folder, self._classifier, folder, session.workspace.document.backdrop, self._found),
            self._ranked,
        )

    def _show_found(self) -> None:
        if len(self._found) > len(self.tiles.ranked):
            self.tiles.rank(self._found)

    def _ranked(self, problems: list[str]) -> None:
        self._timer.stop()
        self.save.setEnabled(bool(self._found))
        self.tiles.rank(self._found)
        self._state.setText(
            f"{len(self._found):,} pictures, best match first. Open one to correct it with a click."
        )
        self.message.setText(" ".join(problems[:3]))

    def _open(self, index: QModelIndex) -> None:
        tile = self.tiles.ranked[index.row()]
        self.session.playback.open(tile.task.open, tile.index, play=False)

    def _save(self) -> None:
        if parent := Picker(self, self.session).folder("Save the cut-outs in"):
            target = parent / f"{self._folder.name} cut-outs"
            if target.exists():
                raise AttentionViewerError(f"{target} exists already. Choose another folder.")
            shown = Plan(list({tile.task.location: tile.task for tile in self._found}.values()))
            work = partial(export_segments, Segmenting(alone(self._classifier)), shown, target, False)
            self.work("Saving cut-outs", work, lambda _: self._state.setText(f"Saved in {target}."))
