import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from attention_viewer.gui.dialogs.gallery import Gallery
from attention_viewer.project import read_document
from attention_viewer.sources import decode_image, encode_png
from scripts.driver import LEFT, MIDDLE, RIGHT, until
from tests.media import number_of, numbered, write_video, writes_rotation

RED, GREY = (20, 12), (120, 24)


def points(app):
    labels = app.session.labelling.labels
    return [(round(point.x), round(point.y), point.important) for point in labels.points] if labels else []


def teach(app, location):
    app.open(location)
    app.keys("Ctrl+3")
    app.click(RED)
    app.click(GREY, RIGHT)
    app.trained()


@pytest.fixture
def labelling(app, clip):
    app.open(clip)
    app.keys("Ctrl+3")
    return app


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in (2, 3):
        (folder / f"p{number}.png").write_bytes(encode_png(numbered(number)))
    return folder


def test_a_click_pauses_and_labels_the_frame_on_screen(app, clip):
    app.open(clip, paused=False)
    app.keys("Ctrl+3")
    until(lambda: app.playback.index > 5)
    on_screen = number_of(app.canvas.on_screen.scene.frame.image)
    app.click(RED)
    app.click(GREY, RIGHT)
    app.trained()
    assert not app.playback.playing and app.playback.index == on_screen
    assert [labels.frame for labels in app.workspace.document.label_set.frames] == [on_screen]
    assert points(app) == [(*RED, True), (*GREY, False)]
    assert app.window.transport.timeline.labelled == [on_screen]


@writes_rotation
def test_a_click_lands_on_its_pixel_when_zoomed_on_rotated_video(app, tmp_path):
    upright = np.zeros((160, 96, 3), np.uint8)
    upright[70:74, 40:44] = (0, 255, 0)
    stored = [np.ascontiguousarray(np.rot90(upright, -1))] * 3
    app.open(write_video(tmp_path / "a.mp4", stored, prepare=lambda stream: stream.set_display_rotation(90)))
    app.workspace.change_style(layers=frozenset())
    app.keys("Ctrl+3", "+", "+", "+", "+")
    app.drag((48, 80), (50, 83), (52, 86), button=MIDDLE)
    until(lambda: app.canvas.on_screen.crop == app.canvas.viewport.view((96, 160)).crop)
    screen = app.canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = (
        np.frombuffer(screen.constBits(), np.uint8).reshape(screen.height(), screen.width(), 4).astype(int)
    )
    rows, columns = np.nonzero(pixels[..., 1] - pixels[..., 0] > 128)
    QTest.mouseClick(app.canvas, LEFT, pos=QPoint(round(columns.mean()), round(rows.mean())))
    assert np.allclose(app.session.labelling.labels.positions(), [(42, 72)], atol=0.3)


def test_keys_and_buttons_mark_too(labelling):
    app = labelling
    QTest.mouseMove(app.canvas, app.on_canvas(RED))
    app.keys("I", "Alt+Right", "S")
    app.press("Saccade")
    app.click(GREY)
    app.keys("Alt+Down", "Return")
    assert [important for *_, important in points(app)] == [True, False, False, False]
    assert points(app)[0][:2] == RED


def test_a_drag_is_one_step_and_is_clamped(labelling):
    app = labelling
    app.click(RED)
    app.drag(RED, (40, 40), (90, 60), (400, -50))
    assert points(app) == [(159, 0, True)]
    app.keys("Ctrl+Z")
    assert points(app) == [(*RED, True)]
    app.keys("Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+Shift+Z")
    assert points(app) == [(159, 0, True)]


def test_dragging_empty_space_pans_and_marks_nothing(labelling):
    labelling.keys("+", "+")
    labelling.drag((80, 48), (70, 44), (60, 40))
    assert points(labelling) == [] and labelling.canvas.viewport.centre[0] > 0.6


def test_brush_erase_and_select(labelling):
    app = labelling
    app.keys("B")
    app.drag((10, 30), (60, 30), (150, 30))
    app.drag((10, 70), (150, 70), button=RIGHT)
    painted = points(app)
    assert {point.stroke for point in app.session.labelling.labels.points} == {0, 1} and len(painted) > 40
    app.keys("E")
    app.drag((80, 20), (80, 80))
    assert points(app) and not [x for x, *_ in points(app) if 79 <= x <= 81]
    app.keys("Ctrl+Z", "V")
    app.drag((1, 50), (159, 90))
    app.keys("Del")
    assert points(app) == [point for point in painted if point[2]]
    assert app.canvas.viewport.centre == (0.5, 0.5)


def test_erasing_a_class_says_what_is_missing_and_deleted_points_stop_counting(app, clip):
    teach(app, clip)
    before = app.session.training.classifier.to_bytes()
    app.click((100, 80))
    app.trained()
    assert app.session.training.classifier.to_bytes() != before
    app.click((100, 80))
    app.keys("Del")
    app.trained()
    assert app.session.training.classifier.to_bytes() == before
    app.click(GREY)
    app.keys("Del")
    until(lambda: "no saccade point" in app.side.label.status.text() and app.playback.scene.regions is None)
    assert app.workspace.document.classifiers == {}


