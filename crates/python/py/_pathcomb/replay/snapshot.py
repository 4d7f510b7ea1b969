"""Remembers the mutable things that can be reached from a value or from the project's modules."""

from __future__ import annotations

import gc
import sys
from _thread import _local
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import _lru_cache_wrapper
from itertools import chain, count, cycle
from operator import is_
from random import Random
from types import CellType, FunctionType, GeneratorType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

from .. import project
from ..visible import is_projects

Route = tuple[tuple[str, object], ...]
"""Steps from a root: ("attribute", name), ("item", key), or ("member", None) for one without a name."""

_Content = list[object] | tuple[object, ...]
"""A container's items as a list, or else a tuple that changes when its state does."""

ABSENT = object()
_MOST_HOLDERS = 4000
_MOST_ITEMS = 5000
_ATOMS = frozenset({int, float, str, bytes, bool, complex, type(None)})
_SIZED_ITERATORS = (type(iter([0])), type(iter((0,))), type(iter(range(0))), type(iter("")))
_KINDS: dict[type, str] = {
    list: "list",
    bytearray: "list",
    dict: "dict",
    set: "dict",
    deque: "deque",
    **dict.fromkeys((count, cycle, GeneratorType, *_SIZED_ITERATORS), "iterator"),
    Random: "random",
    _lru_cache_wrapper: "cache",
}


def attributes(value: Any) -> dict[str, object]:
    """Return what an object keeps in its dictionary and its slots, without running any of its code."""
    if isinstance(value, CellType):
        try:
            return {"cell_contents": value.cell_contents}
        except ValueError:
            return {}
    try:
        found = dict(
            vars(value) if isinstance(value, (type, _local)) else object.__getattribute__(value, "__dict__")
        )
    except AttributeError:
        found = {}
    for owner in type(value).__mro__:
        if "__slots__" in vars(owner):
            for name, slot in vars(owner).items():
                if isinstance(slot, MemberDescriptorType):
                    try:
                        found[name] = slot.__get__(value)
                    except AttributeError:
                        continue
    return found


def _content(value: Any, base: Any) -> _Content:
    if base is count:
        return (repr(value),)
    if base is cycle:
        return tuple(len(part) for part in gc.get_referents(value) if type(part) is list)
    if base is GeneratorType:
        frame = value.gi_frame
        return (frame.f_lasti, *map(id, frame.f_locals.values())) if frame else ()
    if base in _SIZED_ITERATORS:
        return (value.__length_hint__(),)
    if base is Random:
        return Random.getstate(value)
    if base is _lru_cache_wrapper:
        return tuple(value.cache_info())
    if base.__len__(value) > _MOST_ITEMS * 10:
        return (base.__len__(value),)
    return [*dict.keys(value), *dict.values(value)] if base is dict else list(base.__iter__(value))


