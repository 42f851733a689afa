import errno
import os
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from attention_viewer import AttentionViewerError
from attention_viewer.project import Project, backups, read_document
from attention_viewer.project.autosave import Autosave
from attention_viewer.project.store import InUse, recoverable
from attention_viewer.regions.labels import Point
from tests.project.projects import RED, label, sample_project


def eventually(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)
    return False


@pytest.fixture
def autosave(tmp_path):
    reports = []
    saver = Autosave(sample_project(tmp_path), reports.append)
    saver.reports = reports
    saver.save_as(tmp_path / "a.avproj")
    yield saver
    saver.close()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["add", "undo", "redo"]), max_size=40))
def test_undo_and_redo_follow_a_plain_list_of_states(actions):
    project, states, at = Project(), [[]], 0
    for number, action in enumerate(actions):
        if action == "add":
            label(project, "demo", points=[Point(number, 1, True)])
            states, at = [*states[: at + 1], [*states[at], number]], at + 1
        else:
            getattr(project, action)()
            at = max(at - 1, 0) if action == "undo" else min(at + 1, len(states) - 1)
        assert [point.x for each in project.document.label_set.frames for point in each.points] == states[at]


def test_edits_and_their_undoing_are_saved_unasked(autosave):
    label(autosave.project, "demo")
    assert eventually(lambda: read_document(autosave.path).work.amount() == 9)
    autosave.project.undo()
    assert eventually(lambda: read_document(autosave.path).work.amount() == 7)


def test_unsaved_work_is_offered_back_only_once_its_window_has_gone(tmp_path):
    saver = Autosave(Project(), print)
    label(saver.project, "demo")
    saver.flush()
    assert recoverable() == []
    saver.close()
    again = Autosave.open(recoverable()[0], print)
    assert (again.path, again.project.document.work) == (None, saver.project.document.work)
    again.save_as(tmp_path / "kept.avproj")
    again.close()
    assert recoverable() == []


def test_a_backup_outlives_a_mass_delete(autosave, monkeypatch):
    project, before = autosave.project, autosave.project.document.work
    project.edit("Delete", before.with_set(replace(project.document.label_set, frames=())))
    monkeypatch.setattr(backups, "_BACKUP_SECONDS", 0)
    for _ in range(10):
        autosave.flush()
        label(project, "demo", points=[RED])
    kept = list(autosave.backups.iterdir())
    assert len(kept) == 5
    assert before in [read_document(path).work for path in kept]


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_failed_save_is_reported_and_leaves_the_old_file(autosave, monkeypatch, number):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    before = autosave.path.read_bytes()
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", fail)
        label(autosave.project, "demo")
        assert not autosave.flush()
    assert os.strerror(number) in autosave.reports[0]
    assert autosave.path.read_bytes() == before
    assert autosave.flush() and autosave.reports[-1] is None
    assert not list(autosave.path.parent.glob(".*"))


def test_two_writers_cannot_overwrite_each_other(autosave):
    with pytest.raises(InUse):
        Autosave.open(autosave.path, print)
    autosave.path.write_bytes(b"saved on another machine")
    label(autosave.project, "demo")
    assert autosave.flush()
    assert "another program" in autosave.failure and "recovery copy" in autosave.failure
    assert autosave.path.read_bytes() == b"saved on another machine"


def test_a_damaged_project_is_never_replaced(autosave, tmp_path):
    (tmp_path / "b.avproj").write_bytes(b"damaged")
    with pytest.raises(AttentionViewerError, match=r"b\.avproj"):
        autosave.save_as(tmp_path / "b.avproj")
    assert (tmp_path / "b.avproj").read_bytes() == b"damaged"
