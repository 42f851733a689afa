"""Binary content inside a frozen value."""

import hashlib
from functools import cached_property


class Blob:
    """Known by the hash of its content, so that a project stores equal content once."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and self.data == other.data

    def __hash__(self) -> int:
        return hash(self.data)
