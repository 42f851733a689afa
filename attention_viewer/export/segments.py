"""A trained classifier's map, mask and cut-out for many images, and a table that ranks them."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.export.staging import unique_name
from attention_viewer.files import PathLike, as_cell, replacing
from attention_viewer.progress import Progress, no_progress
from attention_viewer.regions import RegionClassifier, cut_out, find_objects, match_score
from attention_viewer.regions.objects import at_size
from attention_viewer.sources import is_camera, is_stream, list_photos, open_source, redacted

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


@dataclass(frozen=True)
class _Job:
    location: PathLike
    stems: list[Path]
    """How each frame's files begin."""


def export_segments(
    classifier: RegionClassifier,
    locations: Sequence[PathLike],
    folder: Path,
    threshold: float = 0.5,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Segments:
    """Segment photos, folders of photos and videos. What cannot be read is passed over and reported."""
    result = Segments()
    jobs = _plan(locations, result.problems)
    _check_targets(jobs, folder, overwrite)
    total = sum(len(job.stems) for job in jobs)
    for job in jobs:
        with open_source(job.location) as source:
            for frame in source:
                progress(len(result.matches) / total)
                files = _files(job.stems[frame.index])
                measures = _segment(classifier, frame.image, threshold, [folder / file for file in files])
                name, time = frame.name or source.name, None if source.is_still else frame.time
                result.matches.append(Match(str(job.location), name, frame.index, time, *measures, files))
            result.problems += source.problems
    if not result.matches:
        raise AttentionViewerError(" ".join(result.problems) or "There is nothing to segment.")
    result.matches.sort(key=lambda match: -match.score)
    _write_table(result.matches, folder / TABLE)
    progress(1)
    return result


def _plan(locations: Sequence[PathLike], problems: list[str]) -> list[_Job]:
    jobs, taken = [], {TABLE}
    for location in dict.fromkeys(locations):
        try:
            jobs.append(_job(location, taken))
        except AttentionViewerError as error:
            problems.append(str(error))
    return jobs


def _job(location: PathLike, taken: set[str]) -> _Job:
    if is_camera(str(location)) or is_stream(str(location)):
        raise AttentionViewerError(f"{redacted(str(location))} is live. Record it to a file first.")
    with open_source(location) as source:
        if Path(location).is_dir():
            inside: set[str] = set()
            names = [unique_name(photo.stem, inside) for photo in list_photos(location)]
            parent = Path(unique_name(source.name, taken))
            return _Job(location, [parent / name for name in names])
        stem = Path(unique_name(Path(source.name).stem, taken))
        if source.is_still:
            return _Job(location, [stem])
        return _Job(location, [stem / f"{index:06d}" for index in range(len(source))])


def _files(stem: Path) -> tuple[Path, ...]:
    return tuple(stem.with_name(f"{stem.name}-{kind}.png") for kind in _KINDS)


def _check_targets(jobs: Sequence[_Job], folder: Path, overwrite: bool) -> None:
    """Refuse before anything is written."""
    targets = [
        folder / TABLE,
        *(folder / file for job in jobs for stem in job.stems for file in _files(stem)),
    ]
    inputs = {Path(job.location).resolve() for job in jobs}
    try:
        existing = [target for target in targets if target.exists()]
    except OSError as error:
        raise AttentionViewerError(f"Cannot write to {folder}: {error.strerror}.") from error
    for path in {target.parent for target in targets[1:]}.union(existing):
        if path.resolve() in inputs:
            raise AttentionViewerError(
                f"The results would mix with the source {path}. Choose another folder."
            )
    if existing and not overwrite:
        raise AttentionViewerError(f"{existing[0]} exists already. Add --overwrite to replace it.")


def _segment(
    classifier: RegionClassifier, image: Image, threshold: float, paths: Sequence[Path]
) -> tuple[float, float, int]:
    """Write one image's pictures. Returns its score, the share in its mask and its number of objects."""
    probability = classifier.probability_map(image)
    full = at_size(probability, size_of(image))
    mask = full > threshold
    pictures = (
        cv2.convertScaleAbs(full, alpha=255),
        mask * np.uint8(255),
        cv2.cvtColor(cut_out(image, full, threshold), cv2.COLOR_RGBA2BGRA),
    )
    for picture, path in zip(pictures, paths, strict=True):
        _write_png(picture, path)
    objects = find_objects(probability, threshold, size_of(image))
    return match_score(probability), np.count_nonzero(mask) / mask.size, len(objects)


def _write_png(picture: Array, path: Path) -> None:
    with replacing(path) as temporary:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(cv2.imencode(".png", picture)[1].tobytes())


def _write_table(matches: Sequence[Match], path: Path) -> None:
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(["rank", "source", "name", "frame", "time", "score", "area_share", "objects", *_KINDS])
        for rank, match in enumerate(matches, 1):
            time = "" if match.time is None else f"{match.time:.6f}"
            where = [as_cell(match.source), as_cell(match.name), match.frame, time]
            measures = [f"{match.score:.6f}", f"{match.area_share:.6f}", match.objects]
            table.writerow([rank, *where, *measures, *(as_cell(name.as_posix()) for name in match.files)])
