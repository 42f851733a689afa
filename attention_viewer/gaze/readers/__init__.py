"""One reader a format, and recognising which one a file needs."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.gaze.options import Format, GazeOptions
from attention_viewer.gaze.readers import (
    eyelink_asc,
    eyelink_report,
    gazepoint,
    plain,
    pupil_cloud,
    pupil_core,
    tobii,
)
from attention_viewer.gaze.recording import Recording
from attention_viewer.tables import Layout, name_key, read_utf8, scan_table

# The plain reader comes last, as vendors' tables may hold columns that it would accept too.
_TABLE_READERS: dict[Format, ModuleType] = {
    "tobii": tobii,
    "eyelink_report": eyelink_report,
    "pupil_core": pupil_core,
    "pupil_cloud": pupil_cloud,
    "gazepoint": gazepoint,
    "plain": plain,
}


@dataclass(frozen=True)
class GazeFile:
    """A file whose format is known. Its content is a table's layout, or the text of an ASC file."""

    path: Path
    format: Format
    content: Layout | bytes

    def read(self, options: GazeOptions) -> Recording:
        if isinstance(self.content, bytes):
            return eyelink_asc.read(self.path, self.content, options)
        return _TABLE_READERS[self.format].read(self.content, options)


def open_gaze(path: PathLike, options: GazeOptions) -> GazeFile:
    path = Path(path)
    if path.suffix.casefold() == ".edf":
        raise AttentionViewerError(f"{path} is EyeLink's binary format. Convert it to ASC with edf2asc.")
    data = read_utf8(path)
    if options.format == "eyelink_asc" or (options.format is None and eyelink_asc.recognises(data)):
        return GazeFile(path, "eyelink_asc", data)
    layout = scan_table(path, data, partial(_is_header, options))
    return GazeFile(path, options.format or _format_of(layout.names) or "plain", layout)


def _is_header(options: GazeOptions, cells: list[str]) -> bool:
    named = {
        name_key(name) for name in options.columns.values() if isinstance(name, str) and not name.isdigit()
    }
    return _format_of(cells) is not None or (len(named) > 1 and named <= set(map(name_key, cells)))


def _format_of(names: list[str]) -> Format | None:
    keys = set(map(name_key, names))
    return next((name for name, reader in _TABLE_READERS.items() if reader.recognises(keys)), None)
