"""The Areas tab: areas of interest and their figures."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QLineEdit

from attention_viewer.areas.figures import (
    ERROR_NOTE,
    EXTRAPOLATED_NOTE,
    FIGURES,
    UNMEASURED_NOTE,
    AreaFigures,
    Figures,
    figure_text,
    measured_accuracy,
)
from attention_viewer.areas.placement import PlacedArea
from attention_viewer.areas.shapes import Area, Shape
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.panels.view import range_text
from attention_viewer.gui.state.measures import Measures
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.tools.areas import AreaTool
from attention_viewer.gui.widgets.canvas import Canvas
from attention_viewer.gui.widgets.controls import (
    TextTable,
    action_button,
    boxed,
    column,
    configured,
    label,
    row,
    tip,
)
from attention_viewer.pipeline.summary import Totals

_TOOLS: dict[Shape | None, tuple[str, str, str]] = {
    None: ("Edit areas", "pointer", "Drag an area or its corners. On video, that sets a keyframe."),
    "rectangle": (
        "Draw a rectangle",
        "rectangle",
        "Drag a rectangle around a logo, a product or a headline.",
    ),
    "ellipse": ("Draw an ellipse", "ellipse", "Drag an ellipse around something."),
    "polygon": ("Draw a polygon", "polygon", "Click each corner, then double click."),
    "region": (
        "Follow a taught region",
        "point",
        "Click inside a green outline. The area will follow that object.",
    ),
}


class AreasPanel(Panel):
    tool: AreaTool

    def __init__(self, session: Session, canvas: Canvas, commands: Commands, measures: Measures) -> None:
        super().__init__(session)
        self.tool = AreaTool(session, canvas, self._tool_changed)
        self._canvas, self._measures = canvas, measures
        self._running: Totals | None = None
        self._run: object = None
        group = QActionGroup(self)
        self._tools = {
            shape: group.addAction(
                commands.add(None, title, partial(self._choose, shape), (), picture, not shape)
            )
            for shape, (title, picture, _) in _TOOLS.items()
        }
        self._how, self._basis, self._note = label(role="hint"), label(role="hint"), label(role="hint")
        self._note.setToolTip(tip(ERROR_NOTE))
        self.list = TextTable("Areas", ["Area", "Share now", "For its size"])
        self.list.fit_rows(4)
        self.list.itemSelectionChanged.connect(self._row_chosen)
        self.name = configured(
            QLineEdit(), placeholderText="Name", accessibleName="The area's name", maxLength=200
        )
        self.name.editingFinished.connect(self._rename)
        self.name.returnPressed.connect(canvas.setFocus)
        self._naming: str | None = None
        self.keyframe = self.button(
            "Add keyframe", self._toggle_keyframe, "The area glides from keyframe to keyframe."
        )
        self.figures = TextTable("Figures")
        self.figures.fit_rows(len(FIGURES) + 1)
        self._measure = self.button(
            "Measure the totals", measures.measure, "One pass over the range, with no frame dropped."
        )
        delete = action_button(
            commands.add(None, "Delete the area", self.tool.delete_selected, picture="delete")
        )
        self._details = boxed(
            column(
                row(self.name, self.keyframe, delete), self._basis, self.figures, self._measure, self._note
            )
        )
        self.fill(
            row(*map(action_button, group.actions()), None, spacing=2),
            self._how,
            self.list,
            self._details,
            None,
        )
        self.follow(measures.changed, session.playback.pictured, session.training.changed)
        session.playback.pictured.connect(self._tally)

    def brought_up(self, in_front: bool) -> None:
        self._measures.want(in_front)
        if in_front and not self.tool.areas:
            self.tool.choose("rectangle")

    def refresh(self) -> None:
        tool, scene = self.tool, self.session.playback.scene
        areas, placed = tool.areas, {each.area.id: each for each in scene.areas} if scene else {}
        if areas and not tool.selected and self._naming not in {area.id for area in areas}:
            tool.selected_id = areas[0].id
        self._tools[tool.shape].setChecked(True)
        self._tools["region"].setEnabled(self.session.training.classifier is not None)
        self._how.setText(
            _TOOLS[tool.shape][2] if areas or tool.shape else "Choose a shape, and draw it on the picture."
        )
        with QSignalBlocker(self.list):
            self.list.show_rows([(area.name, *self._live_figures(placed.get(area.id))) for area in areas])
            self.list.selectRow(areas.index(tool.selected)) if tool.selected else self.list.clearSelection()
        self._details.setVisible(tool.selected is not None)
        if tool.selected:
            self._show_details(tool.selected)

    def _live_figures(self, placed: PlacedArea | None) -> list[str]:
        scene = self.session.playback.scene
        if not (placed and placed.size and scene) or scene.is_provisional:
            return ["–", "–"]
        now = Figures(placed.share, placed.share / placed.size)
        accuracy = measured_accuracy(self.session.inputs.settings.front_end, scene.is_photo)
        error = accuracy.error_of(now, placed.size) if accuracy else Figures()
        return [figure_text(name, getattr(now, name), getattr(error, name)) for name in ("share", "relative")]

    def _show_details(self, area: Area) -> None:
        playback, summary = self.session.playback, self._measures.summary
        if not self.name.hasFocus() or self._naming != area.id:
            self._naming = area.id
            self.name.setText(area.name)
        self.keyframe.setVisible(playback.is_clip and area.shape != "region")
        self.keyframe.setText("Remove keyframe" if area.has_keyframe(self.tool.time) else "Add keyframe")
        self.keyframe.setEnabled(len(area.keyframes) > 1 or not area.has_keyframe(self.tool.time))
        everyone = summary.areas if summary else self._running.figures() if self._running else ()
        figures = next((each for each in everyone if each.id == area.id), None)
        if summary:
            covered = range_text(self.session) or f"{summary.seconds:.3g} seconds of viewing"
            self._basis.setText(f"Totals over {covered}.")
        else:
            running = f"Running figures, over the last {figures.seconds:.0f} s played." if figures else ""
            self._basis.setText("Measuring the totals…" if self._measures.job else running)
        self._measure.setVisible(playback.is_clip and not (summary or self._measures.job))
        self._show_figures(figures)

    def _show_figures(self, figures: AreaFigures | None) -> None:
        titles = ["", "Predicted", *(["Recorded"] if figures and figures.recorded else [])]
        if self.figures.columnCount() != len(titles):
            self.figures.set_titles(titles)
        rows = [
            (figure.title, figures.text(name), figures.recorded_text(name))
            if figures
            else (figure.title, "–")
            for name, figure in FIGURES.items()
        ]
        self.figures.show_rows([*rows, ("Size", figure_text("share", figures.size if figures else None), "")])
        for number, figure in enumerate(FIGURES.values()):
            if item := self.figures.item(number, 0):
                item.setToolTip(tip(figure.meaning))
        longer = f" {EXTRAPOLATED_NOTE}" if figures and figures.extrapolated else ""
        measured = f"± is the error measured against recorded viewers.{longer}"
        self._note.setText("" if figures is None else measured if figures.has_error else UNMEASURED_NOTE)

    def _tally(self) -> None:
        """Running figures start again after a jump, and with other settings."""
        picture, inputs = self.session.playback.picture, self.session.inputs
        if not (picture and picture.scene.areas and self.isVisible()) or self._measures.summary:
            self._running = None
            return
        run = picture.delivery.run, picture.scene.location, inputs.settings
        if self._running is None or run != self._run:
            self._running, self._run = Totals(inputs), run
        self._running.add(picture.scene)

    def _choose(self, shape: Shape | None) -> None:
        self.tool.choose(shape)
        self._canvas.setFocus()
        if shape == "region":
            self.session.workspace.show_layer("outlines")

    def _tool_changed(self, new: Area | None) -> None:
        self.refresh()
        if new:
            self.name.setFocus(Qt.FocusReason.OtherFocusReason)
            self.name.selectAll()

    def _row_chosen(self) -> None:
        if 0 <= self.list.currentRow() < len(self.tool.areas):
            self.tool.select(self.tool.areas[self.list.currentRow()].id)

    def _rename(self) -> None:
        name = " ".join(self.name.text().split())
        for area in self.session.workspace.work.areas:
            if area.id == self._naming and name and self.name.isModified():
                self.tool.commit("Rename area", replace(area, name=name))
        self.name.setModified(False)

    def _toggle_keyframe(self) -> None:
        if area := self.tool.selected:
            time = self.tool.time
            changed = (
                area.without_keyframe(time)
                if area.has_keyframe(time)
                else area.with_keyframe(time, area.corners_at(time))
            )
            self.tool.commit("Change keyframe", changed)
