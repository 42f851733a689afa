"""A user's own function or ONNX file, through the API and the command line."""

import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from onnx import TensorProto

from attention_viewer import (
    Area,
    AttentionModel,
    AttentionViewerError,
    Settings,
    analyze,
    compare,
    evaluation,
    measure_areas,
)
from attention_viewer.areas.figures import measured_accuracy
from attention_viewer.cli import program
from attention_viewer.evaluation.stimuli import stimuli_in
from attention_viewer.project import Document, Media, read_document
from attention_viewer.project.file import write_document
from scripts.area_error import store
from tests.evaluation.test_commands import write_clip
from tests.export.materials import clip, photo, rows, spot
from tests.models import red, red_model

DISC = Area.ellipse("Disc", 25, 33, 55, 63)
REST = Area.rectangle("Rest", 80, 0, 160, 96)


def run(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)))


@pytest.mark.parametrize("scale", [1e-12, 1, 1e9])
@pytest.mark.parametrize("side", [5, 64, 700])
def test_a_map_of_any_size_and_scale_is_followed(scale, side):
    def corner(image):
        values = np.zeros((side, side))
        values[: side // 5, -(side // 5) :] = scale
        return values

    result = AttentionModel(front_end=corner).still(spot())
    assert result.density.sum() == pytest.approx(1) and result.density[:16, -24:].sum() > 0.8


def test_the_density_is_close_to_the_map_that_the_function_gave():
    def two_spots(image):
        y, x = np.mgrid[:48, :80]
        return sum(
            mass * np.exp(-((x - centre) ** 2 + (y - 24) ** 2) / 18) for centre, mass in ((25, 3), (55, 1))
        )

    density = AttentionModel(front_end=two_spots).step(spot(), 0).density
    assert density[:, :40].sum() == pytest.approx(0.75, abs=0.1)


def test_the_function_sees_the_whole_image_and_cannot_spoil_it():
    image, shapes = spot(size=(1500, 900)), []

    def scribble(pixels):
        shapes.append(pixels.shape)
        pixels[:] = 0
        return np.zeros((3, 3))

    assert np.isfinite(AttentionModel(front_end=scribble).step(image, 0).density).all()
    assert shapes == [image.shape] and image.any()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (None, "2-D map"),
        (np.ones((4, 4, 3)), "2-D map"),
        (np.full((4, 4), np.nan), "NaN"),
        (-np.ones((4, 4)), "exp"),
    ],
)
def test_a_bad_map_is_named(output, cause):
    with pytest.raises(AttentionViewerError, match=cause):
        AttentionModel(front_end=lambda image: output).step(spot(), 0)


def test_the_function_stays_when_settings_change():
    model = AttentionModel(Settings(saliency="itti", centre_bias=0), front_end=red)
    assert model.settings.centre_bias == 0 and model.settings.decision_noise == Settings().decision_noise
    model.settings = Settings(particles=7)
    result = model.step(spot(), 0)
    assert len(result.active) == 7 and not result.channels


@pytest.mark.parametrize(
    "layout",
    [{}, {"shape": (1, 3, 96, 160)}, {"shape": ("batch", 96, 160, 3), "kind": TensorProto.UINT8}],
    ids=["free", "fixed", "bytes"],
)
def test_a_file_gives_what_the_same_function_gives(tmp_path, layout):
    from_file = AttentionModel(Settings(saliency=red_model(tmp_path / "Red.ONNX", **layout))).still(spot())
    from_function = AttentionModel(front_end=red).still(spot())
    assert np.abs(from_file.density - from_function.density).sum() < 0.15


