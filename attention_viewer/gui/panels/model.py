"""The Model tab: the attention model's settings, which act at once."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.pick import Picker, kinds
from attention_viewer.gui.session import Session
from attention_viewer.gui.widgets import Choice, Slider, boxed, check, column, label, row, tip
from attention_viewer.settings import CHOICES, CONTROLS, FITTED_NAMES, Settings

_TITLES = {"learned": "Learned network", "itti": "Itti (the paper's)"}


class ModelPanel(Panel):
    def __init__(self, session: Session, picker: Picker) -> None:
        super().__init__(session)
        self._picker = picker
        self._set_aside: dict[str, dict[str, float]] = {}
        """Each front end's parameters, so that a look at the other one loses no tuning."""
        session.workspace.replaced.connect(lambda: self._set_aside.clear())
        self.controls: dict[str, Slider | Choice | QCheckBox] = {}
        groups: dict[str, list[QWidget]] = {}
        for name, control in CONTROLS.items():
            if name != "top_down":  # It belongs with the classifier.
                groups.setdefault(control.group, []).append(self._control(name))
        main, *others = groups
        self._groups = {title: boxed(column(label(title, "heading"), *groups[title])) for title in others}
        self.reset = self.button("Reset", self._reset, "Back to the fitted defaults.")
        files = self.button("Load…", self._load), self.button("Save…", self._save, "For use with --settings.")
        self.fill(*groups[main], row(self.reset, *files), *self._groups.values(), None)

    def refresh(self) -> None:
        settings = self.session.workspace.document.settings
        for name, control in self.controls.items():
            value = getattr(settings, name)
            control.setChecked(value) if isinstance(control, QCheckBox) else control.show_value(value)
        for title, group in self._groups.items():
            group.setVisible(settings.saliency == "itti" or not title.startswith("Itti"))

    def _control(self, name: str) -> QWidget:
        described, default, change = CONTROLS[name], getattr(Settings(), name), partial(self._change, name)
        if name in CHOICES:
            choice = Choice(
                {_TITLES.get(each, each.capitalize()): each for each in CHOICES[name]},
                change,
                described.title,
            )
            choice.setToolTip(tip(described.help))
            self.controls[name] = choice
            return boxed(row(label(described.title), choice))
        if isinstance(default, bool):
            self.controls[name] = check(described.title, change, described.help)
        else:
            form = ",.0f" if isinstance(default, int) else ".3g"
            slider = Slider(
                described.title, described.help, described.low, described.high, described.logarithmic, form
            )
            slider.moved.connect(lambda value: change(round(value) if isinstance(default, int) else value))
            self.controls[name] = slider
        return self.controls[name]

    def _change(self, name: str, value: Any) -> None:
        workspace, settings = self.session.workspace, self.session.workspace.document.settings
        self._set_aside[settings.saliency] = {each: getattr(settings, each) for each in FITTED_NAMES}
        restored = self._set_aside.get(value, {}) if name == "saliency" else {}
        workspace.change_settings(**restored, **{name: value})

    def _reset(self) -> None:
        self._set_aside.clear()
        self.session.swap_settings(Settings(), "The settings are back at their defaults.")

    def _load(self) -> None:
        if path := self._picker.file("Load settings", kinds("Settings", [".json"])):
            self.session.swap_settings(Settings.load(path), f"Loaded {path.name}.")

    def _save(self) -> None:
        if path := self._picker.target("Save settings", "settings.json"):
            self.session.workspace.document.settings.save(path)
