"""What the window's benchmarks share."""

import argparse
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def bench(description: str | None, display: bool = True) -> Iterator[tuple[argparse.Namespace, Path]]:
    """The arguments and a scratch folder. On Linux without a display, the script starts again under Xvfb."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of public data")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--only", default="", help="run the rows with this in their title")
    arguments = parser.parse_args()
    if display and sys.platform == "linux" and "DISPLAY" not in os.environ:
        if not shutil.which("xvfb-run"):
            sys.exit("This needs a display, or xvfb-run.")
        os.execvp(
            "xvfb-run", ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24", sys.executable, *sys.orig_argv[1:]]
        )
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ATTENTION_VIEWER_HOME"] = f"{scratch}/home"
        yield arguments, Path(scratch)


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """Run in a new process with no preferences, so that nothing carries over."""
    shutil.rmtree(os.environ["ATTENTION_VIEWER_HOME"], ignore_errors=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def peak_megabytes() -> float:
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def heading(*titles: str) -> None:
    print()
    line(*titles)
    line("---", *["--:"] * (len(titles) - 1))


def line(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


class Stalls:
    """The longest that the GUI thread has gone without handling events."""

    def __init__(self) -> None:
        from PySide6.QtCore import Qt, QTimer

        self.longest, self._last = 0.0, time.perf_counter()
        self._timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start()

    def _beat(self) -> None:
        now = time.perf_counter()
        self.longest, self._last = max(self.longest, now - self._last), now
