"""Recorded gaze in a project: storing a study, and turning it into labels."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from attention_viewer.errors import AttentionViewerError
from attention_viewer.evaluation.taught_regions import score_regions
from attention_viewer.gaze import Stimulus, from_bytes, split_subjects, to_bytes, training_points
from attention_viewer.gaze.media import target_of
from attention_viewer.gaze.table import completed
from attention_viewer.labels import Blob, FrameLabels, LabelSet, Point
from attention_viewer.progress import Progress, part_of
from attention_viewer.project.document import Document, StoredGaze, new_id
from attention_viewer.project.inputs import train_set
from attention_viewer.project.project import Project
from attention_viewer.project.stimuli import stimuli_of
from attention_viewer.sources import locate

_MOST_STIMULI = 40


@dataclass(frozen=True)
class TaughtByGaze:
    label_set: LabelSet
    verdict: str
    """How the map does on the viewers who were held out."""


def packed(stimuli: Sequence[Stimulus], document: Document) -> dict[Path, Blob]:
    """Each medium's new table. Viewers imported earlier stay, unless they come again under the same name."""
    tables = {}
    for stimulus in stimuli:
        gaze = stimulus.gaze
        if earlier := document.gaze_on(locate(stimulus.path)):
            kept = from_bytes(earlier.data).filter(
                ~pl.col("subject").is_in(gaze["subject"].unique().to_list())
            )
            later = completed(gaze).with_columns(pl.col("trial") + (kept["trial"].max() or 0) + 1)
            gaze = pl.concat([kept, later], how="diagonal_relaxed")
        tables[stimulus.path] = Blob(to_bytes(gaze))
    return tables


def add_gaze(project: Project, tables: Mapping[Path, Blob]) -> None:
    added = [
        StoredGaze(project.media_for(locate(path), path.name).id, table) for path, table in tables.items()
    ]
    work = project.document.work
    merged = {gaze.media: gaze for gaze in (*work.gaze, *added)}
    project.edit("Import gaze", replace(work, gaze=tuple(merged.values())))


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
