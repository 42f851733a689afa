"""Files as phones, scanners and design tools write them."""

import os
import struct

import av
import numpy as np
import PIL.Image
import pillow_heif
import pytest
from PIL import ImageCms

from attention_viewer import AttentionViewerError, open_source
from attention_viewer.sources import SourceChanged, encode_png
from attention_viewer.sources.ffmpeg import PYAV
from tests.media import SIZE, number_of, numbered, write_video
from tests.sources.test_video import assert_seeks_match_reading

pillow_heif.register_heif_opener()


def pictures(count):
    return [PIL.Image.fromarray(numbered(index)) for index in range(count)]


def logo(*colours):
    image = np.zeros((60, 120, 4), np.uint8)
    for number, colour in enumerate(colours):
        image[20:40, 10 + 50 * number : 50 + 50 * number] = (*colour, 255)
    return PIL.Image.fromarray(image)


def write_planes(path, planes, codec="libx264", pix_fmt="yuv444p", options=None, **tags):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=30, options=options or {"qp": "0"})
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = planes.shape[1:], pix_fmt
        for name, value in tags.items():
            setattr(context, name, value)
        for _ in range(3):
            frame = av.VideoFrame(context.width, context.height, pix_fmt)
            for plane, values in zip(frame.planes, planes, strict=True):
                rows = np.frombuffer(plane, planes.dtype).reshape(context.height, -1)
                rows[:, : context.width] = values
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def flat(levels, size=(64, 64), dtype=np.uint8):
    return np.stack([np.full(size[::-1], level, dtype) for level in levels])


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.heic", "HEIF"),
        ("a.jp2", "JPEG2000"),
        ("a.tga", "TGA"),
        ("a", "JPEG"),
        ("a.mp4", "PNG"),
        ("a.qoi", "QOI"),
    ],
)
def test_a_photo_is_known_by_its_content(tmp_path, name, form):
    PIL.Image.fromarray(numbered(77)).save(tmp_path / name, form)
    source = open_source(tmp_path / name)
    assert (source.is_still, source.size, number_of(source[0].image)) == (True, SIZE, 77)
    if name != "a.mp4":
        assert [frame.name for frame in open_source(tmp_path)] == [name]


def test_a_photoshop_file_is_a_photo(tmp_path):
    header = b"8BPS" + struct.pack(">H6xHIIHH3IH", 1, 3, SIZE[1], SIZE[0], 8, 3, 0, 0, 0, 0)
    (tmp_path / "a.psd").write_bytes(header + numbered(5).transpose(2, 0, 1).tobytes())
    source = open_source(tmp_path / "a.psd")
    assert source.is_still and np.array_equal(source[0].image, numbered(5))


def test_a_tiled_heic_is_read_whole_and_a_torn_one_not_at_all(tmp_path, monkeypatch):
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", 128, raising=False)
    PIL.Image.fromarray(numbered(99, (400, 300))).save(path := tmp_path / "a.heic")
    assert open_source(path).size == (400, 300) and number_of(open_source(path)[0].image) == 99
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(AttentionViewerError, match=r"Cannot read a\.heic"):
        open_source(path)


def test_a_video_named_as_a_photo_plays_and_one_frame_is_a_still(tmp_path):
    assert len(open_source(write_video(tmp_path / "a.mp4", 5).rename(tmp_path / "a.jpg"))) == 5
    assert open_source(write_video(tmp_path / "b.mp4", 1)).is_still


def test_every_page_of_a_tiff_is_a_still_of_its_own(tmp_path):
    first, *rest = pictures(3)
    first.save(path := tmp_path / "scan.tif", save_all=True, append_images=rest)
    for source in (open_source(path), open_source(tmp_path)):
        assert source.is_still and [number_of(frame.image) for frame in source] == [0, 1, 2]
        assert [frame.name for frame in source] == ["scan.tif", "scan.tif, page 2", "scan.tif, page 3"]
    assert source[0].ref.location == str(path)
    assert [number_of(frame.image) for frame in open_source(source[2].ref.location)] == [2]


def test_a_raw_files_preview_is_not_taken_for_the_photo(tmp_path):
    pictures(1)[0].save(tmp_path / "a.nef", "TIFF", tiffinfo={254: 1})
    with pytest.raises(AttentionViewerError, match="only a preview"):
        open_source(tmp_path / "a.nef")


