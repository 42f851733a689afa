"""The simulated crowd's eye states: a gauge, scrolling plots, and the followed viewer's ribbon."""

import math
from collections import deque

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from attention_viewer.attention.paths import FOLLOWING, HISTORY_SECONDS, JUMPING, STATE_NAMES, ViewerPath
from attention_viewer.attention.result import AttentionResult
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.controls import boxed, label, later, row, tip
from attention_viewer.gui.widgets.plots import Plot
from attention_viewer.render.scene import Scene
from attention_viewer.render.style import RECORDED, STATE_COLOURS
from attention_viewer.units import TICK

_SMOOTHING = 0.15
_INKS = [QColor(*each) for each in STATE_COLOURS]


class History:
    """The last seconds of some values, by media time."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=1200)
        self._location = ""

    def add(self, scene: Scene, *values: float) -> None:
        time, rows = scene.time, self._rows
        if rows and (scene.location != self._location or not 0 <= time - rows[-1][0] < 2):
            rows.clear()
        while rows and rows[0][0] < time - HISTORY_SECONDS:
            rows.popleft()
        if rows and rows[-1][0] == time:
            rows.pop()
        rows.append((time, *values))
        self._location = scene.location

    def draw(self, plot: Plot, *names: str) -> None:
        table = np.array(self._rows).reshape(-1, len(names) + 1)
        ago = table[:, 0] - table[-1:, 0]
        plot.show_lines({name: (ago, table[:, 1 + n]) for n, name in enumerate(names)}, (-HISTORY_SECONDS, 0))

    def extent(self, step: float, least: int) -> tuple[float, float]:
        """Multiples of `step` that hold all the values, and lie `least` steps or more apart."""
        values = (
            np.array(self._rows).reshape(len(self._rows), -1)[:, 1:] / step if self._rows else np.zeros(1)
        )
        low, high = math.floor(np.nanmin(values)), math.ceil(np.nanmax(values))
        low = max(min(low, high - least), 0)
        return low * step, max(high, low + least) * step


class Gauge(QWidget):
    """The shares of the crowd that fixate, follow and jump."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Eye states")
        self.shares: tuple[float, ...] = ()
        self.setToolTip(
            tip("Fixating and following are the paper's passive state, and jumping is its active one.")
        )

    def show_result(self, result: AttentionResult | None) -> None:
        self.shares = result.state_shares if result else ()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line, flag = self.fontMetrics().height(), Qt.AlignmentFlag
        words, bar = QRectF(0, 0, self.width(), line), QRectF(0, line * 1.25, self.width(), line * 0.55)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(bar, colour("line"))
            for state, share in enumerate(self.shares):
                painter.fillRect(bar, _INKS[state])
                bar.adjust(self.width() * share, 0, 0, 0)
                painter.setPen(_INKS[state])
                place = (flag.AlignLeft, flag.AlignHCenter, flag.AlignRight)[state]
                painter.drawText(words, place, f"{share:.0%} {STATE_NAMES[state]}")


class Ribbon(QWidget):
    """The followed viewer's states over the last seconds. The present is at the right."""

    def __init__(self) -> None:
        super().__init__(accessibleName="The followed viewer's states")
        self.path: ViewerPath | None = None
        self.setFixedHeight(12)

    def show_path(self, path: ViewerPath | None) -> None:
        self.path = path
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), colour("base"))
            if path := self.path:
                xs = (1 - (path.times[-1] + TICK - path.times) / HISTORY_SECONDS) * self.width()
                for tick in np.flatnonzero(np.diff(path.states.astype(int), prepend=-1)):
                    painter.fillRect(
                        QRectF(xs[tick], 0, self.width(), self.height()), _INKS[path.states[tick]]
                    )


