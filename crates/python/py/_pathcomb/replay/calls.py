"""Records the calls that rules watch. pathcomb judges them afterwards."""

from __future__ import annotations

import _thread
import ast
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import CodeType, FrameType
from typing import Any

from .. import project, rules
from ..rules.events import Event, follow
from . import forks
from .world import printable

GIVEN = "__pathcomb_given__"
"""The name of the function through which a script passes each value that it makes."""
_MOST_EVENTS = 50_000
_MOST_UNITS = 1 << 16
_LATEST_LINES = 64


class Enough(BaseException):
    """Ends a script of which no more can be learnt."""


class Calls:
    """The recorder of a replay. Events are sent as they happen, since the next call may never return."""

    def __init__(self, watched: list[dict[str, Any]]) -> None:
        self.call = 0
        """Which call of the script is under way."""
        self._is_on = self._is_importing = True
        self._events: list[object] = []
        self._given: dict[int, object] = {}
        self._lines: dict[object, list[int]] = {}
        self.subjects = rules.Subjects(watched, self)

    def end_import(self) -> None:
        """Stop recording, until a script wants it."""
        self.subjects.settle()
        self._is_on = self._is_importing = False

    def begin(self) -> None:
        """Start recording a script, in a process that serves no other."""
        rules.begin_run()
        for event in self._events:
            forks.tell(event)
        self._is_on = True
        self._lines = {code: [] for code in self.subjects.codes()}
        if self._lines:
            sys.settrace(self._trace)

    def end(self) -> None:
        """Stop recording."""
        self._is_on = False
        sys.settrace(None)

    def give(self, value: object) -> object:
        """Note that the value is one of the script's own."""
        self._given[id(value)] = value
        return value

    def _trace(self, frame: FrameType, kind: str, _argument: object) -> Any:
        lines = self._lines.get(frame.f_code)
        if lines is None:
            return None
        if kind == "call":
            lines.clear()
        elif kind == "line":
            lines[:] = [*lines[-_LATEST_LINES:], frame.f_lineno]
        return self._trace

    def is_on(self) -> bool:
        return self._is_on

    def callee(self, function: Callable[..., object]) -> Callable[..., object]:
        is_locking = getattr(function, "__objclass__", None) is _thread.LockType
        if not is_locking or function.__name__ not in ("acquire", "__enter__"):
            return function

        def acquire(lock: Any, *arguments: object, **named: object) -> object:
            if lock.locked() and not (arguments or named or _thread._count()):
                raise Enough
            return function(lock, *arguments, **named)

        return acquire

    def look(self, root: object, steps: list[dict[str, Any]]) -> object:
        try:
            return _describe(follow(root, steps, lambda _value, _name: None))
        except Exception:
            return None

    def report(self, event: Event) -> None:
        file, line = (event.caller.f_code.co_filename, event.caller.f_lineno) if event.caller else ("", 0)
        if event.returned_from and project.owns(event.returned_from.co_filename):
            file, line = event.returned_from.co_filename, self._return_line(event.returned_from)
        record = {
            "rule": event.rule,
            "method": event.method,
            "object": event.number,
            "is_users": event.caller is not None,
            "is_given": id(event.subject) in self._given,
            "is_imported": self._is_importing,
            "call": self.call,
            "file": printable(file),
            "line": line or 0,
            "values": event.values,
        }
        self._events.append(record)
        if not self._is_importing:
            forks.tell(record)
            if len(self._events) > _MOST_EVENTS:
                raise Enough

    def _return_line(self, code: CodeType) -> int:
        """Return the line of the `return` that ran. Leaving a `with` or a `finally` comes after it."""
        lines, returns = self._lines.get(code) or [code.co_firstlineno], _returns(code.co_filename)
        return next((returns[line] for line in reversed(lines) if line in returns), lines[-1])


@cache
def _returns(file: str) -> dict[int, int]:
    """Return, for each line of a `return` statement, the first one."""
    with open(file, "rb") as source:
        tree = ast.parse(source.read())
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Return))
    return {line: node.lineno for node in found for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def _describe(value: Any) -> object:
    kind = type(value)
    if value is None:
        return "none"
    if issubclass(kind, Enum):
        return _describe(value._name_ or str(value._value_))
    if kind is bool:
        return {"bool": value}
    if issubclass(kind, int):
        return {"int": format(int.__int__(value), "x")}
    if issubclass(kind, float):
        return {"float": float.__repr__(value)}
    if issubclass(kind, str | bytes | bytearray) and len(value) <= _MOST_UNITS:
        units = [*map(ord, value)] if issubclass(kind, str) else list(value)
        return {"text": ["" if kind is str else kind.__name__, units]}
    if issubclass(kind, list | tuple | dict | set | frozenset) or hasattr(kind, "__len__"):
        return {"items": [kind.__name__, len(value)]}
    return {"opaque": kind.__name__}


class MarkGiven(ast.NodeTransformer):
    """Passes the result of each call in a script to `Calls.give`."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        given = ast.Call(ast.Name(GIVEN, ast.Load()), [self.generic_visit(node)], [])  # type: ignore[list-item]
        return ast.fix_missing_locations(ast.copy_location(given, node))

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node
