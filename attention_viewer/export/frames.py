"""Working on every frame of a plan, where no frame needs another."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import TypeVar

from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.export.planner import Plan, Task, frames_in
from attention_viewer.parallel import Progress, in_order, part_of
from attention_viewer.sources import Frame, Source, kind_of

Result = TypeVar("Result")


def each_frame(
    plan: Plan,
    work: Callable[[Frame], Result],
    problems: list[str],
    progress: Progress,
    rate: float | None = None,
    chosen: Callable[[Source], Sequence[int]] | None = None,
) -> Generator[tuple[Task, Source, Frame, Result], None, None]:
    """Do `work` on every frame of a plan, on all cores. `rate` thins clips to so many frames a second.

    `chosen` names the only frames wanted of a source.
    What cannot be read is passed over, and added to `problems`.
    """
    problems += plan.failures
    for number, task in enumerate(plan.tasks):
        try:
            if kind_of(task.location).is_live:
                raise AttentionViewerError(f"{task.stem} is live. Record it to a file first.")
            with task.open() as source:
                span, report = frames_in(source, task.span), part_of(progress, number, len(plan.tasks))
                stride = source.stride_for(rate) if rate and source.is_clip else 1
                frames = source.frames(span.start, span.stop, stride)
                if chosen:
                    frames = (source[index] for index in chosen(source) if index in span)
                with closing(in_order(lambda frame: (frame, work(frame)), frames)) as results:
                    for frame, result in results:
                        report((frame.index - span.start) / len(span))
                        yield task, source, frame, result
                problems += source.problems
        except Cancelled:
            raise
        except AttentionViewerError as error:
            problems.append(str(error))
