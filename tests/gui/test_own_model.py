"""A user's own ONNX file in the window."""

from attention_viewer import Settings
from attention_viewer.project import Document, Media
from attention_viewer.project.file import write_document
from attention_viewer.saliency import custom
from scripts.driver import until
from tests.export.materials import photo
from tests.models import red_model


def choose_file(app):
    panel = app.side.panels["Model"]
    app.side.bring_up(panel)
    panel.front_ends.activated.emit(panel.front_ends.count() - 1)
    return panel


def runs_own_model(app):
    scene = app.playback.scene
    return bool(scene and scene.attention and not scene.attention.channels)


def test_a_model_is_chosen_in_the_model_tab(app, answers, tmp_path):
    app.open(photo(tmp_path / "a.png"))
    answers.append(red_model(tmp_path / "red.onnx"))
    panel = choose_file(app)
    until(lambda: runs_own_model(app) and panel.front_ends.currentText() == "red.onnx")
    assert "trust" not in app.notices


def test_a_file_that_cannot_work_changes_nothing(app, answers, tmp_path):
    answers.append(red_model(tmp_path / "log.onnx", negate=True))
    choose_file(app)
    until(lambda: "no negative values" in app.notices)
    assert app.workspace.settings == Settings()


def test_someone_elses_project_asks_before_its_model_is_read(start, tmp_path, monkeypatch):
    settings = Settings(saliency=red_model(tmp_path / "red.onnx"), centre_bias=0.123)
    showing, project = Media("a", str(photo(tmp_path / "a.png")), "a.png"), tmp_path / "study.avproj"
    write_document(Document(settings=settings, showing=showing), project)
    read, real = [], custom.read_bytes
    monkeypatch.setattr(custom, "read_bytes", lambda path, limit: read.append(path) or real(path, limit))
    app = start()
    app.open(project)
    assert "red.onnx" in app.notices and not read and not runs_own_model(app)
    app.press("Load it")
    until(lambda: runs_own_model(app))
    assert app.workspace.settings == settings
    app.close()

    app = start()
    app.open(project)
    until(lambda: runs_own_model(app))
    app.close()

    red_model(tmp_path / "red.onnx", power=2.0)
    app = start()
    app.open(project)
    assert "red.onnx" in app.notices and not runs_own_model(app)
