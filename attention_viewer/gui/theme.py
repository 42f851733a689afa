"""The dark look."""

from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

ASSETS = Path(__file__).parent / "assets"
COLOURS = {
    "stage": "#0d0f13",
    "base": "#12151b",
    "window": "#191d25",
    "raised": "#252b36",
    "line": "#323948",
    "selected": "#2c4368",
    "faint": "#626c80",
    "muted": "#9aa3b5",
    "text": "#e6e9f0",
    "accent": "#6aa9ff",
    "warning": "#ffc15e",
    "important": "#ff4545",
    "saccade": "#2f80ff",
}


def colour(name: str, alpha: int = 255) -> QColor:
    chosen = QColor(COLOURS[name])
    chosen.setAlpha(alpha)
    return chosen


def apply_theme(app: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(colour("raised"), colour("window"))
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
        "base": (role.Base,),
        "selected": (role.Highlight,),
        "accent": (role.Link,),
        "faint": (role.PlaceholderText,),
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, colour("faint"))
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((ASSETS / "theme.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(COLOURS, assets=ASSETS.as_posix()))
    app.setWindowIcon(QIcon(str(ASSETS / "icon.svg")))
