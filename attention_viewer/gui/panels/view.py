"""The View tab: which layers lie over the picture."""

from typing import get_args

from PySide6.QtWidgets import QColorDialog

from attention_viewer.areas.figures import clock_text
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.state.measures import Measures
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import Choice, Slider, boxed, check, label, row, tip
from attention_viewer.render.style import ATTENTION_LAYERS, ColourMap
from attention_viewer.setting_fields import CONTROLS
from attention_viewer.sources.colour import AUTO, BACKDROPS

_NEXT_STEPS = (
    "Drop a video, a photo or a folder on this window, or press Camera.\n\n"
    "Label: teach it what matters to you.\nAreas: do they see the logo?\n"
    "Gaze: check it against an eye tracker."
)


def range_text(session: Session) -> str:
    playback, source = session.playback, session.playback.source
    if not (source and playback.is_clip):
        return ""
    start, stop = playback.extent
    times = f"{clock_text(source.times[start])} to {clock_text(source.times[stop - 1])}"
    return f"the marked range, {times}" if playback.span else f"the whole clip, {times}"


class ViewPanel(Panel):
    def __init__(self, session: Session, measures: Measures) -> None:
        super().__init__(session)
        self._measures, change = measures, session.workspace.change_style
        maps = {name.capitalize(): name for name in get_args(ColourMap)}
        self._colours = Choice(maps, lambda name: change(colour_map=name), "Colours")
        self.opacity = Slider("Opacity", "How strongly the colours cover the picture.")
        self.opacity.moved.connect(lambda value: change(opacity=value))
        self.summed = check(
            "Sum the heatmap over time", measures.set_summed, "One heatmap for the whole range."
        )
        self._range = label(role="hint")
        time = CONTROLS["viewing_time"]
        self.viewing_time = Slider("Show the first", time.help, time.low, time.high, form="{:.1f} s".format)
        self.viewing_time.moved.connect(
            lambda value: session.workspace.change_settings(viewing_time=round(value, 1))
        )
        self._follow_hint = label("Click a viewer in the picture to follow it.", "hint")
        self.backdrop = Choice({}, self._choose_backdrop, "Backdrop")
        self.backdrop.setToolTip(
            tip("The colour behind transparent pictures, in this project and its exports.")
        )
        self._transparent = boxed(row(label("Backdrop"), self.backdrop))
        self.kind = Choice({}, session.choose_kind, "Kind of picture")
        self.kind.setToolTip(
            tip(
                "People read a page, screen, poster or slide, and look over a photo. This is for "
                "this picture alone."
            )
        )
        self._still = boxed(row(label("Seen as"), self.kind))
        self.fill(
            self._still,
            self._transparent,
            label("Layers", "heading"),
            self.layers((*ATTENTION_LAYERS, "areas")),
            self._follow_hint,
            label("Heatmap", "heading"),
            row(label("Colours"), self._colours),
            self.opacity,
            self.viewing_time,
            self.summed,
            self._range,
            label("What next?", "heading"),
            label(_NEXT_STEPS, "hint"),
            None,
        )
        self.follow(measures.changed, session.playback.changed, session.playback.opened)
        session.playback.pictured.connect(self._show_picture)

    def refresh(self) -> None:
        style = self.session.workspace.document.style
        backdrop = self.session.workspace.document.backdrop
        named = {"Automatic": AUTO} | {name.capitalize(): value for name, value in BACKDROPS.items()}
        self.backdrop.offer(
            named | ({} if backdrop in named.values() else {backdrop: backdrop}) | {"Other…": None}
        )
        self.backdrop.show_value(backdrop)
        self._show_picture()
        self._follow_hint.setVisible("particles" in style.layers)
        self._colours.show_value(style.colour_map)
        self.opacity.show_value(style.opacity)
        self.summed.setChecked(self._measures.show_summed)
        self.summed.setVisible(self.session.playback.is_clip)
        covered, source = range_text(self.session), self.session.playback.source
        self._range.setText(f"Over {covered}. Mark a range with [ and ].")
        self._range.setVisible(bool(covered))
        self.viewing_time.setVisible(bool(source and source.is_still))
        self.viewing_time.show_value(self.session.workspace.settings.viewing_time)

    def _show_picture(self) -> None:
        source, scene = self.session.playback.source, self.session.playback.scene
        judged = scene.attention.kind if scene and scene.attention else None
        self._still.setVisible(judged is not None)
        if judged:
            chosen = self.session.inputs.kind_of(self.session.location)
            automatic = f"{judged.capitalize()} (auto)" if chosen == "auto" else "Automatic"
            self.kind.offer({automatic: "auto", "Photo": "photo", "Design": "design"})
            self.kind.show_value(chosen)
        self._transparent.setVisible(bool(source and source.is_transparent))

    def _choose_backdrop(self, backdrop: str | None) -> None:
        if backdrop is None and (chosen := QColorDialog.getColor(parent=self, title="Backdrop")).isValid():
            backdrop = chosen.name()
        if backdrop:
            self.session.choose_backdrop(backdrop)
        self.refresh()
