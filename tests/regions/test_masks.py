import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from attention_viewer import AttentionViewerError, RegionClassifier
from attention_viewer.regions import find_objects, match_score
from attention_viewer.regions.masks import Mask, StoredMask, StoredMasks, united
from attention_viewer.regions.prompts import boxed, corrected, points_for
from attention_viewer.regions.sets import Probabilities, TaughtSet, regions_on
from attention_viewer.regions.tidying import largest_part, without_holes, without_specks
from attention_viewer.regions.tidying import painted as brushed
from attention_viewer.sources import Frame, FrameRef
from tests.regions.pictures import IMPORTANT, SACCADE, SIZE, disc, iou, painted

PIXELS = arrays(bool, (9, 19))
quick = settings(derandomize=True, deadline=None, max_examples=60)


@quick
@given(PIXELS, PIXELS)
def test_packed_masks_agree_with_plain_arrays(first, second):
    one, other = Mask.of(first), Mask.of(second)
    assert np.array_equal(one.pixels(), first) and one.area == first.sum() and one.is_sound
    assert np.array_equal(one.pixels((3, 2, 11, 7)), first[2:7, 3:11])
    assert united([one, other], one.size) == Mask.of(first | second)
    assert one.without([other]) == Mask.of(first & ~second)
    assert one.shared(other) == (first & second).sum()


@quick
@given(PIXELS)
def test_tidying_agrees_with_scipy(pixels):
    assert np.array_equal(without_holes(Mask.of(pixels)).pixels(), ndimage.binary_fill_holes(pixels))
    numbers, _ = ndimage.label(pixels, np.ones((3, 3)))
    assert largest_part(Mask.of(pixels)).area == max(np.bincount(numbers.ravel())[1:], default=0)


def test_specks_go_and_a_second_object_stays():
    both = disc() | disc((150, 100), 12)
    assert np.array_equal(without_specks(Mask.of(both | disc((120, 20), 3))).pixels(), both)


@pytest.mark.parametrize("path", [[(100, 70)], [(-50, 70), (100, 70), (500, 70)]])
def test_the_brush_adds_and_takes_away(path):
    added = brushed(Mask(SIZE), np.array(path, float), 6, adds=True)
    assert added.pixels()[70, 100] and added.pixels()[75, 100] and not added.pixels()[78, 100]
    assert not brushed(added, np.array(path, float), 6, adds=False)


def test_a_large_mask_is_stored_small():
    assert len(Mask.of(disc((900, 500), 400, (1920, 1080))).packed) < 3000


def test_a_mask_cannot_unpack_to_more_than_its_box():
    assert Mask(SIZE, (0, 0, 8, 1), 8, zlib.compress(b"\xff" * 10**7)).pixels().sum() == 8
    with pytest.raises(ValueError, match="does not fit"):
        Mask(SIZE, (0, 0, 8, 10**6), 8, b"")


def test_parts_that_all_but_touch_are_one_object():
    halves = disc((100, 70), 50)
    halves[:, 99:101] = False
    assert len(find_objects((halves | disc((185, 15), 10)).astype(np.float32), 0.5, SIZE)) == 2


def test_a_box_finds_its_object_and_gives_points_that_teach_it():
    image = painted(disc() | disc((150, 100), 20))
    found = boxed(image, (24, 34, 96, 106))
    assert iou(found.pixels(), disc()) > 0.9
    points, important = points_for(image, found)
    assert np.array_equal(found.holds(points), important)
    assert (
        iou(RegionClassifier().fit([(image, points[important], points[~important])]).mask(image), disc())
        > 0.8
    )


def test_a_slip_of_the_mouse_is_no_box():
    with pytest.raises(AttentionViewerError, match="too small"):
        boxed(painted(disc()), (60, 70, 62, 90))


def test_a_click_adds_or_takes_away_the_part_under_it():
    image, hat = painted(disc()), disc((60, 32), 14) & ~disc()
    image[hat] = (40, 60, 220)
    whole = corrected(image, Mask.of(disc()), np.array([60.0, 28]), adds=True)
    assert iou(whole.pixels(), disc() | hat) > 0.95
    assert iou(corrected(image, whole, np.array([60.0, 28]), adds=False).pixels(), disc()) > 0.95


def test_nothing_is_found_where_the_object_is_not():
    classifier = RegionClassifier().fit([(painted(disc()), IMPORTANT, SACCADE)])
    stripes = (
        np.repeat(np.arange(SIZE[0]) // 6 % 2 * 200, 3).reshape(1, -1, 3).repeat(SIZE[1], 0).astype(np.uint8)
    )
    for image in (painted(disc() & False), stripes):
        assert not classifier.mask(image).any() and match_score(classifier.probability_map(image)) < 0.5
    assert match_score(classifier.probability_map(painted(disc((150, 100), 14)))) > 0.7


def test_a_pixel_belongs_to_one_set_and_a_stored_mask_comes_first(trained):
    frame = Frame(0, 0, painted(disc() | disc((150, 100), 25)), ref=FrameRef("here", 0, "", "here"))
    masks = StoredMasks((StoredMask("id", 1, 0, Mask.of(disc())),))
    sets = [TaughtSet("a", trained), TaughtSet("b", trained), TaughtSet("c", trained, masks, {"here": "id"})]
    first, second, stored = (each.mask.pixels() for each in regions_on(frame, sets, Probabilities()))
    assert np.array_equal(stored, disc()) and not second.any() and iou(first, disc((150, 100), 25)) > 0.6
