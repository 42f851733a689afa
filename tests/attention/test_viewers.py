"""The simulated viewers move as people do."""

from itertools import pairwise

import numpy as np
import pytest

from attention_viewer import Area, AttentionModel, AttentionViewerError, Settings, measure_areas, open_source
from attention_viewer.attention import simulated_fixations
from attention_viewer.render.layers import ordered_hot_spots
from attention_viewer.render.scene import Scene
from attention_viewer.sources import Frame
from scripts.viewer_scores import disc_at, targets
from tests.attention import scenes
from tests.attention.scenes import mass_near, total_variation

ADVERT = open_source("demo")[520].image


@pytest.fixture(scope="module")
def photo():
    return AttentionModel().still(ADVERT)


def counted(points, size, grid):
    return np.histogram2d(points[..., 1].ravel(), points[..., 0].ravel(), grid, [(0, size[1]), (0, size[0])])[
        0
    ] / (points.size / 2)


def coarse(density, grid):
    return density.reshape(grid[0], -1, grid[1], density.shape[1] // grid[1]).sum(axis=(1, 3))


@pytest.mark.parametrize("saliency", ["learned", "itti"])
def test_eyes_keep_up_with_a_target_and_react_in_about_200_ms(saliency):
    # Itti's map finds a texture nearly as salient as the disc, so many of its viewers never go there.
    for title, value in list(targets(Settings(saliency=saliency)))[: 4 if saliency == "itti" else None]:
        assert 0.8 <= value <= 1.1 if "gain" in title else 150 <= round(value) <= 300, title


def test_fixations_last_as_peoples_do(photo):
    found = simulated_fixations(photo.scanpaths, photo.scanpath_active)
    durations = found.duration[(found.start > 0) & (found.start < 2)]
    assert 0.166 <= np.median(durations) <= 0.25
    assert np.mean(durations < 0.11) < 0.22 and np.mean(durations > 0.6) < 0.05
    assert 0.08 < np.median(found.saccade_lengths) / 1280 < 0.2


def test_a_photo_is_viewed_from_its_centre(photo):
    assert np.median(np.hypot(*(photo.scanpaths[0] - (640, 360)).T)) < 40
    assert mass_near(next(AttentionModel().viewing(ADVERT)).density, (640, 360), size=(1280, 720)) > 0.9


def test_the_starting_point_makes_no_hot_spot_and_no_look():
    image, middle = scenes.disc((170, 240)), Area.ellipse("Middle", 290, 210, 350, 270)
    figures = measure_areas(image, [middle])["Middle"]
    assert figures.share.value < 0.02 and figures.seen.value < 0.2


def test_at_a_cut_eyes_stay_and_then_react():
    model = AttentionModel()
    results = [model.step(scenes.disc((170, 240) if n < 40 else (480, 240)), n / 30) for n in range(60)]
    assert [n for n, result in enumerate(results) if result.cut] == [40]
    for before, after in pairwise(results):  # Nobody moves far except in a saccade.
        assert np.hypot(*(after.particles - before.particles)[~after.active].T).max() < 25
    arrived = [mass_near(result.density, (480, 240)) for result in results]
    assert arrived[42] < arrived[39] + 0.02 and arrived[50] > 0.5
    assert max(each.saccade_rate for each in results[42:50]) > 1.5 * results[39].saccade_rate
    assert max(each.shift for each in results[40:]) > 0.5 > 0.1 > results[39].shift


def test_the_heatmap_is_where_the_viewers_are(photo):
    assert (
        total_variation(
            counted(photo.scanpaths[np.logical_or.accumulate(photo.scanpath_active)], photo.size, (9, 16)),
            coarse(photo.density, (9, 16)),
        )
        < 0.08
    )
    model, source = AttentionModel(Settings(particles=20_000)), open_source("demo")
    for frame in source.frames(0, 60):
        result = model.step(frame.image, frame.time)
    assert (
        total_variation(counted(result.particles, result.size, (9, 16)), coarse(result.density, (9, 16)))
        < 0.1
    )
    assert result.following.mean() == pytest.approx(result.following_share, abs=0.06)
    assert result.active_share == pytest.approx(result.jumping_share, abs=0.03)


def test_a_static_shot_is_viewed_as_its_photo(photo):
    model = AttentionModel()
    mean = np.mean([model.step(ADVERT, n / 30).density for n in range(90)], axis=0)
    for still, most in (
        (model.still(ADVERT, quick=True), 0.1),
        (photo, 0.25),
    ):  # Video has the small network.
        assert total_variation(coarse(mean, (9, 16)), coarse(still.density, (9, 16))) < most
    logo = np.s_[3:8, 5:18]
    assert mean[logo].sum() == pytest.approx(model.still(ADVERT, quick=True).density[logo].sum(), rel=0.25)


def test_only_a_moving_thing_is_followed():
    for speed, low, high in ((0, 0, 0), (120, 0.6, 1)):
        model = AttentionModel()
        result = [model.step(disc_at(200 + speed * n / 30, 240), n / 30) for n in range(30)][-1]
        assert low <= result.following_share <= high and not (result.following & result.active).any()
        assert sum(result.state_shares) == pytest.approx(1, abs=1e-3)


def test_viewers_explore_and_come_back(photo):
    def places_and_returns(result):
        found = simulated_fixations(result.scanpaths, result.scanpath_active)
        paths = np.split(np.c_[found.x, found.y], np.flatnonzero(np.diff(found.viewer)) + 1)
        returns = [
            np.hypot(*(path[: n - 1] - path[n]).T).min() < 25
            for path in paths[:500]
            for n in range(2, len(path))
        ]
        return np.mean([len(np.unique(path // 160, axis=0)) for path in paths]), np.mean(returns)

    usual = places_and_returns(photo)
    assert places_and_returns(AttentionModel(Settings(photo_inhibition=0)).still(ADVERT))[0] < usual[0]
    assert places_and_returns(AttentionModel(Settings(return_pull=0)).still(ADVERT))[1] < usual[1]


def test_a_photo_is_viewed_for_any_span_up_to_ten_seconds(photo):
    first, long = (AttentionModel().still(ADVERT, seconds=seconds) for seconds in (1, 10))
    np.testing.assert_array_equal(first.scanpaths, photo.scanpaths[:30])
    assert len(long.scanpaths) == 300 and long.concentration < first.concentration
    with pytest.raises(AttentionViewerError, match="viewing_time"):
        AttentionModel().still(ADVERT, seconds=11)


def test_hot_spots_come_in_the_order_of_the_first_look_figures(photo):
    spots = np.array(ordered_hot_spots(Scene(Frame(0, 0, ADVERT), photo))) * photo.size
    areas = [Area.ellipse(str(number), *(spot - 77), *(spot + 77)) for number, spot in enumerate(spots)]
    firsts = [each.first_look.value for each in measure_areas(ADVERT, areas).values()]
    assert len(firsts) >= 3 and np.diff(firsts).min() > -0.07


def test_the_published_model_has_the_papers_parts():
    kimura = Settings.preset("Kimura, as published")
    assert kimura == Settings.preset("kimura") and Settings.preset("people") == Settings()
    assert (kimura.saliency, kimura.field) == (
        "itti",
        "mean-field",
    ) and 0 < kimura.passive_radius < kimura.active_radius
    result = AttentionModel(kimura).still(scenes.disc((170, 240)))
    assert mass_near(result.density, (170, 240)) > 0.25 and 0.01 < result.scanpath_active.mean() < 0.5
