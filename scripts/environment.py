"""Set up `.venv` with the package in it, using nothing but Python. Run by itself, it only sets up."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path
from platform import mac_ver, machine

from system_libraries import provide_qt_libraries

ROOT = Path(__file__).resolve().parent.parent
OLDEST, NEWEST = (3, 11), (3, 14)
FOLDER = ROOT / os.environ.get("ATTENTION_VIEWER_VENV", ".venv")
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(*extras: str, platform: "str | None" = None) -> Path:
    """Install whatever is missing, and return the environment's Python. `platform` is Qt's, on Linux."""
    if reason := unsupported(sys.version_info[:2], sys.platform, machine(), mac_ver()[0]):
        sys.exit(reason)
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


def unsupported(python: "tuple[int, ...]", system: str, processor: str, macos: str = "") -> "str | None":
    """Why no set of wheels exists for this computer, if that is known."""
    oldest, newest, where = OLDEST, NEWEST, ""
    if system == "darwin":
        is_intel, release = processor == "x86_64", int(macos.partition(".")[0] or 99)
        least = 14 if is_intel else 13
        if 10 < release < least:  # Old builds of Python report every later macOS as 10.16.
            return f"Attention Viewer needs macOS {least} or newer here: its libraries have no older wheels."
        if is_intel or release == 13:
            newest, where = (3, 13), " on this Mac"
    elif system == "win32" and processor == "ARM64" and "ARM64" in sys.version:
        oldest, where = (3, 12), " on Windows for ARM"
    if oldest <= python <= newest:
        return None
    span = "Python {}.{} to {}.{}".format(*oldest, *newest)
    return f"Attention Viewer needs {span}{where}: its libraries have no wheels for {python[0]}.{python[1]}."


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
    # Without this, pip compiles a new release for an hour where an older one has a wheel.
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--editable", target]
    if subprocess.call(command, cwd=ROOT):
        sys.exit(
            "The installation failed. If pip's message above finds no matching distribution, this system has "
            "no ready-made set of libraries (the README lists those that do); otherwise run this again."
        )


if __name__ == "__main__":
    prepare(*sys.argv[1:])
