"""The learned front end, on pictures that it was not trained on."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from attention_viewer import AttentionModel, Settings, open_source
from attention_viewer.arrays import size_of
from attention_viewer.saliency.front_end import Change
from attention_viewer.saliency.learned.motion import MotionCues
from attention_viewer.saliency.learned.saliency import LearnedSaliency
from attention_viewer.saliency.learned.views import black_bars, small_view
from attention_viewer.units import grid_for
from tests.attention import scenes
from tests.attention.scenes import mass_near, peak_of, total_variation


def played(images, rate=30):
    """The density and the channels of each frame."""
    model = AttentionModel(Settings(particles=1))
    results = [model.step(image, index / rate) for index, image in enumerate(images)]
    return [(result.filtered / result.filtered.sum(), result.channels) for result in results]


def density_of(images, rate=30):
    return played(images, rate)[-1][0]


def slide(ground=250, ink=20):
    image = scenes.blank(ground)
    return cv2.putText(image, "Annual report", (50, 110), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (ink,) * 3, 2)


def poster():
    image = scenes.landscape(1)
    cv2.rectangle(image, (360, 90), (580, 160), (255, 255, 255), -1)
    return cv2.putText(image, "EXIT 12", (385, 140), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (200, 0, 0), 3)


def grainy(image, count, level=3):
    random = np.random.default_rng(0)
    return [
        (image + random.normal(0, level, image.shape)).clip(0, 255).astype(np.uint8) for _ in range(count)
    ]


def panned(count, speed):
    wide = scenes.landscape(2, (900, 480))
    return [wide[:, speed * index : speed * index + 640].copy() for index in range(count)]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    strategies.sampled_from([1, 2, 7, 33, 260, 1001]),
    strategies.sampled_from([1, 3, 8, 45, 259, 700]),
    strategies.lists(strategies.sampled_from(["black", "white", "noise", "bars"]), min_size=2, max_size=5),
    strategies.sampled_from([1e-4, 1 / 60, 0.1, 1.5]),
)
def test_any_frames_give_a_log_density(width, height, kinds, elapsed):
    front_end, grid = LearnedSaliency(), grid_for((width, height))
    for index, kind in enumerate(kinds):
        image = np.random.default_rng(index).integers(0, 256, (height, width, 3), np.uint8)
        if kind == "bars":
            image[: height // 4] = image[height - height // 4 :] = 0
        elif kind != "noise":
            image[:] = 255 * (kind == "white")
        saliency = front_end(image, Change(elapsed) if index else None, grid)
        log_density, channels = saliency.whole, saliency.channels
        assert log_density.dtype == np.float32
        assert np.exp(log_density).sum() == pytest.approx(1, abs=1e-4)
        assert list(channels) == ["appearance", "motion", "centre"]
        for values in channels.values():
            assert values.shape == log_density.shape == grid[::-1]
            assert 0 <= values.min() <= values.max() <= 1


@pytest.mark.parametrize("level", [0, 128, 255])
def test_an_empty_frame_gives_a_broad_central_density(level):
    density = AttentionModel().still(scenes.blank(level)).density
    assert np.abs(peak_of(density) - (320, 240)).max() < 110
    assert density.max() * density.size < 15


@pytest.mark.parametrize("frames", [1, 12], ids=["photo", "video"])
@pytest.mark.parametrize("scene", [scenes.odd_colour, scenes.odd_orientation])
@pytest.mark.parametrize("odd", [(160, 320), (480, 160)])
def test_the_odd_one_out_draws_attention(scene, odd, frames):
    assert np.hypot(*peak_of(density_of([scene(odd)] * frames)) - odd) < 30


@pytest.mark.parametrize("frames", [1, 12], ids=["photo", "video"])
@pytest.mark.parametrize(("ground", "ink"), [(250, 20), (0, 240)])
def test_words_on_a_slide_draw_attention(ground, ink, frames):
    assert mass_near(density_of([slide(ground, ink)] * frames), (170, 100), 150) > 0.6


@pytest.mark.parametrize("rate", [10, 24, 60])
def test_the_one_that_moves_draws_attention_at_any_frame_rate(rate):
    def second_at(rate):
        return density_of([scenes.odd_motion((480, 160), n / rate) for n in range(rate + 1)], rate)

    density = second_at(rate)
    assert np.hypot(*peak_of(density) - (480, 160)) < 40
    assert mass_near(density, (480, 160)) == pytest.approx(mass_near(second_at(30), (480, 160)), abs=0.15)


def test_a_photo_and_a_frozen_video_have_no_motion():
    for _, channels in played([poster()] * 5):
        assert channels["motion"].max() < 0.01


def test_a_pan_is_not_motion_but_a_thing_moving_during_it_is():
    def speeds(images):
        first, *rest = map(small_view, images)
        cues = MotionCues(first)
        return [cues(view, 1 / 30) for view in rest][-1][0][0]

    images = panned(10, speed=6)
    assert speeds(images).mean() < 0.1
    for index, image in enumerate(images):
        image[300 - 5 * index : 370 - 5 * index, 120:190] = scenes.landscape(3)[:70, :70]
    assert speeds(images).max() > 1.5
    assert np.hypot(*peak_of(speeds(images)) - (155, 290)) < 60


def test_the_map_follows_a_moving_thing_on_every_frame():
    path = [(140 + 9 * index, 200) for index in range(16)]
    for point, (density, _) in list(zip(path, played(map(scenes.disc, path)), strict=True))[4:]:
        assert np.hypot(*peak_of(density) - point) < 22


@pytest.mark.parametrize("bars", [(0, 80), (160, 0)])
def test_black_bars_change_nothing_inside_and_get_no_attention(bars):
    side, top = bars
    boxed = np.pad(poster(), ((top, top), (side, side), (0, 0)))
    assert black_bars(boxed) == bars
    whole = cv2.resize(density_of([boxed]), size_of(boxed), interpolation=cv2.INTER_NEAREST)
    inside = whole[top : top + 480, side : side + 640]
    assert inside.sum() > 0.99 * whole.sum()
    inside = cv2.resize(inside, (80, 60), interpolation=cv2.INTER_AREA)
    assert total_variation(inside / inside.sum(), density_of([poster()])) < 0.25


def test_things_on_a_black_ground_are_not_taken_for_a_picture_between_bars():
    assert black_bars(slide(0, 240)) == (0, 0)
    assert black_bars(cv2.circle(scenes.blank(0), (320, 240), 150, (255, 255, 255), -1)) == (0, 0)


def test_bars_stand_through_a_dark_moment_and_go_when_the_picture_fills_them():
    assert black_bars(scenes.blank(0), known=(0, 60)) == (0, 60)
    assert black_bars(scenes.blank(200), known=(0, 60)) == (0, 0)


def test_dim_light_changes_little():
    assert total_variation(density_of([poster() // 6]), density_of([poster()])) < 0.2


def test_a_portrait_frame_finds_the_same_thing():
    portrait = poster()[:, 340:610]
    assert mass_near(density_of([portrait]), (130, 125), 110, size=(270, 480)) > 0.5


def test_sensor_noise_does_not_make_the_heatmap_flicker():
    model = AttentionModel()
    densities = [model.step(image, n / 30).density for n, image in enumerate(grainy(poster(), 30))]
    assert max(map(total_variation, densities[15:], densities[16:])) < 0.05


def test_the_demo_draws_a_focused_and_steady_heatmap():
    model = AttentionModel()
    with open_source("demo") as source:
        frames = zip(range(60), source, strict=False)
        densities = [model.step(frame.image, frame.time).density for _, frame in frames][20:]
    assert min(density.max() * density.size for density in densities) > 10
    assert np.mean(list(map(total_variation, densities, densities[1:]))) < 0.08


def test_a_new_shot_forgets_earlier_frames():
    def run(front_end):
        changes = [None, *[Change(1 / 30)] * 4]
        return [front_end(*pair, (80, 60)).whole for pair in zip(panned(5, speed=4), changes, strict=True)]

    used = LearnedSaliency()
    used(np.pad(poster()[60:-60], ((60, 60), (0, 0), (0, 0))), None, (80, 60))
    np.testing.assert_array_equal(run(used), run(LearnedSaliency()))
