"""The indicators, the followed viewer, the stages and the Model tab."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from attention_viewer import Settings
from attention_viewer.arrays import size_of
from attention_viewer.render.stages import explanation_of, stage_boxes, stage_tiles
from scripts.driver import LEFT, until
from tests.export.materials import photo


def test_the_indicators_answer_to_the_picture(app):
    app.open("demo", paused=False)
    indicators = app.window.indicators
    until(
        lambda: (
            len(indicators.rate_plot.data.get("simulated", [[]])[0]) > 3 and indicators.gauge.shares[1] > 0.1
        )
    )
    assert (
        sum(indicators.gauge.shares) == pytest.approx(1, abs=0.01) and len(indicators.ribbon.path.states) > 3
    )
    overview = until(lambda: app.window.transport.timeline.overview)
    app.playback.pause()
    until(lambda: np.isfinite(overview.focus).all())
    assert overview.cuts == [240, 485]
    assert all(any(0 < shift - cut < 12 for shift in overview.shifts) for cut in overview.cuts)
    assert len(overview.shifts) < 12


def test_a_click_follows_a_viewer(app):
    app.open("demo")
    app.workspace.show_layer("particles")
    points = app.playback.scene.attention.particles
    loner = int(np.sort(np.hypot(*(points[:, None] - points).T))[:, 1].argmax())
    app.click(tuple(points[loner]))
    path = until(lambda: app.playback.scene.path.viewer == loner and app.playback.scene.path)
    assert np.array_equal(path.points[-1], points[loner]) and "scanpath" in app.session.style.layers


def test_a_click_enlarges_a_stage_and_escape_returns(app):
    app.open("demo", paused=False)
    app.keys("F3")
    shown = until(
        lambda: (
            app.canvas.on_screen.crop is None
            and app.canvas.on_screen.scene.attention.step
            and app.canvas.on_screen
        )
    )
    titles = list(stage_tiles(shown.scene, app.session.style))
    assert {"Viewers", "State transitions", "Step kernel"} <= set(titles)
    for title, (left, top, right, bottom) in stage_boxes(
        shown.scene, titles, size_of(shown.pixels), 1
    ).items():
        QTest.mouseClick(app.canvas, LEFT, pos=QPoint((left + right) // 2, (top + bottom) // 2))
        assert app.canvas.stage_tool.enlarged == title and explanation_of(title).words
        app.canvas.repaint()
        app.keys("Esc")
        assert app.canvas.stage_tool.enlarged is None


def test_the_model_tab_leads_with_presets_and_plain_numbers(app):
    panel = app.side.model
    app.side.bring_up(panel)
    assert sum(control.isVisible() for control in panel.controls.values()) == 4
    panel.presets.activated.emit(panel.presets.findText("Kimura, as published"))
    assert app.workspace.settings == Settings.preset("kimura")
    app.workspace.change_settings(passive_radius=2.17e-19)
    until(lambda: panel.presets.currentText() == "Your own settings")
    app.press("Fixations")
    assert panel.controls["passive_radius"].isVisible()
    assert not any("e-" in each.text() for each in panel.controls["passive_radius"].findChildren(QLabel))


def test_a_photos_first_second_is_shown(app, tmp_path):
    app.open(photo(tmp_path / "a.png"))
    app.side.view.viewing_time.moved.emit(1.0)
    until(lambda: app.playback.scene.is_total and len(app.playback.scene.attention.scanpaths) == 30)
