"""Kill the window at random moments while it labels and saves."""

import random
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

from attention_viewer.project import read_document
from attention_viewer.project.store import Store, recoverable
from tests.media import write_video


def label_for_ever(folder: Path, saved: bool) -> None:
    """The victim. It prints the time and the number of points after each click."""
    from scripts.driver import LEFT, RIGHT, Driver, application, idle, until

    application()
    app, project = Driver(), folder / "project.avproj"
    app.window.opening.open(str(project if saved and project.exists() else folder / "clip.mp4"))
    until(lambda: app.canvas.on_screen)
    if saved:
        app.workspace.save_as(project)
    app.keys("Ctrl+3")
    for number in count():
        app.click((random.uniform(1, 159), random.uniform(1, 95)), random.choice([LEFT, RIGHT]))
        print(time.time(), app.workspace.work.amount(), flush=True)
        app.keys("Ctrl+S" if saved and number % 7 == 0 else "Right")
        idle(0.02)


def trial(folder: Path, kills: int, seed: int) -> str:
    write_video(folder / "clip.mp4", 200)
    chance, worst = random.Random(seed), 0.0
    for number in range(kills):
        saved = number % 2 == 0
        command = [sys.executable, "-m", "scripts.faults.kills", str(folder), "saved" * saved]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as victim:
            assert victim.stdout
            lines = [victim.stdout.readline()]
            assert lines[0], "The window did not start."
            time.sleep(chance.uniform(0.1, 3))
            killed = time.time()
            victim.kill()
            lines += [line for line in victim.stdout if line.endswith("\n")]  # The kill may cut one short.
        files = [folder / "project.avproj"] if saved else recoverable()
        kept = read_document(files[0]).work.amount() if files else 0
        lost = [float(when) for when, amount in map(str.split, lines) if int(amount) > kept]
        worst = max([worst, *(killed - when for when in lost)])
        for path in recoverable():
            Store(path).discard()
    return f"{kills} kills, half with no project file: all opened; at most {worst:.2f} s of work lost"


if __name__ == "__main__":
    label_for_ever(Path(sys.argv[1]), bool(sys.argv[2]))
