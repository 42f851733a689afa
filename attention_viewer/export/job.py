"""One export: which files it writes, and the pass that feeds them all."""

import csv
import json
import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from attention_viewer import __version__
from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.sweep import Sweep
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export import summaries, tables
from attention_viewer.export.options import Exported, ExportOptions, provenance
from attention_viewer.export.output import Output
from attention_viewer.export.staging import Protected, Staging, unique_name
from attention_viewer.files import from_cell, read_bytes
from attention_viewer.parallel import Progress
from attention_viewer.render.look import Look
from attention_viewer.sources import Source

_ABOUT = "about.json"
_ABOUT_VERSION = 2
_OUR_NAMES = re.compile(
    r"heatmap\.png|heatmaps/[^/\\]+\.jpg|(frames|areas|area_frames|scanpaths)\.csv|density\.npy"
    r"|overlay\.(mp4|gif)|report\.html"
)


class Job:
    """The files take their final names when its `with` block ends without an error."""

    def __init__(
        self,
        source: Source,
        inputs: Inputs,
        look: Look,
        options: ExportOptions,
        protected: Protected | None = None,
    ) -> None:
        if not (source.is_still or options.video or options.gif or options.report):
            inputs = replace(inputs, show_regions=False)  # No picture would show them.
        self._sweep = Sweep(source, inputs, options.start, options.stop, options.seed, options.seconds)
        self._look, self._options = look, options
        self._is_album = source.is_still and len(self._sweep.frames) > 1
        self._about: tuple[Path, Path] | None = None
        self._staging = Staging([Protected.of(source), protected or Protected()], options.overwrite)
        self._outputs: list[Output] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._staging.__exit__(*exception)

    def add_folder(self, folder: Path) -> None:
        sweep, look, options = self._sweep, self._look, self._options
        self._staging.folder(folder)

        def file(name: str) -> Path:
            return self._staging.file(folder / name)

        if self._is_album:
            self._add(summaries.ContactSheet(file("heatmap.png"), look))
            self._add(summaries.PhotoHeatmaps(folder / "heatmaps", look, self._staging))
        else:
            self._add(summaries.Heatmap(file("heatmap.png"), look))
        self._add(tables.FrameTable(file("frames.csv"), sweep))
        if self._has_areas():
            self._add(tables.AreaTable(file("areas.csv"), sweep))
            if not sweep.source.is_still:
                self._add(tables.AreaFrameTable(file("area_frames.csv"), sweep))
        if options.density:
            self._add(tables.DensityArray(file("density.npy")))
        if options.scanpaths:
            self._add(tables.ScanpathTable(file("scanpaths.csv"), sweep))
        self.add_presentations(lambda name: folder / name)
        self._about = folder, file(_ABOUT)
        self._staging.supersede(folder, _earlier_files(folder))

    def add_presentations(self, path_for: Callable[[str], Path]) -> None:
        """The video, the GIF and the report, as far as they are asked for."""
        sweep, look, options, file = self._sweep, self._look, self._options, self._staging.file
        if options.video or options.gif:
            from attention_viewer.export.movies import Gif, Mp4

            if options.video:
                self._add(Mp4(file(path_for("overlay.mp4")), sweep, look))
            if options.gif:
                self._add(Gif(file(path_for("overlay.gif")), sweep, look))
        if options.report:
            from attention_viewer.export.report import AlbumReport, Report

            self._add((AlbumReport if self._is_album else Report)(file(path_for("report.html")), sweep, look))

    def run(self, progress: Progress) -> Exported:
        source, finals = self._sweep.source, 0
        every_tick = any(output.takes_ticks for output in self._outputs)
        totals = summaries.Summaries(self._sweep, self._outputs)
        with closing(self._sweep.moments(every_tick)) as moments:
            for moment in moments:
                progress(min(moment.done, 1.0))
                finals += moment.is_final
                for output in self._outputs:
                    if moment.is_final or output.takes_ticks:
                        output.add(moment)
                totals.add(moment)
        totals.finish()
        for output in self._outputs:
            output.finish()
            output.close()  # A full disk may show only now, and no file has its final name yet.
        if self._about:
            self._write_about(*self._about)
        progress(1.0)
        skipped = 0 if source.is_live else len(self._sweep.frames) - finals
        return Exported(self._staging.files, list(source.problems), skipped)

    def _add(self, output: Output) -> None:
        self._outputs.append(output)
        self._staging.callback(output.close)

    def _has_areas(self) -> bool:
        source, areas = self._sweep.source, self._sweep.inputs.areas
        indices = self._sweep.frames if source.is_still else [0]
        return any(areas.get(source.ref(index).stimulus) for index in indices)

    def _write_about(self, folder: Path, path: Path) -> None:
        files = [file.relative_to(folder).as_posix() for file in self._staging.files if file.name != _ABOUT]
        source, inputs = self._sweep.source, self._sweep.inputs
        about = {
            "version": _ABOUT_VERSION,
            "program": f"Attention Viewer {__version__}",
            "note": provenance(inputs.top_down),
            "source": source.name,
            "files": files,
            "seed": self._sweep.seed,
            "settings": msgspec.structs.asdict(inputs.settings) | {"top_down": inputs.top_down},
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
