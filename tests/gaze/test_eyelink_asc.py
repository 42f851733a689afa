import pytest
from pytest import approx

from attention_viewer import AttentionViewerError, read_gaze
from attention_viewer.gaze import ChoiceNeeded, fixations
from tests.gaze.samples import asc, write


def read(folder, text, size=None, **choices):
    return read_gaze(write(folder, text, "p1.asc"), size, **choices)


def test_without_messages_time_counts_from_the_recording(tmp_path):
    gaze = read(tmp_path, asc())
    assert len(gaze) == 20
    assert gaze.row(1)[:5] == ("p1", "trial 1", 0.01, 512, 385)


@pytest.mark.parametrize("message", ["1050 SYNCTIME", "1044 -6 SYNCTIME", "1090 40 DISPLAY_ONSET"])
def test_the_onset_message_and_its_offset_set_time_zero(tmp_path, message):
    assert read(tmp_path, asc(f"MSG\t{message}\n")).row(0)[2:5] == (0, 512, 389)


def test_another_onset_message_can_be_named(tmp_path):
    text = asc("MSG\t1010 SYNCTIME\nMSG\t1100 Target_display\n")
    assert read(tmp_path, text, onset_message="target_display")["y"][0] == 394
    with pytest.raises(ChoiceNeeded, match="'go'"):
        read(tmp_path, text, onset_message="go")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (r"IMGLOAD CENTER ..\images\my cat.jpg 512 384", (100, 50)),
        ("IMGLOAD CENTER images/my cat.jpg 412 384 400 200", (150, 50)),
        ("IMGLOAD TOP_LEFT my cat.jpg 500 380", (12, 4)),
        ("IMGLOAD FILL my cat.jpg", (100, 50)),
        ("VFRAME 1 500 300 my cat.jpg", (12, 84)),
    ],
)
def test_integration_messages_name_and_place_the_stimulus(tmp_path, message, expected):
    row = read(tmp_path, asc(f"MSG\t1000 !V {message}\n"), (200, 100)).row(0)
    assert row[1] == "my cat.jpg"
    assert row[3:5] == approx(expected)


def test_each_picture_of_a_trial_has_its_own_time(tmp_path):
    text = asc(
        "MSG\t1000 !V IMGLOAD FILL cross.png\nMSG\t1100 !V IMGLOAD FILL cat.png\nMSG\t1150 blank_screen\n"
    )
    cat = read(tmp_path, text, stimuli=["cat.png"])
    assert cat["time"].to_list() == approx([0, 0.01, 0.02, 0.03, 0.04])
    assert len(read(tmp_path, text, stimuli="cross.png")) == 10


def test_variables_after_the_recording_belong_to_its_trial(tmp_path):
    after = (
        "MSG\t1300 !V TRIAL_VAR picture {0}.jpg\nMSG\t1300 !V TRIAL_VAR word {0}s\nMSG\t1301 TRIAL_RESULT 0\n"
    )
    text = asc() + after.format("cat") + asc() + after.format("dog")
    assert read(tmp_path, text)["stimulus"].to_list() == ["cat.jpg"] * 20 + ["dog.jpg"] * 20
    assert read(tmp_path, text, columns={"stimulus": "word"})["stimulus"][-1] == "dogs"


def test_one_long_recording_is_split_at_each_trial(tmp_path):
    gaze = read(tmp_path, asc().replace("1100\t", "MSG\t1100 TRIALID 2\n1100\t"))
    assert gaze.row(10)[1:5] == ("trial 2", 0, 512, 394)


def test_eyes_are_averaged_and_a_missing_one_is_passed_over(tmp_path):
    body = "1000\t 10\t 20\t 9\t 30\t 40\t 9\t.....\n1000\t .\t .\t 0\t 30\t 40\t 9\t.....\n"
    body += "1001\t .\t .\t 0\t .\t .\t 0\t.....\n"
    gaze = read(tmp_path, asc(eyes="LEFT\tRIGHT", body=body))
    assert gaze.select("time", "x", "y").rows() == [(0, 20, 30), (0.0005, 30, 40)]


def test_remote_target_columns_are_not_a_second_eye(tmp_path):
    assert read(tmp_path, asc(body="1000\t 10\t 20\t 9\t... \t 4717.0\t 2908.0\t 611.2 ....\n"))["x"][0] == 10


def test_kinds_are_the_trackers_and_a_blink_is_no_saccade(tmp_path):
    events = (
        "EFIX L   1000\t1040\t50\t 1\t 2\t 9\nESACC L  1050\t1060\t20\t 1\t 2\t 3\t 4\t 1\t 9\n"
        "EFIX L   1070\t1100\t40\t 1\t 2\t 9\nEBLINK L 1120\t1130\t20\n"
        "ESACC L  1110\t1150\t50\t 1\t 2\t 3\t 4\t 1\t 9\nSFIX L   1160\n"
    )
    assert "".join(kind[0] for kind in read(tmp_path, asc(events))["kind"]) == "fffffssffffuuuuuffff"


def test_a_file_without_samples_gives_its_fixations(tmp_path):
    body = "EFIX L   1010\t1100\t92\t 5.5\t 6\t 9\nEFIX R   1010\t1100\t92\t 7\t 8\t 9\n"
    looks = fixations(read(tmp_path, asc(eyes="LEFT\tRIGHT", body=body)))
    assert looks.select("start", "duration", "x").rows() == [approx((0.01, 0.092, 5.5))]


def test_positions_that_are_not_gaze_are_refused(tmp_path):
    with pytest.raises(AttentionViewerError, match="edf2asc"):
        read(tmp_path, asc().replace("SAMPLES\tGAZE", "SAMPLES\tHREF"))


def test_an_unplaced_stimulus_fills_the_screen_unless_that_is_in_doubt(tmp_path):
    assert read(tmp_path, asc(), (512, 384)).row(0)[3:5] == (256, 192)
    assert read(tmp_path, asc(), (2048, 1024)).row(2)[3:5] == (1024, 516)
    with pytest.raises(ChoiceNeeded, match="placement"):
        read(tmp_path, asc(), (300, 300))
    for placement, y in [("centre", 160), ("stretch", 394 * 300 / 768), ((0, 94, 600, 600), 150)]:
        assert read(tmp_path, asc(), (300, 300), placement=placement)["y"][10] == approx(y)
