"""One export: which files it writes, and the pass that feeds them all."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from attention_viewer import __version__
from attention_viewer.analysis.inputs import Inputs
from attention_viewer.analysis.sweep import Sweep
from attention_viewer.analysis.totals import public_name
from attention_viewer.export import summaries, tables
from attention_viewer.export.options import Exported, ExportOptions, provenance
from attention_viewer.export.output import Output
from attention_viewer.export.staging import Protected, Staging
from attention_viewer.progress import Progress
from attention_viewer.render.look import Look
from attention_viewer.sources import Source, locate
from attention_viewer.sources.photos import Photos

_ABOUT_VERSION = 1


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
        own = Protected([source.location, *map(locate, source.paths if isinstance(source, Photos) else [])])
        self._staging = Staging([own, protected or Protected()], options.overwrite)
        self._outputs: list[Output] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._staging.__exit__(*exception)  # type: ignore[arg-type]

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
        written = [path.name for path in self._staging.files]
        file("about.json").write_text(self._about(written), encoding="utf-8")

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
        progress(1.0)
        skipped = 0 if source.is_live else len(self._sweep.frames) - finals
        return Exported(self._staging.files, list(source.problems), skipped)

    def _add(self, output: Output) -> None:
        self._outputs.append(output)
        self._staging.callback(output.close)

    def _has_areas(self) -> bool:
        source, areas = self._sweep.source, self._sweep.inputs.areas
        indices = self._sweep.frames if source.is_still else [0]
        return any(areas.get(source.location_of(index)) for index in indices)

    def _about(self, files: list[str]) -> str:
        source, inputs = self._sweep.source, self._sweep.inputs
        about = {
            "version": _ABOUT_VERSION,
            "program": f"Attention Viewer {__version__}",
            "note": provenance(inputs.top_down),
            "source": public_name(source.location, source.name),
            "files": files,
            "seed": self._sweep.seed,
            "settings": msgspec.structs.asdict(inputs.settings) | {"top_down": inputs.top_down},
        }
        return json.dumps(about, indent=2, ensure_ascii=False) + "\n"
