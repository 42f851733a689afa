"""The public names, as a script or a notebook uses them."""

import ast
import doctest
import inspect
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import norm

import attention_viewer
from attention_viewer import (
    AnalysisFailed,
    Area,
    AreaFigures,
    AttentionModel,
    AttentionViewerError,
    RegionClassifier,
    Settings,
    analyze,
    compare,
    draw,
    measure_areas,
    open_source,
    read_gaze,
)
from attention_viewer.areas.figures import Figures
from attention_viewer.cli import program
from attention_viewer.gaze import GazeOptions
from tests.export.materials import SETTINGS, clip, contents, photo, rows, spot
from tests.media import write_gaze

PUBLIC = {name: getattr(attention_viewer, name) for name in attention_viewer.__all__}
LEFT, RIGHT = Area.rectangle("Left", 0, 0, 80, 96), Area.rectangle("Right", 80, 0, 160, 96)


def figures(value, error=0.05, seconds=3.0):
    return AreaFigures("a", "Logo", 0.1, seconds, Figures(*[value] * 5), Figures(*[error] * 5))


def test_every_name_is_listed_and_none_is_loaded_early():
    code = "import attention_viewer, sys; print(*dir(attention_viewer), *sys.modules)"
    names = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert names >= PUBLIC.keys() >= {"Area", "analyze", "compare", "draw", "measure_areas"}
    assert not names & {"PySide6", "numba", "numpy", "av"}


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")])
def test_the_docstrings_examples_are_right(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_gaze(tmp_path / "clip.gaze.csv")
    clip(tmp_path / "clip.mp4", 90)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), dict(PUBLIC), name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_no_two_classes_share_a_name():
    trees = (
        ast.parse(path.read_text("utf-8")) for path in Path(attention_viewer.__file__).parent.rglob("*.py")
    )
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


@pytest.mark.parametrize(
    "call",
    [
        lambda: Settings(partciles=1),
        lambda: Settings().replace(partciles=1),
        lambda: AttentionModel(partciles=1),
        lambda: AttentionModel().still(spot(), partciles=1),
        lambda: RegionClassifier(partciles=1),
        lambda: open_source("demo", partciles=1),
        lambda: read_gaze("a.csv", partciles=1),
        lambda: draw(spot(), None, partciles=1),
        lambda: measure_areas("demo", [LEFT], partciles=1),
        lambda: compare({}, partciles=1),
        lambda: analyze("demo", "out", partciles=1),
        lambda: Area.rectangle("A", 0, 0, 9, 9, partciles=1),
        lambda: attention_viewer.evaluation.fit([], partciles=1),
    ],
)
def test_a_wrong_option_is_named(call):
    with pytest.raises(AttentionViewerError, match="partciles"):
        call()


def test_read_gaze_names_every_import_option():
    assert inspect.signature(read_gaze).parameters.keys() == {"path", "size", *GazeOptions.__struct_fields__}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Area.rectangle("", 0, 0, 9, 9), "needs a name"),
        (lambda: Area.rectangle("A", 0.1, 0.1, 0.4, 0.4), "not fractions"),
        (lambda: Area.rectangle("A", 0, 0, 1, 1), "not fractions"),
        (lambda: Area.rectangle("A", 9, 0, 0, 9), "right after left"),
        (lambda: Area.ellipse("A", 0, 0, 9, float("nan")), "in pixels"),
        (lambda: Area.polygon("A", [(0, 0), (9, 9)]), "three or more"),
        (lambda: measure_areas(spot(), [LEFT, LEFT]), "Two areas"),
        (lambda: measure_areas(spot(), []), "no areas"),
        (lambda: measure_areas(spot(), ["Logo"]), "Area.rectangle"),
        (lambda: measure_areas(spot(), [Area.rectangle("A", 200, 0, 300, 50)]), "outside the 160×96"),
        (lambda: measure_areas("demo", [LEFT], start=2, end=1), "end after"),
        (lambda: measure_areas("demo", [LEFT], start=999), "before the range"),
        (lambda: compare({"A": figures(0.2)}), "two or more"),
        (lambda: compare({"A": figures(0.2), "B": figures(0.1)}, "shares"), "Did you mean 'share'"),
        (lambda: draw(spot(size=(90, 90)), AttentionModel().still(spot())), "160×96"),
        (lambda: draw(spot(), AttentionModel().still(spot()), layers=["glitter"]), "no layer"),
        (lambda: draw(spot(), AttentionModel().still(spot()), opacity=2), "opacity"),
    ],
)
def test_a_mistake_names_its_cause(call, cause):
    with pytest.raises(AttentionViewerError, match=cause):
        call()


