"""Exporting many sources side by side. One that fails does not stop the others."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.options import Exported, ExportOptions
from attention_viewer.export.planner import Plan, Task
from attention_viewer.export.results import export_source
from attention_viewer.export.staging import unique_name
from attention_viewer.parallel import Progress, in_parallel, no_progress
from attention_viewer.sources import Source


@dataclass(frozen=True)
class Outcome:
    task: Task
    folder: Path
    exported: Exported | None = None
    failure: str | None = None


class Batch:
    def __init__(self, plan: Plan, folder: Path, options: ExportOptions) -> None:
        self._tasks, self._options, self._protected = plan.tasks, options, plan.protected
        taken: set[str] = set()
        self._folders = [folder / unique_name(task.stem, taken) for task in plan.tasks]

    def run(self, progress: Progress = no_progress) -> list[Outcome]:
        """On cancelling or Ctrl-C, finished sources stay, and the others leave nothing behind."""
        outcomes = in_parallel(self._export, range(len(self._tasks)), progress)
        progress(1.0)
        return outcomes

    def _export(self, number: int, progress: Progress) -> Outcome:
        task, folder = self._tasks[number], self._folders[number]
        try:
            with task.open() as source:
                options = self._options_for(task, source)
                exported = export_source(
                    source, task.inputs, task.look, folder, options, progress, self._protected
                )
            return Outcome(task, folder, exported)
        except AttentionViewerError as error:
            return Outcome(task, folder, failure=str(error))
        except Exception as error:  # A night's batch must not be lost to one odd file.
            return Outcome(task, folder, failure=f"{task.location} failed unexpectedly: {error!r}")

    def _options_for(self, task: Task, source: Source) -> ExportOptions:
        if not source.is_live:
            frames = task.frames_in(source)
            return replace(self._options, start=frames.start, stop=frames.stop)
        start, end = task.span
        if start:
            raise AttentionViewerError(f"{source.name} is live, so it cannot start later than now.")
        return replace(self._options, seconds=end if end < math.inf else None)
