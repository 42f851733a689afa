"""The Label tab's two lists: the label sets, and a set's frames or points."""

from bisect import bisect_right
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

from msgspec.structs import replace
from natsort import natsort_keygen
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QInputDialog, QWidget

from attention_viewer.arrays import Array
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.workspace import Workspace
from attention_viewer.gui.theme import colour, icon
from attention_viewer.gui.widgets.controls import Choice, action_button, label, row
from attention_viewer.project import Document, Media, Work
from attention_viewer.project.document import new_id
from attention_viewer.regions.labels import FrameLabels, LabelSet
from attention_viewer.render.style import set_colour

_KEYED_SETS = 9


@lru_cache(16)
def _swatch(number: int) -> QIcon:
    pixmap = QPixmap(24, 24)
    pixmap.fill(QColor(*set_colour(number)))
    return QIcon(pixmap)


class LabelSets(QWidget):
    def __init__(self, workspace: Workspace, commands: Commands, bring_up: Callable[[], None]) -> None:
        super().__init__()
        self._workspace, self._bring_up = workspace, bring_up
        self.choice = Choice({}, lambda chosen: workspace.project.update(active_set=chosen), "Label set")
        actions = [
            commands.add(None, "New label set", self._add, picture="add"),
            commands.add(None, "Rename the label set", self._rename, picture="rename"),
            commands.add(None, "Delete the label set", self._delete, picture="delete"),
        ]
        for number in range(_KEYED_SETS):
            commands.add(None, f"Label set {number + 1}", partial(self._choose, number), str(number + 1))
        layout = row(label("Set "), self.choice, *map(action_button, actions), spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        sets = self._workspace.work.label_sets
        self.choice.offer({f"{number}  {each.name}": each.id for number, each in enumerate(sets, start=1)})
        for number in range(len(sets)):
            self.choice.setItemIcon(number, _swatch(number))
        self.choice.show_value(self._workspace.document.label_set.id)

    def _choose(self, number: int) -> None:
        if number < len(sets := self._workspace.work.label_sets):
            self._bring_up()
            self._workspace.project.update(active_set=sets[number].id)

    def _ask_name(self, title: str, old: str = "") -> str | None:
        name, accepted = QInputDialog.getText(self, title, "Name, such as “logo” or “product”:", text=old)
        name = " ".join(name.split())
        if not (accepted and name):
            return None
        if any(
            each.name.casefold() == name.casefold() != old.casefold()
            for each in self._workspace.work.label_sets
        ):
            raise AttentionViewerError(f"There is a label set named {name} already.")
        return name

    def _add(self) -> None:
        if name := self._ask_name("New label set"):
            added = LabelSet(new_id(), name)
            self._workspace.project.edit("Add label set", self._workspace.work.with_set(added))
            self._workspace.project.update(active_set=added.id)

    def _rename(self) -> None:
        if name := self._ask_name("Rename the label set", self._workspace.document.label_set.name):
            self._workspace.change_set("Rename label set", name=name)

    def _delete(self) -> None:
        work, active = self._workspace.work, self._workspace.document.label_set
        rest = tuple(each for each in work.label_sets if each is not active)
        self._workspace.project.edit("Delete label set", replace(work, label_sets=rest or Work().label_sets))


Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
_natural = lru_cache(20_000)(natsort_keygen())


def order_key(name: str, frame: int) -> tuple[Any, ...]:
    return _natural(name), name, frame


def in_order(document: Document) -> list[tuple[Media, FrameLabels]]:
    known = document.media_by_id()
    clicked = {labels.key: labels for labels in document.label_set.frames}
    accepted = {
        key: FrameLabels(*key, masks[0].size)
        for key, masks in document.label_set.masks.accepted_frames.items()
    }
    frames = [(known[labels.media], labels) for labels in (accepted | clicked).values()]
    return sorted(frames, key=lambda entry: order_key(entry[0].name, entry[1].frame))


class LabelList(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.by_point = False
        self._frames: list[tuple[Media, FrameLabels]] = []
        self._starts = [0]
        self._disputed: dict[tuple[str, int], Array] = {}
        self._accepted: Collection[tuple[str, int]] = ()
        self._shown: object = None

    def show_labels(self, document: Document, disputed: dict[tuple[str, int], Array], by_point: bool) -> None:
        self._accepted = document.label_set.masks.accepted_frames
        shown = (
            document.label_set.frames,
            self._accepted.keys(),
            document.media,
            id(disputed) if disputed else None,
            by_point,
        )
        if shown == self._shown:
            return
        self.beginResetModel()
        self._shown = shown
        self._frames = in_order(document)
        self._disputed = disputed
        self.by_point = by_point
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
        titles = ("Source", "Frame", *(("x, y", "From") if self.by_point else ("Points", "State")))
        return titles[section] if role == Qt.ItemDataRole.DisplayRole and section < len(titles) else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        media, labels, number = self.at(index.row())
        point, disputed = labels.points[number] if self.by_point else None, self._disputed.get(labels.key)
        if role == Qt.ItemDataRole.DecorationRole and point and index.column() == 0:
            return icon("important" if point.important else "saccade")
        if role == Qt.ItemDataRole.ForegroundRole and disputed is not None:
            return colour("warning") if (disputed[number] if self.by_point else disputed.any()) else None
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if point:
            details = f"{point.x:.0f}, {point.y:.0f}", str(point.origin)
        else:
            state = (
                "Disputed"
                if disputed is not None and disputed.any()
                else "Accepted" * (labels.key in self._accepted)
            )
            details = str(len(labels.points)), state
        return (media.name, str(labels.frame), *details)[index.column()]
