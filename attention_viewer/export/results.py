"""One export: which files it writes, and the pass that feeds them all."""

import csv
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from attention_viewer import __version__
from attention_viewer.areas.figures import MeasuredAreas
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.output import GIF_SECONDS, Exported, ExportOptions, Output, provenance
from attention_viewer.export.pictures import ContactSheet, Heatmap, PhotoHeatmaps
from attention_viewer.export.staging import Protected, Staging, unique_name
from attention_viewer.export.tables import AreaFrameTable, AreaTable, DensityArray, FrameTable, ScanpathTable
from attention_viewer.files import PathLike, from_cell, read_bytes
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.pipeline.passes import Pass
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.pipeline.summary import Summariser, Summary
from attention_viewer.render.style import Style
from attention_viewer.sources import Source

_ABOUT = "about.json"
_ABOUT_VERSION = 2
_OUR_NAMES = re.compile(
    r"heatmap\.png|heatmaps/[^/\\]+\.jpg|(frames|areas|area_frames|scanpaths)\.csv|density\.npy"
    r"|overlay\.(mp4|gif)|report\.html"
)


class Export:
    """The files take their final names when its `with` block ends without an error."""

    def __init__(
        self,
        source: Source,
        inputs: Inputs,
        style: Style,
        options: ExportOptions,
        protected: Protected | None = None,
    ) -> None:
        is_still = source.is_still
        if not (is_still or options.video or options.gif or options.report):
            inputs = replace(inputs, show_regions=False)  # No picture would show them.
        self._run = Pass(source, inputs, options.start, options.stop, options.seed, options.seconds)
        self._style, self._options = style, options
        self._is_album = is_still and len(self._run.frames) > 1
        self._about: tuple[Path, Path] | None = None
        self._staging = Staging([Protected.of(source), protected or Protected()], options.overwrite)
        self._outputs: list[Output] = []
        self._areas: dict[str, MeasuredAreas] = {}
        self._summaries = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._staging.__exit__(*exception)

    def add_folder(self, folder: Path) -> None:
        run, style, options = self._run, self._style, self._options
        self._staging.folder(folder)

        def file(name: str) -> Path:
            return self._staging.file(folder / name)

        if self._is_album:
            self._add(ContactSheet(file("heatmap.png"), style))
            self._add(PhotoHeatmaps(folder / "heatmaps", style, self._staging))
        else:
            self._add(Heatmap(file("heatmap.png"), style))
        self._add(FrameTable(file("frames.csv"), run))
        if self._has_areas():
            self._add(AreaTable(file("areas.csv"), run))
            if not run.source.is_still:
                self._add(AreaFrameTable(file("area_frames.csv"), run))
        if options.density:
            self._add(DensityArray(file("density.npy")))
        if options.scanpaths:
            self._add(ScanpathTable(file("scanpaths.csv"), run))
        self.add_presentations(lambda name: folder / name)
        self._about = folder, file(_ABOUT)
        self._staging.supersede(folder, _earlier_files(folder))

    def add_presentations(self, path_for: Callable[[str], Path]) -> None:
        """The video, the GIF and the report, as far as they are asked for."""
        run, style, options, file = self._run, self._style, self._options, self._staging.file
        if options.video or options.gif:
            from attention_viewer.export.movies import Gif, Mp4

            if options.video:
                self._add(Mp4(file(path_for("overlay.mp4")), run, style))
            if options.gif:
                self._add(Gif(file(path_for("overlay.gif")), run, style))
        if options.report:
            from attention_viewer.export.report import AlbumReport, Report

            self._add((AlbumReport if self._is_album else Report)(file(path_for("report.html")), run, style))

    def run(self, progress: Progress) -> Exported:
        source, outputs = self._run.source, self._outputs
        self._run.run([*outputs, Summariser(self._run, self._add_summary)], progress)
        for output in outputs:
            output.close()  # A full disk may show only now, and no file has its final name yet.
        if self._about:
            self._write_about(*self._about)
        progress(1.0)
        files = self._staging.files
        skipped = len(self._run.frames) - self._summaries if self._is_album else 0
        return Exported(
            self._about[0] if self._about else files[0].parent,
            files,
            self._areas,
            list(source.problems),
            skipped,
        )

    def _add_summary(self, summary: Summary) -> None:
        self._summaries += 1
        if summary.areas:
            self._areas[summary.name] = MeasuredAreas(summary.areas)
        for output in self._outputs:
            output.add_summary(summary)

    def _add(self, output: Output) -> None:
        self._outputs.append(output)
        self._staging.callback(output.close)

    def _has_areas(self) -> bool:
        source, inputs = self._run.source, self._run.inputs
        indices = range(1) if source.is_live else self._run.frames if self._is_album else self._run.frames[:1]
        return any(inputs.areas_on(source.ref(index).stimulus) for index in indices)

    def _write_about(self, folder: Path, path: Path) -> None:
        files = [file.relative_to(folder).as_posix() for file in self._staging.files if file.name != _ABOUT]
        source, inputs = self._run.source, self._run.inputs
        about = {
            "version": _ABOUT_VERSION,
            "program": f"Attention Viewer {__version__}",
            "note": provenance(inputs.top_down),
            "source": source.name,
            "files": files,
            "seed": self._run.seed,
            "quick": inputs.quick,
            "settings": inputs.settings.as_plain()
            | {"saliency": inputs.settings.front_end.name, "top_down": inputs.top_down},
        }
        path.write_text(json.dumps(about, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


class _About(msgspec.Struct):
    version: int
    files: list[str]


def _earlier_files(folder: Path) -> list[str]:
    """What the run before wrote here, as far as the names are ones that we give."""
    try:
        about = msgspec.json.decode(read_bytes(folder / _ABOUT, 100_000_000), type=_About)
    except (AttentionViewerError, ValueError, msgspec.MsgspecError):
        return []
    # Version 1 did not list the photos' heatmaps, but its table names the photos.
    if about.version == 1 and (folder / "heatmaps").is_dir():
        with (
            suppress(OSError, KeyError, ValueError, TypeError, csv.Error),
            (folder / "frames.csv").open(encoding="utf-8") as table,
        ):
            taken: set[str] = set()
            stems = (Path(from_cell(row["name"])).stem for row in csv.DictReader(table))
            about.files += [f"heatmaps/{unique_name(stem, taken)}.jpg" for stem in stems]
    return [name for name in about.files if _OUR_NAMES.fullmatch(name)]


_DEFAULTS = ExportOptions()
_STYLE = Style()


def export_source(
    source: Source,
    inputs: Inputs,
    style: Style,
    folder: PathLike,
    options: ExportOptions = _DEFAULTS,
    progress: Progress = no_progress,
    protected: Protected | None = None,
) -> Exported:
    """Write heatmap.png, frames.csv and whatever else `options` ask for into `folder`, in one pass.

    `protected` names other sources, besides this one, that must not be overwritten.
    """
    with Export(source, inputs, style, options, protected) as export:
        export.add_folder(Path(folder))
        return export.run(progress)


def export_file(
    source: Source,
    inputs: Inputs,
    style: Style,
    path: PathLike,
    options: ExportOptions,
    progress: Progress = no_progress,
) -> Exported:
    """Write the one video, GIF or report that `options` ask for. A file at `path` is replaced."""
    if options.gif:
        options = replace(options, seconds=min(options.seconds or GIF_SECONDS, GIF_SECONDS))
    with Export(source, inputs, style, replace(options, overwrite=True)) as export:
        export.add_presentations(lambda name: Path(path))
        return export.run(progress)


def export_comparison(a: Summary, b: Summary, path: PathLike, style: Style = _STYLE) -> None:
    """An HTML report of two sources side by side, on one colour scale."""
    from attention_viewer.export.report import comparison_page

    with Staging([Protected([a.scene.location, b.scene.location])], overwrite=True) as staging:
        staging.file(Path(path)).write_bytes(comparison_page(a, b, style))
