"""Working through stimuli on several cores. Decoding, the network and the kernels release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from attention_viewer.errors import Cancelled
from attention_viewer.progress import Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_THREADS = 4
_POLL_SECONDS = 0.05


def in_parallel(
    work: Callable[[Item, Progress], Outcome],
    items: Sequence[Item],
    progress: Progress,
    threads: int | None = None,
) -> list[Outcome]:
    """Each item's outcome, in order. `progress` is only ever called on the caller's thread."""
    shares, stop = [0.0] * len(items), Event()

    def run(number: int) -> Outcome:
        def report(share: float) -> None:
            if stop.is_set():
                raise Cancelled
            shares[number] = share

        outcome = work(items[number], report)
        report(1.0)
        return outcome

    pool = ThreadPoolExecutor(threads or min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        futures = [pool.submit(run, number) for number in range(len(items))]
        for future in futures:
            progress(sum(shares) / len(items))
            while wait([future], _POLL_SECONDS).not_done:
                progress(sum(shares) / len(items))
            future.result()
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
