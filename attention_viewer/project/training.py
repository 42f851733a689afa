"""Loading a label set's frames for the classifier's trainer."""

import numpy as np
from cachetools import LRUCache

from attention_viewer.arrays import Image, resized, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.project.document import Document, Media
from attention_viewer.project.media import open_media, trouble_with
from attention_viewer.regions import LabelledFrame
from attention_viewer.regions.labels import FrameLabels, LabelSet
from attention_viewer.sources import Source

_OPEN_SOURCES = 2


def picture_key(media: Media, labels: FrameLabels, backdrop: str) -> tuple[object, ...]:
    """What tells the trainer that it has seen a picture before."""
    return media.location, media.fingerprint, labels.frame, labels.size, backdrop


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
        self._converted: dict[int, tuple[FrameLabels, LabelledFrame]] = {}

    def frames(
        self, document: Document, label_set: LabelSet
    ) -> tuple[dict[tuple[str, int], LabelledFrame], list[str]]:
        """The frames that can be learned from, by key, and the names of missing or changed media."""
        if document.backdrop != self._backdrop:
            self.close()
            self._backdrop = document.backdrop
        known = document.media_by_id()
        used = {labels.media: known[labels.media] for labels in label_set.frames}
        troubled = {key: media.name for key, media in used.items() if trouble_with(media)}
        usable = [labels for labels in label_set.frames if labels.media not in troubled]
        self._converted = {id(labels): (labels, self._frame(used[labels.media], labels)) for labels in usable}
        return {labels.key: frame for labels, frame in self._converted.values()}, list(troubled.values())

    def close(self) -> None:
        while self._sources:
            self._sources.popitem()

    def _frame(self, media: Media, labels: FrameLabels) -> LabelledFrame:
        key = picture_key(media, labels, self._backdrop)
        if (earlier := self._converted.get(id(labels))) and earlier[1].key == key:
            return earlier[1]
        return LabelledFrame(
            key,
            lambda: self._load(media, labels),
            labels.positions(),
            labels.importance(),
            np.array([point.stroke for point in labels.points]),
            np.array([point.origin != "model" for point in labels.points]),
        )

    def _load(self, media: Media, labels: FrameLabels) -> Image:
        if self.at_hand and self.at_hand[0] == picture_key(media, labels, self._backdrop):
            return self.at_hand[1]
        if media not in self._sources:
            self._sources[media] = open_media(media, self._backdrop)
        image = self._sources[media][labels.frame].image
        if labels.size[0] * labels.size[1] > 64 * image.size:
            raise AttentionViewerError(f"{media.name} is far smaller than the picture that was labelled.")
        return image if size_of(image) == labels.size else resized(image, labels.size)
