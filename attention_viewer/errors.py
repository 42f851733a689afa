"""The exceptions that users see."""


class AttentionViewerError(Exception):
    """A mistake or fault that the user can act on. The message names the cause."""


class Cancelled(AttentionViewerError):
    """Raised by a progress callback to stop long work."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)
