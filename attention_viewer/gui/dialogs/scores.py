"""The model's scores against the project's recorded gaze."""

from functools import partial

from PySide6.QtWidgets import QWidget

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.evaluation.report import MEASURES, Evaluation
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.session import Session
from attention_viewer.gui.widgets import TextTable, button, column, label, row
from attention_viewer.parallel import Progress
from attention_viewer.project import Document
from attention_viewer.project.stimuli import stimuli_of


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
        self.table.show_rows(rows)
        self._note.setText("\n".join(notes))
        if evaluation.unscored:
            self.message.setText(f"No gaze on a scored frame: {', '.join(evaluation.unscored[:10])}")


def _evaluate(document: Document, inputs: Inputs, progress: Progress) -> Evaluation:
    from attention_viewer.evaluation import evaluate

    return evaluate(stimuli_of(document), inputs.settings, classifier=inputs.classifier, progress=progress)
