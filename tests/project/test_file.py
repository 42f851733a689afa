import json
import shutil
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from attention_viewer import AttentionViewerError, RegionClassifier
from attention_viewer.cli import program
from attention_viewer.gaze import from_bytes
from attention_viewer.project import Media, Project, file, read_document
from attention_viewer.project.file import write_document
from attention_viewer.project.inputs import stored_classifier_of, train_set
from attention_viewer.project.media import open_media, troubled_media
from attention_viewer.project.relinking import relink
from attention_viewer.settings import Settings
from attention_viewer.sources import encode_png
from tests.media import number_of, numbered
from tests.project.projects import sample_project


@pytest.fixture
def saved(tmp_path):
    document = sample_project(tmp_path / "study").document
    write_document(document, path := tmp_path / "study" / "a.avproj")
    return document, path


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    index = json.loads(entries["project.json"])
    change(index)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (entries | {"project.json": json.dumps(index)}).items():
            archive.writestr(name, data)


def test_round_trip(saved):
    assert read_document(saved[1]) == saved[0]


def test_the_folder_can_move(saved, tmp_path):
    moved = shutil.move(saved[1].parent, tmp_path / "Umzug 東京")
    document = read_document(moved / "a.avproj")
    assert troubled_media(document) == []
    assert [number_of(open_media(media)[-1].image) for media in document.media] == [3, 39, 9]


def test_missing_and_changed_media_keep_their_labels_and_relink(saved, tmp_path):
    document, path = saved
    (tmp_path / "new").mkdir()
    for name in ("photo.png", "clip.mp4"):
        shutil.move(path.parent / name, tmp_path / "new")
    (path.parent / "photo.png").write_bytes(encode_png(numbered(4)))
    opened = read_document(path)
    troubled = troubled_media(opened)
    assert [(media.name, trouble) for media, trouble in troubled] == [
        ("photo.png", "changed"),
        ("clip.mp4", "missing"),
    ]
    with pytest.raises(AttentionViewerError, match=r"clip\.mp4"):
        train_set(opened, opened.label_set)
    relink(project := Project(opened), troubled[0][0], tmp_path / "new" / "photo.png")
    mended = project.document
    assert troubled_media(mended) == []
    assert mended.work == document.work


def test_damaged_and_newer_files_are_refused_by_name(saved):
    _, path = saved
    whole = path.read_bytes()
    for damaged in (whole[:200], whole.replace(b"12.25", b"12.26"), b""):
        path.write_bytes(damaged)
        with pytest.raises(AttentionViewerError, match=r"a\.avproj is damaged"):
            read_document(path)
    path.write_bytes(whole)
    rewrite(path, lambda index: index.update(version=3, project="another shape"))
    with pytest.raises(AttentionViewerError, match=r"a\.avproj.*newer"):
        read_document(path)


def test_oversized_project_is_refused(saved, monkeypatch):
    monkeypatch.setattr(file, "CONTENT_LIMIT", 100)
    with pytest.raises(AttentionViewerError, match="size limit"):
        read_document(saved[1])


def test_live_and_remote_locations_are_never_opened(saved):
    _, path = saved
    rewrite(
        path, lambda index: index["project"]["media"][0].update(location="//host.invalid/share/photo.png")
    )
    assert read_document(path).media[0].location.startswith("remote:")
    for location in ("camera:0", "rtsp://host.invalid/a"):
        with pytest.raises(AttentionViewerError, match="is live"):
            open_media(Media("id", location, "name"))


def test_a_stored_frame_goes_with_its_last_label(saved):
    document, path = saved
    emptied = [replace(labels, points=()) for labels in document.label_set.frames]
    write_document(
        replace(document, work=document.work.with_set(document.label_set.with_frames(emptied))), path
    )
    assert zipfile.ZipFile(path).namelist() == ["project.json"]


def test_what_version_2_added_opens():
    document = read_document(Path(__file__).with_name("version-2.avproj"))
    clip = next(media for media in document.media if media.name == "clip.mp4")
    assert (clip.location, clip.size, clip.fps, clip.span) == (
        "/media/caf\udce9.mp4",
        (160, 96),
        30,
        (0.2, 1),
    )
    assert document.backdrop == "#0f766e" and document.settings_for("learned").centre_bias == 0.25
    assert document.other_settings[1].front_end.name == "mine.onnx"


@pytest.mark.parametrize("version", [1, 2])
def test_every_version_opens_whole(version):
    document = read_document(Path(__file__).with_name(f"version-{version}.avproj"))
    assert [(each.name, each.counts()) for each in document.work.label_sets] == [("=Größe", (3, 3))]
    assert [area.shape for area in document.work.areas] == ["ellipse", "region"]
    assert (document.settings.saliency, document.settings.particles, document.style.opacity) == (
        "itti",
        500,
        0.5,
    )
    assert version > 1 or document.settings == Settings(saliency="itti", particles=500)
    assert document.gaze_options.screen == (1920, 1080)
    assert from_bytes(document.work.gaze[0].table.data)["x"].to_list() == [10, 11]
    stored = open_media(document.media[-1])[0].image
    assert stored_classifier_of(document, document.label_set).mask(stored)[8, 12]


def test_train_command(saved, tmp_path):
    arguments = ["train", str(saved[1]), "--out", str(tmp_path / "model")]
    assert CliRunner().invoke(program, arguments).exit_code == 0
    mask = RegionClassifier.load(tmp_path / "model").mask(numbered(0))
    assert mask[8, 12] and not mask[20, 120]
    for extra, cause in (([], "--overwrite"), (["--overwrite", "--set", "other"], "no label set")):
        refused = CliRunner().invoke(program, arguments + extra)
        assert refused.exit_code == 1 and cause in refused.output
