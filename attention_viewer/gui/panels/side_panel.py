"""The tabs beside the picture. The one in front decides what the pointer does."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMenu, QTabWidget

from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.panels.areas import AreasPanel
from attention_viewer.gui.panels.gaze import GazePanel
from attention_viewer.gui.panels.label import LabelPanel
from attention_viewer.gui.panels.model import ModelPanel
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.panels.train import TrainPanel
from attention_viewer.gui.panels.view import ViewPanel
from attention_viewer.gui.state.measures import Measures
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.tools.watching import FollowTool, StageTool
from attention_viewer.gui.widgets.canvas import Canvas


class SidePanel(QTabWidget):
    def __init__(
        self, session: Session, canvas: Canvas, commands: Commands, picker: Picker, label_menu: QMenu
    ) -> None:
        super().__init__(usesScrollButtons=False)
        self._session, self._canvas = session, canvas
        self.measures = Measures(session)
        self.view = ViewPanel(session, self.measures)
        self.model = ModelPanel(session, picker)
        self.label = LabelPanel(session, canvas, commands, label_menu, self._bring_up_labelling)
        self.train = TrainPanel(session, picker, self.label.tool)
        self.areas = AreasPanel(session, canvas, commands, self.measures)
        self.gaze = GazePanel(session, picker)
        self.view.tool = self.model.tool = self.gaze.tool = FollowTool(session, canvas)
        canvas.use(self.view.tool)
        canvas.stage_tool = StageTool(session, canvas)
        self.panels: dict[str, Panel] = {
            "View": self.view,
            "Model": self.model,
            "Label": self.label,
            "Train": self.train,
            "Areas": self.areas,
            "Gaze": self.gaze,
        }
        for title, panel in self.panels.items():
            self.addTab(panel, title)
        self.setMinimumWidth(
            max(340, self.tabBar().sizeHint().width(), self.fontMetrics().averageCharWidth() * 46)
        )
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.currentChanged.connect(self._switched)

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def bring_up(self, panel: Panel) -> None:
        self.setCurrentWidget(panel)
        if dock := self.parentWidget():
            dock.show()

    def delete_selected(self) -> None:
        if self._canvas.tool is self.areas.tool:
            self.areas.tool.delete_selected()
        elif self._canvas.tool is self.label.tool:
            self._session.labelling.delete_selected()

    def select_all(self) -> None:
        labelling = self._session.labelling
        if labelling.labels and self._canvas.tool is self.label.tool:
            labelling.select(frozenset(range(len(labelling.labels.points))))

    def _bring_up_labelling(self) -> None:
        if self.currentWidget() is not self.train:
            self.bring_up(self.label)

    def _switched(self, index: int) -> None:
        front = list(self.panels.values())[index]
        self._canvas.use(front.tool)
        self._session.clear_for_labelling(front.tool is self.label.tool)
        for panel in self.panels.values():
            panel.brought_up(panel is front)
