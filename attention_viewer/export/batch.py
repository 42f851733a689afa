"""`analyze`: exporting many sources side by side. One that fails does not stop the others."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

from attention_viewer.areas.shapes import Area, checked_areas
from attention_viewer.errors import AttentionViewerError, Cancelled, public
from attention_viewer.export.output import Exported, ExportOptions
from attention_viewer.export.planner import Task, checked_span, frames_in, plan
from attention_viewer.export.results import export_source
from attention_viewer.export.staging import Protected, unique_name
from attention_viewer.files import PathLike
from attention_viewer.parallel import Progress, in_parallel, no_progress
from attention_viewer.project.inputs import chosen_settings
from attention_viewer.regions import RegionClassifier
from attention_viewer.regions.sets import alone
from attention_viewer.render.style import REGION_LAYERS, checked_style
from attention_viewer.saliency.custom import MapFunction
from attention_viewer.saliency.front_end import StillKind, checked_kind
from attention_viewer.settings import Settings, checked_settings
from attention_viewer.sources import Source, kind_of


@dataclass
class Analysis:
    """What `analyze` wrote. It is a sequence of each source's `Exported`.

    Attributes:
        results: For each source that was finished: its `folder`, `files`, `areas` and `problems`.
        notes: What folders left out, and which sources' folders had to be numbered.
    """

    results: list[Exported] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Exported]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Exported:
        return self.results[index]

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(note)}</p>" for note in self.notes]
        for result in self.results:
            names = ", ".join(path.name for path in result.files if path.parent == result.folder)
            parts.append(f"<p><b>{escape(str(result.folder))}</b>: {escape(names)}</p>")
            parts += [f"<p>{escape(problem)}</p>" for problem in result.problems]
            parts += [f"<p>{escape(name)}</p>{areas._repr_html_()}" for name, areas in result.areas.items()]
        return "".join(parts)


class AnalysisFailed(AttentionViewerError):
    """Some sources or photos could not be analysed. `analysis` holds what was written all the same."""

    def __init__(self, failures: Sequence[str], analysis: Analysis) -> None:
        heading = ["Not everything could be analysed:"] if analysis.results or len(failures) > 1 else []
        super().__init__("\n  ".join([*heading, *failures]))
        self.analysis = analysis


@public
def analyze(
    sources: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    density: bool = False,
    video: bool = False,
    gif: bool = False,
    report: bool = False,
    scanpaths: bool = False,
    areas: Iterable[Area] = (),
    start: float | None = None,
    end: float | None = None,
    duration: float | None = None,
    viewing_time: float | None = None,
    kind: StillKind = "auto",
    quick: bool = False,
    sequence_fps: float | None = None,
    backdrop: str | None = None,
    layers: Iterable[str] | str | None = None,
    settings: Settings | PathLike | None = None,
    saliency: PathLike | None = None,
    front_end: MapFunction | None = None,
    classifier: RegionClassifier | PathLike | None = None,
    top_down: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Analysis:
    """Do what `attention-viewer analyze` does: write each source's results to `out/<its name>/`.

    Args:
        sources: Videos, photos, folders, projects, stream URLs, "camera:0" or "demo": one, or several.
        out: The folder for the results. Each source always gets heatmap.png, frames.csv and about.json.
        density, video, gif, report, scanpaths: Add density.npy, overlay.mp4, overlay.gif, report.html and
            scanpaths.csv.
        areas: Measured on every clip and photo, in its pixels, beside a project's own areas.
        start, end, duration: Seconds that limit each clip, in place of a project's marked range.
        viewing_time: The seconds for which a photo is viewed, in place of the setting of that name.
        kind, quick: As for `AttentionModel.still`, for every still.
        sequence_fps, backdrop: As for `open_source`.
        layers: The names of the layers to draw.
        settings: `Settings` or a settings file, in place of the defaults or a project's.
        saliency: A front end's name, or an ONNX file.
        front_end: Your own saliency function, as for `AttentionModel`. Several threads may call it at once.
        classifier: A `RegionClassifier` or its file. Its regions are outlined.
        top_down: How strongly those regions draw attention, 0 to 1.
        seed: Decides the simulated viewers' random choices.
        overwrite: Whether an earlier run's results may be replaced.
        progress: Called with the share done. If it raises `Cancelled`, finished sources stay.

    Raises:
        AnalysisFailed: If a source or a photo cannot be read or written. The others are finished first.
        AttentionViewerError: For a wrong option, before anything is written.

    Example:
        >>> analysis = analyze("demo", "results", end=1, report=True, overwrite=True)
        >>> sorted(path.name for path in analysis[0].files)
        ['about.json', 'frames.csv', 'heatmap.png', 'report.html']
    """
    names, kind = _names(sources), checked_kind(kind)
    span, common = checked_span(start, end, duration), checked_areas(areas)
    if (span is None or span[1] == math.inf) and any(kind_of(name).is_device for name in names):
        raise AttentionViewerError("A camera never ends. Say how long to watch it, with --duration.")
    model = RegionClassifier.load(classifier) if isinstance(classifier, str | os.PathLike) else classifier

    def chosen(task: Task) -> Task:
        """The task with the options in place of its project's, or the default, choices."""
        inputs, style = task.inputs, task.style
        used = checked_settings(chosen_settings(settings, saliency, task.project, not front_end), front_end)
        if top_down is not None:
            used = used.replace(top_down=top_down)
        if viewing_time is not None:
            used = used.replace(viewing_time=viewing_time)
        if model:
            inputs = replace(inputs, sets=alone(model), active=0)
        if top_down and not inputs.classifier:
            raise AttentionViewerError(
                "--top-down needs --classifier, or a project with a trained classifier."
            )
        if layers is not None:
            style = checked_style(layers, style.colour_map, style.opacity)
        inputs = replace(
            inputs,
            settings=used,
            show_regions=bool(style.layers & REGION_LAYERS),
            common_areas=common,
            common_kind=kind,
            quick=quick,
        )
        return replace(task, inputs=inputs, style=style, span=span or task.span)

    found, taken = plan(names, sequence_fps, backdrop), set[str]()
    jobs = [(chosen(task), Path(out, unique_name(task.stem, taken))) for task in found.tasks]
    options = ExportOptions(density, video, gif, report, scanpaths, seed=seed, overwrite=overwrite)
    protected, analysis, failures = found.protected, Analysis(notes=found.notes), found.failures
    outcomes = in_parallel(lambda job, part: _export(*job, options, part, protected), jobs, progress)
    for (task, folder), outcome in zip(jobs, outcomes, strict=True):
        if isinstance(outcome, str):
            failures.append(outcome)
            continue
        analysis.results.append(outcome)
        failures += outcome.problems if outcome.skipped else []
        if folder.name != task.stem:
            analysis.notes.append(f"The results for {task.name} are in {folder}.")
    if failures:
        raise AnalysisFailed(failures, analysis)
    return analysis


