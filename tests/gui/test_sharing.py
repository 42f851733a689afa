import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from attention_viewer import open_source
from attention_viewer.gui.dialogs.compare import Compare
from attention_viewer.pipeline.summary import summarise
from attention_viewer.render.overlay import render
from attention_viewer.render.style import LAYERS
from attention_viewer.sources import read_image
from scripts.driver import LEFT, RIGHT, until
from tests.media import number_of, write_video


@pytest.fixture
def drawn(app, clip):
    app.open(clip)
    app.seek(0)
    app.keys("Ctrl+5")
    app.drag((16, 12), (40, 30), (80, 48))
    QTest.keyClicks(app.side.areas.name, "<b>Logo")
    app.keys("Return")
    return app


def corners(app, time=0):
    return (app.workspace.work.areas[-1].corners_at(time) * (160, 96)).round().tolist()


def test_draw_name_resize_and_undo(drawn):
    assert (drawn.workspace.work.areas[0].name, corners(drawn)) == ("<b>Logo", [[16, 12], [80, 48]])
    drawn.drag((80, 12), (90, 10), (100, 4))
    assert corners(drawn) == [[16, 4], [100, 48]]
    drawn.keys("Ctrl+Z")
    assert corners(drawn) == [[16, 12], [80, 48]]
    drawn.keys("Del")
    assert drawn.workspace.work.areas == ()


def test_moving_on_another_frame_sets_a_keyframe(drawn):
    drawn.seek(60)
    drawn.drag((40, 30), (60, 30), (80, 30))
    assert corners(drawn, time=1) == [[36, 12], [100, 48]]
    assert drawn.window.transport.timeline.keyframes == [0, 60]
    drawn.press("Remove keyframe")
    assert corners(drawn, time=1) == [[16, 12], [80, 48]]


def test_polygon_and_region(drawn):
    drawn.command("Draw a polygon")
    for place in ((100, 60), (150, 60), (120, 90), (100, 60)):
        drawn.click(place)
    assert corners(drawn) == [[100, 60], [150, 60], [120, 90]]
    drawn.keys("Return", "Ctrl+3")
    drawn.click((20, 12))
    drawn.click((120, 24), RIGHT)
    drawn.trained()
    drawn.keys("Ctrl+5")
    drawn.command("Follow a taught region")
    drawn.click((20, 12))
    assert drawn.workspace.work.areas[-1].classifier.data == drawn.session.training.classifier.to_bytes()
    assert until(lambda: len(drawn.playback.scene.areas) == 3 and drawn.playback.scene.areas[2].size > 0.02)


def test_totals_do_not_depend_on_playing(drawn, clip):
    drawn.keys("Space")
    measured = until(lambda: drawn.side.measures.summary)
    with open_source(clip) as source:
        assert measured.areas == summarise(source, drawn.session.inputs).areas
    figures = drawn.side.areas.figures
    until(lambda: figures.item(0, 1).text() == measured.areas[0].text("share"))
    drawn.keys("Ctrl+1")
    drawn.press("Sum the heatmap over time")
    until(lambda: drawn.playback.scene.summed is measured.density)


def test_presentation(app, clip):
    app.open(clip)
    before = app.workspace.document.style
    app.keys("F5")
    show = app.window.presentation
    app.activate(show)
    assert show.isFullScreen() and show.caption.text() == LAYERS["heatmap"].caption
    app.keys("Down", "W", "M")
    assert app.session.style.layers >= {"spotlight"} and show.caption.text() == LAYERS["spotlight"].caption
    assert (show.canvas.viewport.wipe, show.canvas.viewport.mirror) == (0.5, True)
    until(lambda: show.canvas.on_screen)
    QTest.mouseClick(
        show.canvas, LEFT, pos=QPoint(*show.canvas.to_widget(np.array([40, 40])).astype(int).tolist())
    )
    assert show.canvas.viewport.wipe == pytest.approx(0.25, abs=0.01)
    app.keys("Esc")
    assert app.window.presentation is None and app.session.style == before
    app.settled()


def test_compare_keeps_step_and_calls_equal_versions_too_close(drawn, tmp_path, answers):
    answers += [write_video(tmp_path / "other.mp4", 90), tmp_path / "both.html"]
    drawn.keys("F4")
    dialog = drawn.window.findChild(Compare)
    until(dialog.report.isEnabled)
    assert {dialog.table.item(row, 4).text() for row in range(5)} == {"Too close to call"}
    for _ in range(5):
        before = dialog.sides[0].canvas.picture
        until(lambda before=before: dialog.sides[0].canvas.picture is not before)
        assert len({number_of(side.canvas.picture.scene.frame.image) for side in dialog.sides}) == 1
    assert len({side.canvas.viewport.heat_scale for side in dialog.sides}) == 1
    drawn.press("Export the report…", dialog)
    drawn.jobs_done()
    assert "&lt;b&gt;Logo" in (tmp_path / "both.html").read_text(encoding="utf-8")


def test_exports_show_what_the_window_shows(drawn, tmp_path, answers):
    drawn.workspace.change_style(layers=frozenset({"spotlight", "areas"}))
    drawn.playback.configure(span=(0, 10))
    until(lambda: drawn.playback.scene.areas and drawn.playback.scene.areas[0].area.name == "<b>Logo")
    expected = render(drawn.playback.scene, drawn.session.style)
    answers += [tmp_path / name for name in ("a.png", "a.mp4", "a.gif", "a.html", "")]
    for title in (
        "Snapshot",
        "Video with overlay",
        "Short GIF",
        "Report",
        "Tables and scanpaths",
        "Copy snapshot",
    ):
        drawn.command(title)
    drawn.jobs_done()
    assert np.array_equal(read_image(tmp_path / "a.png"), expected)
    with open_source(tmp_path / "a.mp4") as video:
        assert len(video) == 10
        assert np.abs(cv2.resize(video[0].image, (160, 96)).astype(int) - expected).mean() < 25
    assert all((tmp_path / name).stat().st_size for name in ("a.gif", "a.html", "clip results/frames.csv"))
    until(lambda: QGuiApplication.clipboard().image().width() == 160)
    QGuiApplication.clipboard().clear()


def test_a_cancelled_export_leaves_nothing_and_a_source_is_never_replaced(app, clip, tmp_path, answers):
    app.open(clip)
    before = clip.read_bytes()
    answers += [clip, tmp_path / "out.mp4"]
    app.command("Video with overlay")
    assert "is a source" in app.notices
    app.open("demo")
    app.command("Video with overlay")
    until(lambda: app.session.jobs.visible[0].share > 0)
    app.session.jobs.visible[0].cancel()
    app.jobs_done()
    assert list(tmp_path.iterdir()) == [clip] and clip.read_bytes() == before


def test_recording_a_camera(app, camera, tmp_path, answers):
    app.open("camera:0", paused=False)
    answers.append(tmp_path / "live.mp4")
    app.keys("Ctrl+Shift+R")
    shown = app.window.status.meter.shown
    until(lambda: app.window.status.meter.shown > shown + 8)
    app.keys("Ctrl+Shift+R")
    until(lambda: "Saved live.mp4" in app.notices)
    with open_source(tmp_path / "live.mp4") as video:
        assert len(video) >= 8