def test_a_bad_file_is_named_and_leaves_the_model_working(tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")
    red_model(tmp_path / "grey.onnx", shape=(1, 1, 8, 8))
    model = AttentionModel()
    for name, cause in (
        ("absent", "Cannot read"),
        ("text", "not an ONNX model"),
        ("grey", "must have one input"),
    ):
        with pytest.raises(AttentionViewerError, match=cause):
            model.settings = Settings(saliency=tmp_path / f"{name}.onnx")
    assert model.step(spot(), 0).channels


def test_there_is_no_range_until_one_is_measured(tmp_path):
    settings = Settings(saliency=red_model(tmp_path / "red.onnx"))
    figures = measure_areas(spot(), [DISC, REST], settings=settings)
    assert figures["Disc"].share.value > 0.5 and figures["Disc"].share[1:] == (None, None)
    verdict = compare(figures)
    assert (verdict.winner, verdict.confidence, verdict.leader) == (None, None, "Disc")
    store(settings.front_end, {"stills": measured_accuracy(Settings().front_end, True)})
    assert compare(measure_areas(spot(), [DISC, REST], settings=settings)).winner == "Disc"
    assert measure_areas(clip(tmp_path / "a.mp4", 5), [DISC], settings=settings)["Disc"].share.low is None
    red_model(tmp_path / "red.onnx", power=4.0)
    assert measure_areas(spot(), [DISC], settings=settings)["Disc"].share.low is None


def test_exports_name_the_model_but_not_its_folder(tmp_path):
    model = red_model(tmp_path / "secret folder/red.onnx")
    (result,) = analyze(
        photo(tmp_path / "a.png"), tmp_path / "out", saliency=model, areas=[DISC], report=True
    )
    report = (result.folder / "report.html").read_text(encoding="utf-8")
    assert "red.onnx" in report and "has not been measured" in report and "±" not in report
    assert json.loads((result.folder / "about.json").read_text())["settings"]["saliency"] == "red.onnx"
    assert not any(b"secret folder" in path.read_bytes() for path in result.files)
    assert rows(result.folder / "areas.csv")[0]["share_error"] == ""


def test_a_file_is_scored_and_fitted_and_its_settings_find_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    red_model(tmp_path / "models/red.onnx")
    write_clip(tmp_path / "a.mp4", 60, frames=20)
    assert run("fit", "a.mp4", "--saliency", "models/red.onnx", "--out", "fitted.json").exit_code == 0
    monkeypatch.chdir(tmp_path / "models")
    assert run("evaluate", "../a.mp4", "--settings", "../fitted.json", "--json", "scores.json").exit_code == 0
    summary = json.loads((tmp_path / "models/scores.json").read_text())["tables"]["video"]["summary"]
    assert summary["red.onnx"]["nss"]["mean"] > 3


def test_a_function_is_scored_and_fitted(tmp_path):
    write_clip(tmp_path / "a.mp4", 60, frames=20)
    stimuli = stimuli_in(tmp_path / "a.mp4")
    fitted = evaluation.fit(stimuli, AttentionModel(front_end=red).settings).settings
    assert evaluation.evaluate(stimuli, fitted).tables["video"].summary["red"]["nss"].mean > 3
    fitted.save(tmp_path / "fitted.json")
    loaded = Settings.load(tmp_path / "fitted.json")
    assert AttentionModel(loaded, front_end=red).settings == fitted
    with pytest.raises(AttentionViewerError, match="Pass it as front_end"):
        AttentionModel(loaded)


def test_a_projects_model_runs_only_when_it_is_named_and_moves_with_it(tmp_path):
    settings = Settings(saliency=red_model(tmp_path / "sent/red.onnx"), centre_bias=0.123)
    showing = Media("a", str(photo(tmp_path / "sent/a.png")), "a.png")
    write_document(Document(settings=settings, showing=showing), tmp_path / "sent/study.avproj")
    shutil.move(tmp_path / "sent", tmp_path / "received")
    project, model = tmp_path / "received/study.avproj", tmp_path / "received/red.onnx"
    assert read_document(project).settings == settings.moved(str(model))
    refused = run("analyze", project, "--out", tmp_path / "out")
    assert refused.exit_code == 1 and "--saliency" in refused.stderr and not (tmp_path / "out").exists()
    assert run("analyze", project, "--out", tmp_path / "out", "--saliency", model).exit_code == 0
    assert json.loads((tmp_path / "out/a/about.json").read_text())["settings"]["centre_bias"] == 0.123
