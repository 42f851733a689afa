"""Mean IoU of the masks that `propagate` carries from a shot's first frame, and its speed."""

import argparse
import time
from pathlib import Path

import numpy as np

from attention_viewer import open_source, propagate
from attention_viewer.regions.masks import iou
from attention_viewer.sources import read_image

TEST = ("dog", "goat", "horsejump-high", "parkour", "soapbox")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds masks/")
    parser.add_argument("--split", choices=["test", "train"], default="test", help="tune on train only")
    arguments, rows = parser.parse_args(), []
    print("| shot | IoU | steadiness | frames a second |\n|---|--:|--:|--:|")
    for clip in sorted((arguments.data / "masks/shots").glob("*.mp4")):
        if (clip.stem in TEST) != (arguments.split == "test"):
            continue
        truths = [read_image(path)[..., 0] > 127 for path in sorted(clip.with_suffix("").glob("*.png"))]
        with open_source(clip) as source:
            list(propagate(source.frames(0, 2), truths[0]))
            started = time.perf_counter()
            masks = list(propagate(source, truths[0]))
        rate = (len(masks) - 1) / (time.perf_counter() - started)
        ours, theirs = (np.mean(list(map(iou, each, each[1:]))) for each in (masks, truths))
        rows.append([np.mean(list(map(iou, masks[1:], truths[1:]))), ours / theirs, rate])
        print("| {} | {:.3f} | {:.2f} | {:.0f} |".format(clip.stem, *rows[-1]), flush=True)
    print("| mean | {:.3f} | {:.2f} | {:.0f} |".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
