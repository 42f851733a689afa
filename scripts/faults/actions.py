"""Random use of the window, checked against an independent record of the labels."""

import random
import sys
import traceback
from math import dist
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QDialog

from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.render.style import LAYERS
from attention_viewer.sources import encode_png
from scripts.driver import LEFT, RIGHT, Driver, idle, until
from tests.media import number_of, numbered, write_video

Picture = tuple[int, int]
"""A frame, known by its pixels alone: its width tells the source, and its stripes the number."""
Labels = dict[Picture, list[tuple[float, float, bool]]]

_FIRST_PHOTO = 100
_WEIGHTS = {
    "label": 24, "edit_point": 10, "undo": 8, "redo": 4, "seek": 16, "play": 6, "open": 5,
    "change_settings": 6, "change_view": 10, "train": 3, "export": 1, "show": 1, "close": 0.3,
}  # fmt: skip


class User:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.random = folder, random.Random(seed)
        self.faults: list[object] = []
        self.states: list[Labels] = [{}]
        self.at = 0
        (folder / "photos").mkdir()
        (folder / "bad.mp4").write_text("not a video")
        for number in range(_FIRST_PHOTO, _FIRST_PHOTO + 4):
            (folder / "photos" / f"{number}.png").write_bytes(encode_png(numbered(number, (200, 120))))
        write_video(folder / "a.mp4", 60)
        write_video(folder / "b.mkv", [numbered(index, (96, 160)) for index in range(40)])
        self._start(folder / "a.mp4")
        self.app.workspace.save_as(folder / "project.avproj")

    def check(self) -> None:
        document, stored = self.app.workspace.document, {}
        for labels in document.label_set.frames:
            name = Path(document.media_by_id()[labels.media].location)
            number = int(name.stem) if name.suffix == ".png" else labels.frame
            stored[labels.size[0], number] = [(point.x, point.y, point.important) for point in labels.points]
        expected = {picture: points for picture, points in self.states[self.at].items() if points}
        assert not self.faults, self.faults
        assert stored.keys() == expected.keys(), (stored.keys(), expected.keys())
        for picture, points in expected.items():
            pairs = zip(points, stored[picture], strict=True)
            assert all(dist(ours, theirs) < 0.05 for ours, theirs in pairs), (
                picture,
                points,
                stored[picture],
            )

    def label(self) -> None:
        if not (picture := self._ready_to_label()):
            return
        canvas, points = self.app.canvas, self.states[self.at].get(picture, [])
        place = canvas.to_image(QPointF(*(self.random.randrange(length) for length in canvas.viewport.size)))
        if canvas.is_on_picture(place + 1) and min(place) >= 0 and self._is_clear(tuple(place), points):
            important = self.random.random() < 0.5
            self.app.click(tuple(place), LEFT if important else RIGHT)
            self._record(picture, [*points, (*place.tolist(), important)])

    def edit_point(self) -> None:
        """Delete a point on screen, or drag it."""
        picture, canvas = self._ready_to_label(), self.app.canvas
        if not (picture and (points := list(self.states[self.at].get(picture, [])))):
            return
        index = self.random.randrange(len(points))
        x, y, important = points.pop(index)
        if not (canvas.rect().contains(self.app.on_canvas((x, y))) and self._is_clear((x, y), points)):
            return
        if self.random.random() < 0.5:
            self.app.click((x, y))
            self.app.keys("Del")
        else:
            shift = self.random.choice([-40, 25]) / canvas.scale
            self.app.drag((x, y), (x + shift / 2, y), (x + shift, y))
            pixels = self.app.on_canvas((x + shift, y)).x() - self.app.on_canvas((x, y)).x()
            if (moved := min(max(x + pixels / canvas.scale, 0), picture[0] - 1)) == x:
                return
            points.insert(index, (moved, y, important))
        self._record(picture, points)

    def undo(self) -> None:
        self.app.keys("Ctrl+Z")
        self.at = max(self.at - 1, 0)

    def redo(self) -> None:
        self.app.keys("Ctrl+Y")
        self.at = min(self.at + 1, len(self.states) - 1)

    def seek(self) -> None:
        self.app.keys(
            self.random.choice(
                ["Left", "Right", "Home", "End", "Shift+Left", "Shift+Right", "PgUp", "PgDown"]
            )
        )

    def play(self) -> None:
        self.app.keys(self.random.choice(["Space", "Space", "Space", "L", ",", ".", "[", "]", "\\"]))

    def open(self) -> None:
        self.app.window.opening.open(
            str(self.folder / self.random.choice(["a.mp4", "b.mkv", "photos", "bad.mp4", "gone"]))
        )

    def change_settings(self) -> None:
        options = {
            "saliency": ["itti", "learned"],
            "particles": [1, 300, 2000, 20_000],
            "field": ["exact", "mean-field", "independent", "off"],
            "eye_movements": [True, False],
            "top_down": [0.0, 0.0, 1.0],
            "decision_noise": [0.02, 1.0, 50.0],
        }
        name = self.random.choice(list(options))
        self.app.workspace.change_settings(**{name: self.random.choice(options[name])})

    def change_view(self) -> None:
        self.app.keys(self.random.choice(["+", "-", "F", "F", *(f"Ctrl+{tab}" for tab in range(1, 7))]))
        self.app.workspace.show_layer(self.random.choice(list(LAYERS)), self.random.random() < 0.4)

    def train(self) -> None:
        self.app.session.training.set_paused(self.random.random() < 0.3)

    def export(self) -> None:
        title, name = self.random.choice(
            [
                ("Snapshot", "x.png"),
                ("Short GIF", "x.gif"),
                ("Video with overlay", "x.mp4"),
                ("Report", "x.html"),
                ("Export labels", "x.csv"),
            ]
        )
        for job in self.app.session.jobs.visible:
            job.cancel()
        with patch.object(Picker, "_ask", return_value=[self.folder / name]):
            self.app.command(title)

    def show(self) -> None:
        """Visit the stage view, presentation mode or a comparison, and come back."""
        title = self.random.choice(["Stages", "Present", "Compare"])
        with patch.object(Picker, "_ask", return_value=[self.folder / "b.mkv"]):
            self.app.command(title)
        idle(self.random.random() / 5)
        for window in filter(None, [self.app.window.presentation, *self.app.window.findChildren(QDialog)]):
            window.close()
        if title == "Stages":
            self.app.command(title)
        self.app.activate()

    def close(self) -> None:
        self.app.close()
        self._start(self.folder / "project.avproj")
        self.states, self.at = [self.states[self.at]], 0

    def _start(self, location: Path) -> None:
        self.app = Driver()
        self.app.session.notices.faulted.connect(self.faults.append)
        self.app.open(location)

    def _ready_to_label(self) -> Picture | None:
        self.app.keys("Ctrl+3")
        canvas = self.app.canvas
        until(lambda: canvas.on_screen)
        shown, newest = canvas.on_screen, canvas.picture
        if not (
            shown
            and newest
            and shown.crop
            and newest.crop
            and shown.scene.frame.image.shape == newest.scene.frame.image.shape
        ):
            return None
        return shown.scene.frame.image.shape[1], number_of(shown.scene.frame.image)

    def _is_clear(self, place: tuple[float, ...], points: list[tuple[float, float, bool]]) -> bool:
        return all(dist(place, point[:2]) * self.app.canvas.scale > 12 for point in points)

    def _record(self, picture: Picture, points: list[tuple[float, float, bool]]) -> None:
        self.states[self.at + 1 :] = [self.states[self.at] | {picture: points}]
        self.at += 1


def trial(folder: Path, count: int, seed: int) -> str:
    user = User(folder, seed)
    actions = user.random.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=count - 1)
    with patch.object(
        sys, "excepthook", lambda *raised: user.faults.append(traceback.format_exception(raised[1]))
    ):
        try:
            for action in [*actions, "close"]:
                getattr(user, action)()
                idle(user.random.choice([0, 0, 0.003, 0.02]))
                user.check()
        finally:
            user.app.close()
    points = sum(map(len, user.states[user.at].values()))
    restarts = actions.count("close") + 1
    return f"{count:,} actions with {restarts} restarts and no fault; all {points} labels match the record"
