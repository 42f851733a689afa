"""One of the two pictures in a comparison."""

from dataclasses import replace
from typing import TYPE_CHECKING

from msgspec import structs
from PySide6.QtWidgets import QWidget

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.gui.canvas import Canvas
from attention_viewer.gui.notices import Notices
from attention_viewer.gui.playback import Playback
from attention_viewer.gui.widgets import column, label
from attention_viewer.render.look import GAZE_LAYERS, Look

if TYPE_CHECKING:
    from attention_viewer.analysis.summary import Summary


class Side(QWidget):
    """It has a player of its own, which moves only when told to."""

    def __init__(self, letter: str, look: Look) -> None:
        super().__init__()
        self.letter = letter
        self.notices = Notices()
        self.playback = Playback(self.notices)
        self.playback.ask(look=structs.replace(look, layers=look.layers - {"marker", *GAZE_LAYERS}))
        self.inputs = Inputs()
        self.summary: Summary | None = None
        self.title = label(letter, "heading")
        self.canvas = Canvas("Opening…")
        self.notices.float_over(self.canvas)
        self.canvas.viewport_changed.connect(lambda: self.playback.ask(viewport=self.canvas.viewport))
        layout = column(self.title, self.canvas)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @property
    def location(self) -> str:
        source = self.playback.source
        return source.ref(self.playback.index).stimulus if source else ""

    @property
    def seconds(self) -> float:
        return (
            float(self.playback.source.times[-1]) if self.playback.source and self.playback.is_clip else 0.0
        )

    @property
    def has_arrived(self) -> bool:
        scene = self.playback.scene
        return scene is not None and scene.frame.index == self.playback.index

    def go_to(self, time: float, jump: bool) -> None:
        """A shorter clip holds its last frame, and a photo stays as it is."""
        playback = self.playback
        if (
            playback.source
            and playback.is_clip
            and (index := playback.source.index_at(time)) != playback.index
        ):
            playback.seek(index, jump)

    def use(self, inputs: Inputs, areas_from: "Side") -> bool:
        """Returns whether it has no areas of its own, and so borrows the other side's."""
        borrowed = self.location not in inputs.areas and areas_from.location in inputs.areas
        areas = {self.location: inputs.areas[areas_from.location]} if borrowed else inputs.areas
        self.inputs, self.summary = replace(inputs, areas=areas, show_regions=False), None
        self.playback.ask(inputs=self.inputs)
        return borrowed
