import os
import sys
import time
import traceback
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras
import pytest

from attention_viewer import AttentionViewerError, list_cameras, open_source
from attention_viewer.sources import redacted, stream
from tests.devices import StandInCamera, https_server, stream_server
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


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("rtmp://camera.invalid:1935/live/KEY", "rtmp://camera.invalid/***"),
        ("https://camera.invalid?p=KEY", "https://camera.invalid/***"),
        ("https://a:KEY@camera.invalid/x?jwt=a@KEY", "https://stream/***"),
        ("https://camera.invalid/x?jwt=a@KEY.KEY/", "https://camera.invalid/***"),
        ("rtsp://[::1]:554/KEY KEY", "rtsp://[::1]/***"),
    ],
)
def test_no_more_of_an_address_is_kept_than_its_host(url, kept):
    assert redacted(url) == kept == redacted(kept)


def test_a_camera_is_given_time_to_wake(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", StandInCamera(wakes_after=1.5))
    with open_source("camera:0") as source:
        assert source.size == (160, 96)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the system's own certificates count.")
@pytest.mark.parametrize("name", ["a.ts", "a.m3u8"])
def test_https_works_with_a_trusted_certificate_and_with_no_other(tmp_path, monkeypatch, name):
    write_video(tmp_path / "a.ts")
    (tmp_path / "a.m3u8").write_text("#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n")
    with https_server(tmp_path) as server:
        with pytest.raises(AttentionViewerError, match="Cannot open localhost"):
            open_source(f"{server.url}/{name}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        with open_source(f"{server.url}/{name}") as source:
            assert [number_of(frame.image) for frame in source] == list(range(40))
