"""The About box and the list of keys."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from attention_viewer import __version__
from attention_viewer.gui.dialogs.dialog import Dialog
from attention_viewer.gui.menus.commands import Commands
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.widgets.controls import TextTable, button, column, label, row

_CREDITS = {
    "Method": (
        "Kimura, Pang, Takeuchi, Yamato and Kashino, “Dynamic Markov random fields for stochastic modeling "
        "of visual attention”. Al-Azawi, “The application of human visual attention in machine vision”. "
        "Itti, Koch and Niebur, 1998."
    ),
    "Learned from eye-tracking data by": (
        "Xu, Jiang, Wang, Kankanhalli and Zhao (OSIE). Jiang, Xu and Zhao (EyeCrowd). Xu, Jiang, Sun, Ye and "
        "Wang (BUAA). Wang, Shen, Guo, Cheng and Borji (DHF1K). Liang, Jiang, Liang and Zhao (Scene). "
        "Riche and others (ASCMN). Shen and Zhao (FiWI). Kim and others (BubbleView)."
    ),
    "Built with": (
        "Qt for Python, pyqtgraph, FFmpeg through PyAV, OpenCV, Pillow, NumPy, SciPy, Numba, Polars, "
        "ONNX Runtime, Meta’s DINOv2, and MobileNet backbones from timm."
    ),
}
_GESTURES = [
    ("Zoom", "Wheel or pinch"),
    ("Pan", "Drag, middle drag or Alt+drag"),
    ("Move the pointer", "Alt+arrows"),
    ("Click at the pointer", "Enter"),
]


class About(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, session, "About Attention Viewer", (500, 380))
        logo = QLabel(pixmap=QApplication.windowIcon().pixmap(56))
        credits = [
            part
            for title, text in _CREDITS.items()
            for part in (label(title, "heading"), label(text, wrap=True))
        ]
        self.setLayout(
            column(
                row(logo, label(f"Attention Viewer {__version__}", "title"), None, spacing=12),
                label(
                    "It predicts where people will look, on this computer alone.",
                    wrap=True,
                ),
                *credits,
                None,
                row(None, button("Close", self.accept)),
                margin=18,
            )
        )


class Keys(Dialog):
    def __init__(self, parent: QWidget, session: Session, commands: Commands) -> None:
        super().__init__(parent, session, "Keyboard shortcuts", (520, 580))
        self.table = TextTable("Shortcuts", ["Action", "Keys"])
        native = QKeySequence.SequenceFormat.NativeText
        keys = [(title, action.shortcut().toString(native)) for title, action in commands.by_title.items()]
        self.table.show_rows([*(entry for entry in keys if entry[1]), *_GESTURES])
        self.setLayout(column(self.table, row(None, button("Close", self.accept)), margin=12))
