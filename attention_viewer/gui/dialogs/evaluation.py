"""Scoring the model against the project's recorded gaze, and fitting it."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from attention_viewer.evaluation.scores import MEASURES, Evaluation, HeldOut
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.controls import TextTable, button, column, label, row
from attention_viewer.gui.widgets.plots import Plot
from attention_viewer.parallel import Progress
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.project import Document
from attention_viewer.project.inputs import stimuli_of
from attention_viewer.setting_fields import CONTROLS
from attention_viewer.settings import Settings, number_text

if TYPE_CHECKING:
    from attention_viewer.evaluation import Fit, Iteration


class ScoresDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Scores against recorded gaze", (1240, 400))
        self.table = TextTable("Scores", ["Model", *MEASURES.values()])
        self._note = label("Scoring…", "hint")
        self.setLayout(
            column(self.table, self._note, self.message, row(None, button("Close", self.accept)), margin=12)
        )
        self._top_down = session.inputs.top_down
        self.work("Scoring", partial(_evaluate, session.workspace.document, session.inputs), self._show)

    def _show(self, evaluation: Evaluation) -> None:
        rows, notes = [], ["Higher is better, except for KL. Brackets hold 95% intervals over stimuli."]
        for kind, table in evaluation.tables.items():
            rows.append([f"{kind.upper()} ({len(table.stimuli)})"])
            rows += [
                [model, *(str(scores.get(name, "–")) for name in MEASURES)]
                for model, scores in table.summary.items()
            ]
            medians = (
                f"{who} {each.fixation_duration * 1000:.0f} ms and {each.saccade_length:.0%} of the frame"
                for who, each in table.eye_movements.items()
            )
            notes.append(f"Median fixation and saccade on {kind}: {'; '.join(medians) or 'unknown'}.")
        if self._top_down:
            notes.append(
                f"Top-down is on, at {self._top_down:.0%}. If the classifier learned from this same gaze, "
                "that flatters the scores."
            )
        if self.session.workspace.settings.adaptation:
            notes.append(
                "The network has learned from gaze. If that was this same gaze, it flatters the scores."
            )
        self.table.show_rows(rows)
        self._note.setText("\n".join(notes))
        if evaluation.unscored:
            self.message.setText(f"No gaze on a scored frame: {', '.join(evaluation.unscored[:10])}")


def _evaluate(document: Document, inputs: Inputs, progress: Progress) -> Evaluation:
    from attention_viewer.evaluation import evaluate

    return evaluate(stimuli_of(document), inputs.settings, classifier=inputs.classifier, progress=progress)


class _HeldOutTable(TextTable):
    def __init__(self, rows: int) -> None:
        super().__init__(
            "Held-out scores", ["Held out", "NSS before", "NSS after", "Gain before", "Gain after"]
        )
        self.fit_rows(rows)

    def show_scores(self, scores: Iterable[HeldOut]) -> None:
        self.show_rows([(each.description.capitalize(), *(f"{x:.2f}" for x in each[1:])) for each in scores])


class LearnDialog(Dialog):
    """Teaches the learned networks the project's gaze."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "Learn from my gaze", (680, 220))
        self.fit: Fit | None = None
        self.verdict, self.scores = label("The network is looking at your stimuli…"), _HeldOutTable(3)
        self.verdict.setWordWrap(True)
        self.use, self._close = button("Use it", self._use, primary=True), button("Cancel", self.reject)
        self.use.setEnabled(False)
        about = label(
            "Each stimulus is scored by a network that learned from the others only. Higher is better. "
            "Gain is in bits over a guess at the centre.",
            "hint",
        )
        buttons = row(None, self._close, self.use)
        self.setLayout(column(self.verdict, self.scores, about, self.message, None, buttons, margin=14))
        self.work(
            "Learning", partial(_learn, session.workspace.document, session.workspace.settings), self._learned
        )

    def _learned(self, fit: "Fit") -> None:
        assert fit.network is not None
        self.fit = fit
        self.verdict.setText(fit.network.verdict)
        self.scores.show_scores(fit.network.held_out.values())
        self.use.setEnabled(bool(fit.network.kept))
        self._close.setText("Cancel" if fit.network.kept else "Close")

    def _use(self) -> None:
        if self.fit:
            taught = self.session.workspace.settings.replace(adaptation=self.fit.settings.adaptation)
            self.session.swap_settings(taught, "The network now uses what it learned from your gaze.")
        self.accept()


