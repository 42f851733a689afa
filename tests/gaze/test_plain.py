import subprocess
import sys

import msgspec
import numpy as np
import pytest
from pytest import approx

from attention_viewer import AttentionViewerError, read_gaze
from attention_viewer.files import as_cell
from attention_viewer.gaze import ChoiceNeeded, GazeOptions, fixations, preview_gaze
from tests.gaze.samples import PLAIN, table, write, write_video


def read(folder, header, rows, size=None, **choices):
    return read_gaze(write(folder, table(header, rows)), size, **choices)


@pytest.mark.parametrize(
    ("name", "step", "start"),
    [("time", 0.004, 0), ("Time", 4, 0), ("t", 4000, 0), ("timestamp", 4, 1.7e12), ("Time [ms]", 4, 0)],
)
def test_the_time_unit_comes_from_the_name_or_the_rate(tmp_path, name, step, start):
    gaze = read(tmp_path, f"{name},Gaze X,Gaze Y", [[start + i * step, 10, 20] for i in range(50)])
    assert gaze["time"].to_numpy() == approx(np.arange(50) * 0.004)


def test_steps_of_one_are_milliseconds_in_a_long_trial_and_seconds_in_a_short_list(tmp_path):
    assert read(tmp_path, "time,x,y", [[i, 10, 20] for i in range(500)])["time"][-1] == 0.499
    assert read(tmp_path, "time,x,y", [[i, 10, 20] for i in range(3)])["time"][-1] == 2


def test_trials_on_one_running_clock_each_count_from_their_start(tmp_path):
    rows = [["a", 3.0, 5, 5], ["a", 3.1, 5, 5], ["b", 7.0, None, None], ["b", 7.1, 5, 5]]
    assert read(tmp_path, "stimulus,time,x,y", rows)["time"].to_list() == approx([0, 0.1, 0.1])
    assert read(tmp_path, "stimulus,time,x,y", rows, time_zero="file")["time"].to_list() == [3, 3.1, 7.1]


def test_time_that_starts_again_is_another_viewing_but_shuffled_rows_are_not(tmp_path):
    rows = [[i / 50, 10 + i, 20] for i in range(30)]
    assert read(tmp_path, "time,x,y", rows * 2)["trial"].to_list() == [0] * 30 + [1] * 30
    shuffled = np.random.default_rng(0).permutation(rows).tolist()
    assert read(tmp_path, "time,x,y", shuffled)["x"].to_list() == list(range(10, 40))


def test_frames_take_a_rate_or_the_times_of_the_video_beside_them(tmp_path):
    path = write(tmp_path, "subject,frame,x,y\ns,0,5,5\ns,2,6,6\ns,2,7,7\n", "clip.gaze.csv")
    with pytest.raises(ChoiceNeeded, match="frame rate"):
        read_gaze(path)
    assert read_gaze(path, fps=25)["time"].to_list() == approx([0, 0.08, 0.1])
    write_video(tmp_path / "clip.mp4", stamps=[0, 1, 5, 7, 8])
    assert read_gaze(path).select("stimulus", "time").rows() == [("clip", approx(t)) for t in (0, 0.5, 0.6)]


def test_held_positions_are_fixations_even_with_no_gap_between(tmp_path):
    rows = [[frame, 10 if frame < 5 else 12, 20] for frame in [*range(9), *range(11, 15)]]
    looks = fixations(read(tmp_path, "frame,x,y", rows, fps=25))
    assert looks.select("start", "duration").to_numpy().ravel() == approx([0, 0.2, 0.2, 0.16, 0.44, 0.16])


def test_a_fixation_list_is_laid_end_to_end_in_its_order(tmp_path):
    rows = [["a.jpg", "s", 1, 30, 40, 100], ["a.jpg", "s", 0, 10, 20, 250], ["a.jpg", "t", 0, 50, 60, 300]]
    looks = fixations(read(tmp_path, "image,subject,order,x,y,duration_ms", rows))
    assert looks.select("start", "duration", "x").to_numpy().ravel() == approx(
        [0, 0.25, 10, 0.25, 0.1, 30, 0, 0.3, 50]
    )


def test_a_fixation_list_in_unnamed_milliseconds(tmp_path):
    gaze = read(tmp_path, "start,duration,x,y", [[0, 480, 10, 20], [520, 600, 30, 40], [1150, 90, 5, 6]])
    assert gaze["time"].to_list() == approx([0, 0.52, 1.15])


def test_exported_scanpaths_read_back(tmp_path):
    kinds = ["fixation"] * 4 + ["saccade"] + ["fixation"] * 3
    rows = [
        [as_cell(subject), as_cell("=a.png"), i / 30, i, 100.5 + i, 50, kind, "note"]
        for i, kind in enumerate(kinds)
        for subject in ("-1", "viewer 2")
    ]
    gaze = read(tmp_path, "subject,stimulus,time,frame,x,y,kind,remark", rows)
    expected = [
        (subject, "=a.png", i / 30, 100.5 + i, 50, kind)
        for subject in ("-1", "viewer 2")
        for i, kind in enumerate(kinds)
    ]
    assert [row[:6] for row in gaze.rows()] == expected


