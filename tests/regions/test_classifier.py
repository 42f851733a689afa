import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer import AttentionViewerError, RegionClassifier
from tests.regions.pictures import IMPORTANT, SACCADE, disc, iou, painted

IMAGE = painted(disc())


def test_it_finds_the_object_where_it_was_taught_and_elsewhere(trained):
    moved = disc((230, 100), 45, (320, 180))
    assert iou(trained.mask(IMAGE), disc()) > 0.85
    assert iou(trained.mask(painted(moved)), moved) > 0.85
    assert trained.mask(painted(disc() & False)).mean() < 0.01


def test_deep_masks_follow_a_jagged_edge():
    angles = np.arange(14) * np.pi / 7
    corners = (320, 240) + np.resize([190, 90], 14)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    star = cv2.fillPoly(np.zeros((480, 640), np.uint8), [corners.astype(np.int32)], 1).astype(bool)
    example = painted(star), [(320, 240), (460, 240)], [(30, 30), (600, 400), (450, 300)]
    assert iou(RegionClassifier().fit([example]).mask(painted(star[:, ::-1])), star[:, ::-1]) > 0.95


def test_deep_features_tell_apart_patterns_of_the_same_colours():
    def patterned(mask):
        y, x = np.indices(mask.shape)
        return np.dstack([np.where(np.where(mask, x, y) // 3 % 2, 220, 40).astype(np.uint8)] * 3)

    first, second = disc(radius=45), disc((130, 80), 45)
    classifier = RegionClassifier("deep").fit([(patterned(first), IMPORTANT, SACCADE)])
    assert iou(classifier.mask(patterned(second)), second) > 0.7


def test_clicks_separate_identical_objects_on_their_own_frame():
    left, right = disc((50, 70), 25), disc((150, 70), 25)
    image = painted(left | right)
    saccade = [(150, 70), (140, 58), (160, 82), (100, 20), (100, 130)]
    mask = RegionClassifier().fit([(image, [(50, 70), (40, 58), (60, 82)], saccade)]).mask(image)
    assert mask[left].mean() > 0.9
    assert mask[right].mean() < 0.1


def test_even_a_senseless_click_is_honoured_on_its_own_frame():
    classifier = RegionClassifier().fit([(IMAGE, [*IMPORTANT, (160, 75)], [*SACCADE, (58, 90)])])
    mask = RegionClassifier.from_bytes(classifier.to_bytes()).mask(IMAGE)
    assert mask[75, 160]
    assert not mask[90, 58]


@pytest.mark.parametrize("features", ["deep", "histogram"])
@pytest.mark.parametrize("flipped", [False, True])
def test_three_points_hold_their_own_against_a_thousand(features, flipped):
    truth = ~disc() if flipped else disc()
    many = np.argwhere(~disc(radius=35))[::25, ::-1]
    points = (many, IMPORTANT) if flipped else (IMPORTANT, many)
    moved = np.roll(IMAGE, 60, axis=1)
    mask = RegionClassifier(features).fit([(IMAGE, *points)]).mask(moved)
    assert (mask == np.roll(truth, 60, axis=1)).mean() > 0.97


@pytest.mark.parametrize("features", ["deep", "histogram"])
@pytest.mark.parametrize("slope", [0.1, 10])
def test_it_learns_at_either_end_of_the_slopes(features, slope):
    classifier = RegionClassifier(features, slope=slope).fit([(IMAGE, IMPORTANT, SACCADE)])
    assert iou(classifier.mask(IMAGE[:, ::-1]), disc()[:, ::-1]) > 0.75


def test_the_kinds_may_come_from_different_images():
    grass = painted(disc() & False)
    classifier = RegionClassifier("histogram").fit(
        [(IMAGE, IMPORTANT, []), (grass, [], SACCADE), (grass, [], [])]
    )
    assert iou(classifier.mask(IMAGE), disc()) > 0.8


@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    st.sampled_from([1, 2, 33, 259, 2001]), st.sampled_from([1, 7, 481, 1300]), st.sampled_from([0, 128, 255])
)
def test_any_size_of_flat_frame_gives_a_probability(trained, width, height, level):
    image = np.full((height, width, 3), level, np.uint8)
    probability = trained.predict(image)
    assert (probability.shape, probability.dtype) == ((height, width), np.float32)
    assert 0 <= probability.min() <= probability.max() <= 1
    assert trained.probability_map(image).size <= 640 * 640


def test_threads_share_a_classifier(trained):
    images = [np.roll(IMAGE, 10 * shift, axis=1) for shift in range(6)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(trained.predict, images))
    assert np.allclose(together, [trained.predict(image) for image in images], rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "no labels"),
        ([(IMAGE, [], SACCADE)], "no important point"),
        ([(IMAGE, IMPORTANT, [])], "no saccade point"),
        ([(IMAGE, [(10, 190)], SACCADE)], r"\(10, 190\) lies outside the 200×150"),
        ([(IMAGE, [(np.nan, 1)], SACCADE)], "outside"),
        ([(IMAGE, [(1, 2, 3)], SACCADE)], "shape"),
        ([(IMAGE, "here", SACCADE)], "numbers"),
        ([(IMAGE / 255, IMPORTANT, SACCADE)], "uint8"),
        ((IMAGE, IMPORTANT, SACCADE), "list of"),
    ],
)
def test_a_bad_fit_is_named_and_loses_nothing(trained, examples, message):
    before = trained.to_bytes()
    with pytest.raises(AttentionViewerError, match=message):
        trained.fit(examples)
    assert trained.to_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "sift"}, "features"),
        ({"patch_size": 8}, "odd"),
        ({"bins": 1}, "bins"),
        ({"bins": 8.0}, "bins"),
        ({"slope": float("nan")}, "slope"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(AttentionViewerError, match=message):
        RegionClassifier(**options)


def test_an_untrained_classifier_says_so():
    with pytest.raises(AttentionViewerError, match="not trained"):
        RegionClassifier().predict(IMAGE)


def test_importing_loads_neither_numba_nor_onnx_runtime():
    code = "import sys, attention_viewer.regions; print({'numba', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
