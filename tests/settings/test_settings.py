import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import attention_viewer
from attention_viewer import AttentionViewerError, Settings
from attention_viewer.saliency import FRONT_ENDS
from attention_viewer.setting_fields import CONTROLS
from attention_viewer.settings import number_text


@pytest.mark.parametrize("saliency", FRONT_ENDS)
def test_defaults_are_the_fitted_file(saliency):
    fitted = Path(attention_viewer.__file__).parent / "saliency" / saliency / "defaults.json"
    assert Settings(saliency=saliency) == Settings.load(fitted)


def test_switching_front_end_swaps_fitted_parameters_and_keeps_choices():
    switched = Settings(saliency="itti", particles=7, decision_noise=9).replace(saliency="learned")
    assert switched == Settings(saliency="learned", particles=7)
    assert switched.replace(saliency="learned", centre_bias=1).replace(saliency="Learned").centre_bias == 1


def test_settings_survive_a_file_and_a_project(tmp_path):
    changed = Settings(saliency="itti", centre_bias=np.float32(0.5), particles=np.int64(9), field="off")
    changed.save(tmp_path / "ü.json")
    assert Settings.load(tmp_path / "ü.json") == changed
    assert msgspec.json.decode(msgspec.json.encode(changed), type=Settings) == changed


def test_parameters_without_their_front_end_are_refused(tmp_path):
    (tmp_path / "bare.json").write_text('{"version": 1, "settings": {"decision_noise": 1}}')
    with pytest.raises(AttentionViewerError, match="saliency"):
        Settings.load(tmp_path / "bare.json")


@pytest.mark.parametrize("saliency", FRONT_ENDS)
def test_version_one_keeps_what_was_changed_and_takes_new_defaults_for_the_rest(tmp_path, saliency):
    stored = json.loads(FRONT_ENDS[saliency].defaults.with_name("defaults-1.json").read_text())
    stored["settings"] |= {"to_active": 0.3, "particles": 77}
    (tmp_path / "old.json").write_text(json.dumps(stored))
    assert Settings.load(tmp_path / "old.json") == Settings(saliency=saliency, to_active=0.3, particles=77)
    (tmp_path / "new.json").write_text(json.dumps(stored | {"version": 2}))
    assert Settings.load(tmp_path / "new.json").active_width == stored["settings"]["active_width"]


@pytest.mark.parametrize(
    ("value", "text"),
    [(2.17e-19, "0"), (-1e-9, "0"), (0.00012345, "0.00012"), (4.1299, "4.13"), (10, "10"), (2000, "2,000")],
)
def test_a_number_is_shown_plainly(value, text):
    assert number_text(value) == text


def test_version_one_opens():
    loaded = Settings.load(Path(__file__).with_name("version-1.json"))
    assert loaded == Settings(saliency="itti", particles=500, centre_bias=0.25, field="mean-field")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("particles", value) for value in (0, 100_001, 2.5, True, "9")],
        *[("centre_bias", value) for value in (-1, float("nan"), float("inf"), None)],
        *[("saliency", value) for value in ("deep", "../itti", None, [])],
        ("eye_movements", "no"),
        ("center_bias", 1),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(AttentionViewerError, match=name):
        Settings().replace(**{name: value})


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"version": 3}', "version 3"), ("", "not a settings file"), ("[" * 99_999, "not a settings file")],
    ids=["newer", "empty", "nested"],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(AttentionViewerError, match=message):
        Settings.load(tmp_path / "bad.json")


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers())


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary() | st.dictionaries(st.sampled_from([*CONTROLS, "self"]), VALUES, max_size=2))
def test_any_file_loads_or_is_refused_by_name(tmp_path, content):
    path = tmp_path / "any.json"
    path.write_bytes(
        content
        if isinstance(content, bytes)
        else json.dumps({"version": 1, "settings": {"saliency": "itti"} | content}).encode()
    )
    try:
        assert isinstance(Settings.load(path), Settings)
    except AttentionViewerError as error:
        assert "any.json" in str(error)
