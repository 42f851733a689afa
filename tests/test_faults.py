"""The short, seeded version of the fault trials."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="The trials use POSIX signals and limits.")
@pytest.mark.parametrize(
    ("trial", "outcome"),
    [
        ("actions", "labels match"),
        ("kills", "all opened"),
        ("mishaps", "survived"),
        ("fuzz", "refused with a message"),
    ],
)
def test_trial(trial, outcome):
    command = [sys.executable, "-m", "scripts.faults", "--quick", trial]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert outcome in done.stdout
