"""The main window, which only puts the parts together."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence, QScreen
from PySide6.QtWidgets import (
    QDialog,
    QDockWidget,
    QMainWindow,
    QMenu,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.dialogs import pick
from attention_viewer.gui.dialogs.compare import Compare
from attention_viewer.gui.dialogs.help import About, Keys
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.menus.exporting import Exporting
from attention_viewer.gui.menus.labels import LabelFiles
from attention_viewer.gui.menus.opening import Opening
from attention_viewer.gui.menus.projects import Projects
from attention_viewer.gui.panels.side_panel import SidePanel
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import icon
from attention_viewer.gui.widgets.canvas import Canvas
from attention_viewer.gui.widgets.controls import column, configured, later
from attention_viewer.gui.widgets.indicators import Indicators
from attention_viewer.gui.widgets.presentation import Presentation
from attention_viewer.gui.widgets.status import StatusBar
from attention_viewer.gui.widgets.transport import Transport

_Key = QKeySequence.StandardKey
_EMPTY = "Drop a video, a photo, a folder or a project here, or press Open."
_COMPILING = (
    "Preparing the model. The first run takes a little longer, and the overlay appears when it is done."
)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        configured(self, acceptDrops=True)
        self.session = session = Session()
        self.commands, self._picker = Commands(self, session.notices), pick.Picker(self, session)
        self.presentation: Presentation | None = None
        self._closed = self._warned_of_loss = False
        titles = ("&File", "&Edit", "&View", "&Playback", "&Label", "E&xport", "&Help")
        file, edit, view, playback, label, export, help_menu = (
            self.menuBar().addMenu(title) for title in titles
        )
        self.canvas, stage = Canvas(), QWidget()
        self.transport = Transport(session, self.commands, playback, stage)
        stage.setLayout(column(self.canvas, self.transport, spacing=0))
        self.transport.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setCentralWidget(stage)
        self.side = SidePanel(session, self.canvas, self.commands, self._picker, label)
        self.indicators, self.status = Indicators(session), StatusBar(session)
        self.setStatusBar(self.status)
        self.projects = Projects(self, session, self._picker, lambda location: self.opening.open(location))
        self.opening = Opening(self, session, self.commands, file, self.projects.open)
        self.exporting = Exporting(session, self.commands, export, self._picker)
        self._fill_file_menu(file, export)
        self._fill_edit_menu(edit)
        self._fill_view_menu(view)
        self.commands.add(
            help_menu, "&Keyboard shortcuts", lambda: Keys(self, session, self.commands).show(), "F1"
        )
        self.commands.add(help_menu, "&About", lambda: About(self, session).show())
        self._add_toolbar(export)
        self._connect()
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize() - QSize(6, 40)))
        self.restoreGeometry(session.preferences.data("geometry"))
        self.restoreState(session.preferences.data("docks"))
        self.canvas.setFocus()

    def present(self, screen: QScreen | None = None) -> None:
        if self.presentation is None:
            self.presentation = Presentation(self.session, screen or self.screen())
            self.presentation.closed.connect(self._presented)
            self.session.notices.float_over(self.presentation.canvas)
            self.canvas.empty_text = "Presenting. Esc returns."
            self.canvas.show_picture(None)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.commands.run(partial(self.opening.take, event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        session = self.session
        if self._closed:
            return
        if not (session.workspace.autosave.flush() or self._warned_of_loss):
            self._warned_of_loss = True
            message = "Your work cannot be saved. Save it elsewhere, or close again to lose it."
            session.notices.warn(message, "save", {"Save as…": self.projects.save_as})
            event.ignore()
            return
        self._closed = True
        for child in filter(None, [self.presentation, *self.findChildren(QDialog)]):
            child.close()
        session.preferences.put("geometry", self.saveGeometry())
        session.preferences.put("docks", self.saveState())
        self.hide()
        session.close()

    def _fill_file_menu(self, menu: QMenu, exports: QMenu) -> None:
        menu.addSeparator()
        self.projects.add_to(menu, self.commands)
        menu.addSeparator()
        self._label_files = LabelFiles(self, self.session, self._picker)
        self._label_files.add_to(menu, exports, self.commands)
        self.commands.add(menu, "Import &gaze…", self.side.gaze.import_files)
        menu.addSeparator()
        self.commands.add(menu, "&Quit", self.close, "Ctrl+Q")

    def _fill_edit_menu(self, menu: QMenu) -> None:
        add, workspace = partial(self.commands.add, menu), self.session.workspace
        self._undo = add("&Undo", lambda: workspace.project.undo(), _Key.Undo, "undo")
        self._redo = add("&Redo", lambda: workspace.project.redo(), ["Ctrl+Shift+Z", "Ctrl+Y"], "redo")
        menu.addSeparator()
        add("&Delete the selection", self.side.delete_selected, ["Del", "Backspace"])
        add("Select &all points", self.side.select_all, _Key.SelectAll)

    def _fill_view_menu(self, menu: QMenu) -> None:
        add = partial(self.commands.add, menu)
        add("Zoom &in", partial(self.canvas.zoom_by, 1.5), [_Key.ZoomIn, "Ctrl+=", "+"])
        add("Zoom &out", partial(self.canvas.zoom_by, 1 / 1.5), [_Key.ZoomOut, "-"])
        self._fit = add("&Fit the picture", self.canvas.fit, ["Ctrl+0", "F"], "fit")
        menu.addSeparator()
        self._stages = add("&Stages", self._toggle_stages, "F3", "stages", checked=False)
        self._compare = add("&Compare…", self._open_comparison, "F4", "compare")
        self._present = add("&Present", self.present, "F5", "present")
        screens = menu.addMenu("Present o&n")
        screens.aboutToShow.connect(partial(self._list_screens, screens))
        menu.addSeparator()
        for number, (title, panel) in enumerate(self.side.panels.items(), start=1):
            add(f"{title} tab", partial(self.side.bring_up, panel), f"Ctrl+{number}")
        add("Focus the side panel or the picture", self._swap_focus, "F6")
        menu.addSeparator()
        area = Qt.DockWidgetArea
        self.setCorner(Qt.Corner.BottomRightCorner, area.RightDockWidgetArea)
        for title, widget, place in (
            ("Side panel", self.side, area.RightDockWidgetArea),
            ("Eye states", self.indicators, area.BottomDockWidgetArea),
        ):
            dock = configured(QDockWidget(title, self), objectName=title)
            dock.setWidget(widget)
            dock.setTitleBarWidget(QWidget())
            self.addDockWidget(place, dock)
            menu.addAction(dock.toggleViewAction())

    def _add_toolbar(self, export: QMenu) -> None:
        bar = configured(QToolBar("Toolbar"), objectName="Toolbar", movable=False, iconSize=QSize(18, 18))
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.toggleViewAction().setVisible(False)
        self.addToolBar(bar)

        def add_menu(title: str, menu: QMenu) -> None:
            opener = configured(
                QToolButton(), text=title, icon=icon(title.lower()), toolButtonStyle=bar.toolButtonStyle()
            )
            opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            opener.setMenu(menu)
            bar.addWidget(opener)

        bar.addAction(self.opening.open_file)
        add_menu("Camera", self.opening.cameras)
        bar.addAction(self.exporting.record)
        bar.addSeparator()
        bar.addActions([self._undo, self._redo])
        bar.addSeparator()
        bar.addActions([self._fit, self._stages, self._compare, self._present])
        bar.addSeparator()
        add_menu("Export", export)
        for action, text in (
            (self._undo, "Undo"),
            (self._redo, "Redo"),
            (self._fit, "Fit"),
            (self._compare, "Compare"),
            (self.opening.open_file, "Open"),
        ):
            action.setIconText(text)

    def _connect(self) -> None:
        session, playback = self.session, self.session.playback
        session.notices.float_over(self.canvas)
        self.canvas.viewport_changed.connect(self._claim_worker)
        self.canvas.painted.connect(self.status.count)
        playback.pictured.connect(self._show_picture)
        playback.failed_to_open.connect(self._show_picture)
        for signal in (session.labelling.changed, session.training.changed):
            signal.connect(self.canvas.update)
        for signal in (playback.opened, session.workspace.changed, session.workspace.saving_changed):
            signal.connect(self._show_state)
        playback.opened.connect(self._fit_new_source)
        playback.model_ready.connect(lambda: session.notices.clear("compiling"))
        playback.opened.connect(later(self, 2000, self._explain_wait).start)
        self._show_state()

    def _explain_wait(self) -> None:
        if self.session.playback.picture and not self.session.playback.is_ready:
            self.session.notices.tell(_COMPILING, "compiling", seconds=None)

    def _toggle_stages(self) -> None:
        self.canvas.stage_tool.cancel()
        self._claim_worker()
        if self._stages.isChecked():
            self.session.notices.tell(
                "Click a stage to enlarge it, and to read what it means.", "stages", seconds=3
            )

    def _claim_worker(self) -> None:
        if self.presentation is None:
            self.session.playback.ask(viewport=self.canvas.viewport, stages=self._stages.isChecked())

    def _show_picture(self) -> None:
        if self.presentation is None:
            self.canvas.empty_text = _EMPTY
            self.canvas.show_picture(self.session.playback.picture)

    def _fit_new_source(self) -> None:
        if self.session.playback.source:
            self.canvas.fit()

    def _show_state(self) -> None:
        workspace, source = self.session.workspace, self.session.playback.source
        path, project = workspace.autosave.path, workspace.project
        parts = (
            source.name if source else "",
            path.stem if path else "Unsaved project" * bool(project.undo_title),
            "Attention Viewer",
        )
        self.setWindowTitle(" — ".join(filter(None, parts)))
        for action, verb, title in (
            (self._undo, "&Undo", project.undo_title),
            (self._redo, "&Redo", project.redo_title),
        ):
            action.setEnabled(title is not None)
            action.setText(f"{verb} {(title or '').lower()}".strip())

    def _swap_focus(self) -> None:
        (self.side if self.canvas.hasFocus() else self.canvas).setFocus(Qt.FocusReason.TabFocusReason)

    def _list_screens(self, menu: QMenu) -> None:
        menu.clear()
        for screen in QGuiApplication.screens():
            menu.addAction(
                f"{screen.name()} ({screen.size().width()} × {screen.size().height()})",
                partial(self.present, screen),
            )

    def _presented(self) -> None:
        self.session.notices.float_over(self.canvas)
        if self.presentation:
            self.presentation.deleteLater()
        self.presentation = None
        self._claim_worker()
        self._show_picture()

    def _open_comparison(self) -> None:
        playback = self.session.playback
        if not playback.length:
            raise AttentionViewerError("Open the first image or clip, and then choose Compare.")
        if other := self._picker.file("Compare with", pick.MEDIA):
            playback.pause()
            Compare(self, self.session, other).show()
