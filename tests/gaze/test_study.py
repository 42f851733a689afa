import pytest
from pytest import approx

from attention_viewer import AttentionViewerError, Cancelled
from attention_viewer.gaze import GazeOptions, import_study, read_study
from tests.gaze import samples
from tests.gaze.samples import write, write_photo, write_video

TRACE = "time,x,y\n0,10,20\n0.02,11,20\n"


def subjects(study):
    return {stimulus.name: stimulus.subjects for stimulus in study.stimuli}


def test_a_data_folder_is_read_recursively(tmp_path):
    for folder in ("one", "two"):
        write_video(tmp_path / folder / "clip.mp4", stamps=[0, 1, 5, 6])
        write(tmp_path / folder, f"subject,frame,x,y\n{folder},2,5,6\n{folder},9,5,6\n", "clip.gaze.csv")
    write_photo(tmp_path / "stills" / "1001.jpg")
    rows = "1001.jpg,s,0,5,6,200\n1001.jpg,s,1,999,6,200\ngone.jpg,s,0,5,6,200\n"
    write(tmp_path / "stills", "image,subject,order,x,y,duration_ms\n" + rows, "fixations.csv")
    write(tmp_path / "exports", samples.PUPIL_CORE, "fixations.csv")
    write_photo(tmp_path / "elsewhere" / "gone.jpg")
    found = {
        stimulus.name: stimulus.gaze.select("subject", "time").rows() for stimulus in read_study(tmp_path)
    }
    assert found == {"1001": [("s", 0)], "one/clip.mp4": [("one", 0.5)], "two/clip.mp4": [("two", 0.5)]}


def test_a_data_folder_with_a_fault_is_refused(tmp_path):
    with pytest.raises(AttentionViewerError, match="holds no video"):
        read_study(tmp_path)
    write_video(tmp_path / "clip.mp4")
    write(tmp_path, "frame,x,y\n0,oops,1\n", "clip.gaze.csv")
    with pytest.raises(AttentionViewerError, match="oops"):
        read_study(tmp_path)


def test_stimuli_are_matched_by_name_and_scaled_to_their_own_media(tmp_path):
    write(tmp_path / "gaze", samples.GAZEPOINT, "User 1_all_gaze.csv")
    write(tmp_path / "gaze", samples.GAZEPOINT, "User 1_fixations.csv")
    write(tmp_path / "gaze", samples.tobii(), "tobii.tsv")
    notes = write(tmp_path / "gaze", "Calibration went well.\n", "notes.txt")
    media = [write_photo(tmp_path / "Cat.JPG"), write_photo(tmp_path / "img_7.png", (800, 400))]
    study = import_study(tmp_path / "gaze", media)
    assert {each.name: each.gaze.row(0)[3:5] for each in study.stimuli} == {
        "Cat": (100, 25),
        "img_7": (200, 200),
    }
    assert subjects(study) == {"Cat": ["User 1"], "img_7": ["P1"]}
    assert (list(study.unmatched), list(study.unreadable)) == (["dog"], [notes])
    chosen = GazeOptions(media={"dog": "img_7.png"}, subjects=("User 1",))
    assert subjects(import_study(tmp_path / "gaze", media, chosen)) == {
        "Cat": ["User 1"],
        "img_7": ["User 1"],
    }


def test_subjects_of_one_name_stay_apart(tmp_path):
    files = [write(tmp_path / folder, samples.PLAIN, "data.csv") for folder in ("monday", "tuesday")]
    media = [write_photo(tmp_path / "other.png")]
    pairs = {name: str(path) for name, path in import_study(files, media).suggested.items()}
    study = import_study(files, media, GazeOptions(media=pairs))
    assert subjects(study) == {"other": ["p1 (monday/data.csv)", "p1 (tuesday/data.csv)"]}
    assert study.stimuli[0].gaze["trial"].n_unique() == 2


def test_file_and_folder_names_tell_the_stimulus(tmp_path):
    for name in ("p1_red_car.csv", "p1_car.csv", "car/p2.csv", "subject_1.csv"):
        write(tmp_path, TRACE, name)
    for name in ("car.png", "red car.png", "1.png"):
        write_photo(tmp_path / "media" / name)
    study = import_study(tmp_path, [tmp_path / "media"])
    assert subjects(study) == {"car": ["p1_car", "p2"], "red car": ["p1_red_car"]}
    assert list(study.unmatched) == ["subject_1"]


def test_a_file_named_after_another_stimulus_is_not_given_the_only_media(tmp_path):
    files = [write(tmp_path, TRACE, name) for name in ("p1_cat.csv", "p1_dog.csv")]
    study = import_study(files, [write_photo(tmp_path / "cat.png")])
    assert (subjects(study), list(study.unmatched)) == ({"cat": ["p1_cat"]}, ["p1_dog"])


def test_an_ambiguous_name_is_left_unmatched(tmp_path):
    media = [write_photo(tmp_path / name) for name in ("cat.png", "cat.jpg")]
    assert "could be" in import_study(write(tmp_path, samples.PLAIN), media).unmatched["cat"]


def test_each_pupil_recording_gets_its_own_scene_video(tmp_path):
    for name in ("first", "second"):
        write(tmp_path / name / "exports" / "000", samples.PUPIL_CORE, "gaze_positions.csv")
        write(tmp_path / name / "exports" / "000", "key,value\na,b\n", "export_info.csv")
        write_video(tmp_path / name / "world.mp4", range(25))
    study = import_study(tmp_path, [tmp_path])
    assert subjects(study) == {"first/world.mp4": ["first"], "second/world.mp4": ["second"]}
    assert study.stimuli[0].gaze["time"].max() == approx(2.495)
    assert not study.unreadable


def test_gaze_in_screen_pixels_asks_for_the_screen(tmp_path):
    path, photo = write(tmp_path, "time,x,y\n0,50,50\n0.02,900,400\n"), write_photo(tmp_path / "a.png")
    assert list(import_study(path, [photo]).needs) == ["screen"]
    assert import_study(path, [photo], GazeOptions(screen=(1000, 500))).stimuli[0].gaze["x"].to_list() == [
        10,
        180,
    ]


def test_an_import_can_be_cancelled_at_any_point(tmp_path):
    path, photo = write(tmp_path, TRACE), write_photo(tmp_path / "a.png")
    for limit in (0, 0.5):

        def progress(share, limit=limit):
            if share == limit:
                raise Cancelled

        with pytest.raises(Cancelled):
            import_study(path, [photo], progress=progress)