def test_training_can_pause_and_top_down_steers(app, clip):
    teach(app, clip)
    app.keys("Ctrl+4")
    app.press("Pause training")
    classifier = app.session.training.classifier
    app.click((30, 8))
    until(lambda: "paused" in app.side.train.status.text())
    assert app.session.training.classifier is classifier
    app.press("Pause training")
    app.trained()
    until(lambda: app.side.train.objects.rowCount() and app.side.train.losses.data)
    before = app.playback.scene.density[:12, :20].sum()
    app.side.train.top_down.groove.setFocus()
    app.keys("End")
    until(lambda: app.playback.scene.top_down == 1)
    assert app.playback.scene.density[:12, :20].sum() > before + (1 - before) / 3
    assert "heatmap" in app.session.style.layers


def test_label_sets_have_their_own_classifiers(app, clip, answers):
    teach(app, clip)
    first = app.session.training.classifier.to_bytes()
    answers.append("background")
    app.command("New label set")
    assert points(app) == [] and app.session.training.classifier is None
    app.click(GREY)
    app.click(RED, RIGHT)
    app.trained()
    assert not app.session.training.classifier.mask(numbered(0))[RED[::-1]]
    app.command("Delete the label set")
    assert app.session.training.classifier.to_bytes() == first


def test_suggestions_are_one_step(labelling):
    app = labelling
    app.click(GREY)
    app.press("Suggest points")
    assert {(p.origin, p.important) for p in app.session.labelling.labels.points[1:]} == {
        ("model", True),
        ("model", False),
    }
    app.press("Discard")
    assert points(app) == [(*GREY, True)]
    app.keys("Ctrl+Z", "Ctrl+Z")
    assert points(app) == [(*GREY, True)]


def test_the_table_and_keys_jump_between_sources(app, clip, photos):
    teach(app, photos)
    app.open(clip)
    for index in (10, 60):
        app.seek(index)
        app.click(RED)
    app.keys("PgUp")
    until(lambda: app.playback.scene.frame.index == 10)
    table = app.side.label.table
    until(lambda: table.model().rowCount() == 3)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(2, 0)).center())
    until(lambda: app.playback.scene.frame.name == "p2.png")
    assert points(app) == [(*RED, True), (*GREY, False)]


def test_a_camera_frame_is_stored_until_its_last_label_goes(app, camera, tmp_path, answers):
    teach(app, "camera:0")
    until(app.side.label.stored.isVisible)
    image = app.playback.scene.frame.image
    answers.append(path := tmp_path / "a.avproj")
    app.keys("Ctrl+S")
    assert np.array_equal(decode_image(read_document(path).media[0].picture.data, ""), image)
    app.keys("Space")
    until(lambda: points(app) == [] and app.playback.scene.regions)
    app.keys("PgDown")
    until(lambda: points(app))
    app.keys("Ctrl+A", "Del", "Ctrl+S")
    assert read_document(path).media == ()


def test_reopening_after_adding_a_photo_and_moving_the_folder(start, photos, tmp_path, answers):
    app = start()
    teach(app, photos)
    answers.append(photos / "a.avproj")
    app.keys("Ctrl+S")
    app.close()
    moved = shutil.move(photos, tmp_path / "moved")
    (moved / "p1.png").write_bytes(encode_png(numbered(1)))
    app = start()
    app.open(moved / "a.avproj")
    assert points(app) == [] and app.window.transport.timeline.labelled == [1]
    app.seek(1)
    assert points(app) == [(*RED, True), (*GREY, False)] and app.playback.scene.regions


def test_unsaved_work_is_offered_and_missing_media_relinked(start, clip, tmp_path, answers):
    app = start()
    teach(app, clip)
    app.close()
    answers.append(clip.rename(tmp_path / "renamed.mp4"))
    app = start()
    app.window.projects.offer_recovery()
    app.press("Restore")
    until(lambda: "clip.mp4 is missing" in app.notices)
    assert app.workspace.document.label_set.counts() == (1, 1)
    app.press("Find it…")
    until(lambda: app.playback.length == 90 and not app.notices)


def test_a_second_window_gets_a_copy_and_no_camera_opens_unasked(start, camera, tmp_path, answers):
    first = start()
    teach(first, "camera:0")
    answers.append(path := tmp_path / "a.avproj")
    first.keys("Ctrl+S")
    opened, second = len(camera.opened_on), start()
    second.open(path)
    assert "another window" in second.notices and "Camera 0" in second.notices
    assert second.workspace.autosave.path is None and len(camera.opened_on) == opened


def test_labels_export_and_import(app, clip, tmp_path, answers):
    teach(app, clip)
    before = points(app)
    answers += [tmp_path / "labels.csv"] * 2
    app.command("Export labels")
    app.jobs_done()
    app.keys("Ctrl+N")
    assert points(app) == []
    app.command("Import labels")
    assert until(lambda: points(app)) == before


def test_the_gallery_ranks_by_match(app, clip, photos, tmp_path, answers):
    (photos / "p1.png").write_bytes(encode_png(np.full((96, 160, 3), 128, np.uint8)))
    teach(app, clip)
    app.keys("Ctrl+4")
    answers += [photos, tmp_path]
    app.press("Apply to similar images…")
    app.jobs_done()
    gallery = app.window.findChild(Gallery)
    assert [tile.name for tile in gallery.tiles.ranked][2:] == ["p1.png"]
    app.press("Save cut-outs…", gallery)
    app.jobs_done()
    assert len(list((tmp_path / "photos cut-outs").rglob("*cutout.png"))) == 3
