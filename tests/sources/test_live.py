import os
import time
import traceback
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras
import pytest

from attention_viewer import AttentionViewerError, list_cameras, open_source
from attention_viewer.sources import redacted, stream
from tests.devices import StandInCamera, stream_server
from tests.media import number_of, write_video


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", device := StandInCamera())
    return device


def test_slow_reader_gets_the_newest_frame(camera):
    with open_source("camera:0") as source:
        frames = iter(source)
        next(frames)
        while camera.delivered < 30:
            time.sleep(0.01)
        frame = next(frames)
        assert frame.index >= 28
        assert number_of(frame.image) == frame.index % 256
        assert tuple(frame.image[0, 0]) == (220, 30, 30)
    assert not camera.held


def test_missing_and_unplugged_cameras_say_so(camera):
    with open_source("camera:0") as source, pytest.raises(AttentionViewerError, match="unplugged"):
        for _ in source:
            camera.plugged = False
    with pytest.raises(AttentionViewerError, match="busy in another program"):
        open_source("camera:0")
    with pytest.raises(AttentionViewerError, match="by its number"):
        open_source("camera:front")


def test_cameras_are_listed_without_opening(camera, monkeypatch):
    found = [SimpleNamespace(index=2, name="Desk camera")]
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: found)
    assert list_cameras() == {"camera:2": "Desk camera"}
    assert camera.opened_on == []


def test_slow_windows_transforms_are_off():
    assert os.environ["OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"] == "0"


def test_stream_gives_every_frame(tmp_path):
    data = write_video(tmp_path / "a.ts").read_bytes()
    with stream_server(data) as server, open_source(server.url) as source:
        frames = list(source)
        assert "hunter2" not in source.name
    assert [number_of(frame.image) for frame in frames] == list(range(40))
    assert frames[30].time == pytest.approx(1)


def test_stalled_stream_raises_without_its_password(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "TIMEOUT_SECONDS", 0.5)
    data = write_video(tmp_path / "a.ts", 120).read_bytes()
    with stream_server(data, stall=True) as server, pytest.raises(AttentionViewerError) as caught:
        list(open_source(server.url))
    assert "nothing arrived" in str(caught.value)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@camera.invalid/main",
        "rtsp://admin:p@ss/ hunter2#@camera.invalid/main",
        "http://camera.invalid/video?user=a&PWD=hunter2&size=2",
        "rtsp://camera.invalid/user=a&password=hunter2&channel=1",
        "srt://camera.invalid:9000?passphrase=hunter2",
    ],
)
def test_redaction(url):
    hidden = redacted(f"Cannot open {url}")
    assert "hunter2" not in hidden
    assert "camera.invalid" in hidden
