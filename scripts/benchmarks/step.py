"""Time the model's whole step beside OpenCV's fine-grained saliency, in one process on one thread.

opencv-contrib clashes with the OpenCV that the program uses, so it is installed into a folder of its own
in the user's cache, and the script starts again with that folder first on its path.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from attention_viewer import AttentionModel, Settings, open_source
from attention_viewer.arrays import Image, Size
from attention_viewer.attention.observer import Evidence
from attention_viewer.attention.sampler import ParticleSampler
from attention_viewer.attention.state import AttentionState
from attention_viewer.saliency.front_end import SaliencyMap
from attention_viewer.saliency.learned.answers import large_answer
from attention_viewer.units import grid_for

FRAMES = 90
FRONT_ENDS = ("itti", "learned")
CLIPS = ("video/buaa/RaceHorsesC.mp4", "video/buaa/Johnny.mp4", "footage/car-detection.mp4")
VGA = (640, 480)

Work = Callable[[Image, float], object]


def restart_with_contrib() -> None:
    release = version("opencv-python-headless")
    folder = user_cache_path("attention-viewer-benchmarks") / f"opencv-contrib-{release}"
    if str(folder) in sys.path:
        sys.exit(f"{folder} is damaged. Delete it and run this again.")
    if not folder.exists():
        install = ["install", "--quiet", "--no-deps", "--target", str(folder)]
        subprocess.check_call(
            [sys.executable, "-m", "pip", *install, f"opencv-contrib-python-headless=={release}"]
        )
    sys.exit(
        subprocess.call([sys.executable, *sys.orig_argv[1:]], env=os.environ | {"PYTHONPATH": str(folder)})
    )


def timed(work: Work, images: list[Image]) -> list[float]:
    """The CPU milliseconds of each frame, after a few to warm up."""
    spent = []
    for number, image in [*enumerate(images[:3]), *enumerate(images)]:
        start = time.process_time()
        work(image, number / 30)
        spent.append((time.process_time() - start) * 1000)
    return spent[3:]


def scaled(images: list[Image], size: Size) -> list[Image]:
    return [cv2.resize(image, size) for image in images]


def against_opencv(clips: list[list[Image]]) -> None:
    fine_grained = cv2.saliency.StaticSaliencyFineGrained_create()
    rows: dict[str, list[float]] = {"OpenCV fine-grained saliency alone": []}
    for images in clips:
        rows["OpenCV fine-grained saliency alone"] += timed(
            lambda image, _: fine_grained.computeSaliency(image), images
        )
        for name in FRONT_ENDS:
            rows.setdefault(f"whole step, {name}", []).extend(
                timed(AttentionModel(Settings(saliency=name)).step, images)
            )
    peer = np.mean(rows["OpenCV fine-grained saliency alone"])
    print("| 640×480, 2,000 viewers | mean ms | 99th percentile | times faster |\n|---|--:|--:|--:|")
    for title, spent in rows.items():
        mean = np.mean(spent)
        print(f"| {title} | {mean:.2f} | {np.percentile(spent, 99):.1f} | {peer / mean:.1f} |")


def other_inputs(images: list[Image]) -> None:
    def row(title: str, frames: list[Image], make: Callable[[Settings], Work]) -> None:
        means = (np.mean(timed(make(Settings(saliency=name)), frames)) for name in FRONT_ENDS)
        print(f"| {title} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True)

    print("\n| mean ms | itti | learned |\n|---|--:|--:|")
    for size in ((160, 120), (1920, 1080), (3840, 2160)):
        row(f"step, {size[0]}×{size[1]}", scaled(images[:20], size), lambda each: AttentionModel(each).step)
    row(
        "step, 640×480, 100,000 viewers",
        images,
        lambda each: AttentionModel(each.replace(particles=100_000)).step,
    )
    row("everything after the front end", images, after_front_end)
    for title, quick in (("photo, 800×600", False), ("the same, quick", True)):
        row(title, scaled(images[::6], (800, 600)), partial(view_still, quick=quick))


def view_still(settings: Settings, quick: bool) -> Work:
    def view(image: Image, time: float) -> None:
        large_answer.cache_clear()
        AttentionModel(settings).still(image, quick=quick)

    return view


def after_front_end(settings: Settings) -> Work:
    saliency = SaliencyMap(np.random.default_rng(0).random(grid_for(VGA)[::-1], np.float32), {})
    state = AttentionState(settings, saliency, sampler=ParticleSampler(np.random.default_rng(0)))
    evidence = Evidence(saliency, np.full((*saliency.scene.shape, 2), 0.2, np.float32))

    def tick(image: Image, time: float) -> None:
        state.advance(evidence)

    return tick


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data; without it, the demo is used")
    data = parser.parse_args().data
    if not hasattr(cv2, "saliency"):
        restart_with_contrib()
    cv2.setNumThreads(1)
    clips = []
    for location in [data / clip for clip in CLIPS] if data else ["demo"]:
        with open_source(location) as source:
            clips.append(scaled([frame.image for frame in source.frames(0, FRAMES)], VGA))
    with threadpool_limits(1):
        against_opencv(clips)
        other_inputs(clips[0])


if __name__ == "__main__":
    main()
