"""An unchangeable list whose longer versions share its items, so that adding one takes constant time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")


class SharedList(Sequence[Item]):
    """It is the start of a list that only ever grows. Any thread may read it, and one may add to it."""

    __slots__ = ("_items", "_length")

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._items = list(items)
        self._length = len(self._items)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        return islice(self._items, self._length)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(places := range(self._length)[index], int):
            return self._items[places]
        is_start = places.start == 0 and places.step == 1
        return self._view(len(places)) if is_start else SharedList(map(self._items.__getitem__, places))

    def __add__(self, more: Iterable[Item]) -> "SharedList[Item]":
        more, items, length = list(more), self._items, self._length
        if len(items) == length:
            items += more
        elif items[length : length + len(more)] != more:  # Another version has gone on differently.
            return SharedList([*self, *more])
        return self._view(length + len(more))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SharedList | tuple) or len(other) != self._length:
            return False
        return getattr(other, "_items", None) is self._items or list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))

    def _view(self, length: int) -> "SharedList[Item]":
        view: SharedList[Item] = object.__new__(SharedList)
        view._items, view._length = self._items, length
        return view
