"""Scoring the model against people's gaze, and fitting its parameters. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attention_viewer.evaluation.fitting import Fit, HeldOut, fit, unfitted
    from attention_viewer.evaluation.report import Evaluation
    from attention_viewer.evaluation.scoring import evaluate
    from attention_viewer.evaluation.search import Iteration
    from attention_viewer.evaluation.split import in_split

__all__ = ["Evaluation", "Fit", "HeldOut", "Iteration", "evaluate", "fit", "in_split", "unfitted"]

# Lazy, so that live scoring with `metrics` loads neither SciPy nor polars.
_HOMES = {"Evaluation": "report", "Iteration": "search", "evaluate": "scoring", "in_split": "split"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'fitting')}"), name)
