from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest

from attention_viewer import AttentionViewerError, open_source
from tests.media import SIZE, number_of, numbered, write_video, writes_rotation


def assert_seeks_match_reading(source):
    read = list(source)
    assert [frame.index for frame in read] == list(range(len(source)))
    for index in np.random.default_rng(0).permutation(len(source)):
        frame = source[index]
        assert frame.time == read[index].time
        assert np.array_equal(frame.image, read[index].image), index
    return read


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mkv", "libx264", "yuv420p10le"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mp4", "libsvtav1", "yuv420p"),
        ("Bühne 東京 50%d.mov", "libx264", "yuv420p"),
    ],
)
def test_every_format_seeks_exactly_with_right_colours(tmp_path, name, codec, pix_fmt):
    made = write_video(tmp_path / f"made.{name.split('.')[-1]}", codec=codec, pix_fmt=pix_fmt)
    with open_source(made.rename(tmp_path / name)) as source:
        read = assert_seeks_match_reading(source)
        assert [number_of(frame.image) for frame in read] == list(range(40))
        assert np.allclose(read[5].image[8, 12], (220, 30, 30), atol=12)
        assert source.problems == []


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_variable_rate_and_late_start(tmp_path, name):
    times = 5 + np.cumsum(np.random.default_rng(1).integers(10, 200, 60)) / 1000
    with open_source(write_video(tmp_path / name, 60, times=times)) as source:
        read = assert_seeks_match_reading(source)
        assert [number_of(frame.image) for frame in read] == list(range(60))
        assert np.allclose(source.times, times - times[0], atol=1e-3)
        assert source.index_at(source.times[17] + 0.004) == 17


@writes_rotation
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_metadata(tmp_path, turns):
    stored = [np.ascontiguousarray(np.rot90(numbered(index), -turns)) for index in range(5)]
    path = write_video(
        tmp_path / "a.mp4", stored, prepare=lambda stream: stream.set_display_rotation(90 * turns)
    )
    with open_source(path) as source:
        assert source.size == SIZE
        assert np.abs(source[3].image.astype(int) - numbered(3)).mean() < 4


def test_non_square_pixels(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    with open_source(write_video(tmp_path / "a.mp4", 5, prepare=widen)) as source:
        assert source[3].image.shape == (96, 240, 3)
        assert number_of(source[3].image) == 3


def test_hd_colour_matrix(tmp_path):
    # BT.709's limited-range code values for pure red.
    planes = np.concatenate([np.full(64 * 64, level, np.uint8) for level in (63, 102, 240)]).reshape(
        3, 64, 64
    )
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=30, width=64, height=64, pix_fmt="yuv444p")
        stream.codec_context.colorspace = 1
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p")), *stream.encode(None)])
    with open_source(tmp_path / "a.mp4") as source:
        assert np.allclose(source[0].image[32, 32], (255, 0, 0), atol=3)


def test_animated_gif(tmp_path):
    first, *rest = (PIL.Image.fromarray(numbered(index)) for index in range(10))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=50)
    with open_source(tmp_path / "a.gif") as source:
        assert [number_of(frame.image) for frame in assert_seeks_match_reading(source)] == list(range(10))
        assert source.fps == pytest.approx(20)


@pytest.mark.parametrize(("name", "muxer"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_truncated_file_keeps_what_can_be_read(tmp_path, name, muxer):
    path = write_video(tmp_path / name, 120, muxer=muxer)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with open_source(path) as source:
        read = assert_seeks_match_reading(source)
        assert 24 < len(read) < 120
        assert [number_of(frame.image) for frame in read[:24]] == list(range(24))
        assert "cut short" in source.problems[0]


def test_one_damaged_frame_shifts_nothing(tmp_path):
    path = write_video(tmp_path / "a.mp4", 48)
    with av.open(str(path)) as container:
        position, size = [(packet.pos, packet.size) for packet in container.demux()][16]
    data = bytearray(path.read_bytes())
    data[position : position + size] = b"\xff" * size
    path.write_bytes(data)
    with open_source(path) as source:
        numbers = [number_of(frame.image) for frame in source]
        assert numbers[:12] + numbers[24:] == [*range(12), *range(24, 48)]
        assert "damaged" in source.problems[0]


def test_mistakes_are_named(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "notes.txt").write_text("some words\n" * 500)
    for name, cause in [
        ("notes.mp4", "not a video"),
        ("notes.txt", "no video"),
        ("gone.mp4", "does not exist"),
    ]:
        with pytest.raises(AttentionViewerError, match=f"{name}.*{cause}"):
            open_source(tmp_path / name)
    with open_source(write_video(tmp_path / "a.mp4", 3)) as source:
        assert source[-1].index == 2
        with pytest.raises(AttentionViewerError, match="no frame 3"):
            source[3]


def test_demo_is_repeatable_and_moves():
    with open_source("demo") as demo:
        assert np.array_equal(demo[300].image, open_source("demo")[300].image)
        assert not np.array_equal(demo[0].image, demo[1].image)
        assert demo[-1].image.shape == (720, 1280, 3)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.mkv", 3, prepare=lambda stream: stream.metadata.update(title="cafX"))
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    with open_source(path) as source:
        assert [number_of(frame.image) for frame in source] == [0, 1, 2]
