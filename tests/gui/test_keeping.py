"""The window loses no work, shows nothing false, and keeps no secret unasked."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from attention_viewer import Settings, open_source
from attention_viewer.gui.dialogs.evaluation import ScoresDialog
from attention_viewer.gui.dialogs.recovery import RecoveryDialog
from attention_viewer.gui.dialogs.stream import StreamDialog
from attention_viewer.project import Project, read_document
from attention_viewer.project.autosave import Autosave
from attention_viewer.render.overlay import notice_of
from attention_viewer.sources import encode_png
from scripts.driver import RIGHT, idle, until
from tests.devices import stream_server
from tests.export.materials import contents, photo, spot
from tests.gui.test_gaze import bring
from tests.media import numbered, write_gaze, write_video
from tests.project.projects import label
from tests.sources.test_formats import logo


def teach(app):
    app.keys("Ctrl+3")
    app.click((20, 12))
    app.click((120, 24), RIGHT)
    app.trained()


@pytest.mark.parametrize("fault", ["missing", "unreadable"])
def test_a_photo_out_of_reach_does_not_cost_the_saved_classifier(start, tmp_path, fault, monkeypatch):
    app, paths = start(), [photo(tmp_path / f"{n}.png", numbered(n)) for n in (1, 200)]
    for path in reversed(paths):
        app.open(path)
        teach(app)
    app.workspace.save_as(project := tmp_path / "a.avproj")
    app.close()
    saved = read_document(project).classifiers
    if fault == "missing":
        paths[1].unlink()
    else:
        paths[1].write_bytes(b"torn")
        monkeypatch.setattr("attention_viewer.project.media.fingerprint_of", lambda _: Same())
    app = start()
    app.open(project)
    until(lambda: app.session.training.outcome)
    assert [app.session.training.classifier.to_bytes()] == [blob.data for blob in saved.values()]
    app.keys("Ctrl+3")
    app.click((100, 80))
    until(lambda: app.session.training.is_current)
    app.close()
    assert read_document(project).classifiers == saved


class Same(str):
    """A fingerprint that misses the damage."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return True


def test_the_command_lines_settings_are_not_saved_unless_kept(start, clip, tmp_path):
    app = start()
    app.open(clip)
    app.workspace.change_settings(decision_noise=7.0)
    app.workspace.save_as(project := tmp_path / "a.avproj")
    app.session.try_settings(app.workspace.document.settings_for("itti"))
    app.workspace.change_settings(particles=9)
    until(lambda: "orientation" in app.playback.scene.attention.channels)
    app.workspace.autosave.flush()
    assert read_document(project).settings == Settings(decision_noise=7.0)
    app.press("Keep them")
    app.close()
    app = start()
    app.open(project)
    assert app.workspace.settings == Settings(saliency="itti", particles=9)
    app.workspace.change_settings(saliency="learned")
    assert app.workspace.settings == Settings(decision_noise=7.0, particles=9)


def test_every_recovery_copy_can_be_chosen(app):
    for count in (1, 2, 3):
        saver = Autosave(Project(), print)
        for _ in range(count):
            label(saver.project, "demo")
        saver.close()
    app.window.projects.offer_recovery()
    app.press("Choose…")
    dialog = app.window.findChild(RecoveryDialog)
    points = [dialog.table.item(row, 2).text() for row in range(dialog.table.rowCount())]
    assert sorted(points) == ["2", "4", "6"]
    dialog.table.selectRow(points.index("2"))
    app.press("Restore", dialog)
    assert app.workspace.work.amount() == 2


def test_the_marked_range_is_saved(start, clip, tmp_path):
    app = start()
    app.open(clip)
    app.window.transport.mark(start=20)
    app.window.transport.mark(stop=50)
    app.open("demo")
    assert app.playback.span is None
    app.workspace.save_as(tmp_path / "a.avproj")
    app.close()
    app = start()
    app.open(tmp_path / "a.avproj")
    app.open(clip)
    assert app.playback.span == (20, 50)


def test_speed_loop_and_pause_set_while_opening_count(app, clip):
    may_open = threading.Event()
    app.playback.open(lambda: may_open.wait(60) and open_source(clip))
    app.keys(".", ".", ".", "L", "Space")
    may_open.set()
    until(lambda: app.playback.source)
    app.settled()
    idle(0.2)
    assert (app.playback.playing, app.playback.index, app.playback.state.speed) == (False, 0, 4)
    app.keys("Space")
    until(lambda: not app.playback.playing and app.playback.index == 89)


