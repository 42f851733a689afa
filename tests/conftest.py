import os

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own preferences or unsaved work."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ATTENTION_VIEWER_HOME", str(folder))
    return folder
