"""Importing tracker recordings, with a preview of what will come out."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from attention_viewer.arrays import Array, fitted, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.options import GazeOptions
from attention_viewer.gui.dialogs import pick
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.dialogs.gaze_choices import GazeChoices
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.canvas import as_qimage
from attention_viewer.gui.widgets.controls import (
    TextTable,
    button,
    check,
    column,
    configured,
    label,
    later,
    row,
)
from attention_viewer.parallel import Progress
from attention_viewer.project import Document
from attention_viewer.project.media import is_path
from attention_viewer.render.style import RECORDED
from attention_viewer.render.surface import Surface, View
from attention_viewer.sources import locate

if TYPE_CHECKING:
    from attention_viewer.gaze import Preview, Stimulus, Study
    from attention_viewer.project.recorded_gaze import PackedGaze

_THUMBNAIL = (280, 170)


@dataclass
class ImportPreview:
    """An import, carried out but not yet kept."""

    options: GazeOptions
    study: "Study"
    gaze: "PackedGaze"
    preview: "Preview | None" = None
    thumbnail: Array | None = None
    subjects: list[str] = field(default_factory=list)


def try_import(
    gaze: list[Path],
    media: list[Path],
    options: GazeOptions,
    document: Document,
    replacing: bool,
    progress: Progress,
) -> ImportPreview:
    from attention_viewer.gaze import GAZE_SUFFIXES, import_study, preview_gaze
    from attention_viewer.gaze.media import MEDIA_SUFFIXES, files_in
    from attention_viewer.project.recorded_gaze import packed

    study = import_study(gaze, media, options, progress)
    if study.suggested and all(map(Path.is_file, gaze)):  # What the gaze names may lie beside it.
        beside = [
            path
            for folder in {file.parent for file in gaze}
            for path in folder.glob("*")
            if path.suffix.lower() in MEDIA_SUFFIXES
        ]
        named = import_study(gaze, beside, options, progress) if beside else study
        study = named if named.stimuli else study
    attempt = ImportPreview(options, study, packed(study.stimuli, document, replacing))
    attempt.subjects = sorted(
        {name for stimulus in study.stimuli for name in stimulus.gaze["subject"].unique()}
    )
    with suppress(AttentionViewerError):  # The study has the same message.
        attempt.preview = preview_gaze(next(iter(study.unreadable or files_in(gaze, GAZE_SUFFIXES))), options)
    if study.stimuli:
        attempt.thumbnail = _thumbnail(study.stimuli[0])
    return attempt


def _thumbnail(stimulus: "Stimulus") -> Array:
    with stimulus.open() as source:
        image = source[len(source) // 2].image
    surface = Surface(image, View(fitted(size_of(image), (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1])), unit=1.5))
    points = np.asarray(stimulus.gaze.select("x", "y"))
    for place in surface.place_pixels(points[:: len(points) // 300 + 1]):
        surface.ring(place, 2, RECORDED, 1, fill=RECORDED)
    return surface.pixels


class GazeImport(Dialog):
    def __init__(self, parent: QWidget, session: Session, gaze: list[Path]) -> None:
        super().__init__(parent, session, "Import recorded gaze", (1040, 560))
        source = session.playback.source
        self._gaze, self._picker = gaze, pick.Picker(self, session)
        beside = list(dict.fromkeys(path if path.is_dir() else path.parent for path in gaze))
        self._media = (
            [Path(source.location)] if source and is_path(source.location) and gaze[0].is_file() else beside
        )
        self._pairs: dict[str, str] = {}
        self._names: list[str] = []
        self.attempt: ImportPreview | None = None
        self.choices = GazeChoices(session.workspace.document.gaze_options)
        self.choices.setFixedWidth(370)
        self._format, self._media_label = label("Reading…", "heading"), label(role="hint")
        self.raw, self.matches = TextTable("First rows"), TextTable("Matches", ["Stimulus", "Media"])
        self.raw.fit_rows(6)
        self._picture = configured(
            QLabel(), alignment=Qt.AlignmentFlag.AlignCenter, accessibleName="Gaze on the first stimulus"
        )
        self._picture.setFixedSize(*_THUMBNAIL)
        self.keep = button("Import", self._keep, primary=True)
        media = row(
            self._media_label,
            button("Media files…", self._choose_files),
            button("Media folder…", self._choose_folder),
        )
        media.setStretch(0, 1)
        match = button("Match by hand…", self._match, "Choose the media file for the selected stimulus.")
        self.replace = check("Replace the earlier viewers of the same names", lambda _: self._outdate())
        self.pair = button("Pair them anyway", self._pair, "The names differ, but this is what was shown.")
        self.replace.hide()
        self.pair.hide()
        left = column(
            self._format, self.raw, media, row(self.matches, self._picture), self.message, self.replace
        )
        left.setStretch(3, 1)
        buttons = row(match, self.pair, None, button("Cancel", self.reject), self.keep)
        self.setLayout(column(row(left, self.choices, spacing=14), buttons, margin=14))
        self._soon = later(self, 300, partial(self.guarded, self._try))
        self.choices.changed.connect(self._outdate)
        self._outdate()

    def _outdate(self) -> None:
        self.attempt = None
        self.keep.setEnabled(False)
        self.cancel("Reading gaze")
        self._media_label.setText("Media: " + ", ".join(path.name for path in self._media[:3]))
        self._soon.start()

    def _try(self) -> None:
        options = self.choices.options().replace(media=self._pairs)
        work = partial(
            try_import,
            self._gaze,
            self._media,
            options,
            self.session.workspace.document,
            self.replace.isChecked(),
        )
        self.work("Reading gaze", work, self._show)

    def _show(self, attempt: ImportPreview) -> None:
        self.attempt, study, preview = attempt, attempt.study, attempt.preview
        outcomes = {name: path.name for name, path in study.matches.items()} | dict.fromkeys(
            study.unmatched, "not matched"
        )
        self._names = list(outcomes)
        self.matches.show_rows(list(outcomes.items()))
        self.choices.offer(
            preview.columns if preview else [],
            preview.subjects
            if preview and len(self._gaze) == 1 and self._gaze[0].is_file()
            else attempt.subjects,
            self._names,
        )
        samples = sum(len(stimulus.gaze) for stimulus in study.stimuli)
        found = f"{samples:,} samples · subjects: {len(attempt.subjects)} · stimuli: {len(study.stimuli)}"
        self._format.setText(f"{preview.format_name}: {found}" if preview else found)
        if preview:
            self.raw.set_titles(preview.columns[:40], stretch=False)
            self.raw.show_rows(preview.rows)
        unreadable = [
            f"{path.name}: choose under Columns which ones hold the time, x and y."
            if why == study.needs.get("columns")
            else why.replace(str(path), path.name)
            for path, why in study.unreadable.items()
        ]
        problems = [*unreadable, *study.unmatched.values(), *self._about_viewers(attempt.gaze), *study.notes]
        self.replace.setVisible(bool(attempt.gaze.namesakes))
        self.pair.setVisible(bool(study.suggested))
        self.message.setText(
            "\n".join(problems[:3]) + (f"\nAnd {len(problems) - 3} more." if len(problems) > 3 else "")
        )
        if study.needs and not self.choices.isAncestorOf(self.focusWidget() or self):
            self.choices.point_to(next(iter(study.needs)))
        picture = (
            QPixmap() if attempt.thumbnail is None else QPixmap.fromImage(as_qimage(attempt.thumbnail).copy())
        )
        picture.setDevicePixelRatio(2)
        self._picture.setPixmap(picture)
        self.keep.setEnabled(bool(study.stimuli))

    def _about_viewers(self, gaze: "PackedGaze") -> list[str]:
        notes = [f"Viewings that are in the project already are not added again: {gaze.repeated}."] * bool(
            gaze.repeated
        )
        if gaze.namesakes:
            old, new = next(iter(gaze.namesakes.items()))
            fate = (
                "The earlier ones will be replaced."
                if self.replace.isChecked()
                else f"Both are kept: the new “{old}” becomes “{new}”."
            )
            notes.insert(0, f"Viewers whose names are in the project already: {len(gaze.namesakes)}. {fate}")
        return notes

    def _pair(self) -> None:
        if self.attempt:
            self._pairs |= {name: str(path) for name, path in self.attempt.study.suggested.items()}
            self._outdate()

    def _choose_files(self) -> None:
        self._use_media(self._picker.files("Choose the videos or images that were shown", pick.MEDIA))

    def _choose_folder(self) -> None:
        self._use_media(list(filter(None, [self._picker.folder("Choose the folder of videos or images")])))

    def _use_media(self, media: list[Path]) -> None:
        if media:
            self._media = media
            self._outdate()

    def _match(self) -> None:
        if self._names:
            name = self._names[max(self.matches.currentRow(), 0)]
            if path := self._picker.file(f"Choose the media for {name}", pick.MEDIA):
                self._pairs[name] = str(path)
                self._outdate()

    def _keep(self) -> None:
        from attention_viewer.project.recorded_gaze import add_gaze

        if not (attempt := self.attempt):
            return
        session = self.session
        add_gaze(session.workspace.project, attempt.gaze)
        session.workspace.project.update(
            gaze_options=attempt.options.replace(subjects=None, stimuli=None, media={})
        )
        session.workspace.show_layer("gaze")
        first = session.workspace.document.media_at(locate(next(iter(attempt.gaze.tables))))
        if first and session.location not in map(locate, attempt.gaze.tables):
            session.show_frame(first, 0)
        self.accept()