class Snapshot:
    """The state of everything that was found, to compare with later."""

    def __init__(self, roots: Iterable[tuple[str, object]], *, with_code: bool = False) -> None:
        self._objects: list[tuple[str, Route, object, dict[str, object]]] = []
        # Most objects are functions without attributes. Their dictionaries can all be looked at in one step.
        self._bare: list[tuple[str, Route, object, dict[str, object]]] = []
        self._bare_attributes: list[dict[str, object]] = []
        self._containers: list[tuple[str, Route, Any, type, _Content]] = []
        self._with_code = with_code
        self._seen: dict[int, object] = {}
        for name, root in roots:
            pending: deque[tuple[Route, object]] = deque([((), root)])
            while pending and len(self._objects) + len(self._bare) + len(self._containers) < _MOST_HOLDERS:
                route, value = pending.popleft()
                if id(value) not in self._seen:
                    self._seen[id(value)] = value
                    parts = self._take(name, route, value)
                    pending.extend(((*route, step), part) for step, part in parts if type(part) not in _ATOMS)

    @classmethod
    def of_project(cls, first: str) -> Snapshot:
        """Take in the project's modules, beginning with this one."""
        modules = [
            (name, module)
            for name, module in list(sys.modules.items())
            if type(module) is ModuleType and project.owns(vars(module).get("__file__") or "")
        ]
        return cls(sorted(modules, key=lambda entry: entry[0] != first), with_code=True)

    def _take(self, name: str, route: Route, value: Any) -> Iterator[tuple[tuple[str, object], object]]:
        kind = type(value)
        if issubclass(kind, ModuleType) and route:
            del self._seen[id(value)]
            return
        base = next((base for base in kind.__mro__ if base in _KINDS), None)
        if base is not None and (base is not Random or kind.getstate is Random.getstate):
            self._containers.append((name, route, value, base, _content(value, base)))
        if base is dict and dict.__len__(value) <= _MOST_ITEMS:
            for key, item in dict.items(value):
                plain = (type(key) is str and key.isprintable()) or (type(key) is int and abs(key) < 2**63)
                yield ("item", key) if plain else ("member", None), item
        elif kind in (list, tuple, deque) and len(value) <= _MOST_ITEMS:
            yield from ((("item", index), item) for index, item in enumerate(value))
        elif kind is set and len(value) <= _MOST_ITEMS:
            yield from ((("member", None), item) for item in value)
        if kind in (FunctionType, staticmethod, classmethod, _lru_cache_wrapper):
            if self._with_code:
                yield from self._take_function(name, route, value)
        elif self._has_attributes(value):
            found = attributes(value)
            self._objects.append((name, route, value, found))
            yield from ((("attribute", key), part) for key, part in found.items() if _is_state(key))

    def _take_function(
        self, name: str, route: Route, value: Any
    ) -> Iterator[tuple[tuple[str, object], object]]:
        if type(value) in (staticmethod, classmethod):
            yield from self._take(name, route, value.__func__)
        elif type(value) is FunctionType and project.owns(value.__code__.co_filename):
            if vars(value):
                self._objects.append((name, route, value, attributes(value)))
            else:
                self._bare.append((name, route, value, {}))
                self._bare_attributes.append(vars(value))
            for key, part in vars(value).items():
                yield ("attribute", key), part
            for key in ("__defaults__", "__kwdefaults__", "__closure__"):
                yield ("attribute", key), getattr(value, key)

    def _has_attributes(self, value: Any) -> bool:
        kind = type(value)
        if issubclass(kind, type):
            return self._with_code and is_projects(value) and not issubclass(value, Enum)
        if kind is _local:
            return self._with_code
        return kind in (ModuleType, CellType, SimpleNamespace) or is_projects(kind)

    def has_finalizers(self) -> bool:
        """Return whether a class that was found defines `__del__`."""
        return any("__del__" in found for *_, found in self._objects)

    def generators(self) -> Iterator[Random]:
        """Yield the random generators that were found."""
        return (value for _, _, value, base, _ in self._containers if base is Random)

    def _changed_attributes(self) -> Iterator[tuple[str, Route, object, str, object, object]]:
        for name, route, value, old in chain(self._objects, self._bare if any(self._bare_attributes) else ()):
            new = (
                vars(value)
                if issubclass(type(value), (FunctionType, ModuleType, type))
                else attributes(value)
            )
            if len(new) != len(old) or not all(map(is_, new.values(), old.values())):
                for key in {**old, **new}:
                    before, after = old.get(key, ABSENT), new.get(key, ABSENT)
                    if before is not after and _is_state(key) and type(after) is not ModuleType:
                        yield name, route, value, key, before, after

    def _changed_containers(self) -> Iterator[tuple[str, Route, Any, type, _Content]]:
        for entry in self._containers:
            _, _, value, base, old = entry
            new = _content(value, base)
            is_same = (
                new == old if isinstance(old, tuple) else len(new) == len(old) and all(map(is_, new, old))
            )
            if not is_same:
                yield entry

    def changes(self) -> list[tuple[str, Route, str, object]]:
        """Return the root's name, the route, the kind and the present value of each change."""
        found = [
            (name, (*route, ("attribute", key)), "added" if before is ABSENT else "assigned", after)
            for name, route, _, key, before, after in self._changed_attributes()
        ]
        return found + [
            (name, route, _KINDS[base], it) for name, route, it, base, _ in self._changed_containers()
        ]

    def undo(self) -> bool:
        """Put back what can be put back. Return whether anything had changed."""
        changed = False
        for _, _, value, key, before, _ in list(self._changed_attributes()):
            changed = True
            if before is ABSENT:
                object.__delattr__(value, key)
            else:
                object.__setattr__(value, key, before)
        for _, _, value, base, old in list(self._changed_containers()):
            changed = True
            if isinstance(old, tuple):
                continue
            value.clear()
            if base is not dict:
                (value.update if base is set else value.extend)(old)
            else:
                half = len(old) // 2
                for index in range(half):
                    value[old[index]] = old[half + index]
        return changed


def _is_state(name: object) -> bool:
    return (
        isinstance(name, str) and name.isidentifier() and not (name.startswith("__") and name.endswith("__"))
    )
