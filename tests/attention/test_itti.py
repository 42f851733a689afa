"""Pop-out displays, pans and noise, through the whole model."""

import numpy as np
import pytest

from attention_viewer import AttentionModel, Settings
from tests.attention import scenes

ODD_SLOTS = [(160, 160), (480, 320), (400, 80), (160, 400)]


def itti(**changes):
    return AttentionModel(Settings(saliency="itti", particles=50, **changes))


def assert_wins(result, point):
    assert np.linalg.norm(scenes.peak_of(result.saliency) - point) < 36
    assert np.linalg.norm(np.subtract(result.peak_point, point)) < 36


@pytest.mark.parametrize("odd", ODD_SLOTS)
def test_the_odd_colour_wins(odd):
    assert_wins(itti().still(scenes.odd_colour(odd)), odd)


def test_an_odd_colour_in_a_corner_is_the_most_salient():
    saliency = itti().still(scenes.odd_colour((80, 400))).saliency
    assert np.linalg.norm(scenes.peak_of(saliency) - (80, 400)) < 36


@pytest.mark.parametrize("odd", ODD_SLOTS)
@pytest.mark.parametrize("angle", [0, np.pi / 4, np.pi / 2])
def test_the_odd_orientation_wins(odd, angle):
    assert_wins(itti().still(scenes.odd_orientation(odd, angle)), odd)


@pytest.mark.parametrize("odd", ODD_SLOTS[:2])
@pytest.mark.parametrize("display", [scenes.odd_colour, scenes.odd_orientation])
def test_the_odd_one_wins_in_noisy_video_despite_the_centre_bias(odd, display):
    model, random = itti(), np.random.default_rng(0)
    noisy = [
        np.clip(display(odd) + random.normal(0, 4, (480, 640, 1)), 0, 255).astype(np.uint8) for _ in range(3)
    ]
    for frame in range(25):
        result = model.step(noisy[frame % 3], frame / 30)
    assert_wins(result, odd)


@pytest.mark.parametrize("odd", ODD_SLOTS[:2])
@pytest.mark.parametrize("crowd_speed", [0, 60])
def test_the_odd_motion_wins(odd, crowd_speed):
    model = itti()
    for frame in range(25):
        result = model.step(scenes.odd_motion(odd, frame / 30, crowd_speed), frame / 30)
    assert_wins(result, (odd[0] + crowd_speed * 0.75, odd[1]))


def test_a_lone_moving_object_is_not_taken_for_the_camera():
    model = itti()
    for frame in range(3):
        result = model.step(
            scenes.disc((200 + 6 * frame, 200), radius=40, colour=(255, 255, 255)), frame / 30
        )
    assert result.channels["motion"].max() > 0.2
    assert np.linalg.norm(scenes.peak_of(result.channels["motion"]) - (212, 200)) < 55


@pytest.mark.parametrize("step", [(3, 0), (10, 5), (25, 0)])
def test_a_pan_is_not_motion_but_an_object_in_it_is(step):
    world = scenes.landscape(0, (900, 600))

    def motion(with_object):
        model = itti()
        for frame in range(4):
            image = world[frame * step[1] :, frame * step[0] :][:480, :640].copy()
            if with_object:  # The camera follows it, so it stands still in the picture.
                image[300:360, 420:480] = scenes.landscape(5)[:60, :60] // 2
            result = model.step(image, frame / 30)
            assert not result.cut
        return result.channels["motion"]

    alone, followed = motion(False), motion(True)
    assert alone.max() < 0.2 * followed.max()
    assert np.linalg.norm(scenes.peak_of(followed) - (450, 330)) < 60


def test_a_channels_weight_acts_on_the_next_step():
    image = scenes.odd_colour((160, 160))
    image[300:340, 460:500] = 255
    model = itti(intensity_weight=0, orientation_weight=0)
    assert np.linalg.norm(scenes.peak_of(model.step(image, 0).saliency) - (160, 160)) < 30
    model.settings = model.settings.replace(intensity_weight=1, colour_weight=0)
    assert np.linalg.norm(scenes.peak_of(model.step(image, 1 / 30).saliency) - (480, 320)) < 30
