import numpy as np
import pytest

from attention_viewer import AttentionViewerError, propagate
from tests.regions.pictures import iou
from tests.tracking.shots import OTHER_GROUND, ball, picture


def test_it_follows_one_individual_past_its_twin():
    xs = range(40, 200, 8)
    masks = list(propagate((picture((240 - x, 118), (x, 72)) for x in xs), ball(40, 72)))
    assert np.array_equal(masks[0], ball(40, 72)) and masks[0].dtype == bool
    assert min(iou(mask, ball(x, 72)) for mask, x in zip(masks, xs, strict=True)) > 0.85


def test_a_twin_that_touches_it_and_goes_is_not_kept():
    twin = [200, 180, 160, 140, 120, 112, 112, 112, 120, 130, 140, 150, 160, 170]
    masks = list(propagate([picture((x, 84), (80, 80)) for x in twin], ball(80)))
    assert iou(masks[-1], ball(80)) > 0.85


def test_it_takes_in_the_rest_of_an_object_that_was_half_hidden_at_first():
    images = [picture((100, 80)) for _ in range(16)]
    for edge, image in zip(range(98, 130, 2), images, strict=True):
        image[:, edge:160] = OTHER_GROUND[:, edge:160]
    *_, last = propagate(images, ball(100) & (np.arange(240) < 98))
    assert iou(last, ball(100)) > 0.85


def test_it_survives_brief_hiding():
    xs, images = range(30, 215, 7), []
    for x in xs:
        images.append(picture((x, 80)))
        images[-1][:, 95:150] = OTHER_GROUND[:, 95:150]
    masks = dict(zip(xs, propagate(images, ball(30)), strict=True))
    assert not masks[121].any() and iou(masks[212], ball(212)) > 0.85


def test_it_stops_at_a_cut():
    images = [picture((100, 80))] * 3 + [picture((100, 80), ground=OTHER_GROUND[::-1] // 2 + 120)] * 3
    assert [mask.any() for mask in propagate(images, ball(100))] == [True] * 3 + [False] * 3


def test_it_stops_when_the_object_leaves_and_does_not_take_the_next_one():
    xs = [*range(180, 280, 10), *range(270, 190, -10)]
    masks = list(propagate([picture((x, 80)) for x in xs], ball(180)))
    assert iou(masks[4], ball(220)) > 0.85 and not np.any(masks[9:])


def test_no_images_or_no_object_give_nothing():
    assert list(propagate([], ball(100))) == []
    assert not np.any(list(propagate([picture()] * 2, ball(-100))))


@pytest.mark.parametrize("mask", [ball(100) | True, np.pad(np.ones((1, 1), bool), ((0, 159), (0, 239)))])
def test_the_whole_picture_or_one_pixel_does_no_harm(mask):
    assert [each.shape for each in propagate([picture((100, 80))] * 4, mask)] == [mask.shape] * 4


@pytest.mark.parametrize(
    ("images", "mask", "message"),
    [
        (picture(), ball(100), "sequence of images"),
        ([picture()], ball(100)[None], "bool array"),
        ([picture(), picture()[:100]], ball(100), "Image 1 is 240×100, but the mask is 240×160"),
    ],
)
def test_a_mistake_is_named(images, mask, message):
    with pytest.raises(AttentionViewerError, match=message):
        list(propagate(images, mask))
