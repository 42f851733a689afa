"""The state that the window's parts share, and the wiring between its pieces."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtCore import QObject, Signal

from attention_viewer.arrays import Image
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gui.state.jobs import Jobs
from attention_viewer.gui.state.labelling import Labelling
from attention_viewer.gui.state.masking import Masking
from attention_viewer.gui.state.playback import Playback
from attention_viewer.gui.state.preferences import Preferences
from attention_viewer.gui.state.training import LiveTraining
from attention_viewer.gui.state.workspace import Workspace
from attention_viewer.gui.widgets.notices import Notices
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.project import Document, Media
from attention_viewer.project.document import STORED, new_id
from attention_viewer.project.inputs import scene_inputs
from attention_viewer.project.media import is_path, open_media
from attention_viewer.render.style import ATTENTION_LAYERS, REGION_LAYERS, Style
from attention_viewer.saliency import front_end_for
from attention_viewer.saliency.front_end import StillKind
from attention_viewer.settings import Settings
from attention_viewer.sources import kind_of, open_source
from attention_viewer.sources.colour import checked_backdrop
from attention_viewer.sources.photos import Still, left_out_note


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
        self.training = LiveTraining(self.workspace, self.playback, self.labelling, self.notices)
        self.masking = Masking(
            self.workspace, self.playback, self.labelling, self.training, self.jobs, self.notices
        )
        self.inputs = Inputs()
        self.photo_frames: dict[str, int] = {}
        """The frame at which each location starts in the open source."""
        self._subject: str | None = None
        self._followed = 0
        self._style: Style | None = None
        self._labelling_view = False
        self._outdated: frozenset[str] = frozenset()
        self._made_from: object = None
        self._asked_style = Style()
        self._asked_about: str | None = None
        self.workspace.replaced.connect(partial(self._ask_about_model, again=True))
        self.workspace.changed.connect(self._ask_about_model)
        self.workspace.changed.connect(self._pass_on)
        self.training.changed.connect(self._pass_on)
        self.playback.opened.connect(self._opened)
        self.playback.overwritten.connect(self._overwritten)
        self._ask_about_model()
        self._pass_on()

    @property
    def location(self) -> str:
        """What the areas and recorded gaze on screen belong to."""
        return self.playback.scene.location if self.playback.scene else ""

    @property
    def style(self) -> Style:
        """The layers that are on screen, which are also the ones that are exported."""
        document = self.workspace.document
        steered = self.workspace.settings.top_down and self.training.classifier
        if self._labelling_view and not (steered or self._style):
            return structs.replace(document.style, layers=document.style.layers.difference(ATTENTION_LAYERS))
        return self._style or document.style

    def open(
        self, location: str, sequence_fps: float | None = None, frame: int = 0, play: bool = True
    ) -> None:
        kind = kind_of(location)
        kind.prepare()
        opener = partial(open_source, location, sequence_fps, backdrop=self.workspace.document.backdrop)
        self.playback.open(opener, frame, play, kind.is_device)

    def open_media(self, media: Media, frame: int = 0, play: bool = False) -> None:
        self.playback.open(partial(open_media, media, self.workspace.document.backdrop), frame, play)

    def reload(self) -> None:
        """Read the open file again, and return to the same frame."""
        source, playback = self.playback.source, self.playback
        if source and is_path(source.location):
            self.open(source.location, source.sequence_fps, playback.index, playback.playing)

    def paste(self, image: Image) -> None:
        name = f"Pasted at {datetime.now():%H.%M.%S}"
        self.playback.open(partial(Still, name, image, STORED + new_id()))

    def show_frame(self, media: Media, frame: int) -> None:
        """Pause on a labelled frame, in the open source if it is there."""
        if media.location in self.photo_frames:
            self.playback.pause()
            self.playback.seek(self.photo_frames[media.location] + frame)
        else:
            self.open_media(media, frame)

    def mark_range(self, span: tuple[int, int] | None) -> None:
        """The project keeps it in seconds, which suit a copy at another frame rate too."""
        self.playback.configure(span=span)
        if (
            (source := self.playback.source)
            and self.playback.is_clip
            and (media := self.labelling.shown_media())
        ):
            self._change_media(media, span=span and (source.time_of(span[0]), source.time_of(span[1])))

    def choose_kind(self, kind: StillKind) -> None:
        """Say what the still on screen is."""
        if media := self.labelling.shown_media():
            self._change_media(media, kind=kind)

    def choose_backdrop(self, backdrop: str) -> None:
        self.workspace.project.update(backdrop=checked_backdrop(backdrop))
        self.reload()

    def swap_settings(self, settings: Settings, what: str) -> None:
        """Replace them all. They may have taken minutes to fit, so the old ones are on offer for a while."""
        project, old = self.workspace.project, self.workspace.document
        if settings != self.workspace.settings:
            self.workspace.keep_settings(settings)
            undo = partial(project.update, settings=old.settings, other_settings=old.other_settings)
            self.notices.tell(what, "settings", {"Undo": undo}, 15)

    def use_model(self, file: str) -> None:
        """Load an ONNX file that the user has chosen or accepted, and run it as the front end."""

        def loaded(_: object) -> None:
            if workspace.project is project:
                workspace.accept_model(file)
                workspace.change_settings(saliency=file)

        workspace, project, front_end = self.workspace, self.workspace.project, front_end_for(file)
        if not front_end.file:
            raise AttentionViewerError(f"{file} is not an .onnx file.")
        self.jobs.start(f"Loading {front_end.name}", lambda _: front_end.try_out(), loaded)

    def try_settings(self, settings: Settings) -> None:
        """Use the command line's settings for now. Neither the project nor the next start gets them."""
        if settings != self.workspace.settings:
            self.workspace.try_settings(settings)
            keep = {"Keep them": lambda: self.workspace.keep_settings(self.workspace.settings)}
            self.notices.tell(
                "The command line's settings are in use for now, and not saved.", "settings", keep, 10
            )

    def set_outdated(self, locations: frozenset[str]) -> None:
        """Name the files that have changed. Their masks and gaze are left out until they are relinked."""
        self._outdated = locations
        self._pass_on()

    def remember_choices(self) -> None:
        """A saved project's look and settings are its own."""
        if self.workspace.autosave.path is None:
            self.preferences.remember(self.workspace.document)

    def choose_subject(self, subject: str | None) -> None:
        self._subject = subject
        self._pass_on()

    def follow(self, viewer: int) -> None:
        self._followed = viewer
        self._pass_on()

    def override_style(self, style: Style | None) -> None:
        """Show other layers for a while, and leave the project's as they are."""
        self._style = style
        self._pass_on()

    def clear_for_labelling(self, wanted: bool) -> None:
        """The heatmap would hide what is being labelled, so it steps aside unless the labels steer it."""
        self._labelling_view = wanted
        self._pass_on()

    def close(self) -> None:
        self.remember_choices()
        self.workspace.autosave.close()
        self.jobs.close()
        self.training.close()
        self.playback.close()

    def _change_media(self, media: Media, **changes: Any) -> None:
        changed, everything = structs.replace(media, **changes), self.workspace.document.media
        self.workspace.project.update(media=tuple(changed if each is media else each for each in everything))

    def _ask_about_model(self, again: bool = False) -> None:
        if (file := self.workspace.untrusted_model) == self._asked_about and not again:
            return
        self._asked_about = file
        if file is None:
            self.notices.clear("model")
            return
        question = (
            f"These settings use the model file {file}. Load it only if you trust whoever made it. "
            "Until then, the built-in network is used."
        )
        self.notices.tell(question, "model", {"Load it": partial(self.use_model, file)}, None)

    def _pass_on(self) -> None:
        document, classifiers = self.workspace.document, self.training.shown
        regions = bool(self.style.layers & REGION_LAYERS)
        made_from = (
            (
                self.workspace.settings,
                document.work.areas,
                document.work.gaze,
                document.media,
                self._outdated,
            ),
            (classifiers, _drawn(document), self.labelling.frozen, regions, self._subject, self._followed),
        )
        before = self.inputs
        if made_from != self._made_from:
            self._made_from = made_from
            inputs = scene_inputs(document, classifiers).without_masks(self._outdated)
            gaze = {place: table for place, table in inputs.gaze.items() if place not in self._outdated}
            self.inputs = replace(
                inputs,
                settings=self.workspace.settings,
                gaze=gaze,
                subject=self._subject,
                followed=self._followed,
                show_regions=regions,
                frozen=self.labelling.frozen,
            )
        self._asked_style = self._asked_style if self._asked_style == self.style else self.style
        self.playback.ask(inputs=self.inputs, style=self._asked_style)
        if self.inputs is not before:
            self.inputs_changed.emit()

    def _opened(self) -> None:
        source = self.playback.source
        self.photo_frames = {each: index for index, each in enumerate(source.locations)} if source else {}
        if source is None or source.location.startswith(STORED):
            return
        if is_path(source.location) or source.is_live:
            self.preferences.add_recent(source.location)
        if source.left_out:
            self.notices.tell(left_out_note(source.location, source.left_out, 6), "left out", seconds=10)
        if (media := self.workspace.document.media_at(source.location)) and media.span and source.is_clip:
            frames = source.frames_between(*media.span)
            self.playback.configure(span=(frames.start, frames.stop))
        showing = Media("showing", source.location, source.name, sequence_fps=source.sequence_fps)
        self.workspace.project.update(showing=showing)

    def _overwritten(self) -> None:
        if source := self.playback.source:
            name = source.ref(self.playback.index).name
            self.reload()
            self.notices.tell(f"{name} was overwritten, so it has been opened again.")


def _drawn(document: Document) -> object:
    """What the label sets add to a scene, besides their classifiers. A further click changes none of it."""
    sets = document.work.label_sets
    return document.label_set.id, [
        (s.name, s.threshold, s.masks, [labels.key for labels in s.frames]) for s in sets
    ]
