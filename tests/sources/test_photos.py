import numpy as np
import PIL.Image
import pytest

from attention_viewer import AttentionViewerError, open_source
from attention_viewer.sources import decode_image, encode_png, images, read_image
from tests.media import number_of, numbered


@pytest.mark.parametrize(
    ("name", "picture", "colour"),
    [
        ("grey.png", PIL.Image.new("L", (9, 7), 90), (90, 90, 90)),
        ("deep.png", PIL.Image.new("I;16", (9, 7), 90 * 257), (90, 90, 90)),
        ("float.tif", PIL.Image.new("F", (9, 7), 0.2), (51, 51, 51)),
        ("clear.png", PIL.Image.new("RGBA", (9, 7), (255, 0, 0, 128)), (255, 127, 127)),
        ("print.jpg", PIL.Image.new("CMYK", (9, 7), (0, 255, 255, 0)), (255, 0, 0)),
        ("still.gif", PIL.Image.new("RGB", (9, 7), (0, 0, 255)), (0, 0, 255)),
        ("Größe 東京.WEBP", PIL.Image.new("RGB", (9, 7), (20, 200, 20)), (20, 200, 20)),
    ],
)
def test_kinds_of_image_have_right_colours(tmp_path, name, picture, colour):
    picture.save(tmp_path / name)
    with open_source(tmp_path / name) as source:
        assert source.is_still
        assert source[0].image.shape == (7, 9, 3)
        assert np.allclose(source[0].image[3, 4], colour, atol=4)


def test_exif_rotation(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(np.rot90(numbered(77))).save(tmp_path / "a.jpg", exif=exif)
    assert number_of(read_image(tmp_path / "a.jpg")) == 77
    assert images.image_size(tmp_path / "a.jpg") == (160, 96)


@pytest.fixture
def folder(tmp_path):
    for number in (10, 2, 1):
        (tmp_path / f"frame{number}.png").write_bytes(encode_png(numbered(number)))
    for other in (".DS_Store", "._frame2.png", "notes.txt"):
        (tmp_path / other).write_text("other")
    return tmp_path


def test_folder_is_in_natural_order(folder):
    source = open_source(folder)
    assert source.is_still
    assert [(frame.name, number_of(frame.image)) for frame in source] == [
        (f"frame{number}.png", number) for number in (1, 2, 10)
    ]


def test_folder_as_a_sequence(folder):
    source = open_source(folder, sequence_fps=25)
    assert not source.is_still
    assert [frame.time for frame in source] == [0, 0.04, 0.08]


def test_bad_photo_is_named_and_passed_over(folder):
    (folder / "frame3.png").write_bytes((folder / "frame2.png").read_bytes()[:120])
    source = open_source(folder)
    assert [frame.index for frame in source] == [0, 1, 3]
    assert "frame3.png" in source.problems[0]


def test_oversized_image_is_refused(monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    with pytest.raises(AttentionViewerError, match="megapixels"):
        decode_image(encode_png(numbered(1)), "big.png")


def test_array_is_a_still():
    assert number_of(open_source(numbered(9))[0].image) == 9
    with pytest.raises(AttentionViewerError, match="uint8 RGB"):
        open_source(np.zeros((4, 4)))
