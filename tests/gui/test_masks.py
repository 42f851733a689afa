import json

import pytest

from attention_viewer.gui.dialogs.mask_export import MaskExport
from attention_viewer.regions.masks import Mask
from scripts.driver import RIGHT, until
from tests.media import write_video
from tests.regions.pictures import iou
from tests.tracking.shots import ball, picture

LENGTH = 14


def upper(frame):
    return 50 + 9 * frame, 45


def lower(frame):
    return 190 - 9 * frame, 115


@pytest.fixture
def balls(app, tmp_path):
    app.open(write_video(tmp_path / "balls.mp4", [picture(upper(n), lower(n)) for n in range(LENGTH)]))
    app.seek(3)
    app.keys("Ctrl+3")
    return app


def box(app, place):
    app.keys("X")
    app.drag((place[0] - 23, place[1] - 23), (place[0] + 23, place[1] + 23))
    app.keys("P")


def shown(app):
    """Each set's mask on screen, once the worker has caught up."""

    def scene():
        picture, work = app.canvas.on_screen, app.workspace.work
        stored = [each for regions in picture.scene.all_regions for each in regions.stored]
        wanted = [each for s in work.label_sets for each in s.masks.items if each.frame == app.playback.index]
        return stored == wanted and picture.scene

    return {regions.name: regions.mask.pixels() for regions in until(scene).all_regions}


def carried(app):
    until(lambda: not app.session.masking.is_carrying and not app.session.jobs.visible)
    return {each.frame: each for each in app.session.masking.in_clip}


def test_an_accepted_mask_outlasts_training_and_yields_to_the_brush(balls):
    box(balls, upper(3))
    balls.keys("A")
    until(lambda: balls.session.masking.stored)
    accepted = shown(balls)["Main"]
    assert iou(accepted, ball(*upper(3))) > 0.85
    balls.click(lower(3))
    balls.trained()
    assert (shown(balls)["Main"] == accepted).all()
    balls.keys("M")
    balls.drag((20, 140), (40, 140))
    balls.drag(upper(3), button=RIGHT)
    touched = shown(balls)["Main"]
    assert touched[140, 30] and not touched[upper(3)[::-1]]
    balls.command("Keep the largest part")
    balls.command("Fill holes")
    assert (shown(balls)["Main"] == accepted).all()
    balls.keys("Shift+A")
    assert not balls.session.masking.stored
    balls.keys("Ctrl+Z")
    assert (shown(balls)["Main"] == accepted).all()


def test_sets_show_together_and_number_keys_switch(balls, answers):
    balls.click(upper(3))
    balls.click((120, 80), RIGHT)
    answers.append("Other")
    balls.command("New label set")
    balls.click(lower(3))
    balls.click((20, 20), RIGHT)
    until(lambda: (masks := shown(balls)).keys() == {"Main", "Other"} and not masks["Main"][lower(3)[::-1]])
    masks = shown(balls)
    assert masks["Main"][upper(3)[::-1]] and masks["Other"][lower(3)[::-1]]
    balls.keys("1")
    assert balls.workspace.document.label_set.name == "Main"


def test_carrying_correcting_and_exporting(balls, answers, tmp_path):
    box(balls, upper(3))
    balls.keys("C")
    until(lambda: balls.session.masking.stored)
    before = carried(balls)
    assert min(before[n].mask.iou(Mask.of(ball(*upper(n)))) for n in range(LENGTH)) > 0.8
    assert len(balls.window.transport.timeline.masks) == LENGTH
    balls.keys("N")
    assert before[balls.playback.index].confidence == min(each.confidence or 1 for each in before.values())

    balls.seek(11)
    balls.keys("M")
    balls.drag(upper(11), (upper(11)[0], 66))
    after = carried(balls)
    assert [n for n in range(LENGTH) if after[n] is not before[n]] == list(range(8, LENGTH))

    balls.seek(6)
    balls.keys("P")
    balls.click(lower(6))
    assert iou(shown(balls)["Main"], ball(*upper(6)) | ball(*lower(6))) > 0.8
    balls.keys("A")
    carried(balls)
    balls.keys("Ctrl+M")
    answers.append(tmp_path)
    balls.press("Export…", balls.window.findChild(MaskExport))
    balls.jobs_done()
    tracks = [
        each["track_id"] for each in json.loads((tmp_path / "masks/coco.json").read_text())["annotations"]
    ]
    assert sorted(tracks) == [1] * LENGTH + [2] * LENGTH

    balls.command("New project")
    answers.append(tmp_path / "masks/coco.json")
    balls.command("Import masks")
    until(lambda: len(balls.session.masking.in_clip) == 2 * LENGTH)


def test_an_undo_stops_the_carrying(balls):
    box(balls, upper(3))
    balls.keys("A")
    until(lambda: balls.session.masking.stored)
    balls.keys("C", "Ctrl+Z")
    assert carried(balls) == {}


def test_a_live_frame_shows_its_accepted_mask(app, camera):
    app.open("camera:0")
    app.keys("Ctrl+3", "M")
    app.drag((30, 30), (60, 30))
    until(lambda: app.canvas.on_screen.scene.regions and app.canvas.on_screen.scene.regions.stored)
    assert app.workspace.document.pruned().media[0].picture


def test_a_second_set_waits_its_turn_to_be_carried(balls, answers):
    balls.keys("A")
    assert "no mask" in balls.notices and not balls.session.masking.stored
    for number, place in enumerate((upper(3), lower(3))):
        if number:
            answers.append("Other")
            balls.command("New label set")
        box(balls, place)
        balls.keys("C")
        until(lambda: balls.session.masking.stored)
    carried(balls)
    assert [len(each.masks.items) for each in balls.workspace.work.label_sets] == [LENGTH] * 2
