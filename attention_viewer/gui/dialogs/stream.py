"""Asking for a stream's address, which is kept only if the user says so."""

from PySide6.QtWidgets import QComboBox, QWidget

from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import button, check, column, configured, label, row
from attention_viewer.sources import is_stream, redacted
from attention_viewer.sources.locations import HIDDEN

_KEPT = "Any part of an address may be a key, so projects, the recent list and the log keep only its host."


class StreamDialog(Dialog):
    """`known` is a pasted address, or the host alone, as a project or the recent list has it."""

    def __init__(self, parent: QWidget, session: Session, known: str = "") -> None:
        super().__init__(parent, session, "Open a stream", (560, 10))
        self._preferences = session.preferences
        remembered = self._preferences.streams()
        if known.endswith(HIDDEN):
            known = next(
                (each for each in remembered if redacted(each) == known), known.removesuffix(f"/{HIDDEN}")
            )
        self.address = configured(
            QComboBox(), editable=True, accessibleName="Address", minimumContentsLength=40
        )
        self.address.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.address.addItems(remembered)
        self.remember = check(
            "Remember this address on this computer",
            self._remember_or_forget,
            "It is kept unencrypted in your own preferences, and never in a project. Untick to forget it.",
        )
        self.address.editTextChanged.connect(
            lambda text: self.remember.setChecked(text.strip() in remembered)
        )
        self.address.setEditText(known)
        self.remember.setChecked(known in remembered)
        confirm = button("Open", self._open, primary=True)
        confirm.setDefault(True)
        self.setLayout(
            column(
                label("The whole address, such as rtsp://name:password@host/path"),
                self.address,
                self.remember,
                label(_KEPT, "hint"),
                self.message,
                row(None, button("Cancel", self.reject), confirm),
                margin=14,
            )
        )
        self.address.setFocus()

    def _remember_or_forget(self, wanted: bool) -> None:
        if not wanted:
            self._preferences.remember_stream(self.address.currentText().strip(), False)

    def _open(self) -> None:
        if not is_stream(address := self.address.currentText().strip()):
            self.message.setText("A stream's address starts with its kind, such as rtsp:// or https://.")
            return
        self._preferences.remember_stream(address, self.remember.isChecked())
        self.session.open(address)
        self.accept()