def test_an_animated_webp_is_a_clip_with_its_own_times(tmp_path):
    first, *rest = pictures(4)
    first.save(
        tmp_path / "a.webp", save_all=True, append_images=rest, duration=[50, 200, 50, 700], lossless=True
    )
    with open_source(tmp_path / "a.webp") as source:
        assert [number_of(frame.image) for frame in assert_seeks_match_reading(source)] == [0, 1, 2, 3]
        assert (source.is_clip, *source.times, source.duration) == pytest.approx(
            (True, 0, 0.05, 0.25, 0.3, 1)
        )


def test_a_folder_names_what_it_leaves_out(tmp_path):
    pictures(1)[0].save(tmp_path / "a.png")
    write_video(tmp_path / "b.mp4", 2)
    (tmp_path / "more").mkdir()
    for name in ("c.CR3", "notes.txt", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).write_text("other")
    source = open_source(tmp_path)
    assert {path.name for path in source.left_out} == {"b.mp4", "c.CR3", "more", "notes.txt"}
    assert len(source.problems) == 1 and "c.CR3" in source.problems[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"%PDF-1.4\n1 0 obj\n", "Portable Document.*not supported"),
        ("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg" width="3" height="3"/>', "not supported"),
        ("a.jxl", b"\xff\x0a\xfa\x7f\x01\x90\x08\x06\x01", "JPEG XL.*not supported"),
        ("a.png", b"", "empty"),
    ],
)
def test_an_unsupported_format_is_not_called_damaged(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AttentionViewerError, match=cause) as caught:
        open_source(tmp_path / name)
    assert "damaged" not in str(caught.value)


def test_an_unknown_codec_is_told_from_an_unfinished_file(tmp_path):
    path = write_video(tmp_path / "a.avi", 5, codec="mpeg4")
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"ZZZ9"))
    with pytest.raises(AttentionViewerError, match=r"codec.*not supported"):
        open_source(path)
    path = write_video(tmp_path / "b.mp4")
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(AttentionViewerError, match="damaged or unfinished"):
        open_source(path)


@pytest.mark.parametrize(
    ("colours", "backdrop"),
    [
        ([(0, 0, 0)], 255),
        ([(200, 30, 30)], 255),
        ([(255, 255, 255)], 32),
        ([(255, 255, 255), (0, 0, 0)], 128),
    ],
)
def test_artwork_gets_a_backdrop_on_which_it_shows(tmp_path, colours, backdrop):
    logo(*colours).save(tmp_path / "a.png")
    source = open_source(tmp_path / "a.png")
    assert source.is_transparent and source[0].image[0, 0].tolist() == [backdrop] * 3
    assert tuple(source[0].image[30, 30]) == colours[0]


def test_the_backdrop_can_be_chosen(tmp_path):
    logo((255, 255, 255)).save(tmp_path / "a.png")
    assert open_source(tmp_path, backdrop="#0F766E")[0].image[0, 0].tolist() == [15, 118, 110]
    with pytest.raises(AttentionViewerError, match="backdrop must be"):
        open_source(tmp_path, backdrop="sea")


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_animated_artwork_that_fades_in_gets_one_backdrop(tmp_path, name):
    white = (255, 255, 255)
    logo().save(
        tmp_path / name, save_all=True, append_images=[logo(white), logo(white, white)], lossless=True
    )
    with open_source(tmp_path / name) as source:
        assert [frame.image[0, 0].tolist() for frame in source] == [[32] * 3] * 3


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied(tmp_path, mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # With two of its tags swapped, the profile says that the first channel is the blue one.
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "Test".encode("utf-16-be"))
    PIL.Image.new("RGB", (8, 8), (255, 0, 0)).convert(mode).save(tmp_path / "a.png", icc_profile=swapped)
    assert np.allclose(open_source(tmp_path / "a.png")[0].image[4, 4], (0, 0, 255), atol=3)


@pytest.mark.parametrize(("size", "red"), [((1280, 720), (63, 102, 240)), ((640, 480), (81, 90, 240))])
def test_untagged_hd_is_bt709_and_untagged_sd_is_bt601(tmp_path, size, red):
    with open_source(write_planes(tmp_path / "a.mp4", flat(red, size))) as source:
        assert np.allclose(source[0].image[32, 32], (255, 0, 0), atol=3)


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_shows_a_grey_card_and_paper_as_sdr_does(tmp_path, transfer, grey, white):
    """The signal levels are those of ITU-R BT.2408: 26 and 203 cd/m²."""

    def shown(signal):
        planes = flat((round(64 + 876 * signal), 512, 512), dtype=np.uint16)
        tags = {"color_trc": transfer, "color_primaries": 9, "colorspace": 9}
        with open_source(
            write_planes(tmp_path / f"{signal}.mkv", planes, pix_fmt="yuv444p10le", **tags)
        ) as source:
            return source[1].image[32, 32].astype(int)

    assert np.allclose(shown(grey), 255 * (26 / 203) ** (1 / 2.4), atol=3)
    assert np.allclose(shown(white), 225, atol=15) and shown(0).max() == 0 and shown(1).min() >= 254


