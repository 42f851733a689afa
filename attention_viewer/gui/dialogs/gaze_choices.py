"""The form of gaze import choices."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, get_args

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QTabWidget

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.options import FORMAT_NAMES, Coordinates, GazeOptions, Placement, Role, TimeUnit
from attention_viewer.gui.widgets.controls import Choice, boxed, check, configured, tip

_AUTOMATIC = {"Automatic": None}
_FIELDS = {
    "screen": ("Screen, pixels", "Such as 1920 × 1080. Needed where gaze is in screen pixels."),
    "screen_width_cm": ("Screen width, cm", "For speeds in degrees."),
    "distance_cm": ("Viewing distance, cm", "For speeds in degrees."),
    "time_shift": ("Shift time, s", "Added to every time."),
    "fps": ("Frame rate", "For gaze by frame. The default is the video's own."),
    "onset_message": ("Onset message", "The tracker message that marks when a stimulus appears."),
    "velocity_threshold": ("Saccade speed, °/s", "Used where the tracker has no labels."),
    "min_confidence": ("Least confidence", "Samples below it are left out."),
}


class GazeChoices(QTabWidget):
    changed = Signal()

    def __init__(self, options: GazeOptions) -> None:
        super().__init__()
        self._start = options
        self._readers: dict[str, Callable[[], Any]] = {}
        self.fields: dict[str, QLineEdit] = {}
        self.columns: dict[str, Choice] = {}
        self.lists = {"subjects": QListWidget(), "stimuli": QListWidget()}
        screen, time, columns = QFormLayout(), QFormLayout(), QFormLayout()
        self._add_fields(screen, "screen")
        self._add_choice(screen, "Stimulus on screen", "placement", get_args(Placement))
        self._add_choice(screen, "Coordinates", "coordinates", get_args(Coordinates))
        self._add_check(screen, "Flip y", "flip_y")
        self._add_fields(screen, "screen_width_cm", "distance_cm")
        self._add_choice(time, "Time unit", "time_unit", get_args(TimeUnit))
        self._add_choice(time, "Time counts from", "time_zero", ("file", "first_sample"))
        self._add_fields(time, "time_shift", "fps", "onset_message", "velocity_threshold", "min_confidence")
        self._add_check(time, "Use the tracker's own fixations", "tracker_labels")
        self._add_choice(columns, "Format", "format", list(FORMAT_NAMES))
        for role in get_args(Role):
            self.columns[role] = Choice(_AUTOMATIC, lambda _: self.changed.emit(), role)
            columns.addRow(role.capitalize(), self.columns[role])
        columns.setVerticalSpacing(2)
        for title, form in (("Screen", screen), ("Time", time), ("Columns", columns)):
            self.addTab(boxed(form), title)
        for name, listing in self.lists.items():
            listing.setAccessibleName(name)
            listing.itemChanged.connect(self.changed)
            self.addTab(listing, name.capitalize())

    def options(self) -> GazeOptions:
        values = {name: read() for name, read in self._readers.items()}
        values["columns"] = {role: box.value for role, box in self.columns.items() if box.value}
        for name, listing in self.lists.items():
            items = [listing.item(number) for number in range(listing.count())]
            chosen = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
            values[name] = chosen if len(chosen) < len(items) else None
        return GazeOptions().replace(**values)

    def offer(self, columns: Sequence[str], subjects: Sequence[str], stimuli: Sequence[str]) -> None:
        """Add what the files turned out to hold."""
        for role, box in self.columns.items():
            chosen = box.value if box.count() > 1 else self._start.columns.get(role)  # type: ignore[call-overload]
            box.offer(_AUTOMATIC | {name: name for name in columns})
            box.show_value(chosen)
        for listing, names in zip(self.lists.values(), (subjects, stimuli), strict=True):
            listed = {listing.item(number).text() for number in range(listing.count())}
            for name in (name for name in names if name not in listed):
                item = QListWidgetItem(name)
                item.setCheckState(Qt.CheckState.Checked)
                listing.addItem(item)

    def point_to(self, option: str) -> None:
        """Bring up the tab with a choice that is needed."""
        self.setCurrentIndex(
            {"columns": 2, "format": 2, "subjects": 3, "stimuli": 4}.get(
                option, int("time" in option or option == "fps")
            )
        )

    def _add_choice(self, form: QFormLayout, title: str, name: str, values: Sequence[Any]) -> None:
        titles = {FORMAT_NAMES.get(value, value.replace("_", " ")): value for value in values}
        box = Choice(_AUTOMATIC | titles, lambda _: self.changed.emit(), title)
        box.show_value(getattr(self._start, name))
        self._readers[name] = lambda: box.value
        form.addRow(title, box)

    def _add_check(self, form: QFormLayout, title: str, name: str) -> None:
        box = check(title, lambda _: self.changed.emit())
        box.setChecked(getattr(self._start, name))
        self._readers[name] = box.isChecked
        form.addRow(box)

    def _add_fields(self, form: QFormLayout, *names: str) -> None:
        for name in names:
            value, default = getattr(self._start, name), getattr(GazeOptions(), name)
            text = "" if value == default else " × ".join(map(str, value)) if name == "screen" else str(value)
            field = configured(
                QLineEdit(text),
                toolTip=tip(_FIELDS[name][1]),
                placeholderText="Automatic" if default is None else f"{default:g}",
            )
            field.textChanged.connect(self.changed)
            self.fields[name], self._readers[name] = field, partial(_parsed, name, field)
            form.addRow(_FIELDS[name][0], field)


def _parsed(name: str, field: QLineEdit) -> Any:
    if not (text := field.text().strip()):
        return getattr(GazeOptions(), name)
    if name == "screen":
        return parsed_size(text)
    try:
        return text if name == "onset_message" else float(text.replace(",", "."))
    except ValueError:
        raise AttentionViewerError(f"{_FIELDS[name][0]}: {text!r} is not a number.") from None


def parsed_size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9]\d{0,5})[\s,x×*]+([1-9]\d{0,5})", text.strip().lower())):
        raise AttentionViewerError(f"{text!r} is not a width and a height, such as 1920 × 1080.")
    return int(found[1]), int(found[2])
