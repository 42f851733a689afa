"""The model's promises to its callers."""

import copy

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer import AttentionModel, AttentionViewerError, Settings
from attention_viewer.attention import simulated_fixations
from attention_viewer.saliency import FRONT_ENDS
from attention_viewer.setting_fields import CHOICES, CONTROLS
from tests.attention import scenes
from tests.attention.scenes import mass_near, total_variation

ITTI = Settings(saliency="itti", particles=300)
LEFT, RIGHT = (170, 240), (480, 240)
WORLD = scenes.landscape(1)


@pytest.fixture(params=FRONT_ENDS)
def either(request):
    return Settings(saliency=request.param, particles=300)


def assert_valid(result, size):
    assert result.density.dtype == result.saliency.dtype == result.particles.dtype == np.float32
    assert max(result.density.shape) == (160 if result.kind else 80) and result.density.min() >= 0
    assert result.density.sum() == pytest.approx(1, abs=1e-4)
    assert 0 <= result.saliency.min() <= result.saliency.max() <= 1
    assert (result.particles >= 0).all() and (result.particles < size).all()
    assert 0 <= result.concentration <= 1 and 0 <= result.active_share <= 1


def film(time):
    return cv2.circle(WORLD.copy(), (round(150 + 200 * time), 200), 25, (255, 255, 255), -1, cv2.LINE_AA)


def played(model, fps=30, seconds=1, size=scenes.SIZE, **options):
    for frame in range(round(fps * seconds) + 1):
        result = model.step(cv2.resize(film(frame / fps), size), frame / fps, **options)
    return result


def assert_same(first, second):
    for name in ("saliency", "density", "particles", "active"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (33, 17), (259, 101), (4001, 3), (2, 3000), (3000, 200)])
def test_any_frame_size_gives_a_valid_result(either, size):
    model, random = AttentionModel(either), np.random.default_rng(0)
    image = random.integers(0, 256, (size[1], size[0], 3), np.uint8)
    for frame in range(3):
        assert_valid(model.step(np.roll(image, frame, axis=1), frame / 30), size)
    assert_valid(model.still(image), size)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_later_frames_recover_from_flat_ones(either, level):
    model = AttentionModel(either)
    for frame in range(10):
        assert_valid(model.step(scenes.blank(level), frame / 30), scenes.SIZE)
    for frame in range(10, 20):
        result = model.step(scenes.disc(LEFT), frame / 30)
    assert np.linalg.norm(np.subtract(result.peak_point, LEFT)) < 25
    assert mass_near(result.density, LEFT) > 0.2  # Four times that circle's share of the frame.


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.lists(st.floats(-1e12, 1e12) | st.sampled_from([0, 1e-9, 0.03, 0.06, 1.0]), min_size=2, max_size=5))
def test_any_sequence_of_times_gives_valid_results(times):
    model = AttentionModel(ITTI)
    for number, time in enumerate(times):
        assert_valid(model.step(film(number / 30), time), scenes.SIZE)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.data())
def test_settings_at_their_limits_give_valid_results(data):
    limits = {name: each[3:5] for name, each in CONTROLS.items() if each.high and name != "particles"}
    chosen = {name: data.draw(st.sampled_from(values)) for name, values in limits.items()}
    model = AttentionModel(ITTI.replace(field=data.draw(st.sampled_from(CHOICES["field"])), **chosen))
    assert_valid(played(model, seconds=0.1, top_down=np.eye(4)), scenes.SIZE)
    assert_valid(model.still(WORLD), scenes.SIZE)


def test_a_repeated_frame_changes_nothing():
    model = AttentionModel(ITTI)
    assert_same(played(model, seconds=0.2), model.step(film(0.2), 0.2))


@pytest.mark.parametrize("time", [0.1, 60])
def test_a_jump_in_time_starts_afresh(time):
    model = AttentionModel(ITTI)
    played(model, seconds=0.3)
    fresh = AttentionModel(ITTI).step(film(1), 0)
    np.testing.assert_array_equal(model.step(film(1), time).density, fresh.density)


def test_a_change_of_size_is_followed(either):
    model = AttentionModel(either)
    model.step(WORLD, 0)
    assert_valid(model.step(WORLD[:, :200], 1 / 30), (200, 480))


def test_the_seed_decides_the_viewers_and_not_the_density(either):
    model = AttentionModel(either, seed=3)
    first = played(model, seconds=0.2)
    model.reset()
    assert_same(first, played(model, seconds=0.2))
    other = played(AttentionModel(either, seed=4), seconds=0.2)
    np.testing.assert_array_equal(first.density, other.density)
    assert not np.array_equal(first.particles, other.particles)


def test_a_still_neither_uses_nor_changes_earlier_frames(either):
    disturbed, calm = AttentionModel(either), AttentionModel(either)
    played(disturbed, seconds=0.1)
    played(calm, seconds=0.1)
    assert_same(disturbed.still(scenes.disc(LEFT)), AttentionModel(either).still(scenes.disc(LEFT)))
    assert_same(disturbed.step(film(0.14), 0.14), calm.step(film(0.14), 0.14))


