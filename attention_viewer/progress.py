"""How long work reports progress and learns that it should stop."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called often with the share done, 0 to 1. It raises `Cancelled` to stop the work."""


def no_progress(share: float) -> None:
    """The default callback."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """The callback for part `index` of `count` equal parts."""
    return lambda share: progress((index + share) / count)
