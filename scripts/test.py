"""Set up, then run the tests with no display. Arguments are passed on to pytest."""

import os
import sys

from environment import ROOT, hand_over, prepare

if __name__ == "__main__":
    python = prepare("test", platform="offscreen")
    os.chdir(ROOT)
    hand_over(python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *sys.argv[1:])
