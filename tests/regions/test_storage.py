import base64
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer import AttentionViewerError, RegionClassifier
from tests.regions.pictures import IMPORTANT, SACCADE, disc, iou, painted

IMAGE = painted(disc())
SAMPLES = Path(__file__).parent / "samples"


def changed(classifier, **fields):
    return json.dumps(json.loads(classifier.to_bytes()) | fields).encode()


def test_a_saved_classifier_predicts_exactly_the_same(trained, tmp_path):
    trained.save(tmp_path / "größe 1.model")
    loaded = RegionClassifier.load(tmp_path / "größe 1.model")
    assert loaded.options == trained.options
    assert np.array_equal(loaded.predict(IMAGE), trained.predict(IMAGE))


def test_options_and_seed_are_kept():
    classifier = RegionClassifier("histogram", 5, patch_size=np.int64(3), bins=5, slope=2)
    loaded = RegionClassifier.from_bytes(classifier.fit([(IMAGE, IMPORTANT, SACCADE)]).to_bytes())
    assert (loaded.options, loaded.seed) == (classifier.options, 5)


@pytest.mark.parametrize(
    ("name", "threshold"), [("deep-1", 0.5), ("deep-2", 0.5), ("histogram-1", 0.5), ("histogram-2", 0.6)]
)
def test_files_of_every_version_keep_working(name, threshold):
    moved = disc((140, 80), 35)
    classifier = RegionClassifier.load(SAMPLES / f"{name}.json")
    assert classifier.threshold == threshold and iou(classifier.mask(painted(moved)), moved) > 0.85


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"version": 3, "parameters": None}, "version 3"),
        ({"format": "settings"}, "not a saved classifier"),
        ({"backbone": "another"}, "backbone 'another'"),
        ({"parameters": "AAAAAA=="}, "wrong number of weights"),
        ({"parameters": base64.b64encode(np.float32("nan").tobytes()).decode()}, "out of range"),
        ({"options": {"bins": 10**6}}, "damaged: The bins"),
        ({"frames": [{"fingerprint": 1, "important": "AAAAAA==", "saccade": ""}]}, "damaged"),
    ],
)
def test_a_bad_file_is_refused_by_name(trained, tmp_path, fields, message):
    (tmp_path / "dog.model").write_bytes(changed(trained, **fields))
    with pytest.raises(AttentionViewerError, match=rf"dog\.model.*{message}"):
        RegionClassifier.load(tmp_path / "dog.model")


def test_a_frame_without_points_does_no_harm(trained):
    frames = [frame | {"important": "", "saccade": ""} for frame in json.loads(trained.to_bytes())["frames"]]
    assert iou(RegionClassifier.from_bytes(changed(trained, frames=frames)).mask(IMAGE), disc()) > 0.85


def test_an_untrained_classifier_does_not_replace_a_file(tmp_path):
    (tmp_path / "model").write_text("kept")
    with pytest.raises(AttentionViewerError, match="not trained"):
        RegionClassifier().save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.integers(-200, 250), st.binary(max_size=4) | st.sampled_from([b"9", b"A", b"/", b"[" * 10**5]))
def test_damage_either_loads_or_is_refused(trained, place, junk):
    data = bytearray(trained.to_bytes())
    data[place : place + 1] = junk
    with suppress(AttentionViewerError):
        assert np.isfinite(RegionClassifier.from_bytes(bytes(data)).predict(IMAGE)).all()
