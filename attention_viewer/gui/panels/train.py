"""The Train tab: how the classifier is doing, its layers, and what to do with it."""

from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSpinBox

from attention_viewer.gui.dialogs.gallery import Gallery
from attention_viewer.gui.dialogs.pick import Picker
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.canvas import Tool
from attention_viewer.gui.widgets.controls import (
    Choice,
    Slider,
    TextTable,
    boxed,
    check,
    column,
    configured,
    label,
    row,
)
from attention_viewer.gui.widgets.plots import Plot
from attention_viewer.regions.features import BINS, PATCH_SIZES, SLOPES
from attention_viewer.settings import number_text

_LISTED_OBJECTS = 20


def training_status(session: Session) -> str:
    training, outcome = session.training, session.training.outcome
    important, saccades = session.workspace.document.label_set.counts()
    counts = f"{important:,} important and {saccades:,} saccade points. "
    counts = counts if important or saccades else "Learning from the accepted masks. "
    if not (important or saccades or session.workspace.document.label_set.masks.items):
        return "No points yet. Click something that matters in the picture, then right click the background."
    if not (outcome and training.is_current):
        return counts + ("Training is paused." if training.paused else "Training…")
    left_out = (
        f" Left out, as missing or changed: {', '.join(outcome.unreachable[:3])}. "
        "The saved classifier is kept until they are relinked."
        if outcome.unreachable
        else ""
    )
    if outcome.problem:
        return counts + (left_out.strip() or outcome.problem)
    quality = None if session.masking.stored else training.quality
    estimate = (
        f"This mask overlaps the object by roughly {5 * round(20 * min(quality, 0.95))}%." if quality else ""
    )
    disputed = sum(int(flags.sum()) for flags in outcome.disputed.values())
    doubt = (
        f" {disputed:,} {'seems' if disputed == 1 else 'seem'} misplaced, ringed in yellow."
        if disputed
        else ""
    )
    return f"{counts}{estimate}".strip() + doubt + left_out


class TrainPanel(Panel):
    def __init__(self, session: Session, picker: Picker, tool: Tool) -> None:
        super().__init__(session)
        self.tool, self._picker, workspace = tool, picker, session.workspace
        self.status = label(wrap=True)
        self.status.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.status.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.losses = Plot("Training loss", {"loss": colour("accent")}, {0: "0", 1: "loss"})
        self.losses.setFixedHeight(48)
        self.paused = check(
            "Pause training", session.training.set_paused, "Otherwise it retrains after every edit."
        )
        self.threshold = Slider("Threshold", "How sure the network must be of a region.", 0.05, 0.95)
        self._slide = object()
        self.threshold.groove.sliderPressed.connect(lambda: setattr(self, "_slide", object()))
        self.threshold.moved.connect(
            lambda value: workspace.change_set("Change threshold", self._slide, threshold=value)
        )
        self.top_down = Slider(
            "Top-down: steer the heatmap", "Turns the heatmap and the viewers towards what you taught."
        )
        self.top_down.moved.connect(lambda value: workspace.change_settings(top_down=value))
        self.objects = TextTable("Objects", ["Object", "Area", "Score"])
        self.objects.fit_rows(3)
        self._apply = self.button(
            "Apply to similar images…", self._open_gallery, "Rank a folder's photos by match."
        )
        self._save = self.button(
            "Save…", self._save_classifier, "Save the classifier, for `segment` and `analyze`."
        )
        features = {"Deep (follows objects)": "deep", "Histograms (the paper's)": "histogram"}
        self.features = Choice(features, partial(self._change_option, "features"), "Features")
        self._numbers = {
            name: self._spin_box(name, allowed)
            for name, allowed in (("patch_size", PATCH_SIZES), ("bins", BINS))
        }
        self._slope = Slider("Slope", "How steep the network's sigmoid is.", *SLOPES, True, number_text)
        self._slope.moved.connect(partial(self._change_option, "slope"))
        patch, bins = self._numbers.values()
        self._histogram = boxed(
            column(row(label("Patch size"), patch, None, label("Bins"), bins), self._slope)
        )
        self.fill(
            self.status,
            self.losses,
            self.paused,
            self.layers(("outlines", "probability", "objects", "uncertainty")),
            self.threshold,
            self.top_down,
            self.objects,
            row(self._apply, self._save),
            row(label("Features"), self.features),
            self._histogram,
            None,
        )
        self._trained: object = None
        self.follow(session.training.changed, session.playback.pictured)

    def refresh(self) -> None:
        session, document, training = self.session, self.session.workspace.document, self.session.training
        regions = session.playback.scene.regions if session.playback.scene else None
        found = regions.objects[:_LISTED_OBJECTS] if regions else []
        self.objects.show_rows(
            [(str(n), f"{each.area:.1%}", f"{each.score:.2f}") for n, each in enumerate(found, 1)]
        )
        if (
            state := (document, session.workspace.settings, training.outcome, training.paused)
        ) == self._trained:
            return
        self._trained = state
        self.status.setText(training_status(session))
        losses = training.outcome.losses if training.outcome else None
        self.losses.show_lines(
            {} if losses is None else {"loss": (range(len(losses)), losses / losses.max(initial=1e-9))}
        )
        self.threshold.show_value(document.label_set.threshold)
        self.top_down.show_value(session.workspace.settings.top_down)
        chosen = document.label_set.options
        self.features.show_value(chosen.features)
        self._slope.show_value(chosen.slope)
        self._histogram.setVisible(chosen.features == "histogram")
        for name, box in self._numbers.items():
            with QSignalBlocker(box):
                box.setValue(getattr(chosen, name))
        for control in (self._apply, self._save, self.top_down):
            control.setEnabled(training.classifier is not None)

    def _spin_box(self, name: str, allowed: range) -> QSpinBox:
        box = configured(
            QSpinBox(),
            minimum=allowed[0],
            maximum=allowed[-1],
            singleStep=allowed.step,
            keyboardTracking=False,
        )
        box.setAccessibleName(name.replace("_", " "))
        box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        box.valueChanged.connect(
            lambda value: self._change_option(name, value if value in allowed else value + 1)
        )
        return box

    def _change_option(self, name: str, value: Any) -> None:
        workspace = self.session.workspace
        changed = replace(workspace.document.label_set.options, **{name: value})
        workspace.change_set("Change classifier", self._slope if name == "slope" else None, options=changed)

    def _open_gallery(self) -> None:
        if (
            folder := self._picker.folder("Choose a folder of similar images")
        ) and self.session.training.classifier:
            Gallery(self, self.session, self.session.training.classifier, folder).show()

    def _save_classifier(self) -> None:
        if (
            path := self._picker.target("Save the classifier", "classifier.json")
        ) and self.session.training.classifier:
            self.session.training.classifier.with_threshold(
                self.session.workspace.document.label_set.threshold
            ).save(path)
