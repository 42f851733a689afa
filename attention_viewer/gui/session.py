"""The state that the window's parts share, and the wiring between its pieces."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.arrays import Image
from attention_viewer.gui.jobs import Jobs
from attention_viewer.gui.labelling import Labelling, frames_by_location
from attention_viewer.gui.notices import Notices
from attention_viewer.gui.playback import Playback
from attention_viewer.gui.preferences import Preferences
from attention_viewer.gui.teaching import Teaching
from attention_viewer.gui.workspace import Workspace
from attention_viewer.project import Media
from attention_viewer.project.document import STORED, new_id
from attention_viewer.project.inputs import scene_inputs
from attention_viewer.project.media import is_live, is_path, open_media
from attention_viewer.render.look import ATTENTION_LAYERS, REGION_LAYERS, Look
from attention_viewer.settings import Settings
from attention_viewer.sources import Source, is_camera, open_source
from attention_viewer.sources.camera import ask_permission
from attention_viewer.sources.photos import Photos, Picture


class Session(QObject):
    inputs_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.notices = Notices()
        self.jobs = Jobs(self.notices)
        self.workspace = Workspace(self.preferences.new_document())
        self.playback = Playback(self.notices)
        self.labelling = Labelling(self.workspace, self.playback)
        self.teaching = Teaching(self.workspace, self.playback, self.labelling, self.notices)
        self.inputs = Inputs()
        self.photo_frames: dict[str, int] = {}
        """The frame at which each location starts in the open source."""
        self._subject: str | None = None
        self._look: Look | None = None
        self._labelling_view = False
        self._made_from: object = None
        self._asked_look = Look()
        self.workspace.changed.connect(self._pass_on)
        self.teaching.changed.connect(self._pass_on)
        self.playback.opened.connect(self._opened)
        self._pass_on()

    @property
    def location(self) -> str:
        """What the areas and recorded gaze on screen belong to."""
        return self.playback.scene.location if self.playback.scene else ""

    @property
    def look(self) -> Look:
        """The layers that are on screen, which are also the ones that are exported."""
        document = self.workspace.document
        steered = document.settings.top_down and self.teaching.classifier
        if self._labelling_view and not (steered or self._look):
            return structs.replace(document.look, layers=document.look.layers.difference(ATTENTION_LAYERS))
        return self._look or document.look

    def open(self, location: str, sequence_fps: float | None = None) -> None:
        if is_camera(location):
            ask_permission(location)
        self.playback.open(partial(open_source, location, sequence_fps), camera=is_camera(location))

    def paste(self, image: Image) -> None:
        name = f"Pasted at {datetime.now():%H.%M.%S}"
        self.playback.open(partial(Picture, name, image, STORED + new_id()))

    def show_frame(self, media: Media, frame: int) -> None:
        """Pause on a labelled frame, in the open source if it is there."""
        if media.location in self.photo_frames:
            self.playback.pause()
            self.playback.seek(self.photo_frames[media.location] + frame)
        else:
            self.playback.open(partial(open_media, media), frame, play=False)

    def media_on_screen(self) -> Media | None:
        """The project's record of `location`, made if need be."""
        picture = self.playback.picture
        if picture is None:
            return None
        source, frame = picture.delivery.source, picture.scene.frame
        if self.location.startswith(STORED):
            self.labelling.editable()
        name = frame.name if source.is_still else source.name
        return self.workspace.project.media_for(self.location, name, sequence_fps=_sequence_fps(source))

    def swap_settings(self, settings: Settings, what: str) -> None:
        """Replace them all. They may have taken minutes to fit, so the old ones are on offer for a while."""
        project, old = self.workspace.project, self.workspace.document.settings
        if settings != old:
            project.update(settings=settings)
            self.notices.tell(what, "settings", {"Undo": partial(project.update, settings=old)}, 15)

    def remember_choices(self) -> None:
        """A saved project's look and settings are its own."""
        if self.workspace.autosave.path is None:
            self.preferences.remember(self.workspace.document)

    def choose_subject(self, subject: str | None) -> None:
        self._subject = subject
        self._pass_on()

    def override_look(self, look: Look | None) -> None:
        """Show other layers for a while, and leave the project's as they are."""
        self._look = look
        self._pass_on()

    def clear_for_labelling(self, wanted: bool) -> None:
        """The heatmap would hide what is being labelled, so it steps aside unless the labels steer it."""
        self._labelling_view = wanted
        self._pass_on()

    def close(self) -> None:
        self.remember_choices()
        self.workspace.autosave.close()
        self.jobs.close()
        self.teaching.close()
        self.playback.close()

    def _pass_on(self) -> None:
        document, classifier = self.workspace.document, self.teaching.classifier
        regions = bool(self.look.layers & REGION_LAYERS)
        made_from = (
            (document.settings, document.work.areas, document.work.gaze, document.media),
            (classifier, document.label_set.threshold, regions, self._subject),
        )
        before = self.inputs
        if made_from != self._made_from:
            self._made_from = made_from
            self.inputs = replace(
                scene_inputs(document, classifier), subject=self._subject, show_regions=regions
            )
        self._asked_look = self._asked_look if self._asked_look == self.look else self.look
        self.playback.ask(inputs=self.inputs, look=self._asked_look, trained_on=self.teaching.trained_on)
        if self.inputs is not before:
            self.inputs_changed.emit()

    def _opened(self) -> None:
        source = self.playback.source
        self.photo_frames = frames_by_location(source) if source else {}
        if source is None or source.location.startswith(STORED):
            return
        if is_path(source.location) or is_live(source.location):
            self.preferences.add_recent(source.location)
        showing = Media("showing", source.location, source.name, sequence_fps=_sequence_fps(source))
        self.workspace.project.update(showing=showing)


def _sequence_fps(source: Source) -> float | None:
    return source.fps if isinstance(source, Photos) and not source.is_still else None
