import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer import AttentionModel, AttentionViewerError, Cancelled, open_source, parallel, read_gaze
from attention_viewer.export import tables
from attention_viewer.export.output import ExportOptions
from attention_viewer.export.pictures import save_snapshot
from attention_viewer.export.results import export_file, export_source
from attention_viewer.export.staging import unique_name
from attention_viewer.pipeline.scenes import Pipeline
from attention_viewer.pipeline.summary import summarise
from attention_viewer.render.overlay import render
from attention_viewer.render.style import Style
from attention_viewer.sources import read_image
from tests.export.materials import INPUTS, SETTINGS, box, clip, contents, photo, rows, spot, with_areas

EVERYTHING = {"density": True, "video": True, "gif": True, "report": True, "scanpaths": True}


def export(path, out, inputs=INPUTS, progress=lambda share: None, **options):
    with open_source(path) as source:
        return export_source(source, inputs, Style(), out, ExportOptions(**options), progress)


def test_tables_and_arrays_hold_what_the_model_gives(tmp_path):
    path, out = clip(tmp_path / "Größe 試.mp4"), tmp_path / "aus gabe ü"
    export(path, out, density=True, scanpaths=True, start=5, seed=2)
    model = AttentionModel(SETTINGS, 2)
    with open_source(path) as source:
        results = [model.step(frame.image, frame.time) for frame in source.frames(5)]
    table = rows(out / "frames.csv")
    assert [int(row["frame"]) for row in table] == list(range(5, 20))
    for row, result in zip(table, results, strict=True):
        assert float(row["time"]) == pytest.approx(int(row["frame"]) / 30, abs=1e-6)
        assert float(row["active_share"]) == pytest.approx(result.active_share, abs=1e-6)
        assert (float(row["peak_x"]), float(row["peak_y"])) == result.peak_point
    np.testing.assert_allclose(
        np.load(out / "density.npy"), [result.density for result in results], atol=1e-6
    )
    assert read_image(out / "heatmap.png").shape == (96, 160, 3)
    gaze = read_gaze(out / "scanpaths.csv")
    assert gaze["subject"].n_unique() == 20
    assert set(gaze["stimulus"]) == {path.name}
    third = gaze.filter(subject="simulated 3")
    np.testing.assert_allclose(third.select("x", "y"), [r.particles[2] for r in results], atol=0.01)
    np.testing.assert_allclose(third["time"], np.arange(5, 20) / 30, atol=1e-6)
    assert list(third["kind"] == "saccade") == [result.active[2] for result in results]


def test_the_areas_tables_match_the_totals_and_keep_names_as_text(tmp_path):
    path = clip(tmp_path / "=sum.mp4")
    inputs = with_areas(path, box('=HYPERLINK("x"), 1', 0, 0, 0.5, 1))
    export(path, tmp_path / "out", inputs)
    (row,) = rows(tmp_path / "out/areas.csv")
    with open_source(path) as source:
        (area,) = summarise(source, inputs).areas
    assert (row["name"], row["area"]) == ("'=sum.mp4", '\'=HYPERLINK("x"), 1')
    assert [float(row[name]) for name in area.predicted._fields] == pytest.approx(area.predicted, abs=1e-6)
    assert (float(row["seen_error"]), row["recorded_share"]) == (pytest.approx(area.error.seen, abs=1e-6), "")
    shares = [float(row["share"]) for row in rows(tmp_path / "out/area_frames.csv")]
    assert (len(shares), np.mean(shares)) == (20, pytest.approx(area.predicted.share, abs=1e-5))


def test_a_photo_is_one_row_whatever_else_is_asked_for(tmp_path):
    path = photo(tmp_path / "a.png")
    inputs = with_areas(path, box("Left", 0, 0, 0.5, 1))
    export(path, tmp_path / "few", inputs, density=True)
    export(path, tmp_path / "all", inputs, **EVERYTHING)
    few, everything = contents(tmp_path / "few"), contents(tmp_path / "all")
    assert few["frames.csv"] == everything["frames.csv"] and few["frames.csv"].count(b"\n") == 2
    (first,), (second,) = (rows(tmp_path / name / "areas.csv") for name in ("few", "all"))
    assert (first["seen"], first["dwell"]) == (second["seen"], second["dwell"])
    np.testing.assert_allclose(
        np.load(tmp_path / "few/density.npy"), [AttentionModel(SETTINGS).still(spot()).density], atol=1e-6
    )
    assert len(read_gaze(tmp_path / "all/scanpaths.csv")) == 20 * 90


def test_a_folder_is_independent_photos_on_any_number_of_cores(tmp_path, monkeypatch):
    images = {"p2.png": spot(0.2), "p2.bmp": spot(0.5), "p10.png": spot(0.8, (60, 120))}
    for name, image in images.items():
        photo(tmp_path / "in" / name, image)
    (tmp_path / "in/p3.jpg").write_bytes(b"damaged")
    for cores in (1, 4):
        monkeypatch.setattr(parallel, "cores", lambda cores=cores: cores)
        exported = export(tmp_path / "in", tmp_path / str(cores), density=True, scanpaths=True)
    assert rows(tmp_path / "1/frames.csv") == rows(tmp_path / "4/frames.csv")
    assert rows(tmp_path / "1/scanpaths.csv") == rows(tmp_path / "4/scanpaths.csv")
    assert exported.skipped == 1 and "p3.jpg" in exported.problems[0]
    table, out = rows(tmp_path / "1/frames.csv"), tmp_path / "1"
    assert [(row["frame"], row["name"]) for row in table] == [
        ("0", "p2.bmp"),
        ("1", "p2.png"),
        ("3", "p10.png"),
    ]
    for row in table:
        assert float(row["peak_x"]) == AttentionModel(SETTINGS).still(images[row["name"]]).peak_point[0]
    assert contents(out / "heatmaps").keys() == {"p2.jpg", "p2-2.jpg", "p10.jpg"}
    density = np.load(out / "density.npy")
    assert density.shape == (3, 48, 80)
    assert density.sum(axis=(1, 2)) == pytest.approx(1, abs=1e-5)
    assert read_gaze(out / "scanpaths.csv").group_by("stimulus").min()["time"].to_list() == [0, 0, 0]


