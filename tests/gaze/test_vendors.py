import pytest
from pytest import approx

from attention_viewer import AttentionViewerError, read_gaze
from attention_viewer.gaze import ChoiceNeeded, fixations, preview_gaze
from tests.gaze import samples
from tests.gaze.samples import NOON, table, write


@pytest.mark.parametrize("name", samples.EVERY_FORMAT)
def test_the_format_is_recognised(tmp_path, name):
    assert preview_gaze(write(tmp_path, samples.EVERY_FORMAT[name])).format == name


@pytest.mark.parametrize(
    ("time", "per_ms"),
    [("Recording timestamp", 1), ("Recording timestamp", 1000), ("Recording timestamp [μs]", 1000)],
)
def test_tobii_gaze_is_in_the_media_and_counts_from_each_onset(tmp_path, time, per_ms):
    gaze = read_gaze(write(tmp_path, samples.tobii(time, per_ms)))
    assert gaze["time"].to_list() == approx([0.004, 0.014, 0.024, 0.044] * 2)
    assert gaze.select("x", "y").rows()[:4] == [(100, 100), (102, 100), (200, 50), (300, 20)]
    assert gaze["kind"].to_list() == ["fixation", "fixation", "saccade", "unknown"] * 2
    assert gaze.select("subject", "stimulus", "trial").unique().sort("trial").rows() == [
        ("P1", "beach", 0),
        ("P1", "beach", 1),
    ]


def test_tobii_gaze_is_scaled_to_the_size_given(tmp_path):
    assert read_gaze(write(tmp_path, samples.tobii()), (40, 20)).row(0)[3:5] == (10, 10)


def test_tobii_events_alone_name_the_stimuli(tmp_path):
    rows = [[0, None, None, 1, 1], [100, "VideoStimulusStart", "film", None, None], [110, None, None, 5, 6]]
    rows += [[120, "VideoStimulusEnd", "film", None, None], [130, None, None, 7, 8]]
    text = table("Recording timestamp,Event,Event value,Gaze point X,Gaze point Y", rows, "\t")
    assert read_gaze(write(tmp_path, text)).select("stimulus", "time", "x").rows() == [
        ("film", approx(0.01), 5)
    ]


def test_tobii_placement_is_recovered_from_normalised_gaze(tmp_path):
    header = "Recording timestamp,Gaze point X,Gaze point Y,Gaze point X (MCSnorm),Gaze point Y (MCSnorm)"
    rows = [[0, 300, 150, 0.25, 0.25], [10, 500, 350, 0.5, 0.75], [20, 20, 50, None, None]]
    gaze = read_gaze(write(tmp_path, table(header, rows)), (80, 40))
    assert gaze.select("x", "y").to_numpy().ravel() == approx([20, 10, 40, 30, -8, 0])


def test_tobii_raw_filter_is_no_labelling(tmp_path):
    header = "Recording timestamp,Gaze point X,Gaze point Y,Eye movement type,Eye movement type index"
    rows = [[10 * i, 100 + 200 * min(max(i - 20, 0), 3), 100, "Fixation", i] for i in range(45)]
    assert fixations(read_gaze(write(tmp_path, table(header, rows))))["x"].to_list() == [100, 700]


def test_tobii_gaze_needs_one_valid_eye(tmp_path):
    header = "Recording timestamp,Gaze point X,Gaze point Y,Validity left,Validity right"
    rows = [[0, 1, 1, "Invalid", "Valid"], [10, 2, 2, "Invalid", "Invalid"]]
    assert read_gaze(write(tmp_path, table(header, rows)))["x"].to_list() == [1]


def test_tobii_glasses_keep_the_scene_videos_clock(tmp_path):
    header = "Recording timestamp,Gaze point X,Gaze point Y,Gaze point 3D X"
    gaze = read_gaze(write(tmp_path, table(header, [[2_000_000 + 10_000 * i, 9, 8, 1] for i in range(3)])))
    assert gaze["time"].to_list() == approx([2, 2.01, 2.02])


def test_fixation_report_splits_trials_where_time_restarts(tmp_path):
    path = write(tmp_path, samples.FIXATION_REPORT, "report.xls")
    assert fixations(read_gaze(path)).drop("trial").rows() == [
        ("a", "trial 1", 0.02, approx(0.2), 100.5, 50),
        ("a", "trial 1", 0.25, approx(0.3), 200, 60),
        ("a", "trial 2", 0.15, approx(0.1), 300, 70),
        ("b", "trial 1", 0.03, approx(0.4), 400, 80),
    ]
    assert read_gaze(path, columns={"stimulus": "Target"})["stimulus"].to_list() == [
        "cat",
        "cat",
        "dog",
        "dog",
    ]


def test_fixation_report_counts_from_the_interest_period(tmp_path):
    header = (
        "TRIAL_START_TIME,IP_START_TIME,CURRENT_FIX_START,CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y"
    )
    gaze = read_gaze(
        write(tmp_path, table(header, [[9000, 9500, 400, 300, 1, 2], [9000, 9500, 750, 100, 3, 4]]))
    )
    assert gaze.select("time", "duration").to_numpy().ravel() == approx([0, 0.2, 0.25, 0.1])


def test_fixation_report_without_start_times_sums_durations(tmp_path):
    header = "CURRENT_FIX_DURATION,PREVIOUS_SAC_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y"
    gaze = read_gaze(write(tmp_path, table(header, [[200, ".", 1, 2], [100, 30, 3, 4]])))
    assert gaze["time"].to_list() == approx([0, 0.23])


