"""Choosing, adding, renaming and deleting label sets."""

from msgspec.structs import replace
from PySide6.QtWidgets import QInputDialog, QWidget

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.commands import Commands
from attention_viewer.gui.widgets import Choice, action_button, label, row
from attention_viewer.gui.workspace import Workspace
from attention_viewer.labels import LabelSet
from attention_viewer.project import Work
from attention_viewer.project.document import new_id


class LabelSets(QWidget):
    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__()
        self._workspace = workspace
        self.choice = Choice({}, lambda chosen: workspace.project.update(active_set=chosen), "Label set")
        actions = [
            commands.add(None, "New label set", self._add, picture="add"),
            commands.add(None, "Rename the label set", self._rename, picture="rename"),
            commands.add(None, "Delete the label set", self._delete, picture="delete"),
        ]
        layout = row(label("Set "), self.choice, *map(action_button, actions), spacing=2)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        self.choice.offer({label_set.name: label_set.id for label_set in self._workspace.work.label_sets})
        self.choice.show_value(self._workspace.document.label_set.id)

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
