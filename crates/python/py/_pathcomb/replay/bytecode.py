"""What a module's code gives away before its functions have run."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from dis import get_instructions, opmap
from importlib.util import find_spec
from types import CodeType

from .. import project

_SET_NAMES = frozenset({"set", "frozenset", "hash", "keys"})
_IS_ASYNCHRONOUS = 0x80 | 0x200
"""CO_COROUTINE and CO_ASYNC_GENERATOR. `inspect`, which names them, is slow to import."""


def _within(code: CodeType) -> Iterator[CodeType]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield inner
            yield from _within(inner)


def _has(code: CodeType, instruction: str) -> bool:
    return opmap[instruction] in code.co_code[::2]


def may_use_sets(module: CodeType) -> bool:
    """Return whether its results might depend on the hash seed."""
    return any(
        _has(code, "BUILD_SET")
        or not _SET_NAMES.isdisjoint(code.co_names)
        or any(isinstance(constant, frozenset) for constant in code.co_consts)
        for code in (module, *_within(module))
    )


def _late_imports(code: CodeType) -> Iterator[str]:
    if code.co_flags & _IS_ASYNCHRONOUS:
        yield "asyncio"
    if "strptime" in code.co_names:
        yield "_strptime"
    if _has(code, "IMPORT_NAME"):
        steps = [step for step in get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, step in zip(steps, steps[2:], strict=False):
            if step.opname == "IMPORT_NAME" and level.argval == 0:
                yield step.argval


def import_ahead(module: CodeType) -> None:
    """Import the libraries that its functions would, so that not every fork has to."""
    for name in dict.fromkeys(name for code in _within(module) for name in _late_imports(code)):
        with suppress(BaseException):
            spec = None if name in sys.modules else find_spec(name.partition(".")[0])
            if spec and spec.origin and not project.owns(spec.origin):
                __import__(name)
