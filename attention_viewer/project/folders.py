"""Where the program keeps what belongs to the user and to no project."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def user_folder(*parts: str) -> Path:
    """A folder under `ATTENTION_VIEWER_HOME`, or else the platform's place for application data."""
    home = os.environ.get("ATTENTION_VIEWER_HOME") or platformdirs.user_data_dir("attention-viewer", False)
    folder = Path(home, *parts)
    with suppress(OSError):  # Whoever writes there reports the fault.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
