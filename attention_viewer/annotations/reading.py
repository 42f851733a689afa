"""Reading masks from a file in any of the formats."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from attention_viewer.annotations.coco import read_coco
from attention_viewer.annotations.indexed import read_png
from attention_viewer.annotations.labelme import read_labelme
from attention_viewer.annotations.pictures import AnnotatedPicture
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import read_bytes

SIZE_LIMIT = 500_000_000


def read_annotations(path: Path) -> Iterator[AnnotatedPicture]:
    if path.suffix.lower() == ".png":
        yield read_png(path)
        return
    data, kind = read_bytes(path, SIZE_LIMIT), "a COCO or labelme file"
    try:
        text = data.decode(json.detect_encoding(data))
        if "shapes" in msgspec.json.decode(text, type=dict[str, msgspec.Raw]):
            kind = "a labelme file"
            yield read_labelme(text)
        else:
            yield from read_coco(text)
    except (ValueError, RecursionError) as error:
        raise AttentionViewerError(
            f"{path.name} cannot be read as {kind}: {str(error).rstrip('.')}."
        ) from error