def test_every_file_says_that_it_is_a_prediction_and_holds_no_path(tmp_path):
    path = clip(tmp_path / "secret folder" / "a.mp4", 6)
    inputs = replace(with_areas(path, box("Left", 0, 0, 0.5, 1)), settings=SETTINGS.replace(top_down=0.5))
    exported = export(path, tmp_path / "out", inputs, **EVERYTHING)
    files = contents(tmp_path / "out")
    assert {path.name for path in exported.files} == files.keys()
    for name, content in files.items():
        assert b"secret folder" not in content
        if name.endswith(".csv"):
            assert {(row["basis"], row["top_down"]) for row in rows(tmp_path / "out" / name)} == {
                ("predicted", "0")
            }
        elif name != "density.npy":
            assert b"Predicted attention, not eye tracking. Top-down weighting was off." in content
    assert "density.npy" in json.loads(files["about.json"])["files"]


@pytest.mark.parametrize("when", [0.3, 1.0])
@pytest.mark.parametrize("kind", ["clip", "folder"])
def test_cancelling_keeps_earlier_results_and_leaves_nothing(tmp_path, kind, when):
    path = clip(tmp_path / "a.mp4", 8)
    if kind == "folder":
        path = photo(tmp_path / "in/a.png").parent
        photo(path / "b.png")
    options = EVERYTHING if kind == "clip" else {}

    def cancel(share):
        if share >= when:
            raise Cancelled

    with pytest.raises(Cancelled):
        export(path, tmp_path / "out", progress=cancel, **options)
    assert not (tmp_path / "out").exists()
    export(path, tmp_path / "out")
    before = contents(tmp_path / "out")
    with pytest.raises(Cancelled):
        export(path, tmp_path / "out", progress=cancel, overwrite=True, seed=1, **options)
    assert contents(tmp_path / "out") == before


def test_a_full_disk_is_a_message_and_leaves_nothing(tmp_path, monkeypatch):
    def fail(self):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tables.DensityArray, "finish", fail)
    with pytest.raises(AttentionViewerError, match="No space left"):
        export(clip(tmp_path / "a.mp4", 4), tmp_path / "out", density=True, video=True)
    assert not (tmp_path / "out").exists()


def test_results_are_replaced_only_on_request_and_other_files_stay(tmp_path):
    path, out = clip(tmp_path / "a.mp4", 4), tmp_path / "out"
    export(path, out)
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    with pytest.raises(AttentionViewerError, match="exists already"):
        export(path, out, seed=1, density=True)
    assert contents(out) == before
    export(path, out, seed=1, overwrite=True)
    assert contents(out)["frames.csv"] != before["frames.csv"]
    assert contents(out).keys() == before.keys()


def test_a_source_is_never_overwritten(tmp_path):
    video, picture = clip(tmp_path / "overlay.mp4", 4), photo(tmp_path / "heatmap.png")
    (tmp_path / "link.mp4").hardlink_to(video)
    before = contents(tmp_path)
    scene = Pipeline(INPUTS).still(open_source(picture)[0])
    with open_source(video) as source:
        for attempt in (
            lambda: export(video, tmp_path, video=True, overwrite=True),
            lambda: export(picture, tmp_path, overwrite=True),
            lambda: export(tmp_path, tmp_path, overwrite=True),
            lambda: export_file(source, INPUTS, Style(), tmp_path / "link.mp4", ExportOptions(video=True)),
            lambda: save_snapshot(scene, Style(), picture),
        ):
            with pytest.raises(AttentionViewerError, match="is a source"):
                attempt()
    assert contents(tmp_path) == before


def test_a_snapshot_is_what_the_renderer_draws(tmp_path):
    scene = Pipeline(INPUTS).step(open_source(spot())[0])
    save_snapshot(scene, Style(), tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), render(scene, Style()))
    with PIL.Image.open(tmp_path / "a.png") as picture:
        assert picture.text["Comment"].startswith("Predicted attention")
    with pytest.raises(AttentionViewerError, match="Cannot write"):
        save_snapshot(scene, Style(), tmp_path / "absent" / "a.png")


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (700, 5)])
def test_odd_shapes_export(tmp_path, size):
    for number in range(2):
        photo(tmp_path / "in" / f"{number}.png", spot(size=size))
    with open_source(tmp_path / "in", sequence_fps=10) as source:
        export_source(source, INPUTS, Style(), tmp_path / "out", ExportOptions(**EVERYTHING))
    assert read_image(tmp_path / "out/heatmap.png").shape[:2] == size[::-1]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.text("aA. /\\:\0ß試")
        | st.sampled_from(["a", "A", "a-2", "..", "../x", "NUL", "é", "e\u0301", "ü" * 300])
    )
)
def test_names_stay_apart_and_inside_their_folder(names):
    taken = set()
    given_names = [unique_name(name, taken) for name in names]
    assert len({name.casefold() for name in given_names}) == len(names)
    for name in given_names:
        assert name[0] != "." and not set(name) & set("/\\:\0") and len(name.encode()) < 240 and name != "NUL"


def test_the_windows_modules_load_no_heavy_library():
    code = (
        "import sys, attention_viewer.export.results, attention_viewer.export.recording,"
        "attention_viewer.areas.comparison; print({'av', 'jinja2', 'polars', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
