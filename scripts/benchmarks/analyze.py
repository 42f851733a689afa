"""Time `attention-viewer analyze` as a user runs it, start-up included. Needs Linux or macOS.

The material is drawn, with a pan and grain so that it is as hard to decode as footage. With --data, it is
made from the public footage and photos. --full runs 1,000 photos and an hour of video, and takes a while.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from scripts.benchmarks.material import LOOP_SECONDS, write_clip, write_photos


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def analyze(source: Path, *options: str) -> Cost:
    out = source.parent / "out"
    command = [sys.executable, "-m", "attention_viewer", "analyze", source, "--out", out, "--overwrite"]
    began = time.perf_counter()
    with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def show(job: str, cost: Cost, rate: str) -> None:
    print(f"| {job} | {cost.seconds:.1f} | {cost.cpu:.1f} | {rate} | {cost.megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--saliency", help="in place of the default")
    arguments = parser.parse_args()
    data, options = arguments.data, ["--saliency", arguments.saliency] if arguments.saliency else []
    seconds, photos, long = (60, 1000, 3600) if arguments.full else (30, 200, 60)
    # A child's peak memory counts its parent's, so another process makes the material.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as maker:
        folder = Path(scratch)
        hd, small = (1280, 720), (320, 180)
        clip = maker.submit(write_clip, folder / "hd.mp4", data, hd, seconds).result()
        analyze(clip, "--end", "0.1", "--video", *options)  # Compiles the kernels, on a first run.
        print("| Job | Seconds | CPU seconds | Speed | Peak MB |\n|---|--:|--:|--:|--:|")
        for extra in ([], ["--video"]):
            cost = analyze(clip, *extra, *options)
            show(
                " ".join([f"{seconds} s of 720p30", *extra]), cost, f"{seconds / cost.seconds:.1f}× real time"
            )
        cost = analyze(maker.submit(write_photos, folder / "photos", data, photos).result(), *options)
        show(f"{photos:,} photos of 800×600", cost, f"{1000 * cost.seconds / photos:.0f} s per 1,000")
        for length in (LOOP_SECONDS, long):
            clip = maker.submit(write_clip, folder / "small.mp4", data, small, length).result()
            cost = analyze(clip, "--video", "--density", "--report", *options)
            show(
                f"{length:,} s of 180p30 --video --density --report",
                cost,
                f"{length / cost.seconds:.1f}× real time",
            )


if __name__ == "__main__":
    main()
