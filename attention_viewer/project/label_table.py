"""Labels as CSV, one row a point."""

import csv
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import get_args

import polars as pl
from msgspec.structs import replace

from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, as_cell, replacing
from attention_viewer.project.document import Document, Media, new_id
from attention_viewer.project.media import open_media
from attention_viewer.project.project import Project
from attention_viewer.regions.labels import FrameLabels, LabelSet, Origin, Point
from attention_viewer.sources import DEMO, locate
from attention_viewer.tables import Table, name_key, read_table

SIZE_LIMIT = 50_000_000

_KINDS = {"important": True, "gaze": True, "fixation": True, "saccade": False}


def export_labels(document: Document, path: PathLike) -> None:
    known = document.media_by_id()
    # The byte order mark makes spreadsheets read other scripts rightly.
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8-sig") as file:
        table = csv.writer(file)
        table.writerow(["set", "source", "frame", "x", "y", "kind", "origin", "stroke"])
        for label_set in document.work.label_sets:
            for stored in label_set.frames:
                labels = stored.at_size(known[stored.media].size or stored.size)
                place = as_cell(label_set.name), as_cell(known[labels.media].name), labels.frame
                table.writerows(
                    (*place, p.x, p.y, "important" if p.important else "saccade", p.origin, p.stroke)
                    for p in labels.points
                )


def import_labels(project: Project, path: PathLike, nearby: Mapping[str, str] | None = None) -> int:
    """Add a table's points as one undoable step, and return how many were new. A bad row changes nothing.

    A source's name is looked for in the project, then in `nearby` (locations by name), then beside the table.
    """
    table = read_table(path, _is_header, "source, x, y and kind", SIZE_LIMIT)
    scratch = Project(project.document)
    grouped: dict[tuple[str, str, int], list[tuple[int, Point]]] = {}
    sets = {label_set.name.casefold(): label_set for label_set in project.document.work.label_sets}
    finder = _Finder(scratch, Path(path), nearby or {})
    for line, set_name, source, frame, *fields in _rows(table, project.document.label_set.name).iter_rows():
        media, _ = finder.find(source, frame, line)
        sets.setdefault(set_name.casefold(), LabelSet(new_id(), set_name))
        grouped.setdefault((set_name.casefold(), media.name, max(frame, 0)), []).append(
            (line, Point(*fields))
        )
    changed: dict[str, list[FrameLabels]] = {}
    for (set_name, source, frame), rows in grouped.items():
        label_set = sets[set_name]
        media, size = finder.find(source, frame, rows[0][0])
        for line, point in rows:
            if not (0 <= point.x <= size[0] and 0 <= point.y <= size[1]):
                raise AttentionViewerError(
                    f"{path}, line {line}: ({point.x:g}, {point.y:g}) lies outside {source}, "
                    f"which is {size[0]}×{size[1]}."
                )
        labels = finder.labelled.get((label_set.id, media.id, frame)) or FrameLabels(media.id, frame, size)
        changed.setdefault(set_name, []).append(_merged(labels.at_size(size), [point for _, point in rows]))
    work = before = project.document.work
    for name, frames in changed.items():
        work = work.with_set(sets[name].with_frames(frames))
    project.update(media=scratch.document.media)
    project.edit("Import labels", work)
    return work.amount() - before.amount()


def _is_header(row: list[str]) -> bool:
    return {"source", "x", "y", "kind"} <= set(map(name_key, row))


def _rows(table: Table, default_set: str) -> pl.DataFrame:
    def words(name: str, default: str = "") -> pl.Series:
        column = table.find(name)
        return (
            table.text(column).fill_null(default)
            if column
            else pl.Series([default] * len(table), dtype=pl.String)
        )

    def chosen(name: str, allowed: list[str], default: str = "") -> pl.Series:
        values = words(name, default).str.to_lowercase()
        table.refuse(table.find(name) or name, ~values.is_in(allowed), f"is not one of: {', '.join(allowed)}")
        return values

    def counts(name: str, default: pl.Series) -> pl.Series:
        if not (column := table.find(name)):
            return default
        values = table.numbers(column)
        table.refuse(
            column, (values < 0) | (values >= 2**30) | (values % 1 != 0), "is not a whole number from 0 up"
        )
        return values.cast(pl.Int64).fill_null(default)

    lines = table.lines.cast(pl.Int64)
    columns = [
        lines,
        words("set", default_set),
        words("source"),
        counts("frame", lines * 0 - 1),
        *(table.numbers(table.find(name) or name, required=True) for name in "xy"),
        chosen("kind", list(_KINDS)).replace_strict(_KINDS, return_dtype=pl.Boolean),
        chosen("origin", list(get_args(Origin)), "click"),
        counts("stroke", pl.int_range(len(table), eager=True)),
    ]
    return pl.DataFrame({str(number): column for number, column in enumerate(columns)})


def _merged(labels: FrameLabels, points: list[Point]) -> FrameLabels:
    """Points that the frame has already are not added again."""
    present = Counter((point.x, point.y, point.important) for point in labels.points)
    first_stroke, fresh = labels.next_stroke(), []
    for point in points:
        present[point.x, point.y, point.important] -= 1
        if present[point.x, point.y, point.important] < 0:
            fresh.append(replace(point, stroke=first_stroke + point.stroke))
    return labels.adding(sorted(fresh, key=lambda point: point.stroke))


class _Finder:
    """Turns a table's source names into media and sizes."""

    def __init__(self, project: Project, table: Path, nearby: Mapping[str, str]) -> None:
        self._project, self._table, self._nearby = project, table, nearby
        self.labelled = {
            (label_set.id, *labels.key): labels
            for label_set in project.document.work.label_sets
            for labels in label_set.frames
        }
        self._sizes = {labels.key: labels.size for labels in self.labelled.values()}
        self._media = {media.name: media for media in project.document.media}
        self._shapes: dict[str, tuple[int, Size]] = {}

    def find(self, name: str, frame: int, line: int) -> tuple[Media, Size]:
        try:
            media = self._media.get(name) or self._media.setdefault(name, self._register(name))
            if size := self._sizes.get((media.id, frame)):
                return media, size
            length, size = self._shape(media)
        except AttentionViewerError as error:
            raise AttentionViewerError(f"{self._table}, line {line}: {error}") from error
        if frame >= length or (frame < 0 and length > 1):
            raise AttentionViewerError(
                f"{self._table}, line {line}: {name} needs a frame from 0 to {length - 1}."
            )
        return media, size

    def _register(self, name: str) -> Media:
        alike = {media for known, media in self._media.items() if known.casefold() == name.casefold()}
        if len(alike) == 1:
            return alike.pop()
        parts = PureWindowsPath(name)
        candidates = [self._table.parent / parts.name]
        if not parts.anchor:
            candidates.insert(0, self._table.parent / name)
        beside = map(locate, filter(os.path.isfile, candidates))
        location = self._nearby.get(name) or next(beside, DEMO if name.lower() == DEMO else None)
        if location is None:
            raise AttentionViewerError(f"{name!r} is not in the project, nor open, nor beside the table.")
        media = self._project.media_for(location, parts.name)
        self._media[media.name] = media
        return media

    def _shape(self, media: Media) -> tuple[int, Size]:
        if media.id not in self._shapes:
            with open_media(media) as source:
                self._shapes[media.id] = len(source), source.size
        return self._shapes[media.id]
