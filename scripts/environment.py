"""Set up `.venv` with the package in it, using nothing but Python. Run by itself, it only sets up."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from system_libraries import provide_qt_libraries

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(*extras: str, platform: "str | None" = None) -> Path:
    """Install whatever is missing, and return the environment's Python. `platform` is Qt's, on Linux."""
    if sys.version_info < (3, 11):  # noqa: UP036  This runs before anything has checked the version.
        sys.exit("Attention Viewer needs Python 3.11 or newer.")
    # The editable install points at this folder, so moving the folder calls for a new one.
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [FOLDER / f"installed-{extra}" for extra in ("package", *extras)]
    if not (PYTHON.exists() and all(stamp.exists() and stamp.read_text() == state for stamp in stamps)):
        _install(extras)
        for stamp in stamps:
            stamp.write_text(state)
    if platform and sys.platform == "linux":
        provide_qt_libraries(FOLDER, platform)
    return PYTHON


def hand_over(*command: "str | Path") -> None:
    """Run a command in place of this script."""
    if os.name == "nt":  # There, exec would return to the shell at once.
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def _install(extras: "tuple[str, ...]") -> None:
    print(f"Setting up {FOLDER}. The first time, this takes a few minutes.", file=sys.stderr)
    has_pip = PYTHON.exists() and not subprocess.call([PYTHON, "-c", "import pip"], stderr=subprocess.DEVNULL)
    if not has_pip and subprocess.call([sys.executable, "-m", "venv", "--clear", FOLDER]):
        sys.exit(
            "Python could not create an environment. On Debian or Ubuntu: sudo apt-get install python3-venv"
        )
    target = f".[{','.join(extras)}]" if extras else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
        sys.exit("The installation failed: pip's message is above. Run this again to retry.")


if __name__ == "__main__":
    prepare(*sys.argv[1:])
