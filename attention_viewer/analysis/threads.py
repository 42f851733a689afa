"""Overlapping the stages of a pass. Close these generators, so that their threads end."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import repeat, takewhile
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int
) -> Generator[Result, None, None]:
    """Like `map`, on other threads, with at most `ahead` results waiting."""
    pool = ThreadPoolExecutor(threads, "analysis")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead(items: Iterator[Item], ahead: int = 3) -> Generator[Item, None, None]:
    """The same items, made on another thread."""
    results = in_order(lambda _: next(items, None), repeat(None), 1, ahead)
    try:
        yield from takewhile(lambda item: item is not None, results)
    finally:
        results.close()