@pytest.mark.skipif(PYAV < 17, reason="Older versions cannot convert primaries.")
def test_wide_gamut_colours_agree_with_ffmpeg(tmp_path):
    path = write_planes(
        tmp_path / "a.mkv", flat((120, 110, 150)), color_trc=1, color_primaries=9, colorspace=9
    )
    with av.open(str(path)) as container, open_source(path) as source:
        frame = next(container.decode(video=0))
        expected = frame.reformat(format="rgb24", dst_color_trc=1, dst_color_primaries=1).to_ndarray()[32, 32]
        assert np.allclose(source[0].image[32, 32], expected, atol=4)
        assert not np.allclose(frame.to_ndarray(format="rgb24")[32, 32], expected, atol=8)


def test_interlaced_video_loses_its_combs(tmp_path):
    planes = flat((16, 128, 128))
    planes[0, 0::2, 8:24] = planes[0, 1::2, 40:56] = 235
    path = write_planes(tmp_path / "a.mkv", planes, options={"crf": "2", "x264-params": "tff=1"})
    with open_source(path) as source:
        image = assert_seeks_match_reading(source)[1].image.astype(int)
    assert np.abs(np.diff(image, axis=0)).max() < 20 and image[:, 10:22].min() > 235


def restamped(path, new, stamps):
    with av.open(str(path)) as old, av.open(str(new), "w") as container:
        stream = container.add_stream_from_template(old.streams.video[0])
        packets = [packet for packet in old.demux(video=0) if packet.size]
        tick = packets[0].duration
        for number, (packet, stamp) in enumerate(zip(packets, stamps([p.pts for p in packets]), strict=True)):
            packet.stream, packet.pts, packet.dts = stream, stamp, (number - 5) * tick
            container.mux(packet)
    return new


def swapped(stamps):
    ordered = sorted(stamps)
    other = {ordered[a]: ordered[b] for a, b in ((7, 8), (8, 7), (27, 29), (29, 27))}
    return [other.get(stamp, stamp) for stamp in stamps]


@pytest.mark.parametrize("stamps", [sorted, swapped])
def test_time_stamps_out_of_order_are_no_damage(tmp_path, stamps):
    with open_source(restamped(write_video(tmp_path / "a.mp4"), tmp_path / "b.mkv", stamps)) as source:
        assert [number_of(frame.image) for frame in assert_seeks_match_reading(source)] == list(range(40))
        assert source.problems == []


@pytest.mark.parametrize("second_start", [20.011, 900.0])
def test_joined_recordings_play_one_after_the_other(tmp_path, second_start):
    parts = (
        write_video(
            tmp_path / f"{first}.ts",
            map(numbered, range(first, first + 40)),
            times=start + np.arange(40) / 30,
        )
        for first, start in ((0, 30.0), (40, second_start))
    )
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with open_source(tmp_path / "both.ts") as source:
        assert [number_of(frame.image) for frame in source] == list(range(80))
        assert source.duration == pytest.approx(80 / 30, abs=0.1)


def test_an_overwritten_video_is_not_mixed_with_the_old_one(tmp_path):
    path, other = write_video(tmp_path / "a.mp4"), write_video(tmp_path / "b.mp4", 60)
    with open_source(path) as source:
        os.utime(path, (1, 1))
        assert number_of(source[3].image) == 3
        path.write_bytes(other.read_bytes())
        for attempt in (lambda: list(source), source.reopen):
            with pytest.raises(SourceChanged):
                attempt()


def test_a_second_reader_sees_the_same_photos_whatever_happens_to_the_folder(tmp_path):
    (tmp_path / "b.png").write_bytes(encode_png(numbered(2)))
    source = open_source(tmp_path)
    assert number_of(source[0].image) == 2
    (tmp_path / "a.png").write_bytes(encode_png(numbered(1)))
    assert number_of(source.reopen()[0].image) == 2
    (tmp_path / "b.png").write_bytes(encode_png(numbered(200, (64, 64))))
    with pytest.raises(SourceChanged):
        source.reopen()[0]
