"""The exceptions that users see, and the signals that stop work as a cancel does."""

import signal
from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
"""The last two come when a terminal closes."""


class AttentionViewerError(Exception):
    """A mistake or fault that the user can act on. The message names the cause."""


class Cancelled(AttentionViewerError):
    """Raised by a progress callback to stop long work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


class WrongCall(AttentionViewerError, TypeError):
    """An unknown option, or a missing or surplus argument. It is a `TypeError` too, as in any library."""

    @classmethod
    def unknown(cls, what: str, name: str, known: Iterable[str]) -> "WrongCall":
        from difflib import get_close_matches

        close = get_close_matches(name, known := list(known), 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The choices are {', '.join(known)}."
        return cls(f"{what} {name!r}. {hint}")


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes a call that does not fit the function's signature raise `WrongCall`."""

    @wraps(function)
    def checked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **options)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # It came from inside the function.
                raise
            from inspect import signature

            title = function.__qualname__.removesuffix(".__init__")
            known = [name for name in signature(function).parameters if name not in ("self", "cls")]
            if unknown := sorted(options.keys() - known):
                raise WrongCall.unknown(f"{title}() has no option", unknown[0], known) from None
            raise WrongCall(f"{error}.") from None

    return checked
