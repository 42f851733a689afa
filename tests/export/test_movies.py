import subprocess
import sys

import av
import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

from attention_viewer import AttentionViewerError, Frame, open_source
from attention_viewer.export.output import ExportOptions
from attention_viewer.export.recording import Recorder
from attention_viewer.export.results import export_file
from attention_viewer.pipeline.scenes import Pipeline
from attention_viewer.render.overlay import render
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import Style
from tests.export.materials import INPUTS, clip, clip_with_beep, decoded, photo, spot
from tests.media import number_of, numbered, write_video

BARE = Style(frozenset())


def exported(path, out, style=BARE, gif=False, **options):
    with open_source(path) as source:
        export_file(source, INPUTS, style, out, ExportOptions(video=not gif, gif=gif, **options))
    return out


def test_the_video_is_what_the_window_shows_in_a_form_that_players_take(tmp_path):
    image = spot(size=(321, 181))
    image[:40, :200] = (20, 200, 40)
    path = write_video(tmp_path / "a.mkv", [image] * 6, codec="ffv1", pix_fmt="bgr0")
    out = exported(path, tmp_path / "out.mp4", Style())
    with av.open(str(exported(path, tmp_path / "bare.mp4", Style(frozenset())))) as container:
        (stream,) = container.streams
        context = stream.codec_context
        assert (context.name, context.pix_fmt, context.width, context.height) == ("h264", "yuv420p", 322, 182)
        assert {context.colorspace, context.color_primaries, context.color_trc, context.color_range} == {1}
        y, u, v = (bytes(plane)[4 * plane.line_size + 4] for plane in next(container.decode(stream)).planes)
    luma = np.dot((20, 200, 40), (0.2126, 0.7152, 0.0722))
    bt709 = (
        16 + luma * 219 / 255,
        128 + (40 - luma) / 1.8556 * 224 / 255,
        128 + (20 - luma) / 1.5748 * 224 / 255,
    )
    assert (y, u, v) == pytest.approx(bt709, abs=2)
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")
    pipeline = Pipeline(INPUTS)
    with open_source(path) as source:
        for frame, (_, picture) in zip(source, decoded(out), strict=True):
            shown = render(pipeline.step(frame), Style())
            assert np.abs(picture[:181, :321].astype(int) - shown).mean() < 4


def test_a_range_keeps_its_variable_timing(tmp_path):
    times = 7 + np.cumsum(np.random.default_rng(0).choice([0.01, 0.033, 0.2], 30))
    path = write_video(tmp_path / "a.mp4", [numbered(index, (320, 240)) for index in range(30)], times=times)
    out = exported(path, tmp_path / "out.mp4", start=4, stop=25)
    frames = decoded(out)
    assert [number_of(picture) for _, picture in frames] == list(range(4, 25))
    assert [time for time, _ in frames] == pytest.approx(times[4:25] - times[4], abs=1e-3)
    with av.open(str(out)) as container:
        assert container.duration / av.time_base == pytest.approx(times[25] - times[4], abs=2e-3)


@pytest.mark.parametrize(
    ("name", "codec", "timing", "start"),
    [
        ("a.mp4", "aac", {}, 0),
        ("a.mp4", "aac", {}, 25),
        ("a.mkv", "flac", {"sound_start": 1.5}, 5),
        ("a.ts", "mp2", {"clock_start": 100}, 22),
    ],
)
def test_sound_stays_in_step(tmp_path, name, codec, timing, start):
    path = clip_with_beep(tmp_path / name, codec, beep=3.0, **timing)
    with av.open(str(exported(path, tmp_path / "out.mp4", start=start, stop=36))) as container:
        (stream,) = container.streams.audio
        assert stream.codec_context.name == "aac"
        assert float(stream.duration * stream.time_base) == pytest.approx(3.6 - start / 10, abs=0.03)
        frames = list(container.decode(stream))
    loud = np.abs(np.concatenate([frame.to_ndarray()[0] for frame in frames])) > 0.15
    assert frames[0].time + loud.argmax() / 48_000 == pytest.approx(3 - start / 10, abs=0.015)


def test_photos_are_shown_for_three_seconds_each(tmp_path):
    photo(tmp_path / "in/a.png"), photo(tmp_path / "in/b.png", spot(size=(50, 100)))
    frames = decoded(exported(tmp_path / "in", tmp_path / "out.mp4"))
    assert [time for time, _ in frames] == pytest.approx(np.arange(180) / 30)
    assert frames[89][1][5, 5].min() > 90 and frames[90][1][5, 5].max() < 10


def test_a_gif_is_short_and_keeps_time(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", [numbered(n, (320, 240)) for n in range(50)], times=np.arange(50) / 4
    )
    with PIL.Image.open(exported(path, tmp_path / "a.gif", gif=True, start=2)) as gif:
        frames = [
            (f.info["duration"], number_of(np.array(f.convert("RGB"))))
            for f in PIL.ImageSequence.Iterator(gif)
        ]
    assert frames == [(250, number) for number in range(2, 34)]


def test_a_recording_keeps_gaps_and_outlives_a_reconnection(tmp_path):
    recorder = Recorder(tmp_path / "a.mp4", BARE)
    for index, time in enumerate([50.0, 50.1, 52.0, 0.0, 0.2]):
        recorder.write(Scene(Frame(index, time, numbered(index, (160, 96) if index < 3 else (320, 192)))))
    recorder.close()
    recorder.close()
    frames = decoded(tmp_path / "a.mp4")
    assert [number_of(picture) for _, picture in frames] == [0, 1, 2, 3, 4]
    assert [time for time, _ in frames] == pytest.approx([0, 0.1, 2, 2 + 1 / 30, 2.2 + 1 / 30], abs=1e-3)


def test_a_recording_plays_after_its_program_is_killed(tmp_path):
    code = f"""
from attention_viewer import Frame
from attention_viewer.export.recording import Style, Recorder, Scene
from tests.media import numbered
recorder = Recorder({str(tmp_path / "a.mp4")!r}, Style())
for index in range(100):
    recorder.write(Scene(Frame(index, index / 30, numbered(index))))
input("written\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        assert process.stdout.readline().strip() == b"written"
        process.kill()
    numbers = [number_of(picture) for _, picture in decoded(tmp_path / "a.mp4")]
    assert numbers == list(range(len(numbers))) and len(numbers) >= 80
    with open_source(tmp_path / "a.mp4") as source:
        assert len(source) == len(numbers)


def test_a_recording_that_cannot_be_written_says_so(tmp_path):
    scene, path = Scene(Frame(0, 0.0, spot())), clip(tmp_path / "a.mp4", 2)
    with pytest.raises(AttentionViewerError, match="Cannot write"):
        Recorder(tmp_path / "absent/a.mp4", BARE).write(scene)
    with pytest.raises(AttentionViewerError, match="is a source"):
        Recorder(path, BARE).write(Scene(open_source(path)[0]))
