"""The bar under the picture: play, step, the clock, loop and speed."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QWidget

from attention_viewer.areas.figures import clock_text
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import icon
from attention_viewer.gui.widgets.controls import Choice, action_button, label, later, row
from attention_viewer.gui.widgets.timeline import Timeline
from attention_viewer.live.jobs import Job
from attention_viewer.live.overview import Overview

_SPEEDS = (0.25, 0.5, 1.0, 1.5, 2.0, 4.0)


class Transport(QWidget):
    def __init__(self, session: Session, commands: Commands, menu: QMenu, stage: QWidget) -> None:
        super().__init__()
        self._session, self._playback = session, session.playback
        playback, add = session.playback, partial(commands.add, menu)
        self.play = add("&Play or pause", playback.toggle, "Space", "pause", within=stage)
        back = add("Previous frame", lambda: playback.step(-1), "Left", "back", within=stage)
        forward = add("Next frame", lambda: playback.step(1), "Right", "forward", within=stage)
        self._seekers = [
            back,
            forward,
            add("Back one second", lambda: self._skip(-1), "Shift+Left", within=stage),
            add("Forward one second", lambda: self._skip(1), "Shift+Right", within=stage),
            add("Go to start", lambda: playback.seek(0), "Home", within=stage),
            add("Go to end", lambda: playback.seek(playback.length - 1), "End", within=stage),
        ]
        menu.addSeparator()
        loop = add(
            "&Loop", lambda: playback.configure(loop=not playback.state.loop), "L", "loop", checked=True
        )
        self._pacers = [
            loop,
            add("Slower", lambda: self._shift_speed(-1), ","),
            add("Faster", lambda: self._shift_speed(1), "."),
        ]
        menu.addSeparator()
        self._rangers = [
            add("Range starts here", lambda: self.mark(start=playback.index), "["),
            add("Range ends here", lambda: self.mark(stop=playback.index + 1), "]"),
            add("Clear the range", lambda: session.mark_range(None), "\\"),
        ]
        self.timeline = Timeline()
        self._clock = label(role="hint", wrap=False)
        self._speed = Choice(
            {f"{speed:g}×": speed for speed in _SPEEDS},
            lambda speed: playback.configure(speed=speed),
            "Speed",
        )
        buttons = map(action_button, (back, self.play, forward))
        self.setLayout(
            row(*buttons, self.timeline, self._clock, action_button(loop), self._speed, spacing=4, margin=4)
        )
        self._resume = False
        self._survey: Job | None = None
        self._surveyed: object = None
        self._survey_soon = later(self, 1500, self._start_survey)
        self._survey_shown = QTimer(self, interval=1000)
        self._survey_shown.timeout.connect(self.timeline.redraw)
        self._clock_soon = later(self, 80, self._show_clock)
        self._connect()
        self._opened()

    def mark(self, start: int | None = None, stop: int | None = None) -> None:
        """Move one end of the marked range. If they would cross, the other goes to the clip's end."""
        old_start, old_stop = self._playback.span or (0, self._playback.length)
        if start is not None:
            self._session.mark_range((start, old_stop if old_stop > start else self._playback.length))
        elif stop is not None:
            self._session.mark_range((old_start if old_start < stop else 0, stop))

    def _connect(self) -> None:
        playback = self._playback
        self.timeline.grabbed.connect(self._grab)
        self.timeline.scrubbed.connect(self._scrub)
        self.timeline.released.connect(lambda: playback.play() if self._resume else None)
        playback.opened.connect(self._opened)
        playback.changed.connect(self._show_state)
        playback.pictured.connect(self._show_position)
        playback.model_ready.connect(self._survey_soon.start)
        self._session.inputs_changed.connect(self._survey_soon.start)
        self._session.workspace.changed.connect(self._show_marks)

    def _skip(self, seconds: int) -> None:
        playback = self._playback
        if source := playback.source:
            playback.seek(playback.index + seconds * (10 if source.is_still else max(1, round(source.fps))))

    def _shift_speed(self, by: int) -> None:
        index = _SPEEDS.index(self._playback.state.speed) + by
        self._playback.configure(speed=_SPEEDS[min(max(index, 0), len(_SPEEDS) - 1)])

    def _grab(self) -> None:
        self._resume = self._playback.playing and self._playback.length > 1
        if self._resume:
            self._playback.pause()

    def _scrub(self, index: int) -> None:
        if index != self._playback.index:
            self._playback.seek(index)
            self._show_position()

    def _opened(self) -> None:
        playback, source = self._playback, self._playback.source
        self.timeline.times = source.times if source else self.timeline.times[:0]
        self.timeline.overview = self._surveyed = None
        if self._survey:
            self._survey.cancel()
        for action in self._seekers:
            action.setEnabled(playback.length > 1)
        for action in self._rangers:
            action.setEnabled(playback.is_clip)
        self._survey_soon.start()
        self._show_marks()
        self._show_state()
        self.timeline.redraw()

    def _show_state(self) -> None:
        playback = self._playback
        self.play.setEnabled(playback.source is not None or playback.is_opening)
        self._speed.setEnabled(playback.length > 1 or playback.is_opening)
        for action in self._pacers:
            action.setEnabled(self._speed.isEnabled())
        self.play.setIcon(icon("pause" if self._playback.playing else "play"))
        self._speed.show_value(self._playback.state.speed)
        if self.timeline.span != self._playback.span:
            self.timeline.span = self._playback.span
            self.timeline.redraw()
        self._show_position()

    def _show_position(self) -> None:
        self.timeline.show_index(self._playback.index)
        if not self._clock_soon.isActive():
            self._clock_soon.start()

    def _show_clock(self) -> None:
        playback, source = self._playback, self._playback.source
        text = widest = ""
        if source and source.is_live:
            text = widest = "Live" if playback.playing else "Paused"
        elif source and source.is_still:
            text, widest = (f"Photo {n} of {playback.length}" for n in (playback.index + 1, playback.length))
        elif source:
            end = clock_text(source.times[-1])
            text = f"{clock_text(source.time_of(playback.index))} / {end} · frame {playback.index}"
            widest = f"{end} / {end} · frame {playback.length}"
        self._clock.setFixedWidth(self._clock.fontMetrics().horizontalAdvance(widest) + 12)
        self._clock.setText(text)

    def _show_marks(self) -> None:
        document = self._session.workspace.document
        source = self._playback.source
        starts = self._session.photo_frames
        offsets = {media.id: starts[media.location] for media in document.media if media.location in starts}
        labelled = [
            offsets[each.media] + each.frame for each in document.label_set.frames if each.media in offsets
        ]
        if not self._playback.is_clip:  # A clip's accepted masks have their own band.
            labelled += [
                offsets[key] for key, _ in document.label_set.masks.accepted_frames if key in offsets
            ]
        keyframes = []
        if source and self._playback.is_clip:
            keyframes = [
                source.index_at(k.time) for area in document.areas_on(source.location) for k in area.keyframes
            ]
        timeline = self.timeline
        marks = (
            labelled,
            keyframes,
            self._session.masking.in_clip,
            document.set_number,
        )
        if marks != (timeline.labelled, timeline.keyframes, timeline.masks, timeline.set_number):
            timeline.labelled, timeline.keyframes, timeline.masks, timeline.set_number = marks
            timeline.redraw()

    def _start_survey(self) -> None:
        playback, settings = self._playback, self._session.inputs.settings.replace(top_down=0.0, particles=1)
        if not (playback.is_clip and playback.is_ready and playback.reopen) or self._surveyed == settings:
            return
        if self._survey:
            self._survey.cancel()
        self._surveyed, jobs = settings, self._session.jobs
        self.timeline.overview = overview = Overview(
            playback.length, lambda: playback.playing or bool(jobs.visible)
        )
        work = partial(overview.compute, playback.reopen, settings)
        self._survey = jobs.start("Focus score", work, self._survey_over, self._survey_over, quiet=True)
        self._survey_shown.start()

    def _survey_over(self, outcome: object) -> None:
        if isinstance(outcome, Exception) and not isinstance(outcome, AttentionViewerError):
            self._session.notices.report(outcome)
        if self._survey not in self._session.jobs.running:
            self._survey_shown.stop()
        self.timeline.redraw()
