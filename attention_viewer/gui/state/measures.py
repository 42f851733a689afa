"""Totals for the range or photo on screen, from a pass of their own in the background."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import later
from attention_viewer.live.jobs import Job
from attention_viewer.live.messages import Opener
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.pipeline.summary import Summary, summarise

_UNASKED_SECONDS = 90
"""A longer range is measured only on request."""


def summary_of(opener: Opener, inputs: Inputs, span: tuple[int, int | None], progress: Progress) -> Summary:
    """Runs on a job's thread."""
    with opener() as source:
        return summarise(source, inputs, *span, progress=progress)


class Measures(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._playback = session, session.playback
        self.summary: Summary | None = None
        """None while it is out of date."""
        self.job: Job | None = None
        self.show_summed = self._for_areas = False
        self._subject: object = None
        self._summed_for: object = None
        self._soon = later(self, 350, self._measure_unasked)
        for signal in (session.inputs_changed, session.playback.changed, session.playback.pictured):
            signal.connect(self._check)

    def want(self, for_areas: bool) -> None:
        self._for_areas = for_areas
        self._soon.start()

    def set_summed(self, shown: bool) -> None:
        self.show_summed = shown
        if shown and not (self.summary or self.job):
            self.measure()
        self._announce()

    def measure(self) -> None:
        playback = self._playback
        if playback.reopen and playback.length:
            self._cancel()
            work = partial(summary_of, playback.reopen, self._session.inputs, playback.extent)
            subject = self._subject
            self.job = self._session.jobs.start("Measuring", work, partial(self._done, subject), self._failed)
            self.changed.emit()

    def _check(self) -> None:
        playback, inputs, location = self._playback, self._session.inputs, self._session.location
        attention = (
            playback.source,
            playback.extent,
            inputs.settings,
            inputs.top_down and inputs.classifier and inputs.classifier.model,
            inputs.kind_of(location),
        )
        subject = attention, inputs.areas.get(location), inputs.gaze.get(location), inputs.subject
        if subject == self._subject:
            return
        self._subject, self.summary = subject, None
        self._cancel()
        if attention != self._summed_for:  # Editing an area does not outdate the summed heatmap.
            self._summed_for = attention
            playback.ask(summed=None, first_looks=None)
        self._soon.start()
        self.changed.emit()

    def _measure_unasked(self) -> None:
        playback, source = self._playback, self._playback.source
        if self.summary or self.job or not (source and playback.length):
            return
        start, stop = playback.extent
        short = source.time_of(stop) - source.time_of(start) <= _UNASKED_SECONDS
        has_areas = self._for_areas and self._session.location in self._session.inputs.areas
        if (self.show_summed and playback.is_clip) or (has_areas and short):
            self.measure()

    def _cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.job = None

    def _done(self, subject: object, summary: Summary) -> None:
        if subject is self._subject:
            self.summary, self.job = summary, None
            self._announce()

    def _failed(self, error: Exception) -> None:
        if self.job and self.job not in self._session.jobs.running:
            self.job, self.show_summed = None, False
            self._announce()
        self._session.notices.report(error)

    def _announce(self) -> None:
        shown = self.summary if self.show_summed and self._playback.is_clip else None
        self._playback.ask(summed=shown and shown.density, first_looks=shown and shown.scene.first_looks)
        self.changed.emit()
