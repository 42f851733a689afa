"""Loading a label set's frames for the classifier's trainer."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from attention_viewer.arrays import Array, Image, Size, resized, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.project.document import Document, Media, Work
from attention_viewer.project.media import open_media, trouble_with
from attention_viewer.regions import LabelledFrame
from attention_viewer.regions.labels import FrameLabels, LabelSet
from attention_viewer.regions.masks import Mask, united
from attention_viewer.sources import Source

_OPEN_SOURCES = 2
_RIVALS_SAY = 5
_MOST_ACCEPTED = 24
"""Of frames with only a mask, this many teach. An import may hold thousands, all much alike."""


def picture_key(media: Media, frame: int, size: Size, backdrop: str) -> tuple[object, ...]:
    """What tells the trainer that it has seen a picture before."""
    return media.location, media.fingerprint, frame, size, backdrop


def lessons_of(work: Work) -> list[tuple[object, ...]]:
    """All that the classifiers learn from. Carried masks teach nothing."""
    return [(each.id, each.frames, each.options, each.masks.accepted_frames) for each in work.label_sets]


class _Columns(NamedTuple):
    points: Array
    important: Array
    strokes: Array
    claimed: Array
    """The important points that the user placed. Suggested and recorded ones say nothing about other sets."""


_NO_POINTS = _Columns(np.empty((0, 2)), np.empty(0, bool), np.empty(0, np.intp), np.empty((0, 2)))


class _OpenSources(LRUCache[Media, Source]):
    def popitem(self) -> tuple[Media, Source]:
        media, source = super().popitem()
        source.close()
        return media, source


class FrameLoader:
    """Loads labelled frames on demand, and keeps the last videos open. One thread at a time may use it."""

    def __init__(self) -> None:
        self.at_hand: tuple[object, Image] | None = None
        """The `picture_key` and pixels of the frame on screen, which then need not be decoded again."""
        self._sources = _OpenSources(_OPEN_SOURCES)
        self._backdrop = ""
        self._columns: dict[int, tuple[FrameLabels, _Columns]] = {}
        """By the labels' identity, since comparing them would take as long as converting them."""

    def frames(
        self, document: Document, label_set: LabelSet
    ) -> tuple[dict[tuple[str, int], LabelledFrame], list[str]]:
        """The frames that can be learned from, by key, and the names of missing or changed media."""
        if document.backdrop != self._backdrop:
            self.close()
            self._backdrop = document.backdrop
        present = {id(labels) for each in (*document.work.label_sets, label_set) for labels in each.frames}
        self._columns = {key: entry for key, entry in self._columns.items() if key in present}
        known, own = document.media_by_id(), {labels.key: labels for labels in label_set.frames}
        accepted = label_set.masks.accepted_frames
        only_accepted = [key for key in accepted if key not in own]
        sizes = {key: labels.size for key, labels in own.items()}
        sizes |= {
            key: accepted[key][0].size for key in only_accepted[:: 1 + len(only_accepted) // _MOST_ACCEPTED]
        }
        # One set's important points count against the others.
        rivals = defaultdict(list)
        for other in (each for each in document.work.label_sets if sizes and each.id != label_set.id):
            for labels in other.frames:
                if len(places := self._converted(labels).claimed):
                    rivals[labels.key].append(
                        places * np.divide(sizes.setdefault(labels.key, labels.size), labels.size)
                    )
        troubled = {key for key in {media for media, _ in sizes} if trouble_with(known[key])}
        frames = {
            key: self._frame(known[key[0]], key[1], size, own.get(key), rivals[key], accepted.get(key))
            for key, size in sizes.items()
            if key[0] not in troubled
        }
        used = label_set.masks.media | {media for media, _ in own}
        return frames, sorted(known[key].name for key in troubled & used)

    def close(self) -> None:
        while self._sources:
            self._sources.popitem()

    def _converted(self, labels: FrameLabels) -> _Columns:
        if id(labels) not in self._columns:
            points, important = labels.positions(), labels.importance()
            by_hand = np.array([point.origin in ("click", "box") for point in labels.points], bool)
            strokes = np.array([point.stroke for point in labels.points], np.intp)
            self._columns[id(labels)] = (
                labels,
                _Columns(points, important, strokes, points[important & by_hand]),
            )
        return self._columns[id(labels)][1]

    def _frame(
        self,
        media: Media,
        frame: int,
        size: Size,
        labels: FrameLabels | None,
        rivals: list[Array],
        accepted: tuple[Mask, ...] | None,
    ) -> LabelledFrame:
        """The set's own points come first."""
        own = self._converted(labels) if labels else _NO_POINTS
        others = np.concatenate([own.points[:0], *rivals])
        # Another set's object is a harder case than the background, and must not be outvoted by it.
        repeats = int(np.clip(np.sum(~own.important) // max(len(others), 1), 1, _RIVALS_SAY))
        points, added = np.vstack([own.points, others.repeat(repeats, axis=0)]), repeats * len(others)
        return LabelledFrame(
            picture_key(media, frame, size, self._backdrop),
            lambda: self._load(media, frame, size),
            points,
            np.append(own.important, np.zeros(added, bool)),
            np.append(own.strokes, -1 - np.arange(added) // repeats),
            united((mask.at_size(size) for mask in accepted), size) if accepted else None,
        )

    def _load(self, media: Media, frame: int, size: Size) -> Image:
        if self.at_hand and self.at_hand[0] == picture_key(media, frame, size, self._backdrop):
            return self.at_hand[1]
        if media not in self._sources:
            self._sources[media] = open_media(media, self._backdrop)
        image = self._sources[media][frame].image
        if size[0] * size[1] > 64 * image.size:
            raise AttentionViewerError(f"{media.name} is far smaller than the picture that was labelled.")
        return image if size_of(image) == size else resized(image, size)
