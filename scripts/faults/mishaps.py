"""Things that go wrong around a running window. Each must be shown, and the window must carry on."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from unittest.mock import patch

from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.project import read_document
from attention_viewer.sources import encode_png
from scripts.driver import RIGHT, Driver, until
from tests.devices import stream_server
from tests.media import numbered, write_video


@contextmanager
def _full_disk(folder: Path) -> Iterator[None]:
    """No file may grow past a few bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def _read_only(folder: Path) -> Iterator[None]:
    folder.chmod(0o555)
    try:
        yield
    finally:
        folder.chmod(0o755)


def _cannot_write(
    app: Driver, folder: Path, obstacle: Callable[[Path], AbstractContextManager[None]]
) -> None:
    def export(name: str) -> None:
        with patch.object(Picker, "_ask", return_value=[folder / name]):
            app.command("Video with overlay")
        app.jobs_done()

    app.open(write_video(folder / "clip.mp4"))
    app.keys("Ctrl+3")
    app.click((20, 12))
    app.click((120, 24), RIGHT)
    app.trained()
    app.workspace.save_as(project := folder / "project.avproj")
    export("first.mp4")
    before = sorted(folder.glob("*.*"))
    with obstacle(folder):
        app.click((60, 80))
        until(lambda: "Cannot write" in app.session.notices.texts.get("save", ""))
        export("second.mp4")
        assert "second.mp4" in app.session.notices.texts["error"], app.notices
    until(lambda: "save" not in app.session.notices.texts)
    assert sorted(folder.glob("*.*")) == before and read_document(project).work.amount() == 3


def full_disk(app: Driver, folder: Path) -> None:
    _cannot_write(app, folder, _full_disk)


def read_only_folder(app: Driver, folder: Path) -> None:
    _cannot_write(app, folder, _read_only)


def vanishing_source(app: Driver, folder: Path) -> None:
    for number in range(2):
        (folder / f"{number}.png").write_bytes(encode_png(numbered(number)))
    app.open(folder)
    (folder / "1.png").unlink()
    app.keys("Right")
    until(lambda: "1.png" in app.notices)
    app.open(clip := write_video(folder / "clip.mp4"), paused=False)
    clip.unlink()
    until(lambda: "clip.mp4" in app.notices and not app.playback.playing)


def stream_that_stalls_or_drops(app: Driver, folder: Path) -> None:
    data = write_video(folder / "live.ts", 60).read_bytes()
    for stall, cause in ((True, "nothing arrived"), (False, "has ended")):
        with stream_server(data, stall) as server:
            app.open(server.url, paused=False)
            until(lambda cause=cause: cause in app.notices)
            last = app.playback.picture
            until(lambda last=last: app.playback.picture.delivery.run is not last.delivery.run)


def suspended_and_resumed(app: Driver, folder: Path) -> None:
    app.open("demo", paused=False)
    meter = app.window.status.meter
    with subprocess.Popen(["sh", "-c", f"sleep 4; kill -CONT {os.getpid()}"]):
        os.kill(os.getpid(), signal.SIGSTOP)
    index, shown = app.playback.index, meter.shown
    until(lambda: meter.shown > shown + 5)
    assert app.playback.index < index + 100, "It raced to catch up on the time asleep."


MISHAPS = [full_disk, read_only_folder, vanishing_source, stream_that_stalls_or_drops, suspended_and_resumed]


def _obey_permissions(folder: Path) -> None:
    """Root would write to a read-only folder, so it starts again without that power."""
    with _read_only(folder):
        ignores_them = os.access(folder, os.W_OK)
    if ignores_them:
        shutil.rmtree(folder)
        powers = ["--inh-caps=-dac_override", "--bounding-set=-dac_override"]
        os.execvp("setpriv", ["setpriv", *powers, sys.executable, *sys.orig_argv[1:]])


def trial(folder: Path, _: int, seed: int) -> str:
    _obey_permissions(folder)
    for mishap in MISHAPS:
        (place := folder / mishap.__name__).mkdir()
        app, faults = Driver(), []
        app.session.notices.faulted.connect(faults.append)
        try:
            mishap(app, place)
            app.open("demo")
        finally:
            app.close()
        assert not faults, faults
    return "survived: " + "; ".join(mishap.__name__.replace("_", " ") for mishap in MISHAPS)
