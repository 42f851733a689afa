"""Everything that can be exported. The model and the encoders load only when an export starts."""

from dataclasses import replace
from pathlib import Path

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.summary import Summary
from attention_viewer.export.options import GIF_SECONDS, Exported, ExportOptions
from attention_viewer.export.pictures import save_snapshot
from attention_viewer.export.staging import Protected, Staging
from attention_viewer.files import PathLike
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.render.look import Look
from attention_viewer.sources import Source

__all__ = [
    "ExportOptions", "Exported", "export_comparison", "export_gif", "export_report", "export_source",
    "export_video", "save_snapshot",
]  # fmt: skip

_DEFAULTS = ExportOptions()
_LOOK = Look()


def export_source(
    source: Source,
    inputs: Inputs,
    look: Look,
    folder: PathLike,
    options: ExportOptions = _DEFAULTS,
    progress: Progress = no_progress,
    protected: Protected | None = None,
) -> Exported:
    """Write heatmap.png, frames.csv and whatever else `options` ask for into `folder`, in one pass.

    `protected` names other sources, besides this one, that must not be overwritten.
    """
    from attention_viewer.export.job import Job

    with Job(source, inputs, look, options, protected) as job:
        job.add_folder(Path(folder))
        return job.run(progress)


def export_video(
    source: Source,
    inputs: Inputs,
    look: Look,
    path: PathLike,
    options: ExportOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> Exported:
    """Of `options`, only the range and the seed count. A file at `path` is replaced."""
    return _export_one(source, inputs, look, path, _only(options, video=True), progress)


def export_gif(
    source: Source,
    inputs: Inputs,
    look: Look,
    path: PathLike,
    options: ExportOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> Exported:
    """Like `export_video`, for the first seconds of the range."""
    options = replace(_only(options, gif=True), seconds=min(options.seconds or GIF_SECONDS, GIF_SECONDS))
    return _export_one(source, inputs, look, path, options, progress)


def export_report(
    source: Source,
    inputs: Inputs,
    look: Look,
    path: PathLike,
    options: ExportOptions = _DEFAULTS,
    progress: Progress = no_progress,
) -> Exported:
    """Like `export_video`, for the HTML report."""
    return _export_one(source, inputs, look, path, _only(options, report=True), progress)


def export_comparison(a: Summary, b: Summary, path: PathLike, look: Look = _LOOK) -> None:
    """An HTML report of two sources side by side, on one colour scale."""
    from attention_viewer.export.report import comparison_page

    with Staging([Protected([a.scene.location, b.scene.location])], overwrite=True) as staging:
        staging.file(Path(path)).write_bytes(comparison_page(a, b, look))


def _only(
    options: ExportOptions, video: bool = False, gif: bool = False, report: bool = False
) -> ExportOptions:
    return replace(options, video=video, gif=gif, report=report, overwrite=True)


def _export_one(
    source: Source, inputs: Inputs, look: Look, path: PathLike, options: ExportOptions, progress: Progress
) -> Exported:
    from attention_viewer.export.job import Job

    with Job(source, inputs, look, options) as job:
        job.add_presentations(lambda name: Path(path))
        return job.run(progress)
