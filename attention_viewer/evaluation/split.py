"""The test split of the public data sets, on which nothing is ever trained, fitted or selected."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from attention_viewer.gaze import Stimulus

Split = Literal["train", "test", "all"]

_BUAA_TEST = frozenset(
    {
        "bqmall",
        "basketballpass",
        "cactus",
        "fourpeople",
        "keiba",
        "male",
        "parkscene",
        "slideediting",
        "vidyo3",
    }
)
_SAME_FOOTAGE = {"RaceHorsesD": "RaceHorsesC", "BasketballDrillText": "BasketballDrill"}


def is_test(path: Path) -> bool:
    """A data set is known by its folder's name, so a user's own `Male.mp4` is not mistaken for BUAA's."""
    folder, name = path.absolute().parent.name.lower(), path.stem.lower()
    if folder == "buaa":
        return name in _BUAA_TEST
    if folder == "osie":  # The last 100 of 1001 to 1700.
        return bool(re.fullmatch(r"16\d\d|1700", name)) and name != "1600"
    return folder in ("sfu", "lund")


def in_split(stimuli: "Iterable[Stimulus]", split: Split) -> "list[Stimulus]":
    """The stimuli of one split. Anything outside the public test split counts as training data."""
    return [each for each in stimuli if split == "all" or is_test(each.path) == (split == "test")]


def folds(names: list[str], count: int) -> list[int]:
    """Each stimulus's fold, dealt in turn. Clips known to show the same footage share one."""
    footage = [_SAME_FOOTAGE.get(name, name) for name in names]
    order = {name: number for number, name in enumerate(dict.fromkeys(footage))}
    return [order[name] % count for name in footage]
