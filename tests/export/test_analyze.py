import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from queue import SimpleQueue
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from attention_viewer import AttentionModel, RegionClassifier, open_source
from attention_viewer.cli import _interrupt, program
from attention_viewer.files import Blob
from attention_viewer.project import Document, Media, Work
from attention_viewer.project.file import write_document
from attention_viewer.project.media import fingerprint
from attention_viewer.sources import encode_png, locate
from tests.devices import StandInCamera, stream_server
from tests.export.materials import SETTINGS, box, clip, contents, decoded, photo, rows, spot
from tests.media import write_video


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def analyze(*arguments):
    result = CliRunner().invoke(program, ["analyze", "--out", "out", *map(str, arguments)])
    assert result.exception is None or isinstance(result.exception, SystemExit), result.exception
    assert result.stdout == "" and "unexpectedly" not in result.stderr
    return result


def medium(path, name="m"):
    return Media(name, locate(path), path.name, fingerprint(locate(path)))


def test_the_defaults_match_the_library(tmp_path):
    path = clip(tmp_path / "a.mp4", 6)
    result = analyze(path, "--density", "--seed", 4)
    assert result.exit_code == 0 and "100%" in result.stderr
    model = AttentionModel(seed=4)
    with open_source(path) as source:
        expected = [model.step(frame.image, frame.time).density for frame in source]
    np.testing.assert_allclose(np.load("out/a/density.npy"), expected, atol=1e-6)
    assert contents(tmp_path / "out/a").keys() == {"heatmap.png", "frames.csv", "density.npy", "about.json"}
    assert "--overwrite" in analyze(path).stderr
    assert analyze(path, "--overwrite").exit_code == 0


def test_it_carries_on_past_bad_files_and_keeps_namesakes_apart(tmp_path):
    clip(tmp_path / "x/Ad.mp4", 3), clip(tmp_path / "y/ad.MP4", 4), photo(tmp_path / "y/p.png")
    (tmp_path / "y/broken.mov").write_bytes(b"nothing")
    (tmp_path / "y/torn.jpg").write_bytes(b"nothing")
    result = analyze("absent.mp4", "x/Ad.mp4", "y", "./x/Ad.mp4", "absent.avproj")
    assert result.exit_code == 1
    assert all(
        name in result.stderr for name in ("absent.mp4", "broken.mov", "torn.jpg", "absent.avproj", "ad-2")
    )
    counts = {folder.name: len(rows(folder / "frames.csv")) for folder in (tmp_path / "out").iterdir()}
    assert counts == {"Ad": 3, "ad-2": 4, "y": 1}


def test_a_truncated_file_gives_what_can_be_read_and_a_warning(tmp_path):
    path = clip(tmp_path / "a.mp4", 60, muxer={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[:-500])
    result = analyze(path)
    assert result.exit_code == 0 and result.stderr.count("cut short") == 1
    assert 0 < len(rows(tmp_path / "out/a/frames.csv")) < 60


def test_one_sources_results_never_replace_another_source(tmp_path):
    other = photo(tmp_path / "out/a/heatmap.png")
    before = other.read_bytes()
    assert "is a source" in analyze(clip(tmp_path / "a.mp4", 2), other, "--overwrite").stderr
    assert other.read_bytes() == before


def test_the_demo_is_not_mistaken_for_its_folder_of_results(tmp_path):
    for _ in range(2):
        assert analyze("demo", "--out", ".", "--duration", 0.1, "--overwrite").exit_code == 0
    assert len(rows(tmp_path / "demo/frames.csv")) == 3


def test_ranges_and_sequences(tmp_path):
    for number in range(8):
        photo(tmp_path / f"in/{number}.png")
    assert analyze("in", "--sequence", 10, "--start", "0:00.2", "--end", 0.6, "--video").exit_code == 0
    assert [row["name"] for row in rows(tmp_path / "out/in/frames.csv")] == [
        "2.png",
        "3.png",
        "4.png",
        "5.png",
    ]
    assert [time for time, _ in decoded("out/in/overlay.mp4")] == pytest.approx([0, 0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["demo", "--start", 99], "before the range starts"),
        (["demo", "--start", 2, "--end", 1], "must end after"),
        (["demo", "--end", "nan"], "not a time"),
        (["demo", "--end", 1, "--duration", 1], "not both"),
        (["demo", "--layers", "heat"], "no layer 'heat'"),
        (["demo", "--top-down", 0.5], "needs --classifier"),
        (["demo", "--top-down", 7], "from 0 to 1"),
        (["demo", "--settings", "absent.json"], "absent.json"),
        (["camera:0"], "--duration"),
        (["."], "no photos or videos"),
    ],
)
def test_mistakes_are_named(tmp_path, arguments, message):
    result = analyze(*arguments)
    assert result.exit_code != 0 and message in result.stderr
    assert not contents(tmp_path)


