"""The Label tab's part for finishing a frame's mask, and carrying it through the clip."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import button, column, label, row
from attention_viewer.regions.tidying import largest_part, without_holes, without_specks

_TIDYING = {"Keep the largest part": largest_part, "Drop specks": without_specks, "Fill holes": without_holes}


class MaskControls(QWidget):
    def __init__(
        self, session: Session, commands: Commands, menu: QMenu, prepare: Callable[[], None]
    ) -> None:
        """`prepare` brings the tab up, and holds the frame that is on screen."""
        super().__init__()
        self._session, masking = session, session.masking

        def add(title: str, run: Callable[[], None], key: str = "") -> QAction:
            def prepared() -> None:
                prepare()
                run()

            return commands.add(menu, title, prepared, key or ())

        accept = add("Accept the mask", masking.accept, "A")
        self._reopen = add("Discard this frame’s mask", masking.reopen, "Shift+A")
        tidying = [add(title, partial(masking.tidy, title, change)) for title, change in _TIDYING.items()]
        menu.addSeparator()
        self._carry = add("Carry through the clip", masking.carry, "C")
        self._check = add("Go to the most doubtful frame", masking.go_to_weakest, "N")
        self._discard = add("Discard the carried masks", masking.discard_carried)
        more = QMenu(self)
        more.addActions([*tidying, self._reopen, self._discard])
        tidy = button("Tidy", lambda: None, "Keep the largest part, drop specks, fill holes, or start again.")
        tidy.setMenu(more)
        self.status = label(role="hint")
        self._buttons = {
            action: _button_for(action, text, help)
            for action, text, help in (
                (accept, "Accept", "Keep this frame’s mask as it is, whatever is trained later."),
                (self._carry, "Carry", "Follow the accepted objects forwards and backwards."),
                (self._check, "Check", "Go to the carried frame that most needs a correction."),
            )
        }
        self._buttons[accept].setProperty("primary", True)
        first, *others = self._buttons.values()
        self.setLayout(column(row(first, tidy, *others, spacing=4), self.status))

    def refresh(self) -> None:
        masking, is_clip = self._session.masking, self._session.playback.is_clip
        stored, everywhere = masking.stored, masking.in_clip
        carried = [each for each in everywhere if not each.is_accepted]
        self._buttons[self._carry].setEnabled(is_clip)
        self._buttons[self._check].setEnabled(bool(carried))
        if not stored:
            words = "Accept keeps this frame’s mask." + " Carry then follows it through the clip." * is_clip
        elif all(each.is_accepted for each in stored):
            what = "Accepted" if any(each.mask for each in stored) else "Accepted as empty"
            words = f"{what}. Points no longer change it, but the mask brush does."
        else:
            words = "Carried. Left click adds a part, right click takes one away. Then accept it."
        if carried:
            counts = (
                len({each.frame for each in everywhere if each.is_accepted}),
                len({each.frame for each in carried}),
                len({each.frame for each in carried if each.is_doubtful}),
            )
            words = (
                words if stored else "No mask on this frame."
            ) + "\nFrames: {:,} accepted, {:,} carried, {:,} doubtful.".format(*counts)
        self.status.setText(words)


def _button_for(action: QAction, text: str, help: str) -> QPushButton:
    return button(text, action.trigger, f"{help} ({action.shortcut().toString()})")
