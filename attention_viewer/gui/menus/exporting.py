"""The Export menu."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu

from attention_viewer.arrays import Image
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.output import Exported, ExportOptions
from attention_viewer.export.pictures import save_snapshot
from attention_viewer.export.recording import RecordingQueue
from attention_viewer.export.results import export_file, export_source
from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.canvas import as_qimage
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.scenes import Pipeline
from attention_viewer.render.overlay import render
from attention_viewer.render.scene import Scene


def announce(session: Session, path: Path, remarks: str = "") -> None:
    def show(place: Path) -> Callable[[], object]:
        return lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(place))

    offers = {"Open": show(path), "Show folder": show(path.parent)}
    session.notices.tell(f"Saved {path.name}. {remarks}".strip(), "saved", offers, None if remarks else 12)


class Exporting:
    """A clip's marked range is exported if it has one."""

    def __init__(self, session: Session, commands: Commands, menu: QMenu, picker: Picker) -> None:
        self._session, self._picker = session, picker
        self._recording: RecordingQueue | None = None
        add = partial(commands.add, menu)
        self._for_files = [
            add(
                "&Video with overlay…",
                partial(self._export_file, "video", " overlay.mp4", ExportOptions(video=True)),
                "Ctrl+E",
            ),
            add("Short &GIF…", partial(self._export_file, "GIF", " overlay.gif", ExportOptions(gif=True))),
            add(
                "&Report…",
                partial(self._export_file, "report", " report.html", ExportOptions(report=True)),
                "Ctrl+R",
            ),
            add("&Tables and scanpaths…", self._export_tables),
        ]
        menu.addSeparator()
        add("&Snapshot…", self._save_snapshot, "Ctrl+Shift+E")
        add("&Copy snapshot", self._copy_snapshot, QKeySequence.StandardKey.Copy)
        menu.addSeparator()
        self.record: QAction = add(
            "Record &live video…", self._toggle_recording, "Ctrl+Shift+R", "record", checked=False
        )
        self.record.setIconText("Record")
        session.playback.opened.connect(self._opened)
        session.playback.pictured.connect(self._record_scene)
        self._opened()

    def _opened(self) -> None:
        source = self._session.playback.source
        for action in self._for_files:
            action.setEnabled(bool(source and not source.is_live))
        self.record.setVisible(bool(source and source.is_live))
        if self._recording:
            self._recording.stop()

    def _stem(self) -> str:
        source, scene = self._session.playback.source, self._session.playback.scene
        if source is None or source.is_live:
            return "live"
        return Path(scene.frame.name if scene and not source.is_clip else source.name).stem

    def _final_scene(self) -> Callable[[], Scene]:
        """For a job's thread: the scene on screen, or the final answer in place of a first estimate."""
        scene, inputs = self._session.playback.scene, self._session.inputs
        if not scene:
            raise AttentionViewerError("There is no picture to export.")
        return lambda: Pipeline(inputs).still(scene.frame) if scene.is_provisional else scene

    def _export_file(self, kind: str, ending: str, options: ExportOptions) -> None:
        if path := self._picker.target(f"Export the {kind}", self._stem() + ending):
            self._start(export_file, path, options)

    def _export_tables(self) -> None:
        if parent := self._picker.folder("Export the tables into"):
            names = (f"{self._stem()} results" + f" {n}" * (n > 1) for n in count(1))
            folder = next(parent / name for name in names if not (parent / name).exists())
            self._start(export_source, folder, ExportOptions(scanpaths=True))

    def _start(self, write: Callable[..., Exported], path: Path, options: ExportOptions) -> None:
        session, playback = self._session, self._session.playback
        if reopen := playback.reopen:
            options, inputs = (
                replace(options, start=playback.extent[0], stop=playback.extent[1]),
                session.inputs,
            )
            style = session.style if options.video or options.gif else session.workspace.document.style

            def work(progress: Progress) -> Exported:
                with reopen() as source:
                    return write(source, inputs, style, path, options, progress)

            session.jobs.start(
                f"Exporting {path.name}", work, lambda made: announce(session, path, " ".join(made.problems))
            )

    def _save_snapshot(self) -> None:
        session, scene, style = self._session, self._final_scene(), self._session.style
        if path := self._picker.target("Save a snapshot", f"{self._stem()} snapshot.png"):
            session.jobs.start(
                "Saving", lambda _: save_snapshot(scene(), style, path), lambda _: announce(session, path)
            )

    def _copy_snapshot(self) -> None:
        def copy(pixels: Image) -> None:
            QGuiApplication.clipboard().setImage(as_qimage(pixels).copy())
            self._session.notices.tell("The snapshot is on the clipboard.", seconds=2)

        scene, style = self._final_scene(), self._session.style
        self._session.jobs.start("Copying", lambda _: render(scene(), style), copy, quiet=True)

    def _toggle_recording(self) -> None:
        self.record.setChecked(self._recording is not None)
        if self._recording:
            self._recording.stop()
        elif path := self._picker.target("Record to", f"recording {datetime.now():%Y-%m-%d %H.%M}.mp4"):
            self._recording, over = RecordingQueue(path, self._session.style), partial(self._recorded, path)
            self._session.jobs.start("Recording", self._recording.run, over, over, quiet=True)
            self.record.setChecked(True)
            self.record.setIconText("Stop recording")

    def _record_scene(self) -> None:
        if self._recording and (scene := self._session.playback.scene):
            self._recording.add(scene, self._session.style)

    def _recorded(self, path: Path, outcome: object) -> None:
        self._recording = None
        self.record.setChecked(False)
        self.record.setIconText("Record")
        if isinstance(outcome, Exception):
            self._session.notices.report(outcome)
        elif path.exists():
            announce(self._session, path)
