"""Fitting the model to the project's recorded gaze."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.plots import Plot
from attention_viewer.gui.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets import TextTable, button, column, label, row
from attention_viewer.parallel import Progress
from attention_viewer.project import Document
from attention_viewer.project.stimuli import stimuli_of
from attention_viewer.settings import Settings
from attention_viewer.sources import name_of

if TYPE_CHECKING:
    from attention_viewer.evaluation import Fit, Iteration


class FitDialog(Dialog):
    """Without recorded gaze it fits to `clip` alone."""

    _iterated = Signal(object)

    def __init__(self, parent: QWidget, session: Session, clip: Path | None) -> None:
        super().__init__(parent, session, "Fit the model", (620, 400))
        self.fit: Fit | None = None
        self._trace: list[Iteration] = []
        self._stage = label("Reading the media…", "hint")
        self.plot = Plot("Convergence", {"score": colour("accent")})
        self.scores = TextTable(
            "Held-out scores", ["Held out", "NSS before", "NSS after", "Gain before", "Gain after"]
        )
        self.scores.fit_rows(2)
        self.use = button("Use these settings", self._use, primary=True)
        self.use.setEnabled(False)
        self._close = button("Cancel", self.reject)
        layout = column(
            self._stage,
            self.plot,
            self.scores,
            self.message,
            row(None, self._close, self.use),
            margin=14,
        )
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._iterated.connect(self._show_iteration, Qt.ConnectionType.QueuedConnection)
        self.work(
            "Fitting",
            partial(self._fit, session.workspace.document, session.workspace.settings, clip),
            self._fitted,
        )

    def _fit(self, document: Document, settings: Settings, clip: Path | None, progress: Progress) -> "Fit":
        """Runs on the job's thread."""
        import polars as pl

        from attention_viewer.evaluation import fit
        from attention_viewer.gaze import Stimulus
        from attention_viewer.gaze.table import SCHEMA

        def report(iteration: "Iteration") -> None:
            with suppress(RuntimeError):  # The dialog has closed, and the job is about to stop.
                self._iterated.emit(iteration)

        stimuli = stimuli_of(document) or (
            [Stimulus(name_of(str(clip)), clip, pl.DataFrame(schema=SCHEMA))] if clip else []
        )
        return fit(stimuli, settings, progress=progress, on_iteration=report)

    def _show_iteration(self, iteration: "Iteration") -> None:
        if self._trace and self._trace[-1].stage != iteration.stage:
            self._trace = []
        self._trace.append(iteration)
        self._stage.setText(f"Fitting {iteration.stage}: step {len(self._trace)}. Higher is better.")
        self.plot.show_lines({"score": (range(len(self._trace)), [each.score for each in self._trace])})

    def _fitted(self, fit: "Fit") -> None:
        self.fit = fit
        steering = " Fitting and its scores leave top-down out." * bool(self.session.inputs.top_down)
        if fit.rejected:
            self._stage.setText(f"Done.{steering}")
            self.message.setText(fit.verdict)
        else:
            self._stage.setText((f"Done. {fit.verdict}" if fit.held_out else fit.to_markdown()) + steering)
        self.scores.show_rows(
            [(each.description, *(f"{x:.2f}" for x in each[1:])) for each in fit.held_out.values()]
        )
        self.use.setEnabled(fit.rejected is None)
        self._close.setText("Close" if fit.rejected else "Cancel")

    def _use(self) -> None:
        if self.fit:
            self.session.swap_settings(self.fit.settings, "The fitted settings are in use.")
        self.accept()
