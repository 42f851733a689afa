import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from attention_viewer.gaze import from_bytes
from attention_viewer.gui.dialogs.evaluation import FitDialog, ScoresDialog
from attention_viewer.gui.dialogs.gaze_import import GazeImport
from attention_viewer.gui.panels.gaze import score_of
from attention_viewer.project import read_stimuli
from scripts.driver import until
from tests.media import write_gaze


def bring(app, path):
    app.window.opening.open(str(path))
    return [each for each in app.window.findChildren(GazeImport) if each.isVisible()][-1]


@pytest.fixture
def watched(app, clip, tmp_path):
    app.open(clip)
    app.press("Import", bring(app, write_gaze(tmp_path / "study.csv")))
    app.activate()
    app.keys("Ctrl+6")
    return app


def test_gaze_shows_beside_the_prediction_and_is_saved(watched, tmp_path):
    watched.seek(15)
    gaze = until(lambda: watched.playback.scene.gaze)
    assert np.allclose(gaze.points, (20, 12), atol=8) and len(gaze.points) == 3
    density = watched.playback.scene.density
    scores = ((density - density.mean()) / density.std())[
        (gaze.points[:, 1] / 2).astype(int), (gaze.points[:, 0] / 2).astype(int)
    ]
    assert score_of(watched.playback.scene) == pytest.approx(scores.mean(), abs=0.3)
    assert gaze.saccade_rate == pytest.approx(3, abs=0.6)  # Everyone looks elsewhere at every tenth frame.
    until(lambda: watched.side.gaze.subject.count() == 4)
    QTest.keyClick(watched.side.gaze.subject, Qt.Key.Key_Down)
    until(lambda: len(watched.playback.scene.gaze.points) == 1)
    watched.workspace.save_as(tmp_path / "a.avproj")
    assert len(read_stimuli(tmp_path / "a.avproj")[0].gaze) == 3 * 81


def test_the_dialog_asks_for_what_is_needed_and_adds_viewers(watched, tmp_path):
    dialog = bring(watched, write_gaze(tmp_path / "more.csv", "d", scale=10))
    until(lambda: "screen" in dialog.message.text())
    assert not dialog.keep.isEnabled()
    QTest.keyClicks(dialog.choices.fields["screen"], "1600 x 960")
    watched.press("Import", dialog)
    gaze = from_bytes(watched.workspace.work.gaze[0].table.data)
    assert set(gaze["subject"]) == set("abcd") and gaze["x"].max() < 160
    assert watched.workspace.document.gaze_options.screen == (1600, 960)


def test_columns_can_be_named_in_the_dialog(app, clip, tmp_path):
    (tmp_path / "lab.csv").write_text("".join(f"{40 + n % 2},{n * 10},30\n" for n in range(200)))
    app.open(clip)
    dialog = bring(app, tmp_path / "lab.csv")
    until(lambda: "Columns" in dialog.message.text())
    for role, column in (("x", "1"), ("time", "2"), ("y", "3")):
        QTest.keyClicks(dialog.choices.columns[role], column)
    app.press("Import", dialog)
    gaze = from_bytes(app.workspace.work.gaze[0].table.data)
    assert gaze.select("time", "x", "y").row(1) == pytest.approx((0.01, 41, 30))


def test_one_action_trains_on_gaze(watched):
    watched.press("Train the classifier on this gaze")
    until(lambda: "On the other 1" in watched.side.gaze.verdict.text())
    label_set = watched.workspace.document.label_set
    assert all(label_set.counts()) and {p.origin for each in label_set.frames for p in each.points} == {
        "tracker"
    }
    until(lambda: watched.playback.scene.regions)


def test_scoring_and_fitting(watched):
    watched.workspace.change_settings(saliency="itti")
    watched.press("Score the model…")
    table = watched.window.findChild(ScoresDialog).table
    models = [table.item(row, 0).text() for row in range(until(table.rowCount))]
    assert {"itti", "centre baseline", "other viewers"} <= set(models)
    before = watched.workspace.document.settings
    watched.press("Fit the viewers…")
    dialog = watched.window.findChild(FitDialog)
    until(dialog.use.isEnabled, 400)
    assert dialog.plot.data and dialog.scores.rowCount() == 1
    watched.press("Use these settings", dialog)
    assert watched.workspace.document.settings != before


def test_fitting_can_be_cancelled(app, clip):
    app.open(clip)
    app.keys("Ctrl+6")
    app.press("Fit the viewers…")
    job = app.session.jobs.visible[0]
    app.press("Cancel", app.window.findChild(FitDialog))
    app.jobs_done()
    assert job.result is None and app.notices == ""
