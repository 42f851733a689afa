"""What a project holds. Values are frozen, so another thread can save or train on a snapshot."""

import secrets
from typing import Annotated

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from attention_viewer.areas.shapes import Area
from attention_viewer.files import Blob
from attention_viewer.gaze.options import GazeOptions
from attention_viewer.regions.labels import LabelSet
from attention_viewer.regions.masks import Pixels
from attention_viewer.render.style import Style
from attention_viewer.saliency.front_end import StillKind
from attention_viewer.setting_fields import FITTED_NAMES
from attention_viewer.settings import Settings
from attention_viewer.sources.colour import AUTO

STORED = "stored:"
"""Starts the location of a picture that is kept inside the project."""

Seconds = Annotated[float, Meta(ge=0, le=1e9)]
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
    size: tuple[Pixels, Pixels] | None = None
    fps: Annotated[float, Meta(gt=0)] | None = None
    """With `size`, what its gaze and labels refer to, so that they can be carried over to another copy."""
    span: tuple[Seconds, Seconds] | None = None
    """The marked range of a clip: when it starts and ends."""
    kind: StillKind = "auto"
    """What the user has said that a still is."""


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
        labelled = labelled.union(*(label_set.masks.media for label_set in self.label_sets))
        return labelled | {area.media for area in self.areas} | {gaze.media for gaze in self.gaze}

    def amount(self) -> int:
        """How many points, masks, areas and gaze tables there are."""
        points = sum(len(labels.points) for label_set in self.label_sets for labels in label_set.frames)
        return (
            points + sum(len(each.masks.items) for each in self.label_sets) + len(self.areas) + len(self.gaze)
        )


class Document(Struct, frozen=True):
    work: Work = Work()
    media: tuple[Media, ...] = ()
    classifiers: dict[str, Blob] = {}
    """The trained network of each label set, by the set's id."""
    active_set: str = ""
    settings: Settings = field(default_factory=Settings)
    other_settings: tuple[Settings, ...] = ()
    """Those last used with each other front end, so that a look at one loses no tuning."""
    style: Style = field(default=Style(), name="look")
    backdrop: Annotated[str, Meta(pattern="^(auto|#[0-9a-f]{6})$")] = AUTO
    gaze_options: GazeOptions = field(default_factory=GazeOptions)
    showing: Media | None = None
    """The source that was open last."""

    @property
    def label_set(self) -> LabelSet:
        """The active one."""
        sets = self.work.label_sets
        return next((label_set for label_set in sets if label_set.id == self.active_set), sets[0])

    @property
    def set_number(self) -> int:
        """The active set's place among them all, from 0."""
        return self.work.label_sets.index(self.label_set)

    def settings_for(self, saliency: str) -> Settings:
        """The present settings with another front end, whose parameters are as they last were."""
        if saliency == self.settings.saliency:
            return self.settings
        kept = next((each for each in self.other_settings if each.saliency == saliency), None)
        tuned = {name: getattr(kept, name) for name in FITTED_NAMES} if kept else {}
        return self.settings.replace(saliency=saliency, **tuned)

    def with_settings(self, settings: Settings) -> "Document":
        latest = {each.saliency: each for each in (*self.other_settings, self.settings)}
        others = tuple(each for name, each in latest.items() if name != settings.saliency)
        return replace(self, settings=settings, other_settings=others)

    def media_by_id(self) -> dict[str, Media]:
        return {media.id: media for media in self.media}

    def media_at(self, location: str) -> Media | None:
        return next((media for media in self.media if media.location == location), None)

    def areas_on(self, location: str) -> tuple[Area, ...]:
        here = {media.id for media in self.media if media.location == location}  # Streams may share a host.
        return tuple(area for area in self.work.areas if area.media in here)

    def gaze_on(self, location: str) -> Blob | None:
        media = self.media_at(location)
        return next((gaze.table for gaze in self.work.gaze if media and gaze.media == media.id), None)

    def pruned(self) -> "Document":
        """Without what only undo could bring back, and without the names that one import was limited to."""
        used = self.work.media_in_use()
        taught = {
            label_set.id for label_set in self.work.label_sets if label_set.frames or label_set.masks.items
        }
        return replace(
            self,
            media=tuple(
                media for media in self.media if media.id in used or media.span or media.kind != "auto"
            ),
            gaze_options=replace(self.gaze_options, subjects=None, stimuli=None, media={}),
            classifiers={key: blob for key, blob in self.classifiers.items() if key in taught},
        )