def _learn(document: Document, settings: Settings, progress: Progress) -> "Fit":
    from attention_viewer.evaluation import fit

    return fit(stimuli_of(document), settings, only="network", progress=progress)


class FitDialog(Dialog):
    """Without recorded gaze it fits to `clip` alone."""

    _iterated = Signal(object)

    def __init__(self, parent: QWidget, session: Session, clip: Path | None) -> None:
        super().__init__(parent, session, "Fit the viewers", (820, 600))
        self.fit: Fit | None = None
        self._trace: list[Iteration] = []
        self._stage = label("Reading the media…", "hint")
        self.noise_plot = Plot("EM", {"score": colour("accent")}, titles=("EM iteration", "Log-likelihood"))
        self.plot = Plot("Convergence", {"score": colour("warning")}, titles=("Step", "Score"))
        self._plot_title = label("Fitting to gaze", "heading")
        self.changes = TextTable("What changed", ["What changed", "Before", "After"])
        self.scores = _HeldOutTable(2)
        self.use = button("Use these settings", self._use, primary=True)
        self.use.setEnabled(False)
        self._close = button("Cancel", self.reject)
        curves = row(
            column(label("The field’s noise levels, by EM", "heading"), self.noise_plot),
            column(self._plot_title, self.plot),
            spacing=14,
        )
        for plot in (self.noise_plot, self.plot):
            plot.setMinimumHeight(150)
        layout = column(
            self._stage,
            curves,
            self.changes,
            self.scores,
            self.message,
            row(None, self._close, self.use),
            margin=14,
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self._iterated.connect(self._show_iteration, Qt.ConnectionType.QueuedConnection)
        self.work(
            "Fitting",
            partial(self._fit, session.workspace.document, session.workspace.settings, clip),
            self._fitted,
        )

    def _fit(self, document: Document, settings: Settings, clip: Path | None, progress: Progress) -> "Fit":
        """Runs on the job's thread."""
        from attention_viewer.evaluation import fit
        from attention_viewer.evaluation.stimuli import without_gaze

        def report(iteration: "Iteration") -> None:
            with suppress(RuntimeError):  # The dialog has closed, and the job is about to stop.
                self._iterated.emit(iteration)

        stimuli = stimuli_of(document) or ([without_gaze(clip)] if clip else [])
        return fit(stimuli, settings, only="viewers", progress=progress, on_iteration=report)

    def _show_iteration(self, iteration: "Iteration") -> None:
        if self._trace and self._trace[-1].stage != iteration.stage:
            self._trace = []
        self._trace.append(iteration)
        self._stage.setText(f"Fitting {iteration.stage}: step {len(self._trace)}. Higher is better.")
        if len(self._trace) == 1:  # One point draws no line, and the last curve says more than none.
            return
        plot = self.noise_plot if iteration.stage == "noise levels" else self.plot
        if plot is self.plot:
            self._plot_title.setText(f"Fitting to gaze: {iteration.stage}")
        plot.show_lines({"score": (range(1, len(self._trace) + 1), [each.score for each in self._trace])})

    def _fitted(self, fit: "Fit") -> None:
        self.fit = fit
        steering = " Fitting and its scores leave top-down out." * bool(self.session.inputs.top_down)
        if fit.rejected:
            self._stage.setText(f"Done.{steering}")
            self.message.setText(fit.verdict)
        else:
            self._stage.setText((f"Done. {fit.verdict}" if fit.held_out else fit.summary) + steering)
        self.scores.show_scores(fit.held_out.values())
        self.changes.show_rows(
            [
                (f"{CONTROLS[name].group}: {CONTROLS[name].title}", *map(number_text, values))
                for name, *values in fit.changes
            ]
        )
        self.use.setEnabled(fit.rejected is None)
        self._close.setText("Close" if fit.rejected else "Cancel")

    def _use(self) -> None:
        if self.fit:
            self.session.swap_settings(self.fit.settings, "The fitted settings are in use.")
        self.accept()
