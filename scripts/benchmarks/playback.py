"""Start the window and play H.264 in it, with the timeline's focus score being worked out meanwhile."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from scripts.benchmarks.harness import Stalls, apart, bench, heading, line, peak_megabytes

SECONDS = 15
CASES = {
    "1080p30": ((1920, 1080), 30, {}),
    "720p60": ((1280, 720), 60, {}),
    "1080p30, Itti": ((1920, 1080), 30, {"saliency": "itti"}),
    "720p60, Itti": ((1280, 720), 60, {"saliency": "itti"}),
    "720p30, histogram regions": ((1280, 720), 30, {"features": "histogram"}),
    "720p30, both networks": ((1280, 720), 30, {"features": "deep"}),
    "720p30, every layer": ((1280, 720), 30, {"features": "deep", "layers": True}),
    "720p30, 100,000 viewers": ((1280, 720), 30, {"particles": 100_000}),
    "160×120": ((160, 120), 30, {}),
    "4K30": ((3840, 2160), 30, {}),
}
_STARTING = """
import sys, time
from attention_viewer.cli import main
from attention_viewer.gui.widgets.status import StatusBar
def count(bar, picture):
    print(time.time(), picture.scene.attention is not None, flush=True)
    if picture.scene.attention:
        bar.window().close()
StatusBar.count = count
main()
"""


def play(clip: Path, options: dict[str, object]) -> list[str]:
    import numpy as np

    from attention_viewer.regions import ClassifierOptions
    from attention_viewer.render.style import LAYERS
    from scripts.driver import RIGHT, Driver, application, idle

    application()
    app, features = Driver(), options.pop("features", None)
    if options.pop("layers", False):
        app.workspace.change_style(layers=frozenset(LAYERS))
    app.workspace.change_settings(**options)
    app.open(clip, paused=False)
    if features:
        app.workspace.change_set("Features", options=ClassifierOptions(str(features)))
        app.keys("Ctrl+3")
        app.click((640, 360))
        app.click((100, 100), RIGHT)
        app.trained()
        app.keys("Ctrl+1", "Space")
    idle(1)
    meter, latencies, stalls = app.window.status.meter, {}, Stalls()
    app.canvas.painted.connect(lambda _: latencies.setdefault(meter.shown, meter.latency))
    dropped, cpu = meter.dropped, time.process_time()
    idle(SECONDS)
    dropped, cpu = meter.dropped - dropped, time.process_time() - cpu
    app.close()
    return [
        f"{dropped / (dropped + len(latencies)):.1%}",
        f"{np.percentile(list(latencies.values()), 95) * 1000:.0f} ms",
        f"{stalls.longest * 1000:.0f} ms",
        f"{cpu / SECONDS:.0%}",
        f"{peak_megabytes():.0f} MB",
    ]


def start(*arguments: object, **environment: str) -> tuple[float, float, float]:
    """Seconds to the first picture and to the first overlay, and the frame rate between."""
    began = time.time()
    command = [sys.executable, "-c", _STARTING, *map(str, arguments)]
    output = subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, env=os.environ | environment
    ).stdout
    times = [float(row.split()[0]) - began for row in output.splitlines()]
    return times[0], times[-1], (len(times) - 1) / max(times[-1] - times[0], 1e-3)


def made(*arguments: object) -> Path:
    from scripts.benchmarks.material import write_clip

    return write_clip(*arguments)


def main() -> None:
    with bench(__doc__) as (arguments, folder):

        def clip(size: tuple[int, int], fps: int) -> Path:
            path = folder / f"{size[1]}p{fps}.mp4"
            return path if path.exists() else apart(made, path, arguments.data, size, 60, fps)

        heading("Start", "First picture", "First overlay", "Frames a second between")
        for title, runs in {
            "very first run": lambda: [start(NUMBA_CACHE_DIR=str(folder / "kernels"))],
            "the demo": lambda: [start() for _ in range(5)],
            "a 1080p clip": lambda: [start(clip((1920, 1080), 30)) for _ in range(3)],
        }.items():
            if arguments.only in f"start {title}":
                picture, overlay, rate = map(statistics.median, zip(*runs(), strict=True))
                line(title, f"{picture:.2f} s", f"{overlay:.1f} s", f"{rate:.0f}")
        heading(
            f"Playing for {SECONDS} s",
            "Dropped",
            "Latency, 95th percentile",
            "Longest stall",
            "Of one core",
            "Peak memory",
        )
        for title, (size, fps, options) in CASES.items():
            if arguments.only in title:
                line(title, *apart(play, clip(size, fps), options))


if __name__ == "__main__":
    main()
