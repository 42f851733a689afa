"""Undo steps as differences, so that each costs what it changed and not what the project holds."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, structs

from attention_viewer.regions.shared_list import SharedList

Value = TypeVar("Value")


class _Whole(NamedTuple):
    value: Any


class _Fields(NamedTuple):
    patches: dict[str, "Patch"]


class _Item(NamedTuple):
    place: int
    patch: "Patch"


class _Run(NamedTuple):
    start: int
    stop: int
    items: Sequence[Any]


Patch = _Whole | _Fields | _Item | _Run


def difference(old: Any, new: Any) -> Patch:
    """What turns `old` into `new`. Both are made of frozen structs and sequences."""
    if isinstance(old, Struct) and type(old) is type(new):
        pairs = zip(old.__struct_fields__, structs.astuple(old), structs.astuple(new), strict=True)
        return _Fields(
            {name: difference(before, after) for name, before, after in pairs if before is not after}
        )
    if not (isinstance(old, tuple | SharedList) and type(old) is type(new)):
        return _Whole(new)
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    if len(old) == len(new) == start + end + 1:
        return _Item(start, difference(old[start], new[start]))
    return _Run(start, len(old) - end, tuple(new[start : len(new) - end]))


def patched(old: Value, patch: Patch) -> Value:
    value: Any = old
    match patch:
        case _Fields(patches):
            value = structs.replace(
                value, **{name: patched(getattr(old, name), each) for name, each in patches.items()}
            )
        case _Item(place, inner):
            value = value[:place] + (patched(value[place], inner),) + value[place + 1 :]  # noqa: RUF005  It keeps the type.
        case _Run(start, stop, items):
            value = value[:start] + items + value[stop:]
        case _:
            value = patch.value
    return value


def _shared_start(first: Sequence[Any], second: Sequence[Any]) -> int:
    """By halving. Most edits only add at the end, which the first try finds."""
    low, high = 0, min(len(first), len(second))
    middle = high
    while low < high:
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
        middle = (low + high + 1) // 2
    return low
