"""The docs' examples run, on small files with the names that they use, and their links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import PIL.Image
import pytest
from click.testing import CliRunner

from attention_viewer.cli import program
from attention_viewer.project import Project
from attention_viewer.project.file import write_document
from attention_viewer.project.label_table import import_labels
from tests.devices import StandInCamera
from tests.gaze import samples
from tests.media import numbered, write_gaze, write_video
from tests.project.projects import sample_project

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Commands that need the public data are left out."""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S):
        if language == "sh":
            lines = code.replace("\\\n", "").splitlines()
            yield from (
                ("sh", line)
                for line in lines
                if re.match("attention-viewer [a-z]", line) and "DATA" not in line
            )
        elif language in ("python", "csv"):
            yield language, code


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cv2, "VideoCapture", StandInCamera(30))
    write_document(sample_project(tmp_path / "media").document, tmp_path / "study.avproj")
    for folder in ("photos", "clips", "study", "exports", "stimuli"):
        Path(folder).mkdir()
    write_video("clip.mp4", 90)
    for copy in ("advert.mp4", "clips/a.mp4", "study/clip.mp4"):
        shutil.copy("clip.mp4", copy)
    for name in ("photo.jpg", "photos/b.jpg"):
        PIL.Image.fromarray(numbered(1)).save(name)
    for name in ("clip.gaze.csv", "study/clip.gaze.csv"):
        write_gaze(Path(name))
    write_gaze(Path("exports/clip.csv"), scale=11.25)
    write_video("stimuli/clip.mp4", [numbered(index, (160, 90)) for index in range(90)])
    Path("exports/p01.asc").write_text(samples.asc())
    Path("export.tsv").write_text(samples.tobii())
    Path("lab.csv").write_text("".join(f"{n * 10},{100 + n},200,1\n" for n in range(50)))


@pytest.mark.parametrize("page", [page for page in PAGES if list(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, files):
    names = {}
    for language, code in examples(page):
        shutil.rmtree("results", ignore_errors=True)
        if language == "python":
            exec(code, names)
        elif language == "csv":
            Path("labels.csv").write_text(code)
            assert import_labels(Project(), "labels.csv") == len(code.splitlines()) - 1
        else:
            done = CliRunner().invoke(program, shlex.split(code, comments=True)[1:], catch_exceptions=False)
            assert done.exit_code == 0, done.output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
