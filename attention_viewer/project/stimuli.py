"""A project's recorded gaze, for scoring and fitting."""

from pathlib import Path
from typing import TYPE_CHECKING

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.project.document import Document
from attention_viewer.project.file import read_document
from attention_viewer.project.media import is_path, trouble_with

if TYPE_CHECKING:
    from attention_viewer.gaze import Stimulus


def read_stimuli(path: PathLike) -> "list[Stimulus]":
    if not (stimuli := stimuli_of(read_document(path))):
        raise AttentionViewerError(f"{path} holds no recorded gaze. Import some in the window's Gaze tab.")
    return stimuli


def stimuli_of(document: Document) -> "list[Stimulus]":
    from attention_viewer.gaze import Stimulus, from_bytes

    stimuli, known = [], document.media_by_id()
    for gaze in document.work.gaze:
        media = known[gaze.media]
        if trouble := trouble_with(media) or (not is_path(media.location) and "not a file"):
            raise AttentionViewerError(f"{media.name} is {trouble}. Relink it in the window.")
        stimuli.append(
            Stimulus(media.name, Path(media.location), from_bytes(gaze.table.data), document.backdrop)
        )
    return stimuli