@pytest.mark.parametrize("whole_folder", [False, True])
def test_an_overwritten_photo_has_the_same_figures_everywhere(app, tmp_path, whole_folder):
    path = photo(tmp_path / "in/a.png", spot(0.25))
    app.open(path.parent if whole_folder else path)
    app.keys("Ctrl+5")
    app.drag((2, 2), (40, 40), (80, 94))
    assert until(lambda: app.side.measures.summary).areas[0].predicted.share > 0.5
    path.write_bytes(encode_png(spot(0.75)) + b"longer")
    until(lambda: "has changed" in app.notices and app.side.measures.summary and app.playback.scene.is_total)
    assert np.array_equal(app.playback.scene.frame.image, spot(0.75))
    share = app.side.measures.summary.areas[0].predicted.share
    assert share == pytest.approx(app.playback.scene.areas[0].share) and share < 0.5


def test_the_backdrop_is_chosen_in_the_view_tab(app, tmp_path):
    logo((255, 255, 255)).save(tmp_path / "a.png")
    app.open(tmp_path / "a.png")
    until(app.side.view.backdrop.isVisible)
    for _ in range(3):
        QTest.keyClick(app.side.view.backdrop, Qt.Key.Key_Down)
    until(lambda: app.playback.scene.frame.image[0, 0, 0] == 128)
    assert app.workspace.document.backdrop == "#808080"


def test_gaze_for_another_clip_is_paired_only_on_request_and_captioned_as_recorded(app, clip, tmp_path):
    app.open(clip)
    dialog = bring(app, write_gaze(tmp_path / "bear.gaze.csv"))
    until(lambda: "The gaze is for 'bear'" in dialog.message.text())
    assert not dialog.keep.isEnabled()
    app.press("Pair them anyway", dialog)
    app.press("Import", dialog)
    until(lambda: app.playback.scene.gaze and "recorded" in app.window.status.basis.text())
    assert "recorded gaze" in notice_of(app.playback.scene, app.session.style)[1]
    app.workspace.change_style(layers=frozenset({"human"}))
    assert "redicted" not in "".join(notice_of(app.playback.scene, app.session.style))


def test_scores_follow_top_down(app, clip, tmp_path):
    app.open(clip)
    app.press("Import", bring(app, write_gaze(tmp_path / "study.csv")))
    app.activate()
    app.seek(0)
    teach(app)
    scores = []
    for weight in (0.0, 1.0):
        app.workspace.change_settings(top_down=weight)
        dialog = ScoresDialog(app.window, app.session)
        until(dialog.table.rowCount)
        scores.append(dialog.table.item(1, 1).text())
        dialog.accept()
    assert scores[0] != scores[1]


@pytest.mark.parametrize("remembered", [False, True])
def test_a_streams_key_is_kept_only_on_request_and_never_in_a_project(app, home, tmp_path, remembered):
    with stream_server(write_video(tmp_path / "a.ts", 120).read_bytes()) as server:
        app.command("Open a stream")
        dialog = app.window.findChild(StreamDialog)
        dialog.address.setEditText(address := f"{server.url}/KEY1?jwt=KEY2")
        if remembered:
            app.press(dialog.remember.text(), dialog)
        QTest.keyClick(dialog.address, Qt.Key.Key_Return)
        until(lambda: app.playback.scene)
        app.workspace.save_as(tmp_path / "a.avproj")
        app.playback.release()
    assert b"KEY" not in (tmp_path / "a.avproj").read_bytes()
    assert [name for name, data in contents(home).items() if b"KEY" in data] == [
        "preferences.ini"
    ] * remembered
    again = StreamDialog(app.window, app.session, app.workspace.document.showing.location)
    assert again.address.currentText() == (address if remembered else "http://127.0.0.1")


def test_a_deleted_camera_frame_is_offered_for_purging(app, camera, home, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    app.open("camera:0")
    app.keys("Ctrl+3")
    app.click((20, 12))
    app.workspace.autosave.flush()
    picture = app.workspace.document.media[-1].picture.data
    app.keys("Ctrl+A", "Del")
    app.workspace.autosave.flush()
    holds_it = lambda: any(picture in data for data in contents(home).values())  # noqa: E731
    assert holds_it()
    app.press("Purge…")
    assert not holds_it() and app.workspace.project.undo_title is None
