"""Stills in the window: two answers, what a picture is taken for, and learning from gaze."""

import threading

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from attention_viewer import AttentionModel, Settings, analyze, open_source
from attention_viewer.gui.dialogs.evaluation import LearnDialog
from attention_viewer.gui.dialogs.gaze_import import GazeImport
from attention_viewer.render.overlay import render
from attention_viewer.saliency.learned import saliency
from scripts.driver import until
from tests.attention import scenes
from tests.media import write_study

ADVERT = open_source("demo")[520].image


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for name, image in {"a.png": ADVERT, "b.png": scenes.foliage()}.items():
        cv2.imwrite(str(folder / name), image[..., ::-1])
    return folder


@pytest.fixture
def gate(app, monkeypatch):
    """The large network waits until this is set."""
    gate, real = threading.Event(), saliency.large_answer
    monkeypatch.setattr(saliency, "large_answer", lambda view: gate.wait() and real(view))
    yield gate
    gate.set()


def test_the_quick_answer_shows_at_once_and_the_final_one_takes_its_place(
    app, folder, gate, answers, tmp_path
):
    app.window.opening.open(str(folder))
    first = until(lambda: (scene := app.playback.scene) and scene.is_provisional and scene)
    np.testing.assert_array_equal(first.density, AttentionModel().still(ADVERT, quick=True).density)
    answers.append(tmp_path / "snapshot.png")
    app.command("Snapshot")
    gate.set()
    final = until(lambda: (scene := app.playback.scene) and not scene.is_provisional and scene)
    np.testing.assert_array_equal(final.density, AttentionModel().still(ADVERT).density)
    app.jobs_done()
    until(lambda: app.playback.scene.is_total)
    snapshot = cv2.imread(str(tmp_path / "snapshot.png"))[..., ::-1]
    np.testing.assert_array_equal(snapshot, render(app.playback.scene, app.session.style))


def test_a_late_answer_does_not_land_on_the_next_photo(app, folder, gate):
    app.window.opening.open(str(folder))
    until(lambda: app.playback.scene and app.playback.scene.is_provisional)
    app.playback.seek(1)
    until(lambda: app.playback.scene.frame.index == 1)
    gate.set()
    app.settled()
    np.testing.assert_array_equal(
        app.playback.scene.density, AttentionModel().still(scenes.foliage()).density
    )


def test_overruling_one_picture_is_saved_and_exported_and_leaves_the_others(app, folder, tmp_path):
    app.open(folder)
    choice = app.side.view.kind
    until(lambda: choice.isVisible() and choice.currentText() == "Design (auto)")
    QTest.keyClick(choice, Qt.Key.Key_Down)
    until(lambda: app.playback.scene.attention.kind == "photo")
    expected = AttentionModel().still(ADVERT, kind="photo").density
    np.testing.assert_array_equal(app.playback.scene.density, expected)
    app.seek(1)
    until(lambda: choice.currentText() == "Photo (auto)")
    app.workspace.save_as(tmp_path / "a.avproj")
    analyze(tmp_path / "a.avproj", tmp_path / "out", density=True)
    np.testing.assert_allclose(np.load(tmp_path / "out/stills/density.npy")[0], expected, atol=1e-7)


def test_learning_from_gaze_can_be_used_saved_and_forgotten(app, tmp_path, answers):
    (study := tmp_path / "study").mkdir()
    app.open(write_study(study))
    app.window.opening.open(str(study / "fixations.csv"))
    app.press("Import", app.window.findChild(GazeImport))
    app.activate()
    app.keys("Ctrl+6")
    before = app.playback.scene.density
    app.press("Learn from my gaze…")
    dialog = app.window.findChild(LearnDialog)
    until(dialog.use.isEnabled)
    assert "Recommended" in dialog.verdict.text() and dialog.scores.rowCount() == 1
    app.press("Use it", dialog)
    until(lambda: not np.array_equal(app.playback.scene.density, before))
    answers.append(tmp_path / "mine.json")
    app.press("Save…", app.side.gaze)
    assert Settings.load(tmp_path / "mine.json").adaptation == app.workspace.settings.adaptation is not None
    app.press("Forget it")
    assert app.workspace.settings == Settings()
