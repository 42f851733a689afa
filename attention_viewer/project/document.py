"""What a project holds. Values are frozen, so another thread can save or train on a snapshot."""

import secrets
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from attention_viewer.gaze.options import GazeOptions
from attention_viewer.labels import Area, Blob, LabelSet
from attention_viewer.render.look import Look
from attention_viewer.settings import Settings

STORED = "stored:"
"""Starts the location of a picture that is kept inside the project."""

FrameRate = Annotated[float, Meta(gt=0, le=10_000)]


def new_id() -> str:
    return secrets.token_hex(6)


class Media(Struct, frozen=True, omit_defaults=True):
    """Something that labels, areas or gaze belong to: a video, one photo, a stored frame, a live source."""

    id: str
    location: str
    name: str
    """Unique in the project."""
    fingerprint: str = ""
    picture: Blob | None = None
    sequence_fps: FrameRate | None = None


class StoredGaze(Struct, frozen=True):
    media: str
    table: Blob


class Work(Struct, frozen=True):
    """What the user has made, and what undo covers."""

    label_sets: Annotated[tuple[LabelSet, ...], Meta(min_length=1)] = (LabelSet("first", "Main"),)
    areas: tuple[Area, ...] = ()
    gaze: tuple[StoredGaze, ...] = ()

    def with_set(self, changed: LabelSet) -> "Work":
        sets = {label_set.id: label_set for label_set in (*self.label_sets, changed)}
        return replace(self, label_sets=tuple(sets.values()))

    def with_area(self, changed: Area) -> "Work":
        return replace(self, areas=tuple({area.id: area for area in (*self.areas, changed)}.values()))

    def media_in_use(self) -> set[str]:
        labelled = {labels.media for label_set in self.label_sets for labels in label_set.frames}
        return labelled | {area.media for area in self.areas} | {gaze.media for gaze in self.gaze}

    def amount(self) -> int:
        """How many points, areas and gaze tables there are."""
        points = sum(len(labels.points) for label_set in self.label_sets for labels in label_set.frames)
        return points + len(self.areas) + len(self.gaze)


class Document(Struct, frozen=True):
    work: Work = Work()
    media: tuple[Media, ...] = ()
    classifiers: dict[str, Blob] = {}
    """The trained network of each label set, by the set's id."""
    active_set: str = ""
    settings: Settings = field(default_factory=Settings)
    look: Look = Look()
    gaze_options: GazeOptions = field(default_factory=GazeOptions)
    showing: Media | None = None
    """The source that was open last."""

    @property
    def label_set(self) -> LabelSet:
        """The active one."""
        sets = self.work.label_sets
        return next((label_set for label_set in sets if label_set.id == self.active_set), sets[0])

    def media_by_id(self) -> dict[str, Media]:
        return {media.id: media for media in self.media}

    def media_at(self, location: str) -> Media | None:
        return next((media for media in self.media if media.location == location), None)

    def areas_on(self, location: str) -> tuple[Area, ...]:
        media = self.media_at(location)
        return tuple(area for area in self.work.areas if media and area.media == media.id)

    def gaze_on(self, location: str) -> Blob | None:
        media = self.media_at(location)
        return next((gaze.table for gaze in self.work.gaze if media and gaze.media == media.id), None)

    def pruned(self) -> "Document":
        """Without the media and networks that only undo could bring back."""
        used = self.work.media_in_use()
        taught = {label_set.id for label_set in self.work.label_sets if label_set.frames}
        return replace(
            self,
            media=tuple(media for media in self.media if media.id in used),
            classifiers={key: blob for key, blob in self.classifiers.items() if key in taught},
        )
