"""Tables and arrays, written a frame at a time."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

from attention_viewer.areas.figures import FIGURES, Figures
from attention_viewer.attention import AttentionResult
from attention_viewer.export.output import Output
from attention_viewer.files import as_cell
from attention_viewer.pipeline.passes import Pass, Step
from attention_viewer.pipeline.summary import Summary
from attention_viewer.units import TICK

SCANPATH_VIEWERS = 20


class CsvOutput(Output):
    """Every row ends by saying that it is a prediction, and how strong top-down weighting was."""

    columns: Sequence[str]

    def __init__(self, path: Path, run: Pass) -> None:
        self._source = run.source
        self._ending = ("predicted", f"{run.inputs.top_down:g}")
        self._file = path.open("w", encoding="utf-8", errors="replace", newline="")
        self._writer = csv.writer(self._file)
        self._writer.writerow([*self.columns, "basis", "top_down"])

    def close(self) -> None:
        self._file.close()

    def _write(self, rows: Iterable[Sequence[object]]) -> None:
        self._writer.writerows((*row, *self._ending) for row in rows)

    def _name(self, step: Step) -> str:
        return as_cell(step.scene.frame.name or self._source.name)

    def _where(self, step: Step) -> tuple[int, str, str]:
        return step.scene.frame.index, f"{step.scene.frame.time:.6f}", self._name(step)


class FrameTable(CsvOutput):
    columns = (
        *("frame", "time", "name", "active_share", "peak_x", "peak_y", "concentration", "cut"),
        *("width", "height"),
    )

    def add_result(self, step: Step) -> None:
        result = _result(step)
        x, y = result.peak_point
        measures = _number(result.active_share), f"{x:.2f}", f"{y:.2f}", _number(result.concentration)
        self._write([(*self._where(step), *measures, int(result.cut), *result.size)])


class AreaFrameTable(CsvOutput):
    columns = ("frame", "time", "name", "area", "share", "size")

    def add_result(self, step: Step) -> None:
        where = self._where(step)
        self._write(
            (*where, as_cell(placed.area.name), _number(placed.share), _number(placed.size))
            for placed in step.scene.areas
        )


class AreaTable(CsvOutput):
    columns = (
        *("name", "area", "start_time", "end_time", "size"),
        *(figure + ending for figure in FIGURES for ending in ("", "_error")),
        *("error_extrapolated", "recorded_viewers"),
        *(f"recorded_{figure}" for figure in FIGURES),
    )

    def add_summary(self, summary: Summary) -> None:
        for area in summary.areas:
            predicted = [value for pair in zip(area.predicted, area.error, strict=True) for value in pair]
            row = (
                *(as_cell(summary.name), as_cell(area.name)),
                *map(_number, (summary.start_time, summary.end_time, area.size, *predicted)),
                *(int(area.extrapolated), area.recorded_viewers),
                *map(_number, area.recorded or Figures()),
            )
            self._write([row])


class ScanpathTable(CsvOutput):
    """The first few simulated viewers, as an eye tracker's samples."""

    columns = ("subject", "stimulus", "time_s", "x", "y", "kind")

    def add(self, step: Step) -> None:
        scene, result = step.scene, _result(step)
        if result.scanpaths is None or result.scanpath_active is None:
            name, steps = as_cell(self._source.name), [(scene.time, result.particles, result.active)]
        else:
            name, times = self._name(step), np.arange(len(result.scanpaths) * step.is_result) * TICK
            steps = list(zip(times.tolist(), result.scanpaths, result.scanpath_active, strict=False))
        for time, points, active in steps:
            gaze = zip(points[:SCANPATH_VIEWERS].tolist(), active, strict=False)
            self._write(
                (f"simulated {viewer}", name, f"{time:.6f}", f"{x:.2f}", f"{y:.2f}", _KINDS[bool(moving)])
                for viewer, ((x, y), moving) in enumerate(gaze, 1)
            )


_KINDS = ("fixation", "saccade")


class DensityArray(Output):
    """Photos of another shape than the first are stretched to its grid."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")
        self._shape: tuple[int, ...] = ()
        self._count = 0

    def add_result(self, step: Step) -> None:
        density = _result(step).density
        if not self._shape:
            self._shape = density.shape
            self._write_header()
        if density.shape != self._shape:
            density = cv2.resize(density, self._shape[::-1], interpolation=cv2.INTER_LINEAR)
            density = density / density.sum()
        self._file.write(density.astype("<f4").tobytes())
        self._count += 1

    def finish(self) -> None:
        self._file.seek(0)
        self._write_header()

    def close(self) -> None:
        self._file.close()

    def _write_header(self) -> None:
        """NumPy pads it so that the first axis can grow in place."""
        header = {"descr": "<f4", "fortran_order": False, "shape": (self._count, *self._shape)}
        np.lib.format.write_array_header_1_0(self._file, header)


def _result(step: Step) -> AttentionResult:
    assert step.scene.attention is not None
    return step.scene.attention


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.6f}"
