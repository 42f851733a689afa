"""Two versions side by side, with their areas compared."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHeaderView, QSlider, QWidget

from attention_viewer.areas.comparison import CALLS, VERDICT_NOTE, compare_areas
from attention_viewer.areas.figures import FIGURES, clock_text
from attention_viewer.export.results import export_comparison
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.menus.exporting import announce
from attention_viewer.gui.state.measures import summary_of
from attention_viewer.gui.state.playback import Playback
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import icon
from attention_viewer.gui.widgets.canvas import Canvas
from attention_viewer.gui.widgets.controls import (
    TextTable,
    action_button,
    boxed,
    button,
    column,
    configured,
    label,
    later,
    row,
)
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.pipeline.summary import Summary
from attention_viewer.project.media import is_path
from attention_viewer.render.palettes import heat_scale
from attention_viewer.render.style import GAZE_LAYERS, Style
from attention_viewer.sources import name_of, open_source


class Side(QWidget):
    """It has a player of its own, which moves only when told to."""

    def __init__(self, letter: str, style: Style) -> None:
        super().__init__()
        self.letter = letter
        self.notices = Notices()
        self.playback = Playback(self.notices)
        self.playback.ask(style=structs.replace(style, layers=style.layers - {"marker", *GAZE_LAYERS}))
        self.inputs = Inputs()
        self.summary: Summary | None = None
        self.title = label(letter, "heading")
        self.canvas = Canvas("Opening…")
        self.notices.float_over(self.canvas)
        self.canvas.viewport_changed.connect(lambda: self.playback.ask(viewport=self.canvas.viewport))
        layout = column(self.title, self.canvas)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def location(self) -> str:
        source = self.playback.source
        return source.ref(self.playback.index).stimulus if source else ""

    @property
    def seconds(self) -> float:
        return (
            float(self.playback.source.times[-1]) if self.playback.source and self.playback.is_clip else 0.0
        )

    @property
    def has_arrived(self) -> bool:
        scene = self.playback.scene
        return scene is not None and scene.frame.index == self.playback.index

    def go_to(self, time: float, jump: bool) -> None:
        """A shorter clip holds its last frame, and a photo stays as it is."""
        playback = self.playback
        if (
            playback.source
            and playback.is_clip
            and (index := playback.source.index_at(time)) != playback.index
        ):
            playback.seek(index, jump)

    def use(self, inputs: Inputs, areas_from: "Side") -> bool:
        """Returns whether it has no areas of its own, and so borrows the other side's."""
        borrowed = self.location not in inputs.areas and areas_from.location in inputs.areas
        areas = {self.location: inputs.areas[areas_from.location]} if borrowed else inputs.areas
        self.inputs, self.summary = replace(inputs, areas=areas, show_regions=False), None
        self.playback.ask(inputs=self.inputs)
        return borrowed


_NO_AREAS = (
    "To get figures, draw areas on each version in the Areas tab, and give matching ones the same name."
)


