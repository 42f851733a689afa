"""The Model tab: the attention model's settings, which act at once."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from attention_viewer.gui.dialogs.pick import Picker, kinds
from attention_viewer.gui.panels.panel import Panel
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import Choice, Fold, Slider, boxed, check, column, label, row, tip
from attention_viewer.presets import PRESETS
from attention_viewer.saliency import FRONT_ENDS
from attention_viewer.setting_fields import CHANNEL_GROUP, CHOICES, CONTROLS
from attention_viewer.settings import Settings, number_text
from attention_viewer.sources import locate

_ON_TRIAL = "These settings are for now only. The project keeps its own."
_PLAIN = ("saliency", "decision_noise", "to_active", "centre_bias")
_ELSEWHERE = ("top_down", "viewing_time", "adaptation")
"""The Train, View and Gaze tabs have these."""
_KEPT = ("particles", *_ELSEWHERE)
"""A preset leaves these as they are."""
_CHOOSE = "Your own ONNX file…"


class ModelPanel(Panel):
    def __init__(self, session: Session, picker: Picker) -> None:
        super().__init__(session)
        self._picker = picker
        self.controls: dict[str, Slider | Choice | QCheckBox] = {}
        self.front_ends = Choice(
            {}, lambda value: self.guarded(partial(self._choose_front_end, value)), "Saliency"
        )
        self.presets = Choice({}, self._choose_preset, "Preset")
        self._about_preset = label(role="hint")
        groups: dict[str, list[QWidget]] = {}
        for name, control in CONTROLS.items():
            if name not in (*_PLAIN, *_ELSEWHERE):
                groups.setdefault(control.group, []).append(self._control(name))
        self._groups = {title: Fold(title, *controls) for title, controls in groups.items()}
        self.reset = self.button("Reset", self._reset, "Back to the fitted defaults.")
        files = self.button("Load…", self._load), self.button("Save…", self._save, "For use with --settings.")
        workspace = session.workspace
        keep = self.button("Keep these", lambda: workspace.keep_settings(workspace.settings))
        revert = self.button("Use the project's", lambda: workspace.try_settings(None))
        self.trial = boxed(column(label(_ON_TRIAL, "warning"), row(keep, revert)))
        self.fill(
            self.trial,
            row(label("Preset"), self.presets),
            self._about_preset,
            *map(self._control, _PLAIN),
            row(self.reset, *files),
            label("More settings", "heading"),
            column(*self._groups.values(), spacing=0),
            None,
        )

    def refresh(self) -> None:
        settings = self.session.workspace.settings
        self.trial.setVisible(self.session.workspace.trial_settings is not None)
        preset = next((name for name in PRESETS if self._with_preset(name) == settings), None)
        self.presets.offer(
            {each.title: name for name, each in PRESETS.items()}
            | ({} if preset else {"Your own settings": None})
        )
        self.presets.show_value(preset)
        self._about_preset.setText(PRESETS[preset].description if preset else "Changed from the presets.")
        self.front_ends.offer(self._front_ends())
        for name, control in self.controls.items():
            value = getattr(settings, name)
            control.setChecked(value) if isinstance(control, QCheckBox) else control.show_value(value)
        self._groups[CHANNEL_GROUP].setVisible(bool(settings.channel_weights))

    def _with_preset(self, name: str) -> Settings:
        settings = self.session.workspace.settings
        return Settings.preset(name).replace(**{kept: getattr(settings, kept) for kept in _KEPT})

    def _choose_preset(self, name: str | None) -> None:
        if name:
            self.session.swap_settings(
                self._with_preset(name), f"The preset “{PRESETS[name].title}” is in use."
            )

    def _front_ends(self) -> dict[str, str | None]:
        """The built-in ones, and each model file that this project has used."""
        workspace = self.session.workspace
        used = (workspace.document.settings, *workspace.document.other_settings, workspace.settings)
        files = {each.front_end.title: each.saliency for each in used if each.front_end.file}
        return (
            {each.title: name for name, each in FRONT_ENDS.items()}
            | dict(sorted(files.items()))
            | {_CHOOSE: None}
        )

    def _choose_front_end(self, saliency: str | None) -> None:
        if saliency:
            self._change("saliency", saliency)
        elif path := self._picker.file("Choose a saliency model", kinds("ONNX models", [".onnx"])):
            self.session.use_model(locate(path))
        self.refresh()

    def _control(self, name: str) -> QWidget:
        described, default, change = CONTROLS[name], getattr(Settings(), name), partial(self._change, name)
        if isinstance(default, str):
            words = {each.capitalize(): each for each in CHOICES.get(name, ())}
            choice = Choice(words, change, described.title) if words else self.front_ends
            choice.setToolTip(tip(described.help))
            self.controls[name] = choice
            return boxed(row(label(described.title), choice))
        if isinstance(default, bool):
            self.controls[name] = check(described.title, change, described.help)
        else:
            slider = Slider(
                described.title,
                described.help,
                described.low,
                described.high,
                described.logarithmic,
                number_text,
            )
            slider.moved.connect(lambda value: change(round(value) if isinstance(default, int) else value))
            self.controls[name] = slider
        return self.controls[name]

    def _change(self, name: str, value: Any) -> None:
        self.session.workspace.change_settings(**{name: value})

    def _reset(self) -> None:
        self.session.swap_settings(Settings(), "The settings are back at their defaults.")
        self.session.workspace.project.update(other_settings=())

    def _load(self) -> None:
        if path := self._picker.file("Load settings", kinds("Settings", [".json"])):
            self.session.swap_settings(Settings.load(path), f"Loaded {path.name}.")

    def _save(self) -> None:
        if path := self._picker.target("Save settings", "settings.json"):
            self.session.workspace.settings.save(path)
