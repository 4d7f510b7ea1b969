"""What it means that a contract is broken."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

Place = tuple[str, int]
"""A file and a line."""


class Breach(NamedTuple):
    """A broken contract."""

    describe: Callable[[], str]
    """Gives the message, which may take reading the source."""
    place: Place | None
    """Where the callee is at fault. None where its caller is."""
    depth: int = 1 << 30
    """How many entries of the traceback lie outside the check."""


class BrokenContract(BaseException):
    """A docstring's contract is broken. The ordinary program raises nothing, so no handler may see this."""

    def __init__(self, message: str, place: Place | None) -> None:
        super().__init__(message)
        self.breach = Breach(lambda: message, place)