def _names(sources: PathLike | Iterable[PathLike]) -> list[str]:
    many = (
        [sources]
        if isinstance(sources, str | os.PathLike)
        or not isinstance(sources, Iterable)
        or isinstance(sources, Source)
        else list(sources)
    )
    if not many or not all(isinstance(each, str | os.PathLike) for each in many):
        raise AttentionViewerError(
            'analyze() takes paths, URLs or names, such as "clip.mp4": one, or a list.'
        )
    return [os.fspath(each) for each in many]


def _export(
    task: Task, folder: Path, options: ExportOptions, progress: Progress, protected: Protected
) -> Exported | str:
    """The result, or why there is none."""
    try:
        with task.open() as source:
            if not source.is_live:
                frames = frames_in(source, task.span)
                options = replace(options, start=frames.start, stop=frames.stop)
            elif task.span[0]:
                raise AttentionViewerError(f"{source.name} is live, so it cannot start later than now.")
            elif task.span[1] < math.inf:
                options = replace(options, seconds=task.span[1])
            return export_source(source, task.inputs, task.style, folder, options, progress, protected)
    except Cancelled:
        raise
    except AttentionViewerError as error:
        return str(error)
    except Exception as error:  # A night's batch must not be lost to one odd file.
        return f"{task.location} failed unexpectedly: {error!r}"
