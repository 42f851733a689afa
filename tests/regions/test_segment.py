import csv
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

from attention_viewer import RegionClassifier
from attention_viewer.cli import program
from tests.media import write_video
from tests.regions.pictures import IMPORTANT, SACCADE, disc, iou, painted

NOTHING = disc() & False


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RegionClassifier("histogram").fit([(painted(disc()), IMPORTANT, SACCADE)]).save("model")


def photo(name, mask=NOTHING):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(painted(mask)).save(name)
    return name


def segment(*arguments, out="out"):
    return CliRunner().invoke(program, ["segment", "model", *arguments, "--out", out], catch_exceptions=False)


def ranking():
    return list(csv.DictReader(Path("out/ranking.csv").read_text("utf-8").splitlines()))


def picture(row, kind):
    with PIL.Image.open(Path("out", row[kind])) as image:
        return np.array(image)


def test_each_photo_gets_its_pictures_and_the_match_comes_first():
    photo("photos/a.png")
    photo("photos/bär.png", disc((120, 80)))
    assert segment("photos").exit_code == 0
    best, worst = ranking()
    assert (best["name"], best["objects"], worst["objects"], best["time"]) == ("bär.png", "1", "0", "")
    mask = picture(best, "mask") == 255
    assert iou(mask, disc((120, 80))) > 0.85
    assert float(best["area_share"]) == pytest.approx(mask.mean(), abs=1e-6)
    assert np.array_equal(picture(best, "map") > 127, mask)
    assert np.array_equal(picture(best, "cutout")[mask, :3], painted(disc((120, 80)))[mask])
    assert np.array_equal(picture(best, "cutout")[..., 3] > 0, mask)


def test_a_videos_frames_are_ranked():
    write_video("clip.mp4", [painted(disc() if index == 2 else NOTHING) for index in range(4)])
    assert segment("clip.mp4").exit_code == 0
    best = ranking()[0]
    assert (best["frame"], best["mask"]) == ("2", "clip/000002-mask.png")
    assert float(best["time"]) == pytest.approx(2 / 30, abs=1e-3)
    assert len(list(Path("out/clip").iterdir())) == 12


def test_files_of_the_same_name_are_kept_apart():
    names = ["a/dog/x.png", "a/dog/X.bmp", "a/dog/x-2.png", "b/dog/x.png", "dog.png", "c/Dog.png"]
    for radius, name in enumerate(names):
        photo(name, disc(radius=15 + 5 * radius))
    assert segment("a/dog", "b/dog", "dog.png", "c/Dog.png").exit_code == 0
    assert len({row["mask"].casefold() for row in ranking()}) == 6
    assert len({picture(row, "mask").sum() for row in ranking()}) == 6


def test_it_carries_on_past_bad_files_and_names_them():
    photo("photos/2.png", disc())
    Path("photos/1.png").write_text("no picture")
    result = segment("missing.mp4", "photos", photo("good.png"))
    assert result.exit_code == 1
    assert "missing.mp4" in result.output
    assert "1.png" in result.output
    assert [row["mask"] for row in ranking()] == ["photos/2-mask.png", "good-mask.png"]


def test_results_are_replaced_only_on_request():
    segment(photo("dog.png", disc()))
    before = Path("out/dog-mask.png").read_bytes()
    assert "--overwrite" in segment(photo("dog.png")).output
    assert Path("out/dog-mask.png").read_bytes() == before
    assert segment("dog.png", "--overwrite").exit_code == 0
    assert ranking()[0]["objects"] == "0"


@pytest.mark.parametrize(("sources", "out"), [(["a"], "."), (["a/dog.png", "a/dog-mask.png"], "a")])
def test_a_source_is_never_overwritten(sources, out):
    photo("a/dog.png", disc())
    before = Path(photo("a/dog-mask.png")).read_bytes()
    assert "Choose another folder" in segment(*sources, "--overwrite", out=out).output
    assert Path("a/dog-mask.png").read_bytes() == before


def test_names_stay_text_in_the_table():
    segment(photo("=1+1.png"))
    assert [ranking()[0][column][:2] for column in ("source", "name", "mask")] == ["'="] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["missing.png"], "does not exist"), (["x.png", "--threshold", "nan"], "threshold")],
)
def test_a_mistake_writes_nothing(arguments, message):
    result = segment(*arguments)
    assert (result.exit_code, message in result.output, Path("out").exists()) == (1, True, False)


def test_a_file_in_place_of_the_folder_is_named():
    assert "Cannot write" in segment(photo("dog.png"), out="model").output
