"""Work is not lost or falsified, and what is private can be made to go."""

import os
import sys
import zipfile

import polars as pl
import pytest
from msgspec.structs import replace

from attention_viewer import Settings, open_source, read_gaze
from attention_viewer.files import Blob
from attention_viewer.gaze import GazeOptions, Stimulus, from_bytes, import_study
from attention_viewer.project import Document, Media, Project, Work, read_document
from attention_viewer.project.autosave import Autosave
from attention_viewer.project.file import write_document
from attention_viewer.project.label_table import export_labels
from attention_viewer.project.recorded_gaze import add_gaze, packed
from attention_viewer.project.relinking import SizeNeeded, record_geometry, relink, unmeasured
from attention_viewer.regions.labels import Point
from attention_viewer.sources import encode_png
from tests.export.materials import box, contents, rows
from tests.media import numbered, write_gaze, write_video
from tests.project.projects import label


@pytest.fixture
def saver(tmp_path):
    saver = Autosave(Project(), print)
    saver.save_as(tmp_path / "a.avproj")
    yield saver
    saver.close()


def bring(project, clip, subjects="123", shift=0, **options):
    gaze = read_gaze(write_gaze(clip.with_suffix(".csv"), subjects), fps=30).with_columns(pl.col("x") + shift)
    add_gaze(project, result := packed([Stimulus(clip.stem, clip, gaze)], project.document, **options))
    return result


def gaze_of(project):
    return from_bytes(project.document.work.gaze[0].table.data)


def backed_up(saver):
    return [read_document(path).work for path in saver.backups.iterdir()]


def test_tuesdays_viewers_do_not_erase_mondays(tmp_path):
    project, clip = Project(), write_video(tmp_path / "a.mp4", 90)
    bring(project, clip)
    assert bring(project, clip, "34", shift=1).namesakes == {"3": "3 (2)"}
    assert set(gaze_of(project)["subject"]) == {"1", "2", "3", "3 (2)", "4"}
    assert gaze_of(project)["trial"].n_unique() == 5
    before = gaze_of(project)
    assert bring(project, clip, "34", shift=1).repeated == 2 and gaze_of(project).equals(before)
    bring(project, clip, "1", shift=2, replace_namesakes=True)
    first = [each.filter(subject="1")["x"].mean() for each in (before, gaze_of(project))]
    assert len(gaze_of(project)) == len(before) and first[1] == pytest.approx(first[0] + 2)


def test_removing_gaze_from_many_stimuli_in_turn_keeps_the_whole_study(saver, tmp_path):
    project = saver.project
    for number in range(7):
        bring(project, write_video(tmp_path / f"{number}.mp4", 2))
    whole = project.document.work
    for _ in range(7):
        saver.flush()
        project.edit("Remove", replace(project.document.work, gaze=project.document.work.gaze[1:]))
        saver.flush()
        label(project, "demo")  # Other work in between makes each delete one of its own.
    assert whole in backed_up(saver)


@pytest.mark.parametrize("pace", [1, 30])
def test_a_slow_eraser_keeps_the_state_from_before_it(saver, pace):
    project = saver.project
    label(project, "demo")
    saver.flush()
    label(project, "demo", points=[Point(x / 2, 5, True) for x in range(300)])
    saver.flush()
    whole = project.document.work
    while frames := project.document.label_set.frames:
        erased = project.document.label_set.with_frames([frames[0].without(range(pace))])
        project.edit("Erase", project.document.work.with_set(erased))
        saver.flush()
    assert whole in backed_up(saver) and len(backed_up(saver)) <= 2


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such names.")
def test_a_name_that_is_not_utf8_is_saved_and_found_again(saver, tmp_path):
    (tmp_path / "in").mkdir()
    (path := tmp_path / "in" / os.fsdecode(b"caf\xe9.png")).write_bytes(encode_png(numbered(3)))
    ref = open_source(tmp_path / "in")[0].ref
    label(saver.project, path)
    saver.project.update(showing=Media("showing", ref.location, ref.name))
    saver.save_as(copy := tmp_path / os.fsdecode(b"\xfc.avproj"))
    assert saver.failure is None
    assert [(media.location, media.name) for media in read_document(copy).media] == [
        (str(path), r"caf\xe9.png")
    ]


