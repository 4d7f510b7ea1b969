"""Wraps a method so that its calls become events."""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property, partial, update_wrapper
from types import CodeType, FrameType
from typing import Any, NamedTuple, Protocol

from .. import project
from ..visible import is_projects

Reading = dict[str, Any]
"""`pathcomb_rules::Reading`."""


class Event(NamedTuple):
    """A call that has started or returned."""

    rule: int
    method: str
    subject: object
    number: int
    """The same for all events of one object in a run."""
    caller: FrameType | None
    """The innermost frame of the project, unless the case itself made the call."""
    returned_from: CodeType | None
    values: list[object]


class Recorder(Protocol):
    """What differs between a traced run and a replay."""

    def is_on(self) -> bool:
        """Return whether events are wanted now."""

    def callee(self, function: Callable[..., object]) -> Callable[..., object]:
        """Return what to call in place of a watched method."""

    def look(self, root: object, steps: list[dict[str, Any]]) -> object:
        """Return the record of the value at the end of the steps, or None if there is none."""

    def report(self, event: Event) -> None:
        """Take an event. This may raise, to end the run."""


class Watch(NamedTuple):
    """What one rule wants of a method."""

    rule: int
    method: str
    is_on_return: bool
    readings: list[Reading]
    applies_to: Callable[[type], bool]
    only_if: Callable[[tuple[object, ...]], bool] | None = None
    """Given the arguments of a `with` statement's call, says whether that stands for this method."""


_numbers: dict[int, tuple[Callable[[], object], int]] = {}
_imported: dict[int, tuple[Callable[[], object], int]] | None = None
_count = 0
_IMPORTED_COUNT = 1 << 32
# Another task or thread is not inside a call that this one has begun.
_under_way: ContextVar[frozenset[tuple[int, int]]] = ContextVar("under_way", default=frozenset())
_is_reading = False


def begin_run() -> None:
    """Forget all objects but those that the import has made calls on."""
    global _imported, _count
    if _imported is None:
        _imported = dict(_numbers)
    _numbers.clear()
    _numbers.update(_imported)
    _count = _IMPORTED_COUNT
    _under_way.set(frozenset())


def _known(subject: object) -> int | None:
    entry = _numbers.get(id(subject))
    return entry[1] if entry and entry[0]() is subject else None


def _number(subject: object) -> int:
    global _count
    number = _known(subject)
    if number is None:
        number = _count = _count + 1
        # Holding a file would keep it from being closed.
        try:
            _numbers[id(subject)] = weakref.ref(subject), number
        except TypeError:
            _numbers[id(subject)] = lambda: subject, number
    return number


def follow(value: Any, steps: list[dict[str, Any]], notice: Callable[[object, str | None], object]) -> object:
    """Return the value at the end of a reading's steps. Raises where there is no such field."""
    for step in steps:
        if value is None:
            break
        notice(value, step.get("Field"))
        if "Field" in step:
            is_key = isinstance(value, dict) and not hasattr(value, step["Field"])
            value = value[step["Field"]] if is_key else getattr(value, step["Field"])
        else:
            try:
                value = value[step["Index"]]
            except LookupError:
                value = None
    return value


