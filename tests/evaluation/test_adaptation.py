"""Learning from a user's gaze, on viewers who look only at what the networks do not expect."""

import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import approx_fprime

from attention_viewer import AttentionModel, AttentionViewerError, Cancelled, Settings
from attention_viewer.cli import program
from attention_viewer.evaluation import evaluate, fit
from attention_viewer.evaluation.last_layer import loss
from attention_viewer.evaluation.stimuli import stimuli_in
from attention_viewer.project import Document, read_document
from attention_viewer.project.file import write_document
from tests.attention import scenes
from tests.attention.scenes import mass_near
from tests.media import write_study, write_video


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="module")
def fitted(study):
    return fit(stimuli_in(study), only="network")


def test_the_slope_is_that_of_the_loss():
    random = np.random.default_rng(0)
    logits, gaze = random.normal(size=30), random.dirichlet(np.ones(30))
    np.testing.assert_allclose(
        loss(logits, gaze)[1], approx_fprime(logits, lambda x: loss(x, gaze)[0]), atol=1e-5
    )


def test_it_learns_what_its_viewers_look_at_and_carries_that_to_a_new_picture(fitted):
    (kind,), network = fitted.settings.adaptation.kinds, fitted.network
    assert (
        network.kept == [kind] and network.held_out[kind].nss_after > network.held_out[kind].nss_before + 0.5
    )
    assert fitted.settings.replace(adaptation=None) == Settings() and "Recommended" in fitted.to_markdown()
    for quick in (False, True):
        before, after = (
            mass_near(
                AttentionModel(each).still(scenes.word_and_disc((480, 350), (150, 150)), quick=quick).density,
                (480, 350),
            )
            for each in (Settings(), fitted.settings)
        )
        assert after > before + (0.03 if quick else 0.1)


def test_the_held_out_score_starts_from_the_one_that_evaluate_gives(study, fitted):
    (scores,) = fitted.network.held_out.values()
    summary = evaluate(stimuli_in(study), Settings()).tables["photos"].summary
    assert scores.nss_before == pytest.approx(summary["learned"]["nss"].mean, rel=0.1)


def test_what_was_learned_on_stills_leaves_video_alone(fitted):
    plain, taught = (
        AttentionModel(each).step(scenes.disc((99, 99)), 0).density for each in (Settings(), fitted.settings)
    )
    np.testing.assert_array_equal(plain, taught)


def test_gaze_that_the_network_predicts_already_is_not_recommended(study, tmp_path):
    random, rows = np.random.default_rng(0), ["image,subject,order,x,y"]
    for path in sorted(study.glob("*.png")):
        (tmp_path / path.name).write_bytes(path.read_bytes())
        density = AttentionModel().still(cv2.imread(str(path))[..., ::-1]).density.astype(float)
        cells = random.choice(density.size, 6, p=density.ravel() / density.sum())
        rows += [
            f"{path.name},a,{n},{cell % 160 * 4 + 2},{cell // 160 * 4 + 2}" for n, cell in enumerate(cells)
        ]
    (tmp_path / "fixations.csv").write_text("\n".join(rows))
    found = fit(stimuli_in(tmp_path), only="network")
    assert found.settings == Settings() and "no better" in found.to_markdown()


def test_it_learns_from_video(tmp_path):
    for number in range(3):
        frames = [scenes.disc((100 + 30 * number + n, 60), (320, 240), 12) for n in range(50)]
        rows = [f"{who},{n},{260 + 5 * who},200" for n in range(50) for who in range(3)]
        write_video(tmp_path / f"{number}.mp4", frames).with_suffix(".gaze.csv").write_text(
            "\n".join(["subject,frame,x,y", *rows])
        )
    found = fit(stimuli_in(tmp_path), only="network")
    scores = found.network.held_out["video"]
    assert found.settings.adaptation.kinds == ["video"] and scores.gain_after > scores.gain_before + 1


def test_the_file_works_in_other_commands_and_in_a_project(study, fitted, tmp_path):
    def run(*arguments):
        outcome = CliRunner().invoke(program, list(map(str, arguments)))
        assert outcome.exit_code == 0, outcome.output
        return outcome.stdout

    file = tmp_path / "mine.json"
    assert "NSS after" in run("fit", study, "--only", "network", "--out", file)
    assert Settings.load(file) == fitted.settings
    run("analyze", study / "0.png", "--settings", file, "--density", "--out", tmp_path)
    expected = AttentionModel(fitted.settings).still(cv2.imread(str(study / "0.png"))[..., ::-1]).density
    np.testing.assert_allclose(np.load(tmp_path / "0/density.npy")[0], expected, atol=1e-7)
    write_document(Document(settings=fitted.settings), tmp_path / "a.avproj")
    assert read_document(tmp_path / "a.avproj").settings == fitted.settings


def test_a_whole_fit_takes_both_steps_and_learns_no_durations_where_none_were_recorded(study):
    found = fit(stimuli_in(study))
    assert found.settings.adaptation and found.start == Settings() and "photos" in found.held_out
    assert "fixations" not in {each.stage for each in found.trace}


@pytest.mark.parametrize(
    "damage",
    [{"networks": 2}, {"networks": 1, "photo": [1.0]}, {"networks": 1, "video": [1e9] * 131}, "mine"],
)
def test_a_damaged_layer_is_refused(tmp_path, damage):
    (path := tmp_path / "a.json").write_text(
        json.dumps({"version": 2, "settings": {"saliency": "learned", "adaptation": damage}})
    )
    with pytest.raises(AttentionViewerError, match=r"a\.json.*adaptation"):
        Settings.load(path)


def test_what_cannot_be_learned_from_gets_a_reason(study):
    with pytest.raises(AttentionViewerError, match="at least 3"):
        fit(stimuli_in(study)[:2], only="network")
    with pytest.raises(AttentionViewerError, match="not itti"):
        fit(stimuli_in(study), Settings(saliency="itti"), only="network")


def test_it_can_be_cancelled(study):
    def cancel(share):
        if share >= 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        fit(stimuli_in(study), only="network", progress=cancel)
