import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from attention_viewer.regions import cut_out, find_objects, match_score
from tests.regions.pictures import disc, painted


def test_objects_come_largest_first_in_image_pixels():
    probability = np.zeros((100, 200), np.float32)
    probability[10:20, 10:30] = 0.9
    probability[40:90, 100:160] = 0.7
    probability[60:70, 120:130] = probability[45, 105] = 0
    probability[95, 5] = 1
    ring, bar = find_objects(probability, 0.5, (400, 300))
    assert (bar.area, bar.score, bar.box) == (0.01, pytest.approx(0.9), (20, 30, 40, 30))
    assert ring.box == (200, 120, 120, 150)
    outer, hole = ring.outlines
    assert cv2.pointPolygonTest(outer, (210, 130), False) > 0 > cv2.pointPolygonTest(hole, (210, 130), False)
    assert cv2.pointPolygonTest(hole, (250, 195), False) > 0
    assert len(find_objects(probability, 0.8, (400, 300))) == 1
    assert find_objects(probability, 1, (400, 300)) == []


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 1000), st.integers(1, 18), st.integers(1, 18), st.floats(0, 1, width=32))
def test_objects_are_scipys_connected_regions(seed, width, height, threshold):
    probability = np.random.default_rng(seed).random((height, width), np.float32)
    numbers, count = ndimage.label(probability > threshold, np.ones((3, 3)))
    objects = find_objects(probability, threshold, (width, height))
    areas = [round(found.area * probability.size) for found in objects]
    assert areas == sorted(np.bincount(numbers.ravel())[1:], reverse=True)
    means = [probability[numbers == number + 1].mean() for number in range(count)]
    assert sorted(found.score for found in objects) == pytest.approx(sorted(means), abs=1e-5)


def test_a_cut_out_keeps_the_object_and_nothing_of_the_rest():
    image = painted(disc())
    rgba = cut_out(image, disc().astype(np.float32), 0.5)
    assert np.array_equal(rgba[disc(), :3], image[disc()])
    assert (rgba[disc(), 3] == 255).all()
    assert not rgba[~disc()].any()
    assert cut_out(image, np.ones((3, 4), np.float32), 0.5)[..., 3].all()


def test_a_small_sure_match_outranks_a_large_doubtful_one_and_a_speck():
    sure, doubtful, speck = 0.99 * disc(radius=15), 0.6 * disc(radius=70), 1.0 * disc(radius=2)
    assert match_score(sure) > match_score(doubtful) > match_score(speck) > match_score(0 * speck) == 0