def test_a_classifier_steers_attention_and_the_files_say_so(tmp_path):
    image = cv2.circle(spot(size=(320, 192)), (240, 96), 19, (70, 110, 150), -1)
    marks = [(240, 96), (236, 92), (244, 100)], [(80, 96), (20, 20), (160, 150), (300, 30)]
    RegionClassifier("histogram").fit([(image, *marks)]).save("model")
    path, right = photo(tmp_path / "a.png", image), []
    for weight in (0, 1):
        assert (
            analyze(path, "--classifier", "model", "--top-down", weight, "--density", "--overwrite").exit_code
            == 0
        )
        assert rows(tmp_path / "out/a/frames.csv")[0]["top_down"] == str(weight)
        right.append(np.load("out/a/density.npy")[0, :, 40:].sum())
    assert right[1] > right[0] + 0.05
    assert "weighting was on, at 100%" in (tmp_path / "out/a/about.json").read_text()


def test_a_project_brings_its_areas_and_settings_but_opens_nothing_live(tmp_path, monkeypatch):
    camera = StandInCamera()
    monkeypatch.setattr(cv2, "VideoCapture", camera)
    video, changed = medium(clip(tmp_path / "a.mp4", 5)), medium(photo(tmp_path / "b.png"), "changed")
    stored = Media("stored", "stored:1", "../../pasted", picture=Blob(encode_png(spot())))
    media = video, changed, stored, Media("live", "camera:0", "Camera 0")
    areas = tuple(replace(box("Logo", 0, 0, 0.5, 1, each.id), id=each.id) for each in media)
    write_document(Document(Work(areas=areas), media, settings=SETTINGS), tmp_path / "p.avproj")
    photo(tmp_path / "b.png", spot(0.7))
    result = analyze("p.avproj")
    assert (
        result.exit_code == 1 and "b.png is changed" in result.stderr and "Camera 0 is live" in result.stderr
    )
    assert camera.opened_on == []
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"a", "_.._pasted"}
    assert rows(tmp_path / "out/a/areas.csv")[0]["area"] == "Logo"
    assert '"particles": 300' in (tmp_path / "out/a/about.json").read_text()


def test_a_projects_region_follows_its_object(tmp_path):
    images = [spot(0.2 + index / 20, (320, 192)) for index in range(10)]
    marks = [(64, 96), (60, 92), (68, 100)], [(240, 96), (20, 20), (160, 150), (300, 30)]
    network = Blob(RegionClassifier("histogram").fit([(images[0], *marks)]).to_bytes())
    region = replace(box("Ball", 0.1, 0.4, 0.3, 0.6), shape="region", classifier=network)
    video = medium(write_video(tmp_path / "a.mp4", images))
    write_document(Document(Work(areas=(region,)), (video,), settings=SETTINGS), tmp_path / "p.avproj")
    assert analyze("p.avproj", "--report").exit_code == 0
    assert all(0.01 < float(row["size"]) < 0.1 for row in rows(tmp_path / "out/a/area_frames.csv"))
    assert float(rows(tmp_path / "out/a/areas.csv")[0]["relative"]) > 2


def test_a_streams_password_reaches_no_file_or_message(tmp_path):
    with stream_server(clip(tmp_path / "a.ts", 60).read_bytes()) as server:
        result = analyze(server.url, "--duration", 0.5, "--video", "--report", "--scanpaths")
    assert result.exit_code == 0 and "hunter2" not in result.stderr
    assert len(rows(tmp_path / "out/127.0.0.1/frames.csv")) == 15
    assert not any(b"hunter2" in content for content in contents(tmp_path / "out").values())


def test_a_camera_is_watched_for_a_duration(tmp_path, monkeypatch):
    camera = StandInCamera(fps=30)
    monkeypatch.setattr(cv2, "VideoCapture", camera)
    assert analyze("camera:0", "--duration", 0.4).exit_code == 0
    times = [float(row["time"]) for row in rows(tmp_path / "out/camera_0/frames.csv")]
    assert times[-1] - times[0] < 0.4 and not camera.held


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C to a whole console")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_run_cleans_up(tmp_path, stop):
    stop = signal.Signals[stop]
    command = [sys.executable, "-m", "attention_viewer", "analyze", "demo", "--out", "out", "--video"]
    # A shell's background jobs inherit an ignored SIGINT.
    listen = {"preexec_fn": lambda: signal.signal(stop, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **listen) as process:
        while process.poll() is None and not any((tmp_path / "out").rglob("*.mp4")):
            time.sleep(0.05)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 1 and not contents(tmp_path)


def test_an_interrupt_inside_the_import_system_is_sent_again_later(monkeypatch):
    sent, frames = SimpleQueue(), []
    finder = SimpleNamespace(find_spec=lambda *_: frames.append(sys._getframe(1)))
    monkeypatch.setattr(sys, "meta_path", [finder, *sys.meta_path])
    monkeypatch.setattr(signal, "raise_signal", sent.put)
    assert find_spec("no_such_module") is None
    _interrupt(signal.SIGTERM, frames[0])
    assert sent.get(timeout=60) == signal.SIGTERM
