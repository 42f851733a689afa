import gc
import sys
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QObject, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage
from PySide6.QtTest import QTest

from attention_viewer import Settings, attention
from attention_viewer.gui.app import Collector, Faults
from attention_viewer.gui.dialogs.help import About, Keys
from attention_viewer.live import capture
from attention_viewer.project import read_document
from attention_viewer.project.store import recoverable
from attention_viewer.sources import camera as camera_module
from attention_viewer.sources import encode_png
from scripts.driver import LEFT, idle, until
from tests.devices import stream_server
from tests.media import number_of, numbered, write_video


def shown(app):
    return number_of(app.canvas.on_screen.scene.frame.image)


def test_transport_keys_and_timeline(app, clip):
    app.open(clip, paused=False)
    app.keys("Space", "Home", "Right", "Right", "Right", "Left")
    app.settled()
    assert (app.playback.playing, shown(app)) == (False, 2)
    timeline = app.window.transport.timeline
    QTest.mouseClick(timeline, LEFT, pos=QPoint(timeline.width() // 2, 10))
    app.settled()
    assert shown(app) in (44, 45)
    app.keys("L", ".", ".", ".", "Space")
    until(lambda: not app.playback.playing and shown(app) == 89)
    assert app.playback.state.speed == 4


def test_a_marked_range_loops(app, clip):
    app.open(clip)
    for index, key in ((20, "["), (25, "]")):
        app.seek(index)
        app.keys(key)
    seen = []
    app.canvas.painted.connect(lambda picture: seen.append(picture.scene.frame.index))
    app.keys("Space")
    until(lambda: np.count_nonzero(np.diff(seen) < 0) > 2)
    assert set(seen) <= set(range(20, 26))


def test_a_seek_shows_the_same_settled_state_however_it_is_reached(app, clip):
    app.open(clip)
    densities = []
    for index in (50, 7, 50):
        app.seek(index)
        densities.append(app.playback.scene.density)
    assert np.array_equal(densities[0], densities[2])


def test_zoom_and_pan_stay_on_the_next_frame(app, clip):
    app.open(clip)
    app.keys("+", "+", "+")
    app.drag((80, 48), (70, 44), (60, 40))
    viewport = app.canvas.viewport
    assert viewport.zoom > 3 and viewport.centre[0] > 0.6
    app.keys("Right")
    app.settled()
    assert app.canvas.viewport == viewport
    assert app.canvas.on_screen.crop == viewport.view((160, 96)).crop


def test_a_photo_is_viewed_for_three_seconds(app, tmp_path):
    (tmp_path / "a.png").write_bytes(encode_png(numbered(5)))
    app.open(tmp_path / "a.png", paused=False)
    until(lambda: app.playback.scene.is_total)
    assert np.array_equal(app.playback.scene.density, attention.AttentionModel().still(numbered(5)).density)


def test_settings_act_on_a_paused_frame_and_reset(app, clip):
    app.open(clip)
    app.keys("Ctrl+2")
    app.side.model.controls["particles"].moved.emit(1)
    until(lambda: len(app.playback.scene.attention.particles) == 1)
    app.press("Reset")
    until(lambda: len(app.playback.scene.attention.particles) == 2000)
    assert app.workspace.document.settings == Settings()
    app.press("Undo", app.canvas)
    assert app.workspace.document.settings.particles == 1


def test_a_look_at_the_other_front_end_loses_no_tuning(app):
    app.workspace.change_settings(decision_noise=7.0)
    app.keys("Ctrl+2", "F6", "Tab", "Tab", "Down")
    assert app.workspace.document.settings == Settings(saliency="itti")
    app.keys("Up")
    assert app.workspace.document.settings == Settings(decision_noise=7.0)


def test_the_video_plays_with_a_notice_while_kernels_compile(start, clip, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(attention, "warm_up", lambda: compiled.wait(60))
    app = start()
    app.window.opening.open(str(clip))
    until(lambda: "Preparing" in app.notices and app.playback.index > 5)
    assert app.playback.scene.attention is None
    compiled.set()
    until(lambda: app.playback.scene.attention and not app.notices)


def test_an_error_shows_and_playing_carries_on(app, clip, tmp_path):
    app.open(clip, paused=False)
    (tmp_path / "bad.mp4").write_text("no video")
    app.window.opening.open(str(tmp_path / "bad.mp4"))
    until(lambda: "bad.mp4" in app.notices)
    index = app.playback.index
    until(lambda: app.playback.index != index)
    assert app.playback.source.name == "clip.mp4"


def test_a_truncated_video_plays_with_a_message(app, tmp_path):
    path = write_video(tmp_path / "a.mkv", 120)
    path.write_bytes(path.read_bytes()[:4000])
    app.open(path)
    assert until(lambda: "cut short" in app.notices)


def test_switching_quickly_and_closing_while_work_runs(app, clip, tmp_path):
    for location in ["demo", str(clip)] * 8:
        app.window.opening.open(location)
        idle(0.003)
    until(lambda: app.playback.source and app.playback.source.name == "clip.mp4")
    app.open(write_video(tmp_path / "last.mp4"))
    app.keys("Ctrl+3")
    app.click((10, 10))
    app.side.measures.measure()
    app.close()
    assert read_document(recoverable()[0]).label_set.counts() == (1, 0)


def test_camera_opens_only_when_asked_and_reconnects(app, camera, monkeypatch):
    monkeypatch.setattr(capture, "_RETRY_SECONDS", 0.2)
    app.open("demo")
    assert camera.opened_on == []
    app.open("camera:0", paused=False)
    camera.plugged = False
    until(lambda: "unplugged" in app.notices)
    before = len(camera.opened_on)
    idle(0.3)
    assert len(camera.opened_on) - before < 50  # A busy loop would make thousands of attempts.
    camera.plugged, last = True, app.playback.picture.delivery.run
    until(lambda: not app.notices and app.playback.picture.delivery.run is not last)
    app.open("demo")
    until(lambda: not camera.held)


def test_macos_permission_is_asked_without_starting_the_camera_and_the_open_retried(app, camera, monkeypatch):
    asked_on = []
    device = SimpleNamespace(
        authorizationStatusForMediaType_=lambda kind: 0,
        requestAccessForMediaType_completionHandler_=lambda *_: asked_on.append(threading.current_thread()),
    )
    framework = SimpleNamespace(
        AVCaptureDevice=device, AVMediaTypeVideo="vide", AVAuthorizationStatusNotDetermined=0
    )
    monkeypatch.setitem(sys.modules, "AVFoundation", framework)
    monkeypatch.setattr(camera_module, "sys", type("Mac", (), {"platform": "darwin"}))
    camera.plugged = False
    app.window.opening.open("camera:0")
    until(lambda: "not permitted" in app.notices)
    camera.plugged = True
    until(lambda: app.playback.scene)
    assert asked_on == [threading.main_thread()] and threading.main_thread() not in camera.opened_on


def test_a_streams_password_reaches_no_file_or_message(app, home, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    faults = Faults(app.session)
    with stream_server(write_video(tmp_path / "a.ts", 120).read_bytes()) as server:
        app.open(server.url)
        app.keys("Ctrl+3")
        app.click((10, 10))
        sys.excepthook(None, RuntimeError(f"failed on {server.url}"), None)
        until(lambda: str(faults.path) in app.notices and "work is saved" in app.notices)
        seen = app.notices + app.window.windowTitle()
        app.close()
    faults.handler.close()
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"127.0.0.1" in faults.path.read_bytes() and b"hunter2" not in files and "hunter2" not in seen


def test_drop_paste_and_what_is_remembered(start, clip):
    app, data = start(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(clip)])
    app.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    until(lambda: app.playback.length == 90)
    image = numbered(77, (161, 97))
    QGuiApplication.clipboard().setImage(
        QImage(image.data, 161, 97, 161 * 3, QImage.Format.Format_RGB888).copy()
    )
    app.keys("Ctrl+V")
    until(lambda: app.playback.scene and np.array_equal(app.playback.scene.frame.image, image))
    QGuiApplication.clipboard().clear()
    app.press("Gaze trails")
    app.workspace.change_settings(particles=321, top_down=0.5)
    app.window.indicators.parentWidget().hide()
    app.close()
    again = start()
    assert again.session.preferences.recent() == [str(clip)]
    assert "trails" in again.session.style.layers and not again.window.indicators.isVisible()
    assert again.workspace.document.settings == Settings(particles=321)


def test_the_timeline_shows_focus_and_cuts(app):
    app.open("demo")
    timeline = app.window.transport.timeline
    until(lambda: timeline.overview and np.isfinite(timeline.overview.focus).all())
    assert timeline.overview.cuts == pytest.approx([240, 480], abs=6)


def test_garbage_is_collected_on_the_gui_thread_only(app):
    collector, cycle, freed_on = Collector(app.window), QObject(), []
    cycle.itself = cycle
    weakref.finalize(cycle, lambda: freed_on.append(threading.current_thread()))
    del cycle
    busy = threading.Thread(target=lambda: setattr(app, "kept", [[] for _ in range(5000)]))
    busy.start()
    busy.join()
    assert not freed_on and not gc.isenabled()
    collector.collect()
    gc.unfreeze()
    assert freed_on == [threading.main_thread()]


@pytest.mark.parametrize(("title", "kind"), [("About", About), ("Keyboard shortcuts", Keys)])
def test_help(app, title, kind):
    app.command(title)
    assert app.window.findChild(kind).isVisible()


def test_it_fits_a_small_laptop_and_no_key_has_two_meanings(app):
    size = app.window.minimumSizeHint()
    assert size.width() <= 1100 and size.height() <= 600
    keys = [key.toString() for action in app.window.commands.by_title.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
