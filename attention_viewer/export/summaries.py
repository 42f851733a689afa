"""The files that need a whole clip's or photo's totals: heatmaps, the areas' table and the report."""

import math
from pathlib import Path

import numpy as np

from attention_viewer.analysis.summary import Summary
from attention_viewer.analysis.sweep import Moment, Sweep
from attention_viewer.analysis.totals import Summariser
from attention_viewer.arrays import Array, fitted, size_of
from attention_viewer.export.options import provenance, provenance_of
from attention_viewer.export.output import Output
from attention_viewer.export.pictures import encode_jpeg, labelled_png, size_within, summed_look
from attention_viewer.export.staging import Staging, unique_name
from attention_viewer.render.look import Look
from attention_viewer.render.overlay import render, shows_recorded_gaze
from attention_viewer.render.surface import View

_PHOTO_SIDE = 1920
_TILE = (480, 360)
_MOST_TILES = 36
_GAP = 8
_PAPER = 24


class Summaries:
    """Totals the clip, or each photo, and hands the result on."""

    def __init__(self, sweep: Sweep, receivers: list[Output]) -> None:
        self._sweep, self._receivers = sweep, receivers
        self._summariser = Summariser(sweep)

    def add(self, moment: Moment) -> None:
        self._summariser.add(moment)
        if self._sweep.source.is_still and moment.is_final:
            self._hand_on()

    def finish(self) -> None:
        if not self._sweep.source.is_still:
            self._hand_on()

    def _hand_on(self) -> None:
        summary, self._summariser = self._summariser.summary(), Summariser(self._sweep)
        for receiver in self._receivers:
            receiver.add_summary(summary)


class Heatmap(Output):
    def __init__(self, path: Path, look: Look) -> None:
        self._path, self._look = path, summed_look(look)

    def add_summary(self, summary: Summary) -> None:
        self._path.write_bytes(
            labelled_png(render(summary.scene, self._look), provenance_of(summary.scene, self._look))
        )


class PhotoHeatmaps(Output):
    def __init__(self, folder: Path, look: Look, staging: Staging) -> None:
        self._folder, self._look, self._staging = folder, summed_look(look), staging
        self._taken: set[str] = set()
        staging.folder(folder)

    def add_summary(self, summary: Summary) -> None:
        picture = render(summary.scene, self._look, View(size_within(summary.scene, _PHOTO_SIDE)))
        name = unique_name(Path(summary.name).stem, self._taken)
        self._staging.file(self._folder / f"{name}.jpg").write_bytes(encode_jpeg(picture, 92))


class ContactSheet(Output):
    """A folder's first photos on one picture."""

    def __init__(self, path: Path, look: Look) -> None:
        self._path, self._look = path, summed_look(look)
        self._tiles: list[Array] = []
        self._recorded, self._top_down = False, 0.0

    def add_summary(self, summary: Summary) -> None:
        self._top_down = summary.top_down
        self._recorded |= shows_recorded_gaze(summary.scene, self._look)
        if len(self._tiles) < _MOST_TILES:
            size = fitted(size_of(summary.scene.frame.image), _TILE)
            self._tiles.append(render(summary.scene, self._look, View(size)))

    def finish(self) -> None:
        columns = math.ceil(math.sqrt(len(self._tiles)))
        rows = math.ceil(len(self._tiles) / columns)
        across, down = np.max([size_of(tile) for tile in self._tiles], axis=0) + _GAP
        sheet = np.full((rows * down + _GAP, columns * across + _GAP, 3), _PAPER, np.uint8)
        for number, tile in enumerate(self._tiles):
            (row, column), (width, height) = divmod(number, columns), size_of(tile)
            left, top = (
                column * across + (across + _GAP - width) // 2,
                row * down + (down + _GAP - height) // 2,
            )
            sheet[top : top + height, left : left + width] = tile
        self._path.write_bytes(labelled_png(sheet, provenance(self._top_down, self._recorded)))
