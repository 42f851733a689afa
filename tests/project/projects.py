"""A small project with one of everything."""

from msgspec.structs import replace

from attention_viewer.areas.shapes import Area, Keyframe
from attention_viewer.files import Blob
from attention_viewer.project import Project
from attention_viewer.regions import ClassifierOptions
from attention_viewer.regions.labels import FrameLabels, LabelSet, Point
from attention_viewer.sources import encode_png, locate
from tests.media import SIZE, numbered, write_video

RED, GREY = Point(12.25, 8.5, True), Point(120, 20, False, "model", 1)


def label(project, path, frame=0, points=(RED, GREY), picture=None):
    location = path if isinstance(path, str) else locate(path)
    media = project.media_for(location, getattr(path, "name", "Stored"), picture)
    document = project.document
    labels = document.label_set.on(media.id, frame) or FrameLabels(media.id, frame, SIZE)
    project.edit("Add", document.work.with_set(document.label_set.with_frames([labels.adding(points)])))
    return media


def sample_project(folder):
    folder.mkdir(exist_ok=True)
    project = Project()
    project.edit(
        "Set",
        replace(
            project.document.work,
            label_sets=(LabelSet("a", "=Größe", options=ClassifierOptions("histogram")),),
        ),
    )
    (folder / "photo.png").write_bytes(encode_png(numbered(3)))
    label(project, folder / "photo.png")
    clip = label(project, write_video(folder / "clip.mp4"), 17)
    label(project, "stored:1", picture=Blob(encode_png(numbered(9))))
    area = Area("b", clip.id, "Logo", "ellipse", (Keyframe(0, ((0.1, 0.1), (0.4, 0.5))),))
    project.edit("Area", project.document.work.with_area(area))
    return project
