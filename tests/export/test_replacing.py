"""Results of two runs never mix."""

import json
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from attention_viewer import AttentionViewerError, RegionClassifier
from attention_viewer.cli import program
from attention_viewer.project.file import write_document
from tests.export.materials import clip, contents, photo, rows, spot
from tests.export.test_results import EVERYTHING, export
from tests.project.projects import sample_project

ALWAYS = {"heatmap.png", "frames.csv", "about.json"}


def run(*words):
    done = CliRunner().invoke(program, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def test_overwriting_removes_the_earlier_runs_files_and_no_others(tmp_path):
    path, out = clip(tmp_path / "a.mp4", 4), tmp_path / "out"
    export(path, out, **EVERYTHING)
    (out / "areas.csv").write_text("mine")
    about = json.loads((out / "about.json").read_text())
    (out / "about.json").write_text(json.dumps(about | {"files": [*about["files"], "../a.mp4"]}))
    export(path, out, overwrite=True)
    assert contents(out).keys() == ALWAYS | {"areas.csv"} and path.exists()


@pytest.mark.parametrize("version", [1, 2])
def test_a_removed_photos_heatmap_goes_too(tmp_path, version):
    photos, out = [photo(tmp_path / f"in/{name}.png") for name in "abc"], tmp_path / "out"
    export(tmp_path / "in", out)
    if version == 1:
        (out / "about.json").write_text(json.dumps({"version": 1, "files": ["heatmap.png", "frames.csv"]}))
    photos[0].unlink()
    export(tmp_path / "in", out, overwrite=True)
    assert contents(out).keys() == ALWAYS | {"heatmaps/b.jpg", "heatmaps/c.jpg"}


def test_if_one_file_cannot_be_replaced_none_is(tmp_path, monkeypatch):
    path, out, rename = clip(tmp_path / "a.mp4", 4), tmp_path / "out", Path.replace
    export(path, out, density=True)
    before = contents(out)

    def held_open(source, target):
        if "frames.csv" in (source.name, Path(target).name):
            raise PermissionError(13, "Permission denied")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", held_open)
    with pytest.raises(AttentionViewerError, match=r"frames\.csv"):
        export(path, out, overwrite=True, seed=1)
    assert contents(out) == before


@pytest.mark.skipif(sys.platform != "win32", reason="Only Windows locks open files.")
def test_a_table_that_a_spreadsheet_holds_is_named_before_the_work(tmp_path):
    path, out, shares = clip(tmp_path / "a.mp4", 4), tmp_path / "out", []
    export(path, out)
    before = contents(out)
    with (out / "frames.csv").open(), pytest.raises(AttentionViewerError, match="open in another program"):
        export(path, out, progress=shares.append, overwrite=True, seed=1)
    assert shares == [] and contents(out) == before


def test_what_a_killed_run_left_goes_with_the_next(tmp_path):
    (left := photo(tmp_path / "out/.0123abcd.part.png")).touch()
    os.utime(left, (1, 1))
    export(clip(tmp_path / "a.mp4", 2), tmp_path / "out")
    assert contents(tmp_path / "out").keys() == ALWAYS


def test_a_label_sets_threshold_reaches_the_masks(tmp_path):
    project = sample_project(tmp_path / "media")
    project.edit("", project.document.work.with_set(replace(project.document.label_set, threshold=0.9)))
    write_document(project.document, tmp_path / "p.avproj")
    run("train", tmp_path / "p.avproj", "--out", model := tmp_path / "model.json")
    assert RegionClassifier.load(model).threshold == 0.9
    shares = {}
    for name, options in {"own": [], "same": ["--threshold", 0.9], "half": ["--threshold", 0.5]}.items():
        run("segment", model, tmp_path / "media/photo.png", "--out", tmp_path / name, *options)
        shares[name] = float(rows(tmp_path / name / "ranking.csv")[0]["area_share"])
    assert shares["own"] == shares["same"] < shares["half"]


def test_segment_takes_projects_and_folders_of_clips_and_clears_its_earlier_run(tmp_path):
    write_document(sample_project(tmp_path / "media").document, project := tmp_path / "p.avproj")
    RegionClassifier("histogram").fit([(spot(), [(40, 48)], [(120, 20)])]).save(model := tmp_path / "m.json")
    run("segment", model, project, "--out", out := tmp_path / "out")
    assert {row["name"] for row in rows(out / "ranking.csv")} == {"photo.png", "clip.mp4", "Stored"}
    clip(tmp_path / "clips/a.mp4", 2), clip(tmp_path / "clips/b.mkv", 3)
    (tmp_path / "clips/notes.txt").write_text("other")
    assert "notes.txt" in run("segment", model, tmp_path / "clips", "--out", out, "--overwrite")
    assert {path.name for path in out.iterdir()} == {"a", "b", "ranking.csv"} and len(contents(out)) == 16
