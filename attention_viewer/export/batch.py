"""Exporting many sources side by side. One that fails does not stop the others."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from attention_viewer.analysis.figures import clock_text
from attention_viewer.analysis.threads import cores
from attention_viewer.errors import AttentionViewerError
from attention_viewer.evaluation.parallel import in_parallel
from attention_viewer.export.options import Exported, ExportOptions
from attention_viewer.export.results import export_source
from attention_viewer.export.staging import Protected, unique_name
from attention_viewer.export.tasks import Task
from attention_viewer.progress import Progress, no_progress
from attention_viewer.project.media import is_path
from attention_viewer.sources import Source


@dataclass(frozen=True)
class Outcome:
    task: Task
    folder: Path
    exported: Exported | None = None
    failure: str | None = None


class Batch:
    """`start` and `end` are seconds into each clip. Photos are exported whole."""

    def __init__(
        self,
        tasks: Sequence[Task],
        folder: Path,
        options: ExportOptions,
        start: float = 0.0,
        end: float = math.inf,
    ) -> None:
        self._tasks, self._options, self._start, self._end = tasks, options, start, end
        taken: set[str] = set()
        self._folders = [folder / unique_name(task.stem, taken) for task in tasks]
        self._protected = Protected(task.location for task in tasks if is_path(task.location))

    def run(self, progress: Progress = no_progress) -> list[Outcome]:
        """On cancelling or Ctrl-C, finished sources stay, and the others leave nothing behind."""
        outcomes = in_parallel(self._export, range(len(self._tasks)), progress, cores())
        progress(1.0)
        return outcomes

    def _export(self, number: int, progress: Progress) -> Outcome:
        task, folder = self._tasks[number], self._folders[number]
        try:
            with task.open() as source:
                options = self._options_for(source)
                exported = export_source(
                    source, task.inputs, task.look, folder, options, progress, self._protected
                )
            return Outcome(task, folder, exported)
        except AttentionViewerError as error:
            return Outcome(task, folder, failure=str(error))
        except Exception as error:  # A night's batch must not be lost to one odd file.
            return Outcome(task, folder, failure=f"{task.location} failed unexpectedly: {error!r}")

    def _options_for(self, source: Source) -> ExportOptions:
        if source.is_still:
            return self._options
        if source.is_live:
            if self._start:
                raise AttentionViewerError(f"{source.name} is live, so it cannot start later than now.")
            return replace(self._options, seconds=self._end if self._end < math.inf else None)
        length = float(source.times[-1]) + 1 / source.fps
        if self._start >= length:
            raise AttentionViewerError(
                f"{source.name} ends at {clock_text(length)}, before the range starts."
            )
        start = source.index_at(self._start)
        stop = max(int(source.times.searchsorted(self._end - 1e-6)), start + 1)
        return replace(self._options, start=start, stop=stop)