class Compare(Dialog):
    """A is what the window shows, and B is `other`."""

    def __init__(self, parent: QWidget, session: Session, other: Path) -> None:
        super().__init__(parent, session, "Compare", (1240, 680))
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        style = session.workspace.document.style
        self.sides = a, b = Side("A", style), Side("B", style)
        self._time, self._clock_start = 0.0, 0.0
        self._ticker = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        self.play = Commands(self, session.notices).add(None, "Play or pause", self._toggle, "Space", "play")
        self.position = configured(
            QSlider(Qt.Orientation.Horizontal), accessibleName="Position", singleStep=100, pageStep=1000
        )
        self.position.actionTriggered.connect(lambda _: self._jump(self.position.sliderPosition() / 1000))
        self._clock, self._note = label(role="hint", wrap=False), label(role="hint")
        self.table = TextTable("Figures", ["Area", "Figure", "A", "B", "Verdict"])
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.fit_rows(6)
        self.report = button("Export the report…", partial(self.guarded, self._export))
        self.report.setEnabled(False)
        bottom = row(self._note, self.report, button("Close", self.accept))
        bottom.setStretch(0, 1)
        self._transport = boxed(row(action_button(self.play), self.position, self._clock))
        layout = column(row(a, b, spacing=10), self._transport, self.table, self.message, bottom, margin=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._measure_soon = later(self, 200, self._measure)
        session.inputs_changed.connect(self._measure_soon.start)
        for side in self.sides:
            side.playback.opened.connect(self._opened)
            side.playback.pictured.connect(self._show_pair)
            side.playback.overwritten.connect(partial(self._reload, side))
            side.notices.faulted.connect(session.notices.faulted)
        backdrop = session.workspace.document.backdrop
        if reopen := session.playback.reopen:
            a.playback.open(reopen, 0 if session.playback.is_clip else session.playback.index, play=False)
        b.playback.open(partial(open_source, other, backdrop=backdrop), play=False)

    def done(self, result: int) -> None:
        self._ticker.stop()
        self._measure_soon.stop()
        self.session.inputs_changed.disconnect(self._measure_soon.start)
        for side in self.sides:
            side.playback.close()
        super().done(result)

    def _reload(self, side: Side) -> None:
        if source := side.playback.source:
            backdrop = self.session.workspace.document.backdrop
            opener = partial(open_source, source.location, source.sequence_fps, backdrop=backdrop)
            side.playback.open(opener, side.playback.index, play=False)

    def _opened(self) -> None:
        if not all(side.playback.source for side in self.sides):
            return
        longest = max(side.seconds for side in self.sides)
        self.position.setMaximum(round(longest * 1000))
        self._transport.setVisible(longest > 0)
        self._measure()
        if longest and not self._ticker.isActive():
            self._toggle()

    def _measure(self) -> None:
        a, b = self.sides
        if not (a.playback.reopen and b.playback.reopen):
            return
        self.report.setEnabled(False)
        self._note.setText("Measuring…")
        for side, other in ((a, b), (b, a)):
            borrowed, playback = side.use(self.session.inputs, other), side.playback
            assert playback.source and playback.reopen
            name = name_of(side.location) if is_path(side.location) else playback.source.name
            remark = f"  (with {other.letter}'s areas)" if borrowed else ""
            side.title.setText(f"{side.letter}: {name}{remark}")
            work = partial(summary_of, playback.reopen, side.inputs, playback.extent)
            self.work(f"Measuring {side.letter}", work, partial(self._measured, side))

    def _measured(self, side: Side, summary: Summary) -> None:
        side.summary = summary
        a, b = (each.summary for each in self.sides)
        if not (a and b):
            return
        rows = [
            (
                area.name * (number == 0),
                figure.title,
                *(x.text(key) if x else "–" for x in (area.a, area.b)),
                CALLS[area.verdicts[key]],
            )
            for area in compare_areas(a.areas, b.areas)
            for number, (key, figure) in enumerate(FIGURES.items())
        ]
        self.table.show_rows(rows)
        self.table.setVisible(bool(rows))
        self._note.setText(VERDICT_NOTE if rows else _NO_AREAS)
        self.report.setEnabled(True)

    def _toggle(self) -> None:
        self._clock_start = time.perf_counter() - self._time
        if self._ticker.isActive():
            self._ticker.stop()
        elif self.position.maximum():
            self._ticker.start()
        self.play.setIcon(icon("pause" if self._ticker.isActive() else "play"))

    def _tick(self) -> None:
        """Neither side moves on until both have shown their frame."""
        now = time.perf_counter() - self._clock_start
        if now * 1000 > self.position.maximum() + 50:
            self._jump(0)
        elif all(side.has_arrived for side in self.sides):
            self._move(now, jump=False)

    def _jump(self, seconds: float) -> None:
        self._clock_start = time.perf_counter() - seconds
        self._move(seconds, jump=True)

    def _move(self, seconds: float, jump: bool) -> None:
        self._time = seconds
        self.position.setValue(round(seconds * 1000))
        self._clock.setText(clock_text(seconds))
        for side in self.sides:
            side.go_to(seconds, jump)

    def _show_pair(self) -> None:
        if not all(side.has_arrived for side in self.sides):
            return
        densities = [side.playback.scene.density if side.playback.scene else None for side in self.sides]
        top = max((heat_scale(each) * each.size for each in densities if each is not None), default=0)
        for side, density in zip(self.sides, densities, strict=True):
            side.canvas.show_picture(side.playback.picture)
            if density is not None:
                side.canvas.change_viewport(heat_scale=top / density.size)

    def _export(self) -> None:
        (a, b), session, style = (
            (side.summary for side in self.sides),
            self.session,
            self.session.workspace.document.style,
        )
        if not (
            a and b and (path := Picker(self, session).target("Export the comparison", "comparison.html"))
        ):
            return

        def write(progress: Progress) -> None:
            export_comparison(a, b, path, style)

        def written(_: None) -> None:
            self._note.setText(f"Saved {path.name}.")
            announce(session, path)

        self.work("Exporting the comparison", write, written)