def test_sample_report_does_not_call_a_blink_a_saccade(tmp_path):
    gaze = read_gaze(write(tmp_path, samples.SAMPLE_REPORT))
    assert gaze["kind"].to_list() == ["fixation"] * 2 + ["saccade", "fixation"] + ["unknown"] * 2 + [
        "fixation"
    ]
    assert gaze.row(1)[:5] == ("a", "cat.jpg", approx(0.002), 11, 20)


def test_pupil_core_is_flipped_filtered_and_timed_from_frame_zero(tmp_path):
    path = write(tmp_path, samples.PUPIL_CORE)
    gaze = read_gaze(path, (1280, 720))
    assert len(gaze) == 79
    assert gaze.row(0)[2:5] == approx((1.985, 320, 180), abs=1e-3)
    assert len(read_gaze(path, (1280, 720), min_confidence=0)) == 80
    with pytest.raises(ChoiceNeeded, match="size"):
        read_gaze(path)


def test_pupil_core_uses_the_rest_of_its_export(tmp_path):
    write(tmp_path, "# timestamps [seconds],pts\n502.0,0\n502.04,1\n", "world_timestamps.csv")
    listed = "id,start_timestamp,duration,norm_pos_x,norm_pos_y\n1,502.1,200,0.25,0.75\n"
    write(tmp_path, listed, "fixations.csv")
    for name in (write(tmp_path, samples.PUPIL_CORE, "gaze_positions.csv"), tmp_path / "fixations.csv"):
        looks = fixations(read_gaze(name, (100, 100)))
        assert looks.select("start", "duration", "x", "y").rows() == [approx((0.1, 0.2, 25, 25), abs=0.03)]


def test_pupil_core_surfaces_keep_gaze_on_the_surface(tmp_path):
    header = "world_timestamp,world_index,gaze_timestamp,x_norm,y_norm,on_surf,confidence"
    rows = [[7, 0, 7, 0.1, 0.2, True, 1], [7, 0, 7.01, 1.5, 0.2, False, 1]]
    gaze = read_gaze(write(tmp_path, table(header, rows), "gaze_positions_on_surface_Poster.csv"), (100, 100))
    assert gaze.select("stimulus", "time", "x", "y").rows() == [("Poster", 0, 10, 80)]


def test_pupil_positions_are_not_gaze(tmp_path):
    with pytest.raises(AttentionViewerError, match=r"gaze_positions\.csv"):
        read_gaze(write(tmp_path, "pupil_timestamp,norm_pos_x,norm_pos_y\n1,0.5,0.5\n"), (10, 10))


def test_pupil_cloud_drops_blinks_and_counts_from_the_scene_video(tmp_path):
    frames = table(
        "section id,recording id,timestamp [ns]", [["s", "r0", 5], ["s", "r1", NOON - 500_000_000]]
    )
    write(tmp_path, frames, "world_timestamps.csv")
    gaze = read_gaze(write(tmp_path, samples.PUPIL_CLOUD, "gaze.csv"))
    assert gaze["x"].to_list() == [600, 601, 602, 603, 604, 607, 608]
    assert gaze["time"][0] == approx(0.5)
    assert "".join(kind[0] for kind in gaze["kind"]) == "ffsfuuf"


def test_pupil_cloud_surfaces_count_from_the_top_left_and_from_each_section(tmp_path):
    header = (
        "section id,recording id,timestamp [ns],gaze detected on surface,"
        "gaze position on surface x [normalized],gaze position on surface y [normalized]"
    )
    rows = [["s1", "r1", NOON, "false", 2, 2], ["s1", "r1", NOON + 10**7, "true", 0.1, 0.2]]
    rows += [["s2", "r2", NOON + 10**12, "TRUE", 0.3, 0.4]]
    gaze = read_gaze(write(tmp_path, table(header, rows)), (100, 100))
    assert gaze.select("subject", "time", "y").rows() == [("r1", approx(0.01, abs=1e-6), 20), ("r2", 0, 40)]
    assert gaze["stimulus"].n_unique() == 1


def test_times_that_a_spreadsheet_rounded_are_refused(tmp_path):
    text = table("recording id,timestamp [ns],gaze x [px],gaze y [px]", [["r", "1.67041E+18", 1, 2]] * 3)
    with pytest.raises(AttentionViewerError, match=r"line 2.*spreadsheet"):
        read_gaze(write(tmp_path, text))


def test_gazepoint_drops_stale_rows(tmp_path):
    gaze = read_gaze(write(tmp_path, samples.GAZEPOINT, "User 1_all_gaze.csv"), (1000, 400))
    assert gaze["x"].to_list() == approx([500, 501, 502, 503] * 2)
    assert gaze.row(4)[:6] == ("User 1", "dog", 0, 500, 100, "fixation")


def test_gazepoint_is_normalised_to_the_screen(tmp_path):
    gaze = read_gaze(write(tmp_path, samples.GAZEPOINT), (400, 400), screen=(1600, 800), placement="fit")
    assert gaze["x"][1] == approx(200.8)


def test_gazepoint_fixation_export_lists_whole_fixations(tmp_path):
    header = "MEDIA_NAME,TIME(2025/04/04),FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,FPOGV,BPOGX,BPOGY,BPOGV"
    rows = [
        ["a", 0.3, 0.1, 0.2, 0, 0.3, 1, 1, 0.9, 0.9, 1],
        ["a", 0.6, 0.3, 0.4, 0.4, 0.2, 2, 1, 0.9, 0.9, 0],
    ]
    gaze = read_gaze(write(tmp_path, table(header, rows)), (100, 100))
    assert gaze.select("time", "duration", "x").rows() == [(0, 0.3, 10), (0.4, 0.2, 30)]
