"""The Gaze tab: recorded gaze beside the prediction."""

from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from attention_viewer.errors import AttentionViewerError
from attention_viewer.evaluation import metrics
from attention_viewer.files import Blob
from attention_viewer.gaze import GAZE_SUFFIXES
from attention_viewer.gui.dialogs.evaluation import FitDialog, LearnDialog, ScoresDialog
from attention_viewer.gui.dialogs.gaze_import import GazeImport
from attention_viewer.gui.dialogs.pick import Picker, kinds
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.controls import Choice, boxed, column, label, row, tip
from attention_viewer.gui.widgets.indicators import History
from attention_viewer.gui.widgets.plots import Plot
from attention_viewer.parallel import Progress
from attention_viewer.project import Document, Project
from attention_viewer.render.scene import Scene
from attention_viewer.saliency.learned.terms import NOUNS

if TYPE_CHECKING:
    from attention_viewer.project.recorded_gaze import TaughtByGaze

_INTRODUCTION = (
    "Have eye-tracker recordings? Import them to see real gaze beside the prediction, score the model, and "
    "fit it to your viewers. Tobii, EyeLink, Pupil, Gazepoint and plain tables are recognised."
)


def score_of(scene: Scene) -> float | None:
    """The prediction's NSS against the recorded gaze in this scene."""
    result, gaze = scene.answer or scene.attention, None if scene.is_provisional else scene.gaze
    return metrics.nss(result.density, gaze.points, result.size) if result and gaze else None


class GazePanel(Panel):
    def __init__(self, session: Session, picker: Picker) -> None:
        super().__init__(session)
        self._picker, self._history = picker, History()
        self._table: Blob | None = None
        self._about = label(_INTRODUCTION, "hint")
        self.stimulus = Choice({}, self._show_stimulus, "Stimulus")
        self.subject = Choice({"Everyone": None}, session.choose_subject, "Subject")
        self.score = label()
        self.score.setToolTip(
            tip("How far above its average the prediction is where people looked. 0 is chance.")
        )
        self.plot = Plot("NSS", {"nss": colour("accent")}, {0: "0", 5: "5", 10: "10"})
        self.plot.setFixedHeight(90)
        self.verdict = label(role="hint")
        teach = "Fixations become important points and saccades become saccade points, in a new label set."
        self._with_gaze = boxed(
            column(
                row(
                    label("Stimulus"),
                    self.stimulus,
                    self.button("Remove", self._remove, "Remove this stimulus's gaze."),
                ),
                row(label("Subject"), self.subject),
                self.layers(("gaze", "human")),
                self.score,
                self.plot,
                self.button("Train the classifier on this gaze", self.teach, teach),
                self.verdict,
                self.button("Score the model…", lambda: ScoresDialog(self, session).show()),
                self.button("Learn from my gaze…", self.learn, "Teach the network where your viewers look."),
                spacing=7,
            )
        )
        self._learned = label(role="hint")
        keep = self.button("Save…", self._save_learned, "As a settings file, for --settings in any command.")
        self.adapted = boxed(column(self._learned, row(keep, self.button("Forget it", self._forget))))
        self.fill(
            self._about,
            row(
                self.button("Import files…", self.import_files),
                self.button("Import a folder…", self._import_folder),
            ),
            self._with_gaze,
            self.button(
                "Fit the viewers…", self.fit, "To the recorded gaze or, without any, to the open video."
            ),
            self.adapted,
            None,
        )
        self.follow(session.playback.pictured)
        session.playback.pictured.connect(self._note)

    def import_files(self) -> None:
        if files := self._picker.files("Import recorded gaze", kinds("Tracker exports", GAZE_SUFFIXES)):
            GazeImport(self, self.session, files).open()

    def fit(self) -> None:
        playback = self.session.playback
        clip = Path(playback.source.location) if playback.source and playback.is_clip else None
        if not (self.session.workspace.work.gaze or (clip and clip.is_file())):
            raise AttentionViewerError("Fitting needs recorded gaze, or an open video file.")
        FitDialog(self, self.session, clip).show()

    def learn(self) -> None:
        if not self.session.workspace.settings.front_end.learns_from_gaze:
            raise AttentionViewerError(
                "Only the learned network can learn from gaze. Choose it in the Model tab."
            )
        LearnDialog(self, self.session).show()

    def teach(self) -> None:
        workspace = self.session.workspace
        taken = {label_set.name for label_set in workspace.work.label_sets}
        name = next(name for n in count(1) if (name := "From gaze" + f" {n}" * (n > 1)) not in taken)
        work = partial(_teach, workspace.document, name)
        self.session.jobs.start("Learning from gaze", work, partial(self._taught, workspace.project))

    def refresh(self) -> None:
        session, document, scene = self.session, self.session.workspace.document, self.session.playback.scene
        self._about.setVisible(not document.work.gaze)
        self._with_gaze.setVisible(bool(document.work.gaze))
        adaptation = session.workspace.settings.adaptation
        self.adapted.setVisible(adaptation is not None)
        if adaptation:
            kinds = " and ".join(NOUNS[kind] for kind in adaptation.kinds)
            self._learned.setText(f"The network uses what it learned from your gaze on {kinds}.")
        known, here = document.media_by_id(), document.media_at(session.location)
        table = document.gaze_on(session.location)
        self.stimulus.offer(
            ({} if table else {"Choose one": None})
            | {known[g.media].name: g.media for g in document.work.gaze}
        )
        self.stimulus.show_value(here.id if here else None)
        if table is not self._table and scene and (scene.gaze or not table):
            self._table = table
            self.subject.offer(
                {"Everyone": None} | {name: name for name in (scene.gaze.subjects if scene.gaze else ())}
            )
            self.subject.show_value(session.inputs.subject)
            session.choose_subject(self.subject.value)
        nss = score_of(scene) if scene else None
        self.score.setText(
            "NSS now: "
            + (("…" if scene and scene.is_provisional else "no gaze here") if nss is None else f"{nss:.2f}")
        )
        if table:
            self._history.draw(self.plot, "nss")

    def _note(self) -> None:
        if (scene := self.session.playback.scene) and scene.gaze:
            nss = score_of(scene)
            self._history.add(scene, float("nan") if nss is None else min(nss, 11))

    def _save_learned(self) -> None:
        if path := self._picker.target("Save what was learned", "my gaze.json"):
            self.session.workspace.settings.save(path)

    def _forget(self) -> None:
        plain = self.session.workspace.settings.replace(adaptation=None)
        self.session.swap_settings(plain, "The network is as it came.")

    def _import_folder(self) -> None:
        if folder := self._picker.folder("Import a folder of recordings"):
            GazeImport(self, self.session, [folder]).open()

    def _show_stimulus(self, media_id: str | None) -> None:
        if media_id:
            self.session.show_frame(self.session.workspace.document.media_by_id()[media_id], 0)

    def _remove(self) -> None:
        workspace = self.session.workspace
        rest = tuple(gaze for gaze in workspace.work.gaze if gaze.media != self.stimulus.value)
        workspace.project.edit("Remove gaze", replace(workspace.work, gaze=rest))

    def _taught(self, project: Project, taught: "TaughtByGaze") -> None:
        workspace = self.session.workspace
        if workspace.project is project:
            project.edit("Label from gaze", workspace.work.with_set(taught.label_set))
            project.update(active_set=taught.label_set.id)
            workspace.show_layer("outlines")
            self.verdict.setText(taught.verdict)


def _teach(document: Document, name: str, progress: Progress) -> "TaughtByGaze":
    from attention_viewer.project.recorded_gaze import teach_by_gaze

    return teach_by_gaze(document, name, progress)