class Indicators(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._playback, self._rates, self._shares = session.playback, History(), History()
        self._last_rate = -math.inf, 0.0
        self.gauge, self.ribbon = Gauge(), Ribbon()
        metrics = self.fontMetrics()
        self.gauge.setFixedSize(
            metrics.horizontalAdvance("100% fixating   100% following   100% jumping"), 2 * metrics.height()
        )
        self.rate_plot = Plot(
            "Saccades a second", {"recorded": QColor(*RECORDED), "simulated": _INKS[JUMPING]}
        )
        self.share_plot = Plot(
            "Following and focus",
            {"following": _INKS[FOLLOWING], "focus": colour("accent")},
            {0: "0%", 1: "100%"},
        )
        self._rate, self._recorded = _key(_INKS[JUMPING]), _key(QColor(*RECORDED))
        self._following, self._focus = _key(_INKS[FOLLOWING]), _key(colour("accent"))
        self._focus.setToolTip(
            tip("How concentrated attention is: the share of the picture that it leaves out.")
        )
        self._viewer = label(role="hint", wrap=False)
        self._viewer.setToolTip(
            tip("Show the simulated viewers in the View tab, and click one to follow it.")
        )
        grid = QGridLayout()
        grid.setContentsMargins(8, 6, 8, 6)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(3)
        grid.addWidget(label("Simulated viewers’ eyes", "hint", wrap=False), 0, 0)
        grid.addWidget(self.gauge, 1, 0)
        grid.addWidget(self._viewer, 2, 0)
        for place, (plot, *keys) in enumerate(
            ((self.rate_plot, self._rate, self._recorded), (self.share_plot, self._following, self._focus)),
            start=1,
        ):
            plot.setMinimumHeight(54)
            titles = boxed(row(*keys, None, spacing=14))
            titles.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(titles, 0, place)
            grid.addWidget(plot, 1, place)
            grid.setColumnStretch(place, 1)
        grid.addWidget(self.ribbon, 2, 1, 1, 2)
        self.setLayout(grid)
        self._redraw = later(self, 100, self._draw)
        session.playback.pictured.connect(self._note)

    def _note(self) -> None:
        if (scene := self._playback.scene) and (result := scene.attention):
            self._rates.add(
                scene, self._smoothed_rate(scene, result), scene.gaze.saccade_rate if scene.gaze else math.nan
            )
            self._shares.add(scene, result.following_share, result.concentration)
        if not self._redraw.isActive():
            self._redraw.start()

    def _smoothed_rate(self, scene: Scene, result: AttentionResult) -> float:
        """As the recorded curve is, and so that one tick's burst does not flatten the rest."""
        before, rate = self._last_rate
        kept = math.exp((before - scene.time) / _SMOOTHING) if 0 < scene.time - before < 1 else 0.0
        self._last_rate = scene.time, kept * rate + (1 - kept) * result.saccade_rate
        return self._last_rate[1]

    def _draw(self) -> None:
        scene = self._playback.scene
        result, path, gaze = (scene.attention, scene.path, scene.gaze) if scene else (None, None, None)
        self.gauge.show_result(result)
        self.ribbon.show_path(path)
        self._viewer.setText(f"Viewer {path.viewer + 1:,}, over the last 10 s" if path else "")
        self._rate.setText(f"{self._last_rate[1]:.1f} saccades a second" if result else "Saccades a second")
        self._recorded.setText(
            ("Recorded" + f" {gaze.saccade_rate:.1f}" * math.isfinite(gaze.saccade_rate)) if gaze else ""
        )
        self._following.setText("Following")
        self._focus.setText(f"Focus {result.concentration:.0%}" if result else "Focus")
        if self.isVisible():
            self.rate_plot.show_ticks({rate: f"{rate:g}" for rate in self._rates.extent(0.5, 1)})
            self._rates.draw(self.rate_plot, "simulated", "recorded")
            self._shares.draw(self.share_plot, "following", "focus")


def _key(ink: QColor) -> QLabel:
    made = label()
    made.setStyleSheet(f"color: {ink.name()}")
    return made
