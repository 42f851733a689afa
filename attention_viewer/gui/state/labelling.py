"""The labels on the frame that is on screen."""

from datetime import datetime

from PySide6.QtCore import QObject, Signal

from attention_viewer.arrays import size_of
from attention_viewer.files import Blob
from attention_viewer.gui.state.playback import Playback
from attention_viewer.gui.state.workspace import Workspace
from attention_viewer.live.messages import Picture
from attention_viewer.project import Media
from attention_viewer.project.document import STORED, new_id
from attention_viewer.regions.labels import FrameLabels
from attention_viewer.sources import Frame, FrameRef, encode_png, kind_of


class Labelling(QObject):
    changed = Signal()
    """The points on screen, or which of them are selected."""
    moved = Signal()
    """Another frame is on screen."""

    def __init__(self, workspace: Workspace, playback: Playback) -> None:
        super().__init__()
        self._workspace, self._playback = workspace, playback
        self.place: FrameRef | None = None
        self.labels: FrameLabels | None = None
        """The active set's points on this frame, in its pixels."""
        self.selected: frozenset[int] = frozenset()
        self._picture: Picture | None = None
        self._frozen: tuple[Frame, FrameRef] | None = None
        playback.pictured.connect(self.refresh)
        workspace.changed.connect(self.refresh)

    @property
    def media(self) -> Media | None:
        return self._workspace.document.media_at(self.place.location) if self.place else None

    @property
    def frozen(self) -> tuple[Frame, str] | None:
        """A live frame that the project has stored, and its location there."""
        frozen = self._frozen
        return (
            (frozen[0], frozen[1].location)
            if frozen and self._workspace.document.media_at(frozen[1].location)
            else None
        )

    def shown_media(self) -> Media | None:
        """The project's record of the clip or still that areas and gaze belong to, made if need be."""
        if (picture := self._playback.picture) is None:
            return None
        source, frame, location = picture.delivery.source, picture.scene.frame, picture.scene.location
        if location.startswith(STORED):
            self.editable()
        return self._workspace.project.media_for(
            location,
            source.name if location == source.location else frame.name,
            sequence_fps=source.sequence_fps,
            size=size_of(frame.image),
            fps=source.fps if source.is_clip else None,
        )

    def refresh(self) -> None:
        self._picture = picture = self._playback.picture
        place = self._place_of(picture) if picture else None
        moved, self.place = place != self.place, place
        media, labels = self.media, None
        if picture and place and media:
            labels = self._workspace.document.label_set.on(media.id, place.frame)
            labels = labels and labels.at_size(size_of(picture.scene.frame.image))
        if labels is not self.labels and (moved or labels != self.labels):
            if moved or not (labels and self.labels and len(labels.points) == len(self.labels.points)):
                self.selected = frozenset()
            self.labels = labels
            self.changed.emit()
        if moved:
            self.moved.emit()

    def select(self, indices: frozenset[int]) -> None:
        self.selected = indices
        self.changed.emit()

    def editable(self) -> FrameLabels | None:
        """This frame's labels, empty if need be. A live frame is stored in the project from here on."""
        if self.labels or not (self._picture and self.place):
            return self.labels
        image, picture = self._picture.scene.frame.image, None
        if self.place.location.startswith(STORED) and self.media is None:
            picture = Blob(encode_png(image))
        source = self._picture.delivery.source
        # A photo in a sequence may have been scaled, so its own size is not known here.
        facts = (
            {}
            if source.sequence_fps
            else {"size": size_of(image), "fps": source.fps if source.is_clip else None}
        )
        media = self._workspace.project.media_for(self.place.location, self.place.name, picture, **facts)
        return FrameLabels(media.id, self.place.frame, size_of(image))

    def commit(self, title: str, labels: FrameLabels, gesture: object = None) -> None:
        changed = self._workspace.document.label_set.with_frames([labels])
        self._workspace.project.edit(title, self._workspace.work.with_set(changed), gesture)

    def delete_selected(self) -> None:
        if self.labels and self.selected:
            self.commit("Delete points", self.labels.without(self.selected))

    def _place_of(self, picture: Picture) -> FrameRef:
        source, frame = picture.delivery.source, picture.scene.frame
        if not source.is_live:
            return frame.ref
        if not (self._frozen and self._frozen[0] is frame):
            name = (
                f"{'Camera' if kind_of(source.location).is_device else 'Stream'} at {datetime.now():%H.%M.%S}"
            )
            self._frozen = frame, FrameRef(STORED + new_id(), 0, name)
        return self._frozen[1]
