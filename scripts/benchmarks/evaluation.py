"""Time `evaluate` against the clips' playing time, and with --full `fit`, as whole commands."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from attention_viewer import open_source
from attention_viewer.gaze import read_study
from scripts.public_data import copy_split

VIEWERS = 30


def drawn_study(folder: Path) -> Path:
    """Four copies of the demo, with random gaze."""
    with open_source("demo") as source, av.open(str(folder / "0.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30, width=640, height=360)
        for frame in source.frames(0, 300):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "rgb24")))
        container.mux(stream.encode(None))
    for clip in range(4):
        (folder / f"{clip}.mp4").write_bytes((folder / "0.mp4").read_bytes())
        looks = np.random.default_rng(clip).normal((320, 180), 60, (VIEWERS, 30, 2))
        rows = [
            f"s{viewer},{frame},{x:.1f},{y:.1f}\n"
            for viewer, path in enumerate(looks)
            for frame, (x, y) in enumerate(path.repeat(10, axis=0))
        ]
        (folder / f"{clip}.gaze.csv").write_text("subject,frame,x,y\n" + "".join(rows))
    return folder


def row(title: str, playing: float | None, *arguments: object) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "attention_viewer", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    ratio = f"{playing / wall:.1f}" if playing else ""
    print(f"| {title} | {wall:.1f} | {cpu:.1f} | {ratio} | {megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data; without it, the demo is used")
    parser.add_argument("--full", action="store_true", help="also fit, which takes minutes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.data:
            folder = copy_split(arguments.data / "video/buaa", "test", Path(scratch, "test"))
        else:
            folder = drawn_study(Path(scratch))
        playing = 0.0
        for stimulus in read_study(folder):
            with open_source(stimulus.path) as source:
                playing += len(source) / source.fps
        print(
            "| command | seconds | CPU seconds | times faster than playing | peak MB |\n|---|--:|--:|--:|--:|"
        )
        row("evaluate, both front ends", playing, "evaluate", folder)
        for name in ("itti", "learned"):
            row(f"evaluate, {name}", playing, "evaluate", folder, "--saliency", name)
        if arguments.full:
            data = [folder]
            if arguments.data:
                data = [
                    copy_split(arguments.data / kind, "train", Path(scratch, kind))
                    for kind in ("video", "images")
                ]
            for name in ("itti", "learned"):
                row(
                    f"fit, {name}",
                    None,
                    "fit",
                    *data,
                    "--saliency",
                    name,
                    "--out",
                    Path(scratch, f"{name}.json"),
                )


if __name__ == "__main__":
    main()
