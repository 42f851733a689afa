"""The settings file's format: its version, and the JSON around the values."""

import json
from typing import Any

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike, read_bytes, replacing

_VERSION = 2
_FILE_LIMIT = 1_000_000


def read_settings(path: PathLike) -> tuple[int, dict[str, Any]]:
    """The format version, and the values as they were stored."""
    try:
        document = json.loads(read_bytes(path, _FILE_LIMIT))
    except (ValueError, RecursionError) as error:
        raise AttentionViewerError(f"{path} is not a settings file: {error}.") from error
    match document:
        case {"version": int(version)} if version > _VERSION:
            raise AttentionViewerError(
                f"{path} has format version {version}, and this release reads up to {_VERSION}. "
                "Update Attention Viewer to open it."
            )
        case {"version": int(version), "settings": {"saliency": _} as values}:
            return version, dict(values)
    raise AttentionViewerError(
        f'{path} is not a settings file: it needs a whole "version", and "settings" with a "saliency".'
    )


def write_settings(path: PathLike, values: dict[str, Any]) -> None:
    document = {"version": _VERSION, "settings": values}
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
