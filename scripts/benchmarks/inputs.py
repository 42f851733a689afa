"""The small and large inputs on which the window, the command line and the API are timed."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from attention_viewer import open_source
from attention_viewer.arrays import size_of
from attention_viewer.export.pictures import encode_jpeg
from attention_viewer.project import Media, Project
from attention_viewer.project.file import write_document
from attention_viewer.regions import ClassifierOptions
from attention_viewer.regions.labels import FrameLabels, LabelSet, Point
from attention_viewer.sources import locate
from scripts.benchmarks.material import pictures, write_clip, write_photos


def write_sources(folder: Path, arguments: argparse.Namespace) -> dict[str, Path]:
    data, (seconds, photos) = arguments.data, (3600, 10_000) if arguments.full else (360, 1000)
    (folder / "huge.jpg").write_bytes(
        encode_jpeg(cv2.resize(next(pictures(data, (2165, 1443))), (8660, 5774)))
    )
    return {
        "160×120 clip": write_clip(folder / "tiny.mp4", data, (160, 120), 10),
        "640×480 clip": write_clip(folder / "vga.mp4", data, (640, 480), 10),
        "4K clip": write_clip(folder / "4k.mp4", data, (3840, 2160), 2),
        f"{seconds // 60} minutes of 720p": write_clip(folder / "long.mp4", data, (1280, 720), seconds),
        "50-megapixel photo": folder / "huge.jpg",
        f"{photos:,} photos": write_photos(folder / "photos", data, photos),
    }


def write_project(clip: Path, features: str, points: int, frames: int, sets: int = 1) -> Path:
    """Random points that are important inside a disc, spread over the clip's first frames."""
    project, random = Project(), np.random.default_rng(0)
    media = project.media_for(locate(clip), clip.name)
    with open_source(clip) as source:
        size = size_of(source[0].image)
    labelled = []
    for frame in range(frames):
        places = random.uniform(0, size, (points // frames, 2)).round(1)
        inside = np.linalg.norm(places / size - 0.5, axis=1) < 0.25
        marks = [
            Point(x, y, kind, "click", n)
            for n, ((x, y), kind) in enumerate(zip(places.tolist(), inside.tolist(), strict=True))
        ]
        labelled.append(FrameLabels(media.id, frame, size).adding(marks))
    label_set = replace(project.document.label_set.with_frames(labelled), options=ClassifierOptions(features))
    project.update(
        work=project.document.work.with_set(label_set), showing=Media("showing", media.location, media.name)
    )
    for number in range(1, sets):
        marks = [
            Point(size[0] * number / sets, 20, True),
            Point(size[0] / 2, size[1] - 20, False, "click", 1),
        ]
        other = LabelSet(str(number), f"Set {number}", (FrameLabels(media.id, 0, size).adding(marks),))
        project.update(work=project.document.work.with_set(other))
    write_document(project.document, path := clip.with_name(f"{features}-{sets}-{points}.avproj"))
    return path
