"""The Label tab: from important and saccade points to finished masks."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial
from typing import cast

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QBoxLayout, QHeaderView, QMenu, QSizePolicy, QTableView, QWidget

from attention_viewer.arrays import size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.panels.label_lists import LabelList, LabelSets, in_order, order_key
from attention_viewer.gui.panels.masks import MaskControls
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.panels.train import training_status
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.tools.masks import BRUSH_SIZES, LabelTool
from attention_viewer.gui.tools.points import Mode
from attention_viewer.gui.widgets.canvas import Canvas
from attention_viewer.gui.widgets.controls import Choice, Slider, action_button, label, plain_table, row
from attention_viewer.gui.widgets.notices import Offers
from attention_viewer.project.document import STORED
from attention_viewer.regions.hot_spots import suggest_points

_MODES: dict[Mode, tuple[str, str, str]] = {
    "point": ("Point tool", "P", "Left click marks {}, right click {}. Drag a point to move it."),
    "box": ("Box tool", "X", "Drag a box around an object. Then correct it with the point tool."),
    "mask": ("Mask brush", "M", "Left drag adds to the mask, right drag takes away. Either accepts it."),
    "brush": ("Point brush", "B", "Left drag paints {}, right drag {}. Middle drag pans."),
    "erase": ("Eraser", "E", "Drag over points to erase them. Middle drag pans."),
    "select": ("Select tool", "V", "Drag a box around points, then move or delete them. Middle drag pans."),
}
_MEANINGS = ("what matters", "the background")


class LabelPanel(Panel):
    tool: LabelTool

    def __init__(
        self, session: Session, canvas: Canvas, commands: Commands, menu: QMenu, bring_up: Callable[[], None]
    ) -> None:
        super().__init__(session)
        self.tool = LabelTool(session, canvas)
        self._canvas, self._bring_up = canvas, bring_up
        self._to_select: tuple[tuple[str, int], int] | None = None
        self.sets = LabelSets(session.workspace, commands, bring_up)
        add = partial(commands.add, menu)
        add("Mark an important point at the pointer", partial(self._mark, True), "I")
        add("Mark a saccade point at the pointer", partial(self._mark, False), "S")
        menu.addSeparator()
        kinds, modes = QActionGroup(self), QActionGroup(self)
        for kind, name in ((True, "Important"), (False, "Saccade")):
            kinds.addAction(
                commands.add(None, name, partial(self._choose_kind, kind), (), name.lower(), kind)
            )
        for mode, (title, key, _) in _MODES.items():
            modes.addAction(add(title, partial(self._choose_mode, mode), key, mode, checked=mode == "point"))
        menu.addSeparator()
        add("Suggest points", self.suggest, "G")
        jumps = (
            add("Previous labelled frame", partial(self._jump, -1), "PgUp", "previous"),
            add("Next labelled frame", partial(self._jump, 1), "PgDown", "next"),
        )
        menu.addSeparator()
        self.masks = MaskControls(session, commands, menu, self._take_hold)
        self._brush_size = Slider(
            "Brush size", "The mask brush’s width on screen.", *BRUSH_SIZES, True, "{:.0f}".format
        )
        self._brush_size.moved.connect(partial(setattr, self.tool, "brush_size"))
        self._how, self.stored, self.status = label(role="hint"), label(role="warning"), label(wrap=True)
        self.rows, self.table = LabelList(), QTableView()
        self._by_point = Choice({"Labelled frames": False, "Points": True}, lambda _: self.refresh(), "List")
        self._set_up_table()
        self.fill(
            self.sets,
            row(
                *(action_button(action, text=True) for action in kinds.actions()),
                None,
                self.button("Suggest points", self.suggest, "Propose points from where the model looks (G)."),
                spacing=2,
            ),
            row(*map(action_button, modes.actions()), None, spacing=2),
            self._how,
            self._brush_size,
            self.stored,
            self.status,
            self.masks,
            row(self._by_point, None, *map(action_button, jumps), spacing=2),
            self.table,
        )
        cast(QBoxLayout, cast(QWidget, self.widget()).layout()).setStretchFactor(self.table, 1)
        self.follow(
            session.training.changed,
            session.playback.opened,
            session.masking.carrying_changed,
            session.labelling.moved,
        )
        session.labelling.changed.connect(self._labels_changed)

    def suggest(self) -> None:
        self._take_hold()
        labelling, scene = self.session.labelling, self.session.playback.scene
        if scene is None or scene.density is None or (labels := labelling.editable()) is None:
            raise AttentionViewerError("There is no heatmap yet to take points from.")
        if not (points := suggest_points(scene.density, size_of(scene.frame.image), labels.next_stroke())):
            raise AttentionViewerError(
                "Attention is spread evenly over this frame, so there is nothing to suggest."
            )
        labelling.commit("Suggest points", labels.without_suggestions().adding(points))
        offers: Offers = {
            "Keep": lambda: None,
            "Discard": partial(self._discard, self.session.workspace.document.label_set.id, labels.key),
        }
        self.session.notices.tell(
            f"Suggested {len(points)} points, drawn hollow. Edit them like your own.",
            "suggested",
            offers,
            None,
        )

    def brought_up(self, in_front: bool) -> None:
        if in_front and self.session.training.outcome is None and not self.session.training.paused:
            self.session.training.retrain()

    def refresh(self) -> None:
        session, source = self.session, self.session.playback.source
        self.sets.refresh()
        self.masks.refresh()
        self._brush_size.show_value(self.tool.brush_size)
        self._brush_size.setVisible(self.tool.mode == "mask")
        self._how.setText(_MODES[self.tool.mode][2].format(*_MEANINGS[:: 1 if self.tool.important else -1]))
        self.stored.setText(
            "A frame that you label is stored in the project, until its last label is deleted."
        )
        self.stored.setVisible(bool(source and (source.is_live or source.location.startswith(STORED))))
        self.status.setText(training_status(session))
        outcome = session.training.outcome if session.training.is_current else None
        self.rows.show_labels(
            session.workspace.document, outcome.disputed if outcome else {}, self._by_point.value
        )

    def _set_up_table(self) -> None:
        self.table.setModel(self.rows)
        plain_table(self.table, "Labels")
        header, width = self.table.horizontalHeader(), self.fontMetrics().horizontalAdvance
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for number, widest in enumerate(("000000", "0000, 000", "Disputed"), start=1):
            header.resizeSection(number, width(widest) + 12)
        self.table.setMinimumHeight(90)
        self.table.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.table.clicked.connect(self._go)
        self.table.activated.connect(self._go)

    def _take_hold(self) -> None:
        self._bring_up()
        self.tool.hold()

    def _mark(self, important: bool) -> None:
        self._bring_up()
        if self._canvas.pointer is not None and self._canvas.tool is self.tool:
            self.tool.mark(self._canvas.to_image(self._canvas.pointer), important)

    def _choose_kind(self, important: bool) -> None:
        self.tool.important = important
        self.refresh()

    def _choose_mode(self, mode: Mode) -> None:
        self.tool.cancel()
        self.tool.mode = mode
        self._bring_up()
        self._canvas.update()
        self.refresh()

    def _discard(self, set_id: str, key: tuple[str, int]) -> None:
        workspace = self.session.workspace
        for label_set in workspace.work.label_sets:
            if label_set.id == set_id and (labels := label_set.on(*key)):
                own = labels.without_suggestions()
                workspace.project.edit(
                    "Discard suggestions", workspace.work.with_set(label_set.with_frames([own]))
                )

    def _go(self, index: QModelIndex) -> None:
        media, labels, number = self.rows.at(index.row())
        self._to_select = (labels.key, number) if self.rows.by_point else None
        self._labels_changed()
        self.session.show_frame(media, labels.frame)

    def _labels_changed(self) -> None:
        labelling, awaited = self.session.labelling, self._to_select
        if not (labelling.labels and any(point.origin == "model" for point in labelling.labels.points)):
            self.session.notices.clear("suggested")  # Moving on keeps them.
        if awaited and labelling.labels and labelling.labels.key == awaited[0]:
            self._to_select = None
            labelling.select(frozenset({awaited[1]}) & frozenset(range(len(labelling.labels.points))))

    def _jump(self, direction: int) -> None:
        """The neighbour in the table's order, going round at the ends."""
        self._bring_up()
        frames = in_order(self.session.workspace.document)
        place = self.session.labelling.place
        media = self.session.labelling.media
        if frames and place:
            here = order_key(media.name if media else place.name, place.frame)
            keys = [order_key(each.name, labels.frame) for each, labels in frames]
            number = bisect_right(keys, here) if direction > 0 else bisect_left(keys, here) - 1
            target, labels = frames[number % len(frames)]
            self.session.show_frame(target, labels.frame)
