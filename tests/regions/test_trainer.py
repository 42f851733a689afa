import numpy as np
import pytest

from attention_viewer import AttentionViewerError, Cancelled
from attention_viewer.regions import ClassifierOptions, Trainer
from tests.regions.pictures import IMPORTANT, SACCADE, disc, labelled, painted

IMAGE = painted(disc())
HISTOGRAM = ClassifierOptions("histogram")


def test_deleted_points_leave_no_trace_and_fit_gives_the_same(trained):
    trainer = Trainer(trained.options)
    trainer.train([labelled(IMAGE, [*IMPORTANT, (180, 20)]), labelled(IMAGE[::-1], key=1)])
    training = trainer.train([labelled(IMAGE), labelled(IMAGE[::-1], [], [], key=1)])
    assert training.classifier.to_bytes() == trained.to_bytes()
    assert np.array_equal(trainer.probability_map(trained, 0, IMAGE), trained.probability_map(IMAGE))
    assert [len(flags) for flags in training.disagreeing] == [7, 0]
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


def test_it_shows_the_point_that_it_disagrees_with(trained):
    grass = [(x, y) for x in range(110, 200, 12) for y in range(10, 150, 20)]
    training = Trainer(trained.options).train([labelled(IMAGE, IMPORTANT * 3, [(60, 70), *grass])])
    assert list(np.flatnonzero(training.disagreeing[0])) == [9]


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


def test_an_easy_task_scores_fully(trained):
    assert Trainer(trained.options).held_out_accuracy([labelled(IMAGE)]) == 1


def test_whole_frames_are_held_out():
    """Each frame contradicts the other, so either one alone gets all of the other wrong."""
    frames = [labelled(IMAGE), labelled(IMAGE, SACCADE, IMPORTANT, key=1)]
    assert Trainer(HISTOGRAM).held_out_accuracy(frames) == 0


def test_whole_strokes_are_held_out():
    """Each kind has one stroke on red and one on grass. Held out by points, half would be right."""
    important, saccade = [(60, 70)] * 4 + [(150, 30)] * 4, [(50, 60)] * 4 + [(170, 120)] * 4
    frame = labelled(IMAGE, important, saccade, strokes=np.repeat(range(4), 4))
    assert Trainer(HISTOGRAM).held_out_accuracy([frame]) == 0


def test_accuracy_is_balanced_and_leaves_out_suggested_points():
    grass = [(x, y) for x in range(110, 200, 12) for y in range(10, 150, 20)]
    important, trainer = [*IMPORTANT, (60, 50)], Trainer(HISTOGRAM)
    scored = np.ones(len(important) + len(grass) + 1, bool)
    frames = [labelled(IMAGE, important, [*grass, (55, 75)], scored=scored)]
    assert trainer.held_out_accuracy(frames) == pytest.approx(1 - 0.5 / (len(grass) + 1))
    frames[0].scored[-1] = False
    assert trainer.held_out_accuracy(frames) == 1


@pytest.mark.parametrize(
    "frames",
    [
        [],
        [labelled(IMAGE, IMPORTANT[:1])],
        [labelled(IMAGE, saccade=[])],
        [labelled(IMAGE, strokes=[0, 0, 0, 1, 1, 2, 2])],
        [labelled(IMAGE, scored=[False] * 7)],
    ],
)
def test_there_is_no_accuracy_without_enough_to_hold_out(frames):
    assert Trainer(HISTOGRAM).held_out_accuracy(frames) is None
