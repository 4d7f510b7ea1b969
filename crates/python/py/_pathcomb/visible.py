"""What a caller can see of an object and of a module. Traced runs and replays of `diff` share this."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

from . import project

MOST_ITEMS = 1000

queries: dict[str, list[str]] = {}
"""For each class, the methods that take nothing and change nothing."""

Fields = list[tuple[str, object]]
Guard = Callable[[Callable[[], object]], object]
"""Calls a function that runs the project's code, within some limit."""

_LISTS = frozenset({"ndarray", "matrix", "array", "memoryview", "Series", "Index", "RangeIndex"})
_VIEWS = ("_keys", "_values", "_items", "View")


def is_projects(owner: object) -> bool:
    """Return whether the project defines this class."""
    module = sys.modules.get(getattr(owner, "__module__", ""))
    return project.owns(getattr(module, "__dict__", {}).get("__file__") or "")


def stored(value: Any) -> dict[str, object]:
    """Return what an instance keeps in its dictionary and its slots, without running any of its code."""
    kind = type(value)
    found = dict(object.__getattribute__(value, "__dict__")) if kind.__dictoffset__ else {}
    for owner in kind.__mro__:
        for name, slot in vars(owner).items() if "__slots__" in vars(owner) else ():
            if type(slot) is MemberDescriptorType:
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return found


def fields(value: Any, guard: Guard) -> tuple[Fields, bool] | None:
    """Return the parts of what is no plain value, and whether it has private state besides.

    None for something that cannot be looked into.
    """
    kind = type(value)
    if issubclass(kind, type | FunctionType | BuiltinFunctionType):
        return None if "<" in value.__qualname__ else ([("name", value.__qualname__)], False)
    if kind is SimpleNamespace or any(map(is_projects, kind.__mro__)):
        return _own_fields(value, guard)
    content = _content(value)
    return None if content is None else ([("", content)], False)


def _content(value: Any) -> object:
    """Return a plain value for a library's object."""
    kind = type(value)
    if kind in (io.StringIO, io.BytesIO):
        return "closed" if value.closed else (value.getvalue(), value.tell())
    if issubclass(kind, BaseException):
        return value.args
    if kind.__name__ in _LISTS or (kind.__module__ == "numpy" and hasattr(kind, "tolist")):
        return value.tolist()
    if kind.__name__ == "DataFrame":
        return value.to_dict()
    if kind.__name__ == "Fraction":
        return value.numerator, value.denominator
    if kind is range:
        return value.start, value.stop, value.step
    if issubclass(kind, Mapping):
        return dict(value)
    if kind.__name__.endswith(_VIEWS) and hasattr(kind, "__len__"):
        return list(value)
    if kind.__name__ == "Scout" or hasattr(kind, "__next__"):
        return None
    text = repr(value)
    return None if " at 0x" in text else text


def _own_fields(value: Any, guard: Guard) -> tuple[Fields, bool]:
    kind, kept = type(value), stored(value)
    found: Fields = [(name, part) for name, part in kept.items() if _is_public(name)]
    has_secrets = any(not _is_public(name) and not str(name).endswith("__") for name in kept)
    if issubclass(kind, BaseException):
        found.append(("args", value.args))
    for name, look in _looks(value) if has_secrets else ():
        with suppress(Exception):
            part = guard(look)
            if name not in kept and not callable(part) and not hasattr(type(part), "__next__"):
                found.append((name, part))
    return sorted(found, key=lambda field: field[0]), has_secrets


def _looks(value: Any) -> list[tuple[str, Callable[[], object]]]:
    """Return the ways in which a test would look at private state."""
    kind = type(value)
    own = [owner for owner in reversed(kind.__mro__) if is_projects(owner)]
    members = {name: member for owner in own for name, member in vars(owner).items()}
    looks: list[tuple[str, Callable[[], object]]] = [
        (name, partial(getattr, value, name))
        for name, member in members.items()
        if isinstance(member, property | cached_property) and _is_public(name)
    ]
    looks += [(f"{name}()", getattr(value, name)) for name in queries.get(kind.__qualname__, ())]
    if "__iter__" in members and not hasattr(kind, "__next__"):
        items = value.items if issubclass(kind, Mapping) else lambda: value
        looks.append(("__iter__()", lambda: list(islice(items(), MOST_ITEMS))))
    # The built-in functions would drop the terms of what these return.
    for name in ("__len__",) if looks else ("__len__", "__str__", "__repr__"):
        if name in members:
            looks.append((f"{name}()", getattr(value, name)))
    return looks


def _is_public(name: object) -> bool:
    return type(name) is str and not name.startswith("_")


def public_globals(module: ModuleType) -> Fields:
    """Return the public data of a module, of its classes, and of the project's modules that it names."""
    found = list(_data("", vars(module)))
    for name, value in list(vars(module).items()):
        is_class = issubclass(type(value), type) and value.__module__ == module.__name__ and _is_public(name)
        if is_class or (type(value) is ModuleType and project.owns(vars(value).get("__file__") or "")):
            found += _data(f"{name}.", vars(value))
    return found


def _data(prefix: str, names: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in list(names.items()):
        kind = type(value)
        is_code = callable(value) or hasattr(kind, "__get__") or issubclass(kind, ModuleType)
        if _is_public(name) and not is_code:
            yield f"global {prefix}{name}", value
