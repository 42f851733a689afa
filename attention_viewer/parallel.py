"""Long work: reporting progress, cancelling, and using several cores."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import repeat, takewhile
from queue import Empty, SimpleQueue
from threading import Event
from typing import TypeVar

from attention_viewer.errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Called often with the share done, 0 to 1. It raises `Cancelled` to stop the work."""

_MOST_THREADS = 8
"""More would only wait for Python's lock, each with a picture in memory."""
_POLL_SECONDS = 0.05


def no_progress(share: float) -> None:
    """The default callback."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """The callback for part `index` of `count` equal parts."""
    return between(progress, index / count, (index + 1) / count)


def between(progress: Progress, low: float, high: float) -> Progress:
    """The callback for the part of the work from share `low` to share `high`."""
    return lambda share: progress(low + share * (high - low))


def cores() -> int:
    """How many threads are worth running side by side."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _MOST_THREADS)


def in_order(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int | None = None,
    ahead: int | None = None,
    stop: Event | None = None,
    poll: Callable[[], None] | None = None,
) -> Generator[Result, None, None]:
    """Like `map`, on other threads, with at most `ahead` results waiting.

    Closing the generator sets `stop`, and waits for the threads. `poll` is called while a result is awaited.
    """
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads, "parallel")
    pending: deque[Future[Result]] = deque()

    def oldest() -> Result:
        if poll:
            # Ctrl-C in `futures.wait` can leave the future locked, and its thread would then never end.
            finished: SimpleQueue[Future[Result]] = SimpleQueue()
            pending[0].add_done_callback(finished.put)
            while True:
                with suppress(Empty):
                    finished.get(timeout=_POLL_SECONDS)
                    break
                poll()
        return pending.popleft().result()

    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > (threads if ahead is None else ahead):
                yield oldest()
        while pending:
            yield oldest()
    finally:
        if stop:
            stop.set()
        pool.shutdown(cancel_futures=True)


def read_ahead(items: Iterator[Item], ahead: int = 3) -> Generator[Item, None, None]:
    """The same items, made on another thread."""
    with closing(in_order(lambda _: next(items, None), repeat(None), 1, ahead)) as results:
        yield from takewhile(lambda item: item is not None, results)


def side_by_side(first: Callable[[], Result], second: Callable[[], object]) -> Result:
    """Do two things at once, and return the first one's result. No thread outlives the call."""
    with ThreadPoolExecutor(1, "parallel") as pool:
        other = pool.submit(second)
        result = first()
        other.result()
    return result


def in_parallel(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], progress: Progress
) -> list[Result]:
    """Each item's result, in order. `progress` is only ever called on the caller's thread."""
    shares, stop = [0.0] * len(items), Event()

    def run(number: int) -> Result:
        def report(share: float) -> None:
            if stop.is_set():
                raise Cancelled
            shares[number] = share

        result = work(items[number], report)
        report(1.0)
        return result

    def poll() -> None:
        progress(sum(shares) / len(items))

    results = []
    with closing(in_order(run, range(len(items)), ahead=len(items), stop=stop, poll=poll)) as finished:
        for result in finished:
            results.append(result)
            poll()
    return results
