"""Put the program through faults, and print what happened. Needs Linux or macOS, and no display.

python -m scripts.faults [--quick] [actions] [kills] [mishaps] [fuzz] [soak]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

TRIALS = {
    "actions": (10_000, 300),
    "kills": (100, 3),
    "mishaps": (1, 1),
    "fuzz": (4000, 200),
    "soak": (1800, 60),
}
"""Each trial's size: in full, and with --quick."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=", ".join(TRIALS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if len(arguments.trials) != 1:  # Each trial gets a process of its own.
        options = [f"--seed={arguments.seed}", *["--quick"] * arguments.quick]
        commands = [
            [sys.executable, "-m", "scripts.faults", name, *options] for name in arguments.trials or TRIALS
        ]
        sys.exit(max(map(subprocess.call, commands)))
    name = arguments.trials[0]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.update(ATTENTION_VIEWER_HOME=f"{scratch}/home", OPENBLAS_NUM_THREADS="1")
        if name in ("actions", "mishaps", "soak"):
            import_module("scripts.driver").application()
        trial = import_module(f"scripts.faults.{name}").trial
        print(f"{name}: {trial(Path(scratch), TRIALS[name][arguments.quick], arguments.seed)}", flush=True)


if __name__ == "__main__":
    main()
