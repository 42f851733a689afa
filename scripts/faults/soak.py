"""Long playback with every layer on, watching the memory."""

import time
from pathlib import Path

import numpy as np

from attention_viewer.render.style import LAYERS
from scripts.benchmarks.material import write_clip
from scripts.driver import RIGHT, Driver, idle, resident_megabytes, until


def trial(folder: Path, seconds: int, seed: int) -> str:
    app = Driver()
    app.open(write_clip(folder / "clip.mp4", None, (1280, 720), 10))
    rows = (
        f"{viewer},{frame},{300 + viewer * 50},{200 + frame}" for viewer in range(8) for frame in range(300)
    )
    (folder / "clip.csv").write_text("\n".join(["subject,frame,x,y", *rows]))
    app.window.opening.open(str(folder / "clip.csv"))
    app.press("Import")
    app.activate()
    app.keys("Ctrl+3")
    app.click((1100, 310))
    app.click((400, 650), RIGHT)
    app.trained()
    app.keys("Ctrl+5")
    app.drag((900, 150), (1000, 300), (1200, 450))
    app.keys("Return", "Space")
    app.workspace.change_style(layers=frozenset(LAYERS))
    until(lambda: app.side.measures.summary and not app.session.jobs.running, 600)
    idle(seconds / 30)
    began, sizes = time.monotonic(), []
    while time.monotonic() - began < seconds:
        idle(seconds / 180)
        sizes.append(resident_megabytes())
    scene, shown = app.playback.scene, app.window.status.meter.shown
    assert app.playback.playing and scene and scene.regions and scene.areas and scene.gaze
    app.close()
    first, last = np.median(sizes[:9]), np.median(sizes[-9:])
    growth = f"from {first:.0f} MB to {last:.0f} MB ({last / first - 1:+.1%})"
    return f"{seconds / 60:g} minutes, {shown:,} frames: {growth}"
