"""Does with a call's result what its test will do: awaits it, consumes it, enters it, looks at it."""

from __future__ import annotations

import io
import operator
import sys
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from itertools import islice
from types import CoroutineType
from typing import Any

from . import contracts, project, visible

MOST_ITEMS = 100

_BINARY = [
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
]
_COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]

OPERATORS: dict[str, tuple[int, Callable[..., object]]] = {
    **{f"__{name}__": (2, getattr(operator, f"__{name}__")) for name in (*_BINARY, *_COMPARISONS)},
    **{f"__{name}__": (1, getattr(operator, name)) for name in ("neg", "pos", "invert", "abs")},
    **{
        f"__{it.__name__}__": (1, it) for it in (len, str, repr, hash, bool, int, float, iter, next, reversed)
    },
    **{f"__{name}__": (2, getattr(operator, name)) for name in ("getitem", "delitem", "contains")},
    **{f"__i{name}__": (2, getattr(operator, f"__i{name}__")) for name in _BINARY},
    **{f"__{it.__name__}__": (1, it) for it in (bytes, complex, dir, round)},
    **{f"__{it.__name__}__": (2, it) for it in (format, divmod)},
    "__setitem__": (3, operator.setitem),
}
"""For each special method that tests reach through syntax or a built-in: its arity, and an equivalent."""

check_input = contracts.check_input

_loop: Any = None


def returning(value: object) -> Callable[..., object]:
    """Return a stand-in function."""
    return lambda *args, **kwargs: value


def mapping(kind: Any, entries: dict[object, object]) -> object:
    """Return a map of a type other than `dict`."""
    return defaultdict(None, entries) if kind is defaultdict else kind(entries)


def complete(coroutine: Coroutine[Any, Any, object]) -> object:
    """Run a coroutine as `asyncio.run` would, but on a loop that is kept."""
    global _loop
    asyncio = sys.modules.get("asyncio")
    if asyncio is None:
        try:
            coroutine.send(None)
            while True:
                coroutine.send(None)
        except StopIteration as stop:
            return stop.value
    loop, _loop = _loop or asyncio.new_event_loop(), None
    asyncio.set_event_loop(loop)
    try:
        return loop.run_until_complete(coroutine)
    finally:
        asyncio.set_event_loop(None)
        left = asyncio.all_tasks(loop)
        for task in left:
            task.cancel()
        if left:
            loop.run_until_complete(asyncio.gather(*left, return_exceptions=True))
        # Callbacks and threads must not live on into another run.
        if loop._ready or loop._scheduled or loop._default_executor:
            loop.run_until_complete(loop.shutdown_default_executor())
            loop.close()
        else:
            _loop = loop


def consume(result: Any) -> object:
    """Return what a test of the last call looks at."""
    kind = type(result)
    if issubclass(kind, AsyncIterator) and kind.__name__ != "Scout":
        return complete(_collect(result))
    if kind.__module__ == "contextlib" and kind.__name__.endswith("GeneratorContextManager"):
        return enter(result)
    if issubclass(kind, Iterator) and not issubclass(kind, io.IOBase) and kind.__name__ != "Scout":
        return list(islice(result, MOST_ITEMS))
    return result


def enter(manager: Any) -> object:
    """Enter and leave a context manager, and return what it gave."""
    if hasattr(type(manager), "__aenter__") and not hasattr(type(manager), "__enter__"):
        return complete(_enter(manager))
    with manager as entered:
        return entered


async def _enter(manager: Any) -> object:
    async with manager as entered:
        return entered


async def _collect(generator: AsyncIterator[object]) -> list[object]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) == MOST_ITEMS:
            break
    return items


def visible_state(value: Any) -> object:
    """Return plain data for what a test can see of an object."""
    kind = type(value)
    if kind in (io.StringIO, io.BytesIO):
        return None if value.closed else value.getvalue()
    if kind is deque:
        return list(value)
    if issubclass(kind, type) or kind is CoroutineType:
        return value.__name__
    if kind.__name__ == "Scout":
        return None
    home = sys.modules.get(kind.__module__)
    if not project.owns(getattr(home, "__file__", None) or "") and kind.__name__ != "SimpleNamespace":
        text = repr(value)
        return None if " at 0x" in text else text
    fields = visible.stored(value)
    # The name of an enumeration's member is all that there is to it.
    return {name: it for name, it in fields.items() if name == "_name_" or not str(name).startswith("_")}
