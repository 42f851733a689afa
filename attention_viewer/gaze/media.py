"""Finding the picture or video that a stimulus's name stands for."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from attention_viewer.errors import AttentionViewerError
from attention_viewer.gaze.convert import Target
from attention_viewer.gaze.readers.columns import MEDIA_NAME
from attention_viewer.sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES, open_source
from attention_viewer.sources.images import image_size

MEDIA_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


def files_in(places: Iterable[str | os.PathLike[str]], suffixes: frozenset[str]) -> list[Path]:
    """The files named, and those with one of `suffixes` in the folders named and below, hidden ones apart."""
    found: list[Path] = []
    for place in map(Path, places):
        if not place.is_dir():
            found.append(place)
            continue
        for folder, folders, names in os.walk(place):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            paths = [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
            found += [path for path in paths if path.suffix.lower() in suffixes]
    return list(dict.fromkeys(Path(os.path.abspath(path)) for path in found))  # noqa: PTH100  Links keep their names.


def target_of(path: Path) -> Target:
    if path.suffix.lower() in (".jpg", ".jpeg"):  # A study may have hundreds, and their headers are enough.
        return Target(image_size(path))
    with open_source(path) as source:
        if source.is_still:
            return Target(source.size)
        return Target(source.size, np.append(source.times, source.duration))


def video_beside(gaze_file: Path) -> Path | None:
    """`clip.mp4` for `clip.gaze.csv`."""
    stem = gaze_file.stem.removesuffix(".gaze")
    videos = (gaze_file.with_name(stem + suffix) for suffix in sorted(VIDEO_SUFFIXES))
    return next(filter(Path.is_file, videos), None)


class MediaIndex:
    """Media files by name, whatever the letter case, suffix or folder."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_words: dict[str, list[Path]] = defaultdict(list)
        for path in paths:
            self._by_name[_folded(path.name)].append(path)
            self._by_words[" ".join(_words(path.stem))].append(path)

    def named(self, name: str, near: Path) -> Path | None:
        """The file called `name`. Of several, the one in the folder it names, or else nearest to `near`."""
        *folders, file_name = re.split(r"[/\\]", name)
        found = self._by_name.get(_folded(file_name))
        found = found or self._by_words.get(" ".join(_words(re.sub(MEDIA_NAME, "", file_name))), [])
        if folders:
            found = [path for path in found if _folded(path.parent.name) == _folded(folders[-1])] or found
        return _nearest(name, [path for path in found if path.stem == file_name] or found, near)

    def mentioned_in(self, gaze_file: Path) -> Path | None:
        """The media of a file that names no stimulus: `p01_beach.csv` or `beach/p01.csv` for `beach.jpg`."""
        words = _words(gaze_file.stem)
        for length in range(len(words), 0, -1):
            phrases = {" ".join(words[at : at + length]) for at in range(len(words) - length + 1)}
            # The 1 of subject_1.csv is no reason to take 1.jpg.
            found = [
                path for phrase in phrases if not phrase.isdigit() for path in self._by_words.get(phrase, [])
            ]
            if found:
                return _nearest(gaze_file.name, found, gaze_file)
        return self.named(gaze_file.parent.name, gaze_file)

    def scene_video(self, gaze_file: Path) -> Path | None:
        """The one video in a head-mounted recording's folder, or Pupil's `world.mp4` above its exports."""
        videos = [path for path in self.paths if path.suffix.lower() in VIDEO_SUFFIXES]
        beside = [
            path for path in videos if path.parent == gaze_file.parent and not path.stem.startswith("eye")
        ]
        above = [path for path in videos if path.stem == "world" and path.parent in gaze_file.parents[:4]]
        return beside[0] if len(beside) == 1 else _nearest("world", above, gaze_file)


def _nearest(name: str, found: list[Path], near: Path) -> Path | None:
    def distance(path: Path) -> tuple[int, int]:
        return -len(set(path.parents) & set(near.parents)), len(path.parts)

    found = sorted(found, key=distance)
    if len(found) > 1 and distance(found[0]) == distance(found[1]):
        raise AttentionViewerError(f"{name!r} could be {found[0]} or {found[1]}. Choose its media file.")
    return found[0] if found else None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s_.-]+", _folded(text)) if word]
