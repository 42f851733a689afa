"""The table that ranks segmented images."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from attention_viewer.export.segment_files import (
    PICTURES,
)
from attention_viewer.files import as_cell, from_cell

TABLE = "ranking.csv"


@dataclass(frozen=True)
class Match:
    source: str
    name: str
    frame: int
    time: float | None
    score: float
    area_share: float
    objects: int
    files: dict[str, str]
    """The map, the mask and the cut-out that were asked for, relative to the results' folder."""


def earlier_files(table: Path) -> list[str]:
    try:
        with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            cells = [(row.get(kind) or "", kind) for row in csv.DictReader(file) for kind in PICTURES]
    except (OSError, csv.Error):
        return []
    return [from_cell(cell) for cell, kind in cells if cell.endswith(f"-{kind}.png")]


def write_table(matches: Sequence[Match], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            ["rank", "source", "name", "frame", "time", "score", "area_share", "objects", *PICTURES]
        )
        for rank, match in enumerate(matches, 1):
            time = "" if match.time is None else f"{match.time:.6f}"
            where = [as_cell(match.source), as_cell(match.name), match.frame, time]
            measures = [f"{match.score:.6f}", f"{match.area_share:.6f}", match.objects]
            table.writerow(
                [rank, *where, *measures, *(as_cell(match.files.get(kind, "")) for kind in PICTURES)]
            )
