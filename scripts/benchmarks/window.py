"""Time what users do in the window, from the input event to the painted result."""

import statistics
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from attention_viewer.gui.dialogs.pick import Picker
from scripts.benchmarks.harness import Stalls, apart, bench, heading, line, peak_megabytes, seconds_of
from scripts.benchmarks.inputs import write_project, write_sources
from scripts.driver import LEFT, RIGHT, Driver, application, idle, until

LABELS = [
    ("histogram", 100, 1, 1),
    ("histogram", 5000, 1, 1),
    ("deep", 20, 1, 3),
    ("deep", 100, 1, 1),
    ("deep", 5000, 1, 1),
    ("deep", 50_000, 100, 1),
]


def _started() -> Driver:
    application()
    app = Driver()
    app.open("demo")
    return app


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def browse(source: Path) -> list[str]:
    app, stalls = _started(), Stalls()
    opening = seconds_of(app.open, source, False)
    app.playback.pause()
    targets = np.random.default_rng(0).integers(app.playback.length, size=15).tolist()
    seeking = statistics.median(seconds_of(app.seek, index) for index in targets)
    timeline, painted = app.window.transport.timeline, set()
    app.canvas.painted.connect(lambda picture: painted.add(picture.scene.frame.index))
    QTest.mousePress(timeline, LEFT, pos=QPoint(10, 10))
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < 2:
        QTest.mouseMove(timeline, QPoint(10 + round(elapsed / 2 * (timeline.width() - 20)), 10))
        idle(0.01)
    QTest.mouseRelease(timeline, LEFT)
    cells = [_ms(seeking), f"{len(painted) / 2:.0f}"] if app.playback.length > 1 else ["–", "–"]
    longest = stalls.longest
    app.close()
    return [_ms(opening), *cells, _ms(longest), f"{peak_megabytes():.0f} MB"]


def label(project: Path) -> list[str]:
    def drawn_with() -> object:
        regions = app.canvas.on_screen and app.canvas.on_screen.scene.regions
        return regions and regions.classifier and regions.classifier.model

    app, clicks = _started(), []
    opening = seconds_of(app.open, project, False)
    app.keys("Ctrl+3", "B")
    app.trained()
    idle(1)
    stalls = Stalls()
    for number, place in enumerate(np.random.default_rng(1).uniform(10, 470, (15, 2)).tolist()):
        before, began = drawn_with(), time.perf_counter()
        app.click(place, RIGHT if number % 2 else LEFT)
        until(lambda: drawn_with() is not before)  # noqa: B023  It is called at once.
        clicks.append(time.perf_counter() - began)
        idle(0.5)
    longest = stalls.longest
    app.keys("Ctrl+Z")
    saving = seconds_of(app.keys, "Ctrl+S")
    app.close()
    return [
        _ms(opening),
        _ms(statistics.median(clicks)),
        _ms(saving),
        _ms(longest),
        f"{peak_megabytes():.0f} MB",
    ]


def share(clip: Path) -> dict[str, str]:
    app, rows = _started(), {}
    app.open(clip)
    idle(2)
    until(lambda: not app.session.jobs.running)
    cpu = time.process_time()
    idle(10)
    rows["paused, share of one core"] = f"{(time.process_time() - cpu) / 10:.1%}"
    app.keys("Ctrl+5")
    app.drag((100, 100), (200, 200), (400, 300))
    rows["an area's totals"] = f"{seconds_of(until, lambda: app.side.measures.summary):.1f} s"
    stalls = Stalls()
    for title, name in {
        "Snapshot": "a.png",
        "Short GIF": "a.gif",
        "Video with overlay": "a.mp4",
        "Report": "a.html",
    }.items():
        with patch.object(Picker, "_ask", return_value=[clip.with_name(name)]):
            rows[f"export: {title}"] = f"{seconds_of(app.command, title) + seconds_of(app.jobs_done):.1f} s"
    rows["longest stall while exporting"] = _ms(stalls.longest)
    app.close()
    return rows


def main() -> None:
    with bench(__doc__) as (arguments, folder):
        sources = apart(write_sources, folder, arguments)
        heading("Source", "Open", "Seek", "Pictures a second, scrubbing", "Longest stall", "Peak memory")
        for title, path in sources.items():
            if arguments.only in title:
                line(title, *apart(browse, path))
        heading("Labels on 640×480", "Open", "Click to overlay", "Save", "Longest stall", "Peak memory")
        for features, points, frames, sets in LABELS:
            if arguments.only in (title := f"{points:,} points, {features}" + f", {sets} sets" * (sets > 1)):
                line(
                    title,
                    *apart(
                        label, apart(write_project, sources["640×480 clip"], features, points, frames, sets)
                    ),
                )
        if arguments.only in "share":
            heading("10 s of 640×480", "")
            for row in apart(share, sources["640×480 clip"]).items():
                line(*row)


if __name__ == "__main__":
    main()