@pytest.fixture
def moved(tmp_path):
    """A project with labels and gaze whose clip has gone, and a copy at twice the size and frame rate."""
    project, clip = Project(), write_video(tmp_path / "a.mp4", 90)
    bring(project, clip)
    label(project, clip, 17)
    label(project, clip, 17)
    images = [numbered(index // 2, (320, 192)) for index in range(180)]
    return project, clip, write_video(tmp_path / "b.mp4", images, times=[index / 60 for index in range(180)])


def test_gaze_and_labels_follow_a_relinked_copy_even_through_undo(moved, tmp_path):
    project, clip, copy = moved
    project.update(media=(replace(project.document.media[0], size=None),))
    record_geometry(project, unmeasured(project.document))
    before = gaze_of(project)
    clip.unlink()
    assert "160×96 to 320×192" in relink(project, project.document.media[0], copy)
    project.undo()
    assert gaze_of(project).equals(before.with_columns(pl.col("x", "y") * 2))
    export_labels(project.document, tmp_path / "labels.csv")
    assert [(row["frame"], row["x"], row["y"]) for row in rows(tmp_path / "labels.csv")] == [
        ("34", "24.5", "17.0"),
        ("34", "240.0", "40.0"),
    ]


def test_relinking_asks_for_a_size_that_was_never_recorded(moved):
    project, _, copy = moved
    document, before = project.document, gaze_of(project)
    project = Project(Document(Work(gaze=document.work.gaze), (replace(document.media[0], size=None),)))
    with pytest.raises(SizeNeeded):
        relink(project, project.document.media[0], copy)
    relink(project, project.document.media[0], copy, (160, 96))
    assert gaze_of(project)["x"].equals(before["x"] * 2)


@pytest.mark.parametrize("name", ["bear_raindeer.gaze.csv", "p1.csv"])
def test_gaze_that_names_another_stimulus_needs_the_users_word(tmp_path, name):
    clip, table = write_video(tmp_path / "FourPeople.mp4", 90), write_gaze(tmp_path / name)
    if name == "p1.csv":
        header, *lines = table.read_text().splitlines()
        table.write_text("\n".join([f"{header},stimulus", *(f"{line},bear_raindeer" for line in lines)]))
    study = import_study(table, [clip])
    assert study.stimuli == [] and study.suggested == {"bear_raindeer": clip}
    assert import_study(table, [clip], GazeOptions(media={"bear_raindeer": str(clip)})).stimuli


def test_each_front_end_keeps_its_tuning_in_the_file(tmp_path):
    document = Document(settings=Settings(decision_noise=7.0))
    write_document(document.with_settings(document.settings_for("itti")), tmp_path / "a.avproj")
    opened = read_document(tmp_path / "a.avproj")
    assert (opened.settings, opened.settings_for("learned")) == (Settings(saliency="itti"), document.settings)


def test_names_chosen_for_one_import_are_not_saved(tmp_path):
    options = GazeOptions(subjects=("P-0417",), stimuli=("S-0417",), media={"S-0417": "/x"}, screen=(8, 8))
    write_document(Document(gaze_options=options), tmp_path / "a.avproj")
    assert b"0417" not in (tmp_path / "a.avproj").read_bytes()
    assert read_document(tmp_path / "a.avproj").gaze_options == GazeOptions(screen=(8, 8))


def test_an_older_projects_stream_loses_its_key_and_keeps_its_areas(tmp_path):
    media = tuple(
        Media(key, url, url) for key, url in (("a", "rtmp://h.test/live/KEY"), ("b", "rtmp://h.test/?p=KEY"))
    )
    areas = tuple(replace(box(each.id, 0, 0, 1, 1), media=each.id) for each in media)
    write_document(Document(Work(areas=areas), media, showing=media[0]), path := tmp_path / "a.avproj")
    write_document(opened := read_document(path), path)
    assert b"KEY" not in path.read_bytes() and opened.areas_on("rtmp://h.test/***") == areas


def test_purging_leaves_no_trace_of_a_deleted_frame_or_viewer(saver, tmp_path, home):
    project, picture = saver.project, Blob(encode_png(numbered(123)))
    label(project, "demo")
    kept = project.document.work
    label(project, "stored:1", points=[Point(x, 1, True) for x in range(9)], picture=picture)
    bring(project, write_video(tmp_path / "clip.mp4", 90), ["P-0417"])
    (tmp_path / "clip.csv").unlink()
    saver.flush()
    crashed = Autosave(Project(project.document), print)
    crashed.close()
    project.edit("Delete", kept)
    saver.flush()

    def holders():
        files = contents(tmp_path) | contents(home)
        return [name for name, content in files.items() if picture.data in content or b"P-0417" in content]

    assert len(holders()) >= 2
    saver.purge()
    assert holders() == [] and project.undo_title is None
    assert not any(media.picture for media in project.document.media)
    assert all(work == kept for work in backed_up(saver))
    assert zipfile.ZipFile(saver.path).namelist() == ["project.json"]
