"""Set up, then start Attention Viewer. Arguments are passed on."""

import sys

from environment import hand_over, prepare

HEADLESS = {"analyze", "train", "segment", "evaluate", "fit", "--help", "-h", "--version"}

if __name__ == "__main__":
    arguments = sys.argv[1:]
    python = prepare(platform=None if HEADLESS.intersection(arguments[:1]) else "xcb")
    hand_over(python, "-m", "attention_viewer", *arguments)
