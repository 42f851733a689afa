"""The exceptions that users see, and the signals that stop work as a cancel does."""

import signal

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
"""The last two come when a terminal closes."""


class AttentionViewerError(Exception):
    """A mistake or fault that the user can act on. The message names the cause."""


class Cancelled(AttentionViewerError):
    """Raised by a progress callback to stop long work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)