def test_invalid_samples_are_dropped(tmp_path):
    cells = [(5, 5, 1), ("NaN", 5, 1), (0, 0, 1), (0, 0, 1), (-32768, -32768, 1), (6, 6, 0.1), (7, 7, 0.9)]
    gaze = read(tmp_path, "time,x,y,confidence", [[i / 50, *row] for i, row in enumerate(cells)])
    assert gaze["x"].to_list() == [5, 7]


@pytest.mark.parametrize("code", [0, -1, -999])
def test_lone_codes_for_a_lost_eye_are_dropped(tmp_path, code):
    rows = [[i / 60, 0.5, 0.4] if i % 3 else [i / 60, code, code] for i in range(30)]
    assert read(tmp_path, "time,x,y", rows, (100, 100))["x"].to_list() == [50] * 20


def test_a_column_of_other_labels_is_not_taken_for_eye_movements(tmp_path):
    rows = [[i / 60, 50, 40, "fixation cross" if i < 5 else "photo"] for i in range(30)]
    assert set(read(tmp_path, "time,x,y,label", rows)["kind"]) == {"fixation"}


def test_normalised_and_centred_coordinates(tmp_path):
    assert read(tmp_path, "time,x,y", [[0, 0.25, 0.1]], (200, 100), flip_y=True).row(0)[3:5] == (50, 90)
    with pytest.raises(ChoiceNeeded, match="normalised"):
        read(tmp_path, "time,x,y", [[0, 0.25, 0.1]])
    rows = [[i / 50, -20, 10 - i] for i in range(30)]
    with pytest.raises(ChoiceNeeded, match="centred"):
        read(tmp_path, "time,x,y", rows)
    assert read(tmp_path, "time,x,y", rows, (200, 100), coordinates="centred", flip_y=True).row(0)[3:5] == (
        80,
        40,
    )


def test_a_time_shift_drops_what_falls_before_the_onset(tmp_path):
    assert read_gaze(write(tmp_path, PLAIN), time_shift=-0.09).row(0)[2:4] == approx((0.01, 15))


def test_a_file_without_a_header_is_previewed_and_read_by_position(tmp_path):
    path = write(tmp_path, "0,640.5,380,1\n4,641,381,1\n900,NaN,NaN,2\n904,642,382,2\n")
    preview = preview_gaze(path)
    assert (preview.columns, preview.rows[0]) == (["1", "2", "3", "4"], ["0", "640.5", "380", "1"])
    assert "no header" in preview.needs["columns"]
    options = GazeOptions(columns={"time": 0, "x": 1, "y": "3", "trial": 3})
    preview = preview_gaze(path, options)
    assert (preview.needs, preview.stimuli) == ({}, ["trial 1", "trial 2"])
    assert preview.gaze["time"].to_list() == [0, 0.004, 0.004]


def test_unusual_columns_can_be_named_under_a_title(tmp_path):
    path = write(tmp_path, "Lab 3;day 2;notes\nZeit;links;oben\n0;10,5;20\n")
    assert read_gaze(path, columns={"time": "zeit", "x": "links", "y": "oben"})["x"][0] == 10.5


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"fsp": 3}, "fsp"),
        ({"fps": float("nan")}, "fps"),
        ({"size": (0, 5)}, "size"),
        ({"subjects": ["p9"]}, "no 'p9'.*p1"),
        ({"columns": {"x": "left"}}, "no column 'left'"),
        ({"time_shift": -9}, "no valid gaze"),
        ({"time_unit": "ms"}, "unit"),
    ],
)
def test_bad_choices_are_named(tmp_path, choices, message):
    with pytest.raises(AttentionViewerError, match=message):
        read_gaze(write(tmp_path, PLAIN), **choices)


def test_options_survive_json():
    options = GazeOptions().replace(
        columns={"x": 1, "y": "b"}, placement=[1, 2, 3, 4], screen=np.array([8, 6])
    )
    assert msgspec.json.decode(msgspec.json.encode(options), type=GazeOptions) == options


def test_imports_stay_light():
    code = (
        "import sys; from attention_viewer.gaze import GazeOptions; assert 'polars' not in sys.modules;"
        "from attention_viewer.gaze import *; assert not {'numba', 'scipy', 'PySide6'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("durations", ["", ",duration_ms"])
def test_fixations_with_only_an_order_are_laid_end_to_end(tmp_path, durations):
    rows = [f"a.jpg,s1,{order},{x},50" + "," * bool(durations) for order, x in ((1, 20), (0, 10), (2, 30))]
    (tmp_path / "fixations.csv").write_text("\n".join([f"image,subject,order,x,y{durations}", *rows]))
    gaze = read_gaze(tmp_path / "fixations.csv")
    assert gaze.select("time", "x", "kind").rows() == [(0.25 * n, 10 * n + 10, "fixation") for n in range(3)]
