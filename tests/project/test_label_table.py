import csv

import pytest
from msgspec.structs import replace

from attention_viewer import AttentionViewerError
from attention_viewer.project import Project
from attention_viewer.project.label_table import export_labels, import_labels
from tests.project.projects import sample_project


def points(document):
    names = {media.id: media.name for media in document.media}
    return {
        (label_set.name, names[labels.media], labels.frame): labels.points
        for label_set in document.work.label_sets
        for labels in label_set.frames
    }


def test_exact_round_trip_with_names_and_real_frames(tmp_path):
    project, table = sample_project(tmp_path), tmp_path / "labels.csv"
    before = points(project.document)
    export_labels(project.document, table)
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert {(row["source"], row["frame"]) for row in rows} == {
        ("photo.png", "0"),
        ("clip.mp4", "17"),
        ("Stored", "0"),
    }
    assert rows[0]["set"] == "'=Größe"
    assert import_labels(project, table) == 0
    project.edit("Delete", project.document.work.with_set(replace(project.document.label_set, frames=())))
    assert import_labels(project, table) == 6
    assert points(project.document) == before


def test_letter_case_in_names_makes_no_new_set_or_source(tmp_path):
    project = sample_project(tmp_path)
    (table := tmp_path / "labels.csv").write_text(
        "set,source,x,y,kind\n'=GRÖSSE,PHOTO.PNG,5,5,gaze\n", "utf-8"
    )
    import_labels(project, table)
    assert len(points(project.document)["=Größe", "photo.png", 0]) == 3


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    sample_project(tmp_path)
    (table := tmp_path / "labels.csv").write_text(
        "My labels\n\nSource;Frame;X;Y;Kind\nclip.mp4;3;10,5;20,25;Important\n;;;;\nphoto.png;;1;2;SACCADE\n"
    )
    project = Project()
    assert import_labels(project, table) == 2
    found = {
        key[1:]: [(p.x, p.y, p.important) for p in value] for key, value in points(project.document).items()
    }
    assert found == {("clip.mp4", 3): [(10.5, 20.25, True)], ("photo.png", 0): [(1, 2, False)]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("gone.png,0,1,1,important", "gone.png"),
        ("clip.mp4,40,1,1,important", "0 to 39"),
        ("clip.mp4,,1,1,important", "needs a frame"),
        ("clip.mp4,1.5,1,1,important", "whole number"),
        ("clip.mp4,1,900,1,important", "outside"),
        ("clip.mp4,1,1,1,maybe", "maybe"),
    ],
)
def test_a_bad_row_is_named_and_changes_nothing(tmp_path, row, cause):
    project = sample_project(tmp_path)
    before = project.document
    (table := tmp_path / "labels.csv").write_text(f"source,frame,x,y,kind\nphoto.png,0,5,5,saccade\n{row}\n")
    with pytest.raises(AttentionViewerError, match=f"line 3.*{cause}"):
        import_labels(project, table)
    assert project.document is before
