"""Make the pictures in the README and the tutorial, by using the window on the demo."""

import os
import tempfile
from pathlib import Path

import PIL.Image
from PySide6.QtTest import QTest

from attention_viewer import open_source
from attention_viewer.export.output import ExportOptions
from attention_viewer.export.results import export_file
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.render.style import Style
from scripts.driver import RIGHT, Driver, application, idle, until

RESOURCES = Path(__file__).parents[1] / "resources"


def save(app: Driver, name: str) -> None:
    app.session.notices.clear(*app.session.notices.texts)
    idle(0.8)
    app.window.grab().save(str(path := RESOURCES / f"{name}.png"))
    PIL.Image.open(path).convert("RGB").save(path, optimize=True)


def play_to(app: Driver, start: int, stop: int) -> None:
    app.seek(start)
    app.playback.play()
    until(lambda: app.playback.index >= stop)
    app.playback.pause()


def main() -> None:
    application()
    app = Driver((1280, 720))
    app.open("demo")
    until(lambda: app.window.transport.timeline.overview and not app.session.jobs.running)
    app.keys("Home", "Space")
    until(lambda: app.playback.index > 120)
    save(app, "window")
    app.keys("Space", "F3")
    save(app, "stages")
    app.keys("F3", "Ctrl+3")
    app.seek(30)
    for place in ((1074, 300), (1074, 360)):
        app.click(place)
    for place in ((300, 260), (700, 650), (215, 570), (900, 392), (400, 110), (1180, 430)):
        app.click(place, RIGHT)
    app.keys("Ctrl+4")
    app.trained()
    until(lambda: app.session.training.outcome.is_reviewed)
    save(app, "labelling")
    app.keys("Ctrl+N", "Ctrl+5")
    app.playback.configure(span=(480, 720))
    app.seek(480)
    for name, corners in {
        "Bottle": ((830, 135), (1030, 625)),
        "Headline": ((70, 225), (610, 415)),
        "Logo": ((70, 55), (300, 130)),
    }.items():
        app.command("Draw a rectangle")
        app.drag(*corners)
        QTest.keyClicks(app.side.areas.name, name)
        app.keys("Return")
    play_to(app, 480, 560)
    until(lambda: app.side.measures.summary)
    save(app, "areas")
    app.close()
    with open_source("demo") as demo:
        style = Style(frozenset({"heatmap", "marker"}))
        export_file(
            demo, Inputs(), style, RESOURCES / "demo.gif", ExportOptions(gif=True, start=120, stop=330)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ATTENTION_VIEWER_HOME=home, QT_QPA_PLATFORM="offscreen")
        main()
