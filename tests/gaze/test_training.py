import numpy as np
from pytest import approx

from attention_viewer.gaze import import_study, split_subjects, training_points
from tests.gaze.samples import table, write, write_photo, write_video


def stimulus(media, header, rows):
    return import_study(write(media.parent, table(header, rows)), [media]).stimuli[0]


def test_saccade_points_lie_between_fixations_and_clear_of_the_chosen_viewers(tmp_path):
    rows = [["a", 20, 50, 200], ["a", 180, 50, 200], ["b", 103, 50, 200]]
    still = stimulus(write_photo(tmp_path / "a.png"), "subject,x,y,duration_ms", rows)
    ((frame, important, saccade),) = training_points(still)
    assert (frame, important[:, 0].tolist(), saccade[:, 0].tolist()) == (0, [20, 180, 103], [60, 140])
    assert training_points(still, ["a"])[0].saccade[:, 0].tolist() == [60, 100, 140]
    assert training_points(still, ["nobody"]) == []


def test_recorded_saccades_are_used_where_there_are_any(tmp_path):
    path = [(20, 50, "fixation")] * 2 + [(90, 10, "saccade")] + [(180, 50, "fixation")] * 2
    rows = [[i / 100, *row] for i, row in enumerate(path)]
    still = stimulus(write_photo(tmp_path / "a.png"), "time,x,y,kind", rows)
    assert training_points(still)[0].saccade.tolist() == [[90, 10]]


def test_a_long_pause_is_no_saccade(tmp_path):
    still = stimulus(
        write_photo(tmp_path / "a.png"), "time_s,duration_s,x,y", [[0, 0.2, 20, 50], [0.6, 0.2, 180, 50]]
    )
    assert len(training_points(still)[0].saccade) == 0


def test_a_video_gives_spread_frames_with_the_points_of_their_moment(tmp_path):
    rows = [[frame, 5 + 50 * (frame // 10 % 2), 20] for frame in range(40)]
    points = training_points(
        stimulus(write_video(tmp_path / "a.mp4", range(60)), "frame,x,y", rows), max_frames=4
    )
    assert [each.frame for each in points] == [5, 15, 25, 35]
    assert np.concatenate([each.important[:, 0] for each in points]) == approx([5, 55, 5, 55])
    assert all(((each.saccade[:, 0] > 10) & (each.saccade[:, 0] < 50)).all() for each in points)
    assert sum(len(each.saccade) for each in points) > 0


def test_the_split_is_fixed_and_leaves_someone_on_each_side():
    names = [f"s{number}" for number in range(15)]
    taught, held_out = split_subjects(names)
    assert (len(taught), len(held_out), sorted(taught + held_out)) == (10, 5, sorted(names))
    assert split_subjects(reversed(names)) == (taught, held_out) != split_subjects(names, seed=1)
    assert [len(side) for side in split_subjects("ab", 0.99)] == [1, 1]
    assert split_subjects("a") == (["a"], [])
