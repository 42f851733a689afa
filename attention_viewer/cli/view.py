"""`attention-viewer [SOURCE or PROJECT]`."""

import os
import sys
from functools import partial
from pathlib import Path

import click

from attention_viewer.cli.common import saliency_option, settings_option
from attention_viewer.errors import AttentionViewerError


@click.command()
@click.argument("source", metavar="[SOURCE or PROJECT]", required=False)
@settings_option
@saliency_option
def view(source: str | None, settings_file: Path | None, saliency: str | None) -> None:
    """Open the window. The word `view` may be left out.

    SOURCE is a video, an image, a folder of photos, a stream URL, camera:0, or demo (the default).
    """
    from attention_viewer.project.inputs import chosen_settings
    from attention_viewer.saliency.custom import trust
    from attention_viewer.sources import file_of, kind_of

    if source and kind_of(source).is_path and not os.path.exists(file_of(source)):  # noqa: PTH110
        raise AttentionViewerError(f"{source} does not exist, and is not a command. See --help.")
    adjust = partial(chosen_settings, settings_file, saliency)
    front_end = adjust().front_end  # A bad file is reported here, before the window opens.
    if front_end.file:
        front_end.try_out()
        trust(front_end.file)
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise AttentionViewerError("There is no display to open the window on. `analyze` works without one.")
    from attention_viewer.gui.app import run

    sys.exit(run(source, adjust if settings_file or saliency else None))