@pytest.mark.parametrize("seed", range(5))
def test_a_share_is_the_density_inside_the_rectangle(seed):
    random = np.random.default_rng(seed)
    left, top = random.integers(0, 30, 2)
    right, bottom = left + random.integers(5, 50), top + random.integers(5, 18)
    area = Area.rectangle("A", *(2 * edge for edge in (left, top, right, bottom)))
    share = measure_areas(spot(), [area], settings=SETTINGS)["A"].share
    density = AttentionModel(SETTINGS).still(spot()).density
    assert share.value == pytest.approx(density[top:bottom, left:right].sum(), abs=0.01)
    assert 0 <= share.low <= share.value <= share.high <= 1


def test_figures_do_not_depend_on_how_the_source_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = clip(tmp_path / "a.mp4")
    with open_source("a.mp4") as source:
        results = [measure_areas(each, [LEFT, RIGHT]) for each in (path, "a.mp4", source)]
        assert source[3].index == 3
    (exported,) = analyze("a.mp4", "out", areas=[LEFT, RIGHT])
    assert results[0] == results[1] == results[2] == exported.areas["a.mp4"]
    assert float(rows(tmp_path / "out/a/areas.csv")[0]["seen"]) == pytest.approx(
        results[0]["Left"].seen.value
    )


def test_recorded_gaze_is_measured_beside_the_prediction(tmp_path):
    path = clip(tmp_path / "a.mp4", 90)
    gaze = read_gaze(write_gaze(tmp_path / "a.gaze.csv"))
    left = measure_areas(path, [LEFT], gaze=gaze, settings=SETTINGS)["Left"]
    assert left.recorded_viewers == 3 and left.recorded.share == pytest.approx(4 / 9, abs=0.01)


def test_analyze_writes_what_the_command_does(tmp_path):
    path = clip(tmp_path / "a.mp4")
    analyze(path, tmp_path / "api", density=True, scanpaths=True, saliency="itti", seed=4, end=0.5)
    options = ["--density", "--scanpaths", "--saliency", "itti", "--seed", "4", "--end", "0.5"]
    CliRunner().invoke(program, ["analyze", str(path), "--out", str(tmp_path / "command"), *options])
    assert contents(tmp_path / "api") == contents(tmp_path / "command") != {}


def test_a_failure_keeps_the_other_results(tmp_path):
    with pytest.raises(AnalysisFailed, match=r"absent\.png") as raised:
        analyze([tmp_path / "absent.png", photo(tmp_path / "a.png")], tmp_path / "out")
    assert [result.folder for result in raised.value.analysis] == [tmp_path / "out/a"]


def test_draw_gives_the_exported_heatmap(tmp_path):
    image = spot(size=(641, 361))
    analyze(photo(tmp_path / "a.png", image), tmp_path, areas=[LEFT])
    drawn = draw(image, AttentionModel().still(image), areas=[LEFT])
    assert np.array_equal(drawn, open_source(tmp_path / "a/heatmap.png")[0].image)
    assert np.array_equal(image, spot(size=(641, 361)))
    assert np.array_equal(draw(image, AttentionModel().still(image), layers=[], caption=False), image)


def test_confidence_follows_the_normal_distribution():
    verdict = compare({"A": figures(0.2, 0.03), "B": figures(0.26, 0.04)})
    assert verdict.winner == "B"
    assert verdict.confidence == pytest.approx(norm.cdf(0.06 / (0.05 / norm.ppf(0.9))), abs=0.002)
    assert compare({"A": figures(0.2), "B": figures(0.6)}, "first_look").winner == "A"
    tie = compare(dict.fromkeys("ABC", figures(0.2)))
    assert (tie.winner, tie.confidence) == (None, pytest.approx(1 / 3, abs=0.002))
    assert compare({"A": figures(0.9), "B": figures(0.2), "C": figures(0.89)}).winner is None
    assert compare({"A": figures(0.9, seconds=30), "B": figures(0.2)}, "seen").confidence is None


def test_notebooks_show_names_as_text(tmp_path):
    name = "<script>alert(1)</script>"
    areas = [Area.rectangle(name, 0, 0, 80, 96), RIGHT]
    measured = measure_areas(spot(), areas)
    analysis = analyze(photo(tmp_path / "a.png"), tmp_path / "out", areas=areas)
    for shown in (measured, measured[name], compare(measured), analysis):
        assert "&lt;script&gt;" in shown._repr_html_() and name not in shown._repr_html_()
    result = AttentionModel().still(spot())
    assert result._repr_png_().startswith(b"\x89PNG") and len(repr(result)) < 100
