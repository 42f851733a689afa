"""A trained classifier's map, mask and cut-out for many images, and a table that ranks them."""

import csv
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from attention_viewer.arrays import Array, size_of
from attention_viewer.errors import AttentionViewerError, Cancelled
from attention_viewer.export.planner import Plan, Task, frames_in
from attention_viewer.export.staging import Staging, unique_name
from attention_viewer.files import as_cell, from_cell, readable
from attention_viewer.parallel import Progress, in_order, no_progress, part_of
from attention_viewer.regions import RegionClassifier, cut_out, find_objects, match_score
from attention_viewer.regions.objects import at_size
from attention_viewer.sources import Frame, Source, kind_of

Result = TypeVar("Result")

TABLE = "ranking.csv"
_KINDS = ("map", "mask", "cutout")


@dataclass(frozen=True)
class Match:
    source: str
    name: str
    frame: int
    time: float | None
    score: float
    area_share: float
    objects: int
    files: tuple[Path, ...]
    """The map, the mask and the cut-out, relative to the results' folder."""


@dataclass
class Segments:
    matches: list[Match] = field(default_factory=list)
    """The best match first."""
    problems: list[str] = field(default_factory=list)
    """What could not be read."""


def each_frame(
    plan: Plan,
    work: Callable[[Frame], Result],
    problems: list[str],
    progress: Progress,
    rate: float | None = None,
) -> Generator[tuple[Task, Source, Frame, Result], None, None]:
    """Do `work` on every frame of a plan, on all cores. `rate` thins clips to so many frames a second.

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
                with closing(in_order(lambda frame: (frame, work(frame)), frames)) as results:
                    for frame, result in results:
                        report((frame.index - span.start) / len(span))
                        yield task, source, frame, result
                problems += source.problems
        except Cancelled:
            raise
        except AttentionViewerError as error:
            problems.append(str(error))


def export_segments(
    classifier: RegionClassifier,
    plan: Plan,
    folder: Path,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Segments:
    """Segment photos and clips at the classifier's threshold. The files appear together, at the end."""
    result, names = Segments(), _Names()
    with Staging([plan.protected], overwrite) as staging:
        staging.folder(folder, may_hold_sources=True)
        table = staging.file(folder / TABLE)
        staging.supersede(folder, _earlier_files(folder / TABLE))
        segmented = each_frame(plan, lambda frame: _segment(classifier, frame), result.problems, progress)
        with closing(segmented):
            for task, source, frame, (pictures, measures) in segmented:
                stem = names.stem(task, source, frame)
                files = tuple(stem.with_name(f"{stem.name}-{kind}.png") for kind in _KINDS)
                if stem.parent.name:
                    staging.folder(folder / stem.parent)
                for file, picture in zip(files, pictures, strict=True):
                    staging.file(folder / file).write_bytes(picture)
                name, time = frame.name or source.name, frame.time if source.is_clip else None
                result.matches.append(Match(readable(task.name), name, frame.index, time, *measures, files))
        if not result.matches:
            raise AttentionViewerError(" ".join(result.problems) or "There is nothing to segment.")
        result.matches.sort(key=lambda match: -match.score)
        _write_table(result.matches, table)
        progress(1)
    return result


class _Names:
    """How each frame's files begin. A source of several frames gets a folder."""

    def __init__(self) -> None:
        self._taken = {TABLE}
        self._task: Task | None = None
        self._top, self._inside = Path(), set[str]()

    def stem(self, task: Task, source: Source, frame: Frame) -> Path:
        if task is not self._task:
            self._task, self._top, self._inside = task, Path(unique_name(task.stem, self._taken)), set()
        if source.is_clip:
            return self._top / f"{frame.index:06d}"
        if source.locations == [source.location]:
            return self._top
        return self._top / unique_name(Path(frame.name).stem, self._inside)


def _segment(classifier: RegionClassifier, frame: Frame) -> tuple[list[bytes], tuple[float, float, int]]:
    """One image's three PNG files, and its score, the share in its mask and its number of objects."""
    image, threshold = frame.image, classifier.threshold
    probability = classifier.probability_map(image)
    full = at_size(probability, size_of(image))
    mask = full > threshold
    pictures: tuple[Array, ...] = (
        cv2.convertScaleAbs(full, alpha=255),
        mask * np.uint8(255),
        cv2.cvtColor(cut_out(image, full, threshold), cv2.COLOR_RGBA2BGRA),
    )
    objects = find_objects(probability, threshold, size_of(image))
    measures = match_score(probability), np.count_nonzero(mask) / mask.size, len(objects)
    return [cv2.imencode(".png", picture)[1].tobytes() for picture in pictures], measures


def _earlier_files(table: Path) -> list[str]:
    try:
        with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            cells = [(row.get(kind) or "", kind) for row in csv.DictReader(file) for kind in _KINDS]
    except (OSError, csv.Error):
        return []
    return [from_cell(cell) for cell, kind in cells if cell.endswith(f"-{kind}.png")]


def _write_table(matches: Sequence[Match], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(["rank", "source", "name", "frame", "time", "score", "area_share", "objects", *_KINDS])
        for rank, match in enumerate(matches, 1):
            time = "" if match.time is None else f"{match.time:.6f}"
            where = [as_cell(match.source), as_cell(match.name), match.frame, time]
            measures = [f"{match.score:.6f}", f"{match.area_share:.6f}", match.objects]
            table.writerow([rank, *where, *measures, *(as_cell(name.as_posix()) for name in match.files)])