def test_results_are_never_changed_later(either):
    model = AttentionModel(either)
    result = played(model, seconds=0.1)
    kept = copy.deepcopy(result)
    model.step(film(0.2), 0.2)
    assert_same(result, kept)


def test_viewing_ends_in_the_still():
    model = AttentionModel(ITTI)
    ticks, still = list(model.viewing(WORLD)), model.still(WORLD)
    assert [len(each.scanpaths) for each in ticks] == list(range(1, 91))
    assert_same(ticks[-1], still)
    np.testing.assert_array_equal(still.scanpaths[10], ticks[10].particles)


@pytest.mark.parametrize(
    "other", [{"fps": 15}, {"fps": 24}, {"fps": 60}, {"size": (320, 240)}, {"size": (1920, 1440)}]
)
def test_frame_rate_and_resolution_barely_matter(other):
    usual, changed = played(AttentionModel(ITTI)), played(AttentionModel(ITTI), **other)
    assert total_variation(usual.density, changed.density) < 0.15


def test_most_viewers_stay_put_from_one_frame_to_the_next():
    model = AttentionModel(ITTI)
    before, after = model.settle(WORLD, 0), model.step(WORLD, 1 / 30)
    moved = np.linalg.norm(after.particles - before.particles, axis=1)
    assert moved[~after.active].max() < 25 < np.median(moved[after.active])
    assert 0.02 < after.active_share < 0.4


def test_settling_with_the_frame_before_sees_motion():
    result = AttentionModel(ITTI).settle(film(0.5), 0.5, previous=(film(0.47), 0.47))
    assert np.linalg.norm(np.subtract(result.peak_point, (250, 200))) < 40


def test_new_settings_keep_the_viewers():
    model = AttentionModel(ITTI)
    before = played(model, seconds=0.2)
    model.settings = ITTI.replace(particles=100_000, centre_bias=0)
    after = model.step(film(0.2), 0.2)
    assert len(after.active) == 100_000
    np.testing.assert_array_equal(after.particles[:300], before.particles)


def test_without_eye_movements_the_density_is_the_peak_probability():
    result = played(AttentionModel(ITTI.replace(eye_movements=False)), seconds=0.2)
    np.testing.assert_array_equal(result.density, result.peak)


def test_the_centre_bias_draws_attention_to_the_middle():
    def central(bias):
        return mass_near(
            AttentionModel(ITTI.replace(centre_bias=bias)).settle(WORLD, 0).density, (320, 240), 120
        )

    assert central(3) > 2 * central(0)


def test_top_down_input_turns_attention_only_when_given_strength(either):
    taught = np.zeros((120, 160), np.float32)
    taught[90:115, 125:155] = 1
    plain = played(AttentionModel(either), seconds=0.2)
    assert_same(plain, played(AttentionModel(either), seconds=0.2, top_down=taught))
    model = AttentionModel(either)
    played(model, seconds=0.2)
    model.settings = either.replace(top_down=1)
    for result in (
        [model.step(film(0.3), time, taught) for time in (0.6, 1)][1],
        model.still(scenes.disc(LEFT), taught),
    ):
        assert mass_near(result.density, (560, 410), 90) > 0.85
        assert np.mean(np.linalg.norm(result.particles - (560, 410), axis=1) < 90) > 0.85


@pytest.mark.parametrize(
    "bad",
    [
        lambda model: model.step(np.zeros((9, 9), np.uint8), 0),
        lambda model: model.step(np.zeros((0, 9, 3), np.uint8), 0),
        lambda model: model.still(np.zeros((9, 9, 3))),
        lambda model: model.step(WORLD, float("nan")),
        lambda model: model.step(WORLD, None),
        lambda model: model.step(WORLD, 0, np.full((4, 4), np.nan)),
        lambda model: model.step(WORLD, 0, np.full((4, 4), 255)),
        lambda model: model.step(WORLD, 0, np.ones(4)),
        lambda model: AttentionModel("itti"),
        lambda model: AttentionModel(ITTI, seed=-1),
    ],
)
def test_bad_input_is_named_and_the_model_carries_on(bad):
    model = AttentionModel(ITTI)
    with pytest.raises(AttentionViewerError):
        bad(model)
    assert_valid(model.step(WORLD, 0), scenes.SIZE)


def test_fixations_are_passive_runs_of_two_ticks_or_more():
    active = np.array([[0, 0, 0, 1, 0, 1, 0, 0], [1, 1, 1, 1, 1, 1, 1, 1], [1, 0, 0, 0, 0, 0, 0, 0]], bool).T
    points = np.zeros((8, 3, 2), np.float32)
    points[:3, 0, 0], points[6:, 0] = [1, 2, 3], (5, 4)
    found = simulated_fixations(points, active)
    assert found.viewer.tolist() == [0, 0, 2]
    np.testing.assert_allclose(found.start * 30, [0, 6, 1])
    np.testing.assert_allclose(found.duration * 30, [3, 2, 7])
    np.testing.assert_allclose(found.saccade_lengths, [5])
    doubled = simulated_fixations(points.repeat(2, axis=0), active.repeat(2, axis=0), np.arange(16) / 60)
    np.testing.assert_allclose(doubled, found)
