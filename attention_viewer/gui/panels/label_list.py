"""The table of a label set's frames or points. Rows are made on demand, so its size costs nothing."""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any

from natsort import natsort_keygen
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from attention_viewer.arrays import Array
from attention_viewer.gui.icons import icon
from attention_viewer.gui.theme import colour
from attention_viewer.labels import FrameLabels
from attention_viewer.project import Document, Media

Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_natural = lru_cache(20_000)(natsort_keygen())


def order_key(name: str, frame: int) -> tuple[Any, ...]:
    return _natural(name), name, frame


def in_order(document: Document) -> list[tuple[Media, FrameLabels]]:
    known = document.media_by_id()
    frames = [(known[labels.media], labels) for labels in document.label_set.frames]
    return sorted(frames, key=lambda entry: order_key(entry[0].name, entry[1].frame))


class LabelList(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.by_point = False
        self._frames: list[tuple[Media, FrameLabels]] = []
        self._starts = [0]
        self._disputed: dict[tuple[str, int], Array] = {}
        self._shown: object = None

    def show_labels(self, document: Document, disputed: dict[tuple[str, int], Array], by_point: bool) -> None:
        shown = document.label_set.frames, document.media, id(disputed) if disputed else None, by_point
        if shown == self._shown:
            return
        self.beginResetModel()
        self._shown, self._frames, self._disputed, self.by_point = (
            shown,
            in_order(document),
            disputed,
            by_point,
        )
        self._starts = list(
            accumulate((len(labels.points) if by_point else 1 for _, labels in self._frames), initial=0)
        )
        self.endResetModel()

    def at(self, row: int) -> tuple[Media, FrameLabels, int]:
        """A row's frame, and its point's index there."""
        number = bisect_right(self._starts, row) - 1
        return *self._frames[number], row - self._starts[number]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._starts[-1]

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 4

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        titles = ("Source", "Frame", *(("x, y", "From") if self.by_point else ("Points", "Disputed")))
        return titles[section] if role == Qt.ItemDataRole.DisplayRole and section < len(titles) else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        media, labels, number = self.at(index.row())
        point, disputed = labels.points[number], self._disputed.get(labels.key)
        if role == Qt.ItemDataRole.DecorationRole and self.by_point and index.column() == 0:
            return icon("important" if point.important else "saccade")
        if role == Qt.ItemDataRole.ForegroundRole and disputed is not None:
            return colour("warning") if (disputed[number] if self.by_point else disputed.any()) else None
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if self.by_point:
            details = f"{point.x:.0f}, {point.y:.0f}", str(point.origin)
        else:
            details = str(len(labels.points)), "" if disputed is None else str(disputed.sum() or "")
        return (media.name, str(labels.frame), *details)[index.column()]
