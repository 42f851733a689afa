"""The dark theme, and line icons on a 24-unit grid. An icon font would slow the start by 0.3 s."""

from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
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


_PATHS = {
    "open": "M3 19V6h6l2 2h8v3M3 19l3-8h16l-3 8z",
    "camera": "M3 7h12v10H3zM15 11l6-3v8l-6-3",
    "play": "M8 5l11 7-11 7z",
    "pause": "M8 5v14M16 5v14",
    "back": "M6 6v12M18 6l-8 6 8 6z",
    "forward": "M18 6v12M6 6l8 6-8 6z",
    "loop": "M4 12V9a2 2 0 0 1 2-2h14M17 4l3 3-3 3M20 12v3a2 2 0 0 1-2 2H4M7 20l-3-3 3-3",
    "stages": "M4 5h7v6H4zM13 5h7v6h-7zM4 13h7v6H4zM13 13h7v6h-7z",
    "present": "M3 5h18v11H3zM12 16v4M8 20h8",
    "compare": "M3 6h7v12H3zM14 6h7v12h-7z",
    "export": "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7",
    "undo": "M9 5L4 10l5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
    "redo": "M15 5l5 5-5 5M20 10H9a4.5 4.5 0 0 0 0 9h3",
    "fit": "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
    "add": "M12 5v14M5 12h14",
    "rename": "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
    "delete": "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
    "close": "M7 7l10 10M17 7L7 17",
    "previous": "M14 6l-6 6 6 6",
    "up": "M6 14l6-6 6 6",
    "down": "M6 10l6 6 6-6",
    "next": "M10 6l6 6-6 6",
    "wipe": "M9 7l-5 5 5 5M15 7l5 5-5 5",
    "pointer": "M7 4v14l4-3 2 5 2-1-2-5h5z",
    "point": "M12 3v5M12 16v5M3 12h5M16 12h5M12 12h.01",
    "brush": "M4 17c3-12 6-10 8-5s5 6 8-5",
    "erase": "M8 19l-4-4L14 5l6 6-8 8zM9 10l6 6M8 19h12",
    "select": "M4 8V5h3M11 5h2M17 5h3v3M20 11v2M20 16v3h-3M13 19h-2M7 19H4v-3M4 13v-2",
    "box": "M4 9V5h4M16 5h4v4M20 15v4h-4M8 19H4v-4M9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "mask": "M20 4l-9 9M11 13c-3-1-5 1-5 4 0 1-1 2-2 3 5 1 9-2 7-7",
    "rectangle": "M4 6h16v12H4z",
    "ellipse": "M3 12a9 6.5 0 1 0 18 0a9 6.5 0 1 0-18 0",
    "polygon": "M10 4l10 5-3 11-12-3-1-8z",
    "important": "M6 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
    "saccade": "M12 5l7 7-7 7-7-7z",
    "record": "M6 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
}
_FILLS = {"important": "important", "saccade": "saccade", "record": "important", "play": "text"}


@cache
def icon(name: str) -> QIcon:
    made = QIcon(_drawn(name, COLOURS["text"], COLOURS[_FILLS[name]] if name in _FILLS else "none"))
    made.addPixmap(_drawn(name, COLOURS["faint"], "none"), QIcon.Mode.Disabled)
    return made


def _drawn(name: str, stroke: str, fill: str) -> QPixmap:
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" width="72" height="72">'
        f'<path d="{_PATHS[name]}" fill="{fill}" stroke="{stroke}" stroke-width="1.7" '
        'stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap()
    pixmap.loadFromData(drawing.encode())
    return pixmap
