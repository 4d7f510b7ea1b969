"""The pseudo-random answers of one scout and of all that is taken from it."""

from __future__ import annotations

import sys
from types import FrameType

from .. import project
from . import lines
from .lines import Line, Wish

_WEARY = 600
"""After this many answers in a run, everything is empty and every test ends whatever it can."""
_SPENT = 2000
_FAMILIAR = 6
"""After this many visits a test has shown what lies behind it, and may be a recursion's base case."""

# Chances in a hundred of giving the wanted answer.
_AT_FIRST = {lines.LOOP: 85, lines.CHECK: 92, lines.EXIT: 70, lines.BLOCK: 70, lines.CHOICE: 50}
_LATER = {lines.LOOP: 40, lines.CHECK: 100, lines.EXIT: 30, lines.BLOCK: 30, lines.CHOICE: 50}


class Exhausted(BaseException):
    """The scouts of a run have been asked too much."""


asked = 0
"""How many answers the scouts of this run have given."""


def asking_frame() -> FrameType | None:
    """Return the innermost frame of the project's."""
    frame: FrameType | None = sys._getframe(2)
    while frame is not None and not project.owns(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def asking_line() -> Line:
    """Return the line of the project's that is being run."""
    frame = asking_frame()
    return lines.line_at(frame.f_code.co_filename, frame.f_lineno) if frame else lines.NOWHERE


def count() -> None:
    """Count one answer. Native code can ask without end, and no budget of statements would stop it."""
    global asked
    asked += 1
    if asked > _SPENT:
        raise Exhausted


class Answers:
    """Seed 0 gives the wanted answers until they have shown all that they can."""

    def __init__(self, seed: int) -> None:
        self._permissive = seed == 0
        self._state = self._turn = seed
        self._visits: dict[tuple[Line, str], int] = {}

    def below(self, bound: int) -> int:
        """Return the next number of the stream."""
        self._state = (self._state * 6364136223846793005 + 1442695040888963407) % 2**64
        self._state ^= self._state >> 29
        return (self._state >> 33) % bound

    def take_turns(self, count: int) -> int:
        """Choose one of several, so that a few seeds in a row choose each."""
        self._turn += 1
        return (self._turn - 1) % count

    def decide(self, question: str, *, usually: bool) -> bool:
        """Answer a question that `lines.Line` names."""
        count()
        line = asking_line()
        wish = line.wishes.get(question)
        if wish is None and question == "==":
            return True  # A container is looking for it.
        answer, purpose = wish or Wish(usually, lines.CHOICE)
        visits = self._visits[line, question] = self._visits.get((line, question), 0) + 1
        if asked > _WEARY and purpose != lines.CHOICE:
            granted = purpose == lines.CHECK
        elif purpose == lines.LOOP and visits % 3 == 0:
            granted = False
        elif visits > _FAMILIAR:
            granted = self.below(100) < _LATER[purpose]
        elif self._permissive:
            granted = purpose not in (lines.CHOICE, lines.BLOCK) or visits % 2 == 1
        else:
            granted = self.below(100) < _AT_FIRST[purpose]
        return answer == granted

    def size(self, depth: int) -> int:
        """Choose how many elements a container has."""
        count()
        if asked > _WEARY or depth >= 6:
            return 0
        if self._permissive:
            return 3 if depth == 0 else 2
        return (0, 1, 1, 2, 2, 2, 3, 3)[self.below(8)]

    def number(self) -> int:
        """Choose an integer: a size where something is counted out, and otherwise an index that fits it."""
        line = asking_line()
        if "range" in line.names or line.multiplies:
            return 3 if self._permissive else (1, 2, 2, 3, 3, 4)[self.below(6)]
        return 1 if self._permissive else self.below(2)
