from dataclasses import replace

import numpy as np
import pytest

from attention_viewer import AttentionViewerError, Cancelled
from attention_viewer.regions import ClassifierOptions, Trainer
from attention_viewer.regions.masks import Mask
from tests.regions.pictures import IMPORTANT, disc, iou, labelled, painted

IMAGE = painted(disc())
HISTOGRAM = ClassifierOptions("histogram")


def test_deleted_points_leave_no_trace_and_fit_gives_the_same(trained):
    trainer = Trainer(trained.options)
    trainer.train([labelled(IMAGE, [*IMPORTANT, (180, 20)]), labelled(IMAGE[::-1], key=1)])
    training = trainer.train([labelled(IMAGE), labelled(IMAGE[::-1], [], [], key=1)])
    assert training.classifier.to_bytes() == trained.to_bytes()
    assert np.array_equal(trainer.probability_map(trained, 0, IMAGE), trained.probability_map(IMAGE))
    assert training.losses[-1] < training.losses[0] / 2


def test_the_seed_matters():
    first, second = (Trainer(HISTOGRAM, seed).train([labelled(IMAGE)]) for seed in (1, 2))
    assert not np.array_equal(first.classifier.predict(IMAGE), second.classifier.predict(IMAGE))


def test_a_classifier_with_other_options_gets_its_own_features(trained):
    trainer = Trainer(ClassifierOptions("histogram", bins=4))
    assert np.array_equal(trainer.probability_map(trained, 0, IMAGE), trained.probability_map(IMAGE))


def test_only_an_edited_frame_that_left_the_cache_is_loaded_again(monkeypatch):
    monkeypatch.setattr("attention_viewer.regions.trainer.CACHE_BYTES", 3 * IMAGE.nbytes)
    trainer, loads = Trainer(HISTOGRAM), []
    frames = [labelled(IMAGE, key=key, loads=loads) for key in range(10)]
    trainer.train(frames)
    for count in (2, 1):
        frames[0] = labelled(IMAGE, IMPORTANT[:count], key=0, loads=loads)
        trainer.train(frames)
    assert loads == [*range(10), 0]


GRASS = [(x, y) for x in range(110, 200, 24) for y in range(10, 150, 40)]


def test_only_a_plainly_misplaced_point_is_disputed(trained):
    frames = [labelled(IMAGE, [*IMPORTANT, (60, 50), (170, 70)], GRASS), labelled(IMAGE[::-1], [], [], key=1)]
    flags = Trainer(trained.options).disputed(frames)
    assert list(flags[0][:5]) == [False] * 4 + [True] and flags[0].sum() <= 2 and len(flags[1]) == 0


def test_a_wrong_stroke_does_not_vouch_for_itself():
    wrong = [(150 + 3 * n, 70) for n in range(6)]
    strokes = [0, 1, 2, *[3] * 6, *range(4, 4 + len(GRASS))]
    flags = Trainer(HISTOGRAM).disputed([labelled(IMAGE, IMPORTANT + wrong, GRASS, strokes=strokes)])[0]
    assert flags[3:9].all() and not flags[:3].any()


def test_the_missing_kind_is_named():
    with pytest.raises(AttentionViewerError, match="no saccade point"):
        Trainer(HISTOGRAM).train([labelled(IMAGE, saccade=[])])


def test_training_can_be_cancelled_and_resumed():
    def cancel_late(share):
        if share > 0.7:
            raise Cancelled

    trainer, shares = Trainer(HISTOGRAM), []
    with pytest.raises(Cancelled):
        trainer.train([labelled(IMAGE)], cancel_late)
    trainer.train([labelled(IMAGE)], shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_there_is_no_estimate_until_the_points_can_give_one():
    trainer = Trainer(ClassifierOptions())
    few, enough = labelled(IMAGE, IMPORTANT[:1]), labelled(IMAGE)
    assert trainer.quality(trainer.train([few]).classifier, few) is None
    classifier = trainer.train([enough]).classifier
    assert trainer.quality(classifier, enough) == pytest.approx(iou(classifier.mask(IMAGE), disc()), abs=0.08)


def test_an_accepted_mask_teaches_by_itself(trained):
    frame = replace(labelled(IMAGE, [], []), accepted=Mask.of(disc()))
    moved = disc((140, 80), 35)
    assert iou(Trainer(trained.options).train([frame]).classifier.mask(painted(moved)), moved) > 0.85


def test_later_pictures_leave_an_earlier_mask_as_it_was():
    blue = painted(disc((140, 80)), (40, 60, 220))
    frames = [labelled(IMAGE), labelled(blue, [(140, 80)], [(20, 20)], key=1)]
    one, both = (Trainer(ClassifierOptions()).train(frames[:count]).classifier for count in (1, 2))
    assert np.array_equal(one.predict(IMAGE), both.predict(IMAGE))
    assert iou(both.mask(blue), disc((140, 80))) > 0.85
