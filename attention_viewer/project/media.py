"""Finding, checking and opening a project's media."""

import os
from typing import Literal

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import fingerprint_of
from attention_viewer.project.document import STORED, Document, Media
from attention_viewer.sources import Source, decode_image, file_of, kind_of, open_source
from attention_viewer.sources.colour import AUTO
from attention_viewer.sources.photos import Still

REMOTE = "remote:"
"""Marks a path on a network share that a project file named. It is not touched until the user relinks it."""


def is_live(location: str) -> bool:
    return kind_of(location).is_live


def is_path(location: str) -> bool:
    return kind_of(location).is_path and not location.startswith((STORED, REMOTE))


def fingerprint(location: str) -> str:
    """Anything but a readable file has none."""
    return fingerprint_of(file_of(location)) if is_path(location) else ""


def trouble_with(media: Media) -> Literal["missing", "changed"] | None:
    if media.location.startswith(REMOTE):
        return "missing"
    if not is_path(media.location):
        return None
    if not media.fingerprint:
        return None if os.path.exists(media.location) else "missing"  # noqa: PTH110  It never raises.
    found = fingerprint(media.location)
    return None if found == media.fingerprint else "changed" if found else "missing"


def troubled_media(document: Document) -> list[tuple[Media, str]]:
    return [(media, trouble) for media in document.pruned().media if (trouble := trouble_with(media))]


def open_media(media: Media, backdrop: str = AUTO) -> Source:
    """Open a file or a stored picture. A project never opens a camera or a stream by itself."""
    if media.picture:
        return Still(media.name, decode_image(media.picture.data, media.name), media.location)
    if is_live(media.location):
        raise AttentionViewerError(f"{media.name} is live. Open it in the window.")
    if trouble := trouble_with(media):
        raise AttentionViewerError(
            f"{media.name} is {trouble}. Relink it in the window; its labels are kept."
        )
    if media.location.startswith(STORED):
        raise AttentionViewerError(f"The project does not hold the picture {media.name}.")
    return open_source(media.location, media.sequence_fps, backdrop=backdrop)
