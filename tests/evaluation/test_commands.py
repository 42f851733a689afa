"""Scoring and fitting from files, on a study in which everyone watches a red disc."""

import json
import shutil

import av
import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from attention_viewer import AttentionViewerError, Cancelled, Settings
from attention_viewer.cli import program
from attention_viewer.evaluation import evaluate, fit
from attention_viewer.evaluation.scores import MEASURES
from attention_viewer.evaluation.stimuli import stimuli_in, without_gaze
from scripts.public_data import copy_split, in_split
from tests.attention.scenes import disc

SIZE = (256, 64)
ITTI = Settings(saliency="itti")


def write_clip(path, start, frames=45):
    random, rows = np.random.default_rng(start), ["subject,frame,x,y"]
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, width=SIZE[0], height=SIZE[1])
        for frame in range(frames):
            image = disc((start + frame / 2, 30), SIZE, radius=9)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            for viewer, (x, y) in enumerate(random.normal((start + frame / 2, 30), 2, (4, 2))):
                rows += [f"s{viewer},{frame},{x:.1f},{y:.1f}"] * (frame != 40)
        container.mux(stream.encode(None))
    path.with_suffix(".gaze.csv").write_text("\n".join(rows))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for name in ("buaa", "photos"):
        (folder / name).mkdir()
    write_clip(folder / "buaa/Tennis.mp4", 60)
    write_clip(folder / "buaa/Male.mp4", 170)
    random, rows = np.random.default_rng(0), ["image,subject,order,x,y,duration_ms"]
    for centre in (70, 190):
        cv2.imwrite(str(folder / f"photos/{centre}.png"), disc((centre, 30), SIZE, radius=9))
        for number, (x, y) in enumerate(random.normal((centre, 30), 3, (24, 2))):
            rows.append(f"{centre}.png,s{number // 8},{number % 8},{x:.1f},{y:.1f},250")
    (folder / "photos/fixations.csv").write_text("\n".join(rows))
    return folder


def run(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)))


def test_evaluate_scores_both_front_ends_beside_the_baselines(study, tmp_path):
    outcome = run("evaluate", study, "--json", tmp_path / "new/scores.json")
    assert outcome.exit_code == 0, outcome.output
    tables = json.loads((tmp_path / "new/scores.json").read_text())["tables"]
    for kind in ("video", "photos"):
        summary = tables[kind]["summary"]
        for model in ("itti", "learned", "centre baseline", "other viewers"):
            assert model in outcome.stdout
            assert summary[model].keys() == MEASURES.keys()
            assert all(each["low"] <= each["mean"] <= each["high"] for each in summary[model].values())
        assert summary["itti"]["nss"]["mean"] > summary["centre baseline"]["nss"]["mean"] + 2
        assert summary["itti"]["shuffled_auc"]["mean"] > 0.8
    assert tables["photos"]["eye_movements"]["recorded"]["fixation_duration"] == pytest.approx(0.25)


def test_a_clip_shorter_than_a_second_is_scored(tmp_path):
    write_clip(tmp_path / "short.mp4", 60, frames=8)
    scores = evaluate(stimuli_in(tmp_path / "short.mp4"), ITTI)
    assert scores.tables["video"].summary["itti"]["nss"].mean > 2


def test_the_test_split_is_known_by_folder_and_name(study, tmp_path):
    stimuli = stimuli_in(study)
    assert [each.name for each in in_split(stimuli, "test")] == ["Male"]
    assert len(in_split(stimuli, "train")) == 3
    paths = ["mine/Male.mp4", "osie/1600.jpg", "osie/1601.jpg", "osie/1700.jpg", "sfu/crew.mp4"]
    chosen = in_split([without_gaze(tmp_path / path) for path in paths], "test")
    assert [each.name for each in chosen] == ["1601", "1700", "crew"]


def test_a_split_is_copied_into_a_study_of_its_own(study, tmp_path):
    copied = stimuli_in(copy_split(study, "train", tmp_path))
    assert sorted(each.name for each in copied) == sorted(
        each.name for each in in_split(stimuli_in(study), "train")
    )


def test_a_folder_may_have_any_name(tmp_path):
    (tmp_path / "lund").mkdir()
    write_clip(tmp_path / "lund/Male.mp4", 60, frames=12)
    outcome = run("fit", tmp_path / "lund", "--saliency", "itti", "--out", tmp_path / "out.json")
    assert outcome.exit_code == 0 and Settings.load(tmp_path / "out.json").saliency == "itti"


def test_fit_improves_on_one_clip_and_on_photos(study, tmp_path):
    poor, seen, shares = ITTI.replace(decision_noise=4), [], []
    fitted = fit(in_split(stimuli_in(study), "train"), poor, progress=shares.append, on_iteration=seen.append)
    assert seen == fitted.trace and {"noise levels", "video heatmap", "photo heatmap"} <= {
        i.stage for i in seen
    }
    assert np.diff(shares).min() > -1e-9 and shares[-1] == 1
    assert all(each.nss_after > each.nss_before for each in fitted.held_out.values())
    assert fitted.held_out.keys() == {"video", "photos"}


@pytest.mark.parametrize("saliency", ["itti", "learned"])
def test_video_without_gaze_fits_the_noise_levels_alone(study, tmp_path, saliency):
    shutil.copy(study / "buaa/Tennis.mp4", tmp_path)
    outcome = run("fit", tmp_path, "--saliency", saliency, "--out", tmp_path / "out.json")
    assert outcome.exit_code == 0 and "no recorded gaze" in outcome.stdout
    fitted, before = Settings.load(tmp_path / "out.json"), Settings(saliency=saliency)
    changed = {name for name in before.__struct_fields__ if getattr(fitted, name) != getattr(before, name)}
    assert changed == {"observation_noise", "temporal_noise", "spatial_noise"}
    assert "exists already" in run("fit", tmp_path, "--out", tmp_path / "out.json").stderr
    with pytest.raises(AttentionViewerError, match="no recorded gaze"):
        evaluate(stimuli_in(tmp_path))


@pytest.mark.parametrize("work", [evaluate, fit])
def test_long_work_can_be_cancelled(study, work):
    def cancel(share):
        if share > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        work(stimuli_in(study), ITTI, progress=cancel)


@pytest.mark.parametrize("name", ["missing", ".", "broken.mp4"])
def test_bad_data_gives_a_message(tmp_path, name):
    if name.endswith("mp4"):
        (tmp_path / name).write_bytes(b"not a video")
    outcome = run("fit", tmp_path / name, "--out", tmp_path / "out.json")
    assert outcome.exit_code == 1 and "Error: " in outcome.stderr
    assert not (tmp_path / "out.json").exists()
