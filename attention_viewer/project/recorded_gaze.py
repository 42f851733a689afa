"""Recorded gaze in a project: storing a study, and turning it into labels."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace
from natsort import natsorted

from attention_viewer.arrays import Size
from attention_viewer.errors import AttentionViewerError
from attention_viewer.evaluation.taught_regions import score_regions
from attention_viewer.files import Blob
from attention_viewer.gaze import Stimulus, from_bytes, split_subjects, to_bytes, training_points
from attention_viewer.gaze.media import target_of
from attention_viewer.gaze.table import SCHEMA, completed
from attention_viewer.parallel import Progress, part_of
from attention_viewer.project.document import Document, StoredGaze, new_id
from attention_viewer.project.inputs import stimuli_of, train_set
from attention_viewer.project.project import Project
from attention_viewer.regions.labels import FrameLabels, LabelSet, Point
from attention_viewer.sources import locate

_MOST_STIMULI = 40


@dataclass(frozen=True)
class TaughtByGaze:
    label_set: LabelSet
    verdict: str
    """How the map does on the viewers who were held out."""


@dataclass(frozen=True)
class PackedGaze:
    """An import, merged with the gaze that the project has and ready to be stored."""

    tables: dict[Path, Blob]
    sizes: dict[Path, Size | None]
    namesakes: dict[str, str]
    """The new viewers whose names were taken, and the names that they get unless they replace the others."""
    repeated: int
    """How many viewings were in the project already, sample for sample."""


def packed(stimuli: Sequence[Stimulus], document: Document, replace_namesakes: bool = False) -> PackedGaze:
    """Viewers imported earlier stay. A new viewer of the same name is numbered, as in "3 (2)"."""
    earlier, fresh, repeated = {}, {}, 0
    for stimulus in stimuli:
        table = document.gaze_on(locate(stimulus.path))
        earlier[stimulus.path] = old = from_bytes(table.data) if table else SCHEMA.to_frame()
        known, new = set(_signatures(old).values()), completed(stimulus.gaze)
        again = [name for name, signature in _signatures(new).items() if signature in known] if known else []
        fresh[stimulus.path], repeated = new.filter(~pl.col("subject").is_in(again)), repeated + len(again)
    namesakes = _numbered_namesakes(earlier, fresh)
    tables = {}
    for path, new in fresh.items():
        old = earlier[path]
        if replace_namesakes:
            old = old.filter(~pl.col("subject").is_in(new["subject"].unique().to_list()))
        elif namesakes:
            new = new.with_columns(pl.col("subject").replace(namesakes))
        if len(old):
            new = pl.concat(
                [old, new.with_columns(pl.col("trial") + pl.lit(old["trial"].max()) + 1)],
                how="vertical_relaxed",
            )
        tables[path] = Blob(to_bytes(new))
    return PackedGaze(tables, {path: target_of(path).size for path in tables}, namesakes, repeated)


def add_gaze(project: Project, gaze: PackedGaze) -> None:
    added = [
        StoredGaze(project.media_for(locate(path), path.name, size=gaze.sizes[path]).id, table)
        for path, table in gaze.tables.items()
    ]
    work = project.document.work
    merged = {each.media: each for each in (*work.gaze, *added)}
    project.edit("Import gaze", replace(work, gaze=tuple(merged.values())))


def _signatures(gaze: pl.DataFrame) -> dict[str, tuple[str, int, int]]:
    """For each viewer, what is the same only if the same recording comes again under the same name."""
    sums = gaze.group_by("subject").agg(pl.len(), (pl.struct("time", "x", "y").hash() // 2**32).sum())
    return {name: (re.sub(r"( \(\d+\))+$", "", name), rows, total) for name, rows, total in sums.iter_rows()}


def _numbered_namesakes(
    earlier: Mapping[Path, pl.DataFrame], fresh: Mapping[Path, pl.DataFrame]
) -> dict[str, str]:
    """One viewer gets the same new name on every stimulus."""
    names = {
        path: (set(earlier[path]["subject"].unique()), set(fresh[path]["subject"].unique())) for path in fresh
    }
    taken = {name for old, new in names.values() for name in old | new}
    clashing = natsorted({name for old, new in names.values() for name in old & new})
    return {name: next(new for n in count(2) if (new := f"{name} ({n})") not in taken) for name in clashing}


def teach_by_gaze(document: Document, name: str, progress: Progress) -> TaughtByGaze:
    """Label from two thirds of the viewers, train, and score the map on the other third."""
    pairs = list(zip(document.work.gaze, stimuli_of(document), strict=True))
    pairs = pairs[:: -(-len(pairs) // _MOST_STIMULI)]
    taught, held_out = split_subjects(name for _, each in pairs for name in each.gaze["subject"].unique())
    frames = []
    for number, (stored, stimulus) in enumerate(pairs):
        part_of(progress, 0, 3)(number / len(pairs))
        for frame, important, saccade in training_points(
            stimulus, taught, max(1, min(8, _MOST_STIMULI // len(pairs)))
        ):
            kinds = [(place, True) for place in important.tolist()] + [
                (place, False) for place in saccade.tolist()
            ]
            points = [
                Point(round(x, 1), round(y, 1), kind, "tracker", n) for n, ((x, y), kind) in enumerate(kinds)
            ]
            frames.append(
                FrameLabels(stored.media, frame, target_of(stimulus.path).size or (1, 1)).adding(points)
            )
    label_set = LabelSet(new_id(), name, options=document.label_set.options).with_frames(frames)
    if not all(label_set.counts()):
        raise AttentionViewerError(
            "The recorded gaze has no fixations, or no saccades clear of them, to learn from."
        )
    classifier = train_set(document, label_set, progress=part_of(progress, 1, 3))
    scores = []
    for number, (_, stimulus) in enumerate(pairs if held_out else []):
        part_of(progress, 2, 3)(number / len(pairs))
        with suppress(AttentionViewerError):  # Nobody who was held out fixated on this one.
            score = score_regions(classifier, stimulus, held_out)
            scores.append((score.nss, score.auc, score.centre_nss, score.centre_auc))
    if not scores:
        return TaughtByGaze(label_set, "There are no other viewers to measure the map on.")
    nss, auc, centre_nss, centre_auc = np.mean(scores, axis=0)
    return TaughtByGaze(
        label_set,
        f"Trained on {len(taught)} viewers. On the other {len(held_out)}, its map scores NSS {nss:.2f} and "
        f"AUC {auc:.2f} (the centre alone: {centre_nss:.2f} and {centre_auc:.2f}).",
    )