class Hook:
    """One method of one class, and the rules that may watch it."""

    def __init__(self, function: Any, recorder: Recorder) -> None:
        self.function = function
        self.watches: list[Watch] = []
        self._recorder = recorder
        written = inspect.unwrap(function)
        self.code: CodeType | None = getattr(written, "__code__", None)
        self._globals: dict[str, object] = getattr(written, "__globals__", {})
        self._is_async = inspect.iscoroutinefunction(function)

    @cached_property
    def _signature(self) -> inspect.Signature | None:
        return signature(self.function)

    def wrapper(self) -> Callable[..., object]:
        """Return a function to put in the method's place."""

        def watched(*arguments: object, **named: object) -> object:
            return self._call(arguments, named)

        update_wrapper(watched, self.function)
        if self._is_async and sys.version_info >= (3, 12):
            inspect.markcoroutinefunction(watched)
        return watched

    def _call(self, arguments: tuple[object, ...], named: dict[str, object]) -> object:
        if _is_reading or not arguments or not self._recorder.is_on():
            return self.function(*arguments, **named)
        subject, busy = arguments[0], _under_way.get()
        call = partial(self._recorder.callee(self.function), *arguments, **named)
        watches = [
            watch
            for watch in self.watches
            if watch.applies_to(type(subject))
            and (watch.rule, id(subject)) not in busy
            and (watch.only_if is None or watch.only_if(arguments))
        ]
        if not watches:
            return call()
        direct = caller = sys._getframe(1).f_back
        while caller and not project.owns(caller.f_code.co_filename):
            caller = caller.f_back
        if not _is_users(subject, direct, caller):
            return call()
        visit = _Visit(self, watches, arguments, named, caller)
        return visit.awaiting(call) if self._is_async else visit.making(call)

    def values(self, visit: _Visit, readings: list[Reading], result: object = None) -> list[object]:
        """Take the readings now."""
        global _is_reading
        _is_reading = True
        try:
            return [self._value(visit, reading, result) for reading in readings]
        finally:
            _is_reading = False

    def _value(self, visit: _Visit, reading: Reading, result: object) -> object:
        root = reading["root"]
        if isinstance(root, str):
            return self._recorder.look(result if root == "Result" else visit.arguments[0], reading["steps"])
        given = dict(visit.named)
        with suppress(TypeError):
            if self._signature:
                bound = self._signature.bind(*visit.arguments, **visit.named)
                bound.apply_defaults()
                given.update(bound.arguments)
        for names in (given, self._globals):
            if root["Name"] in names:
                return self._recorder.look(names[root["Name"]], reading["steps"])
        return None

    def report(self, visit: _Visit, watch: Watch, values: list[object]) -> None:
        """Hand over one event."""
        subject, code = visit.arguments[0], self.code if watch.is_on_return else None
        self._recorder.report(
            Event(watch.rule, watch.method, subject, _number(subject), visit.caller, code, values)
        )


class _Visit(NamedTuple):
    """One call that has events."""

    hook: Hook
    watches: list[Watch]
    arguments: tuple[object, ...]
    named: dict[str, object]
    caller: FrameType | None

    def making(self, call: Callable[[], object]) -> object:
        earlier = self._begin()
        token = _under_way.set(self._busy())
        try:
            result = call()
        finally:
            _under_way.reset(token)
        return self._end(earlier, result)

    async def awaiting(self, call: Callable[[], Any]) -> object:
        earlier = self._begin()
        before = _under_way.get()
        _under_way.set(self._busy())
        try:
            started: Awaitable[object] = call()
            result = await started
        finally:
            # A coroutine that is dropped ends in another context, where a token would be refused.
            _under_way.set(before)
        return self._end(earlier, result)

    def _busy(self) -> frozenset[tuple[int, int]]:
        return _under_way.get() | {(watch.rule, id(self.arguments[0])) for watch in self.watches}

    def _begin(self) -> list[list[object]]:
        """Report the call. Return, for each watch, the readings that its return needs from before."""
        earlier = []
        for watch in self.watches:
            if not watch.is_on_return:
                self.hook.report(self, watch, self.hook.values(self, watch.readings))
            wanted = [reading for reading in watch.readings if watch.is_on_return and reading["is_old"]]
            earlier.append(self.hook.values(self, wanted))
        return earlier

    def _end(self, earlier: list[list[object]], result: object) -> object:
        for watch, old in zip(self.watches, earlier, strict=True):
            if watch.is_on_return:
                new = self.hook.values(self, [it for it in watch.readings if not it["is_old"]], result)
                self.hook.report(
                    self, watch, [(old if it["is_old"] else new).pop(0) for it in watch.readings]
                )
        return result


def _is_users(subject: object, direct: FrameType | None, caller: FrameType | None) -> bool:
    """Return whether the call is the project's business. Libraries have locks and files of their own."""
    if is_projects(type(subject)):
        return True
    if caller is None or getattr(subject, "_finalizing", False):
        return False
    while direct and direct.f_globals.get("__name__") == "contextlib":
        direct = direct.f_back
    if direct is caller or _known(subject) is not None:
        return True
    return any(value is subject for value in caller.f_locals.values())


def signature(function: Any) -> inspect.Signature | None:
    """Return the signature, which native code may not tell."""
    try:
        return inspect.signature(function)
    except Exception:
        return None
