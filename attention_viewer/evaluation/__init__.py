"""Scoring the model against people's gaze, and fitting its parameters. Names load on first use."""

from typing import TYPE_CHECKING

from attention_viewer.lazy import lazy_names

if TYPE_CHECKING:
    from attention_viewer.evaluation.fitting import Fit, HeldOut, fit, unfitted
    from attention_viewer.evaluation.report import Evaluation
    from attention_viewer.evaluation.scoring import evaluate
    from attention_viewer.evaluation.search import Iteration
    from attention_viewer.evaluation.split import in_split

__all__ = ["Evaluation", "Fit", "HeldOut", "Iteration", "evaluate", "fit", "in_split", "unfitted"]

__getattr__ = lazy_names(
    __name__,
    {
        "fitting": "Fit HeldOut fit unfitted",
        "report": "Evaluation",
        "scoring": "evaluate",
        "search": "Iteration",
        "split": "in_split",
    },
)
