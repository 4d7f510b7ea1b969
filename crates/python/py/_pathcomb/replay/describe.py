"""Describes values as far as a test could look into them."""

from __future__ import annotations

import os
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from enum import Enum
from itertools import islice
from keyword import iskeyword
from types import BuiltinFunctionType, FrameType, FunctionType, SimpleNamespace
from typing import Any

from .. import boot
from ..visible import is_projects
from .snapshot import Snapshot, attributes

MOST_ITEMS = 100
_MOST_CHARACTERS = 2000
_MOST_VALUES = 1200
_MOST_VIEWS = 16
_DEEPEST = 10
_DEEPEST_OBJECT = 5
_VIEW_STEPS = 5000
_LOCAL = (" at 0x", os.path.dirname(os.getcwd()), os.path.dirname(os.__file__), sys.version.split()[0])

# The method or built-in that shows the content of a library's object.
_LIBRARY_VIEWS = {
    "ndarray": ("method", "tolist"),
    "matrix": ("method", "tolist"),
    "array": ("method", "tolist"),
    "memoryview": ("method", "tolist"),
    "Series": ("method", "tolist"),
    "Index": ("method", "tolist"),
    "RangeIndex": ("method", "tolist"),
    "DataFrame": ("method", "to_dict"),
    "StringIO": ("method", "getvalue"),
    "BytesIO": ("method", "getvalue"),
    "Match": ("method", "group"),
    "Pattern": ("attribute", "pattern"),
    "datetime": ("method", "isoformat"),
    "time": ("method", "isoformat"),
    "Timestamp": ("method", "isoformat"),
    **dict.fromkeys(
        ("dict_keys", "dict_values", "dict_items", "odict_keys", "odict_values"), ("builtin", "list")
    ),
    **dict.fromkeys(("odict_items", "KeysView", "ValuesView", "ItemsView"), ("builtin", "list")),
    **dict.fromkeys(("mappingproxy", "ChainMap"), ("builtin", "dict")),
    **dict.fromkeys(("PosixPath", "PurePosixPath", "PureWindowsPath", "UUID", "Decimal"), ("builtin", "str")),
    **dict.fromkeys(("IPv4Address", "IPv6Address", "IPv4Network", "IPv6Network"), ("builtin", "str")),
}
_BUILTINS: dict[str, Callable[[Any], object]] = {
    "list": lambda value: list(islice(value, MOST_ITEMS + 1)),
    "dict": dict,
    "len": len,
    "repr": repr,
    "str": str,
}

Step = Mapping[str, object]


class _Endless(BaseException):
    """Ends a look at a value that takes too long, such as the length of a circular list."""


def guarded(look: Callable[[], object]) -> object:
    """Call a function that runs the project's code, for a limited number of steps."""
    left = _VIEW_STEPS

    def trace(_frame: FrameType, _event: str, _argument: object) -> Any:
        nonlocal left
        left -= 1
        if left < 0:
            raise _Endless
        return trace

    sys.settrace(trace)
    try:
        return look()
    finally:
        sys.settrace(None)


def symbol(value: Any) -> dict[str, str] | None:
    """Return how to import a class or function, if that can be done."""
    home, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not isinstance(home, str) or not isinstance(name, str) or home == "replay":
        return None
    own = is_projects(value)
    for module in [home] if own else [home.partition(".")[0].lstrip("_"), home]:
        found: object = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is value and (own or "._" not in f".{module}.{name}"):
            return {"module": "" if module == "builtins" else module, "expression": name}
    return None


def text(value: str) -> object:
    """Describe a string. One that names a place on this machine is only said to be a string."""
    if any(mark in value for mark in (*_LOCAL, *(root for root in boot.roots if len(root) > 4))):
        return {"vague": {"ty": symbol(str)}}
    return {"text": {"start": [*map(ord, value[:_MOST_CHARACTERS])], "length": len(value)}}


def _is_public(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and name[0] != "_" and not iskeyword(name)


def _arguments(value: Any) -> list[tuple[str | None, object]] | None:
    """Return the arguments from which a standard type makes an equal value."""
    kind = type(value)
    given: list[object]
    if kind is timedelta:
        return [
            (name, getattr(value, name))
            for name in ("days", "seconds", "microseconds")
            if getattr(value, name)
        ]
    if kind in (date, datetime, time) and getattr(value, "tzinfo", None) is None:
        names = ("year", "month", "day", "hour", "minute", "second", "microsecond")
        given = [getattr(value, name) for name in names if hasattr(value, name)]
        while len(given) > 3 and not given[-1]:
            given.pop()
    elif kind is range:
        given = [value.start, value.stop, value.step][: 2 if value.step == 1 else 3]
    elif kind is complex:
        given = [value.real, value.imag]
    elif kind is deque:
        given = [list(value)] if value else []
    elif kind is OrderedDict:
        given = [dict(value)] if value else []
    elif (kind.__module__, kind.__name__) == ("fractions", "Fraction"):
        given = [value.numerator, value.denominator]
    elif (kind.__module__, kind.__name__) == ("decimal", "Decimal") and not value.is_nan():
        digits = str(value)
        given = [int(digits) if digits.lstrip("-").isdigit() and len(digits) < 99 else digits]
    else:
        return None
    return [(None, argument) for argument in given]


def _fields(value: Any) -> list[str] | None:
    """Return the fields of a data class or named tuple, if passing them by name makes an equal value."""
    kind = type(value)
    names = list(getattr(kind, "__dataclass_fields__", None) or getattr(kind, "_fields", ()))
    if not names or not all(map(_is_public, names)):
        return None
    options = getattr(kind, "__dataclass_fields__", {}).values()
    if not all(option.init and option.compare for option in options):
        return None
    # A constructor of the project's own could count its calls, or mend a wrong value.
    made = getattr(kind.__init__, "__code__", None)
    if hasattr(kind, "__post_init__") or (made and os.path.isabs(made.co_filename)):
        return None
    with suppress(BaseException):
        if guarded(lambda: kind(**{name: getattr(value, name) for name in names}) == value) is True:
            return names
    return None


class Describer:
    """Describes one value. Objects met before, and the test's variables, are given by the way to them."""

    def __init__(
        self, variables: dict[str, object], queries: dict[str, list[str]], printed: Callable[[], int]
    ) -> None:
        self._known: dict[int, tuple[object, str | None, list[Step]]] = {
            id(value): (value, name, []) for name, value in reversed(variables.items())
        }
        self._queries = queries
        self._printed = printed
        self._left = _MOST_VALUES
        self._open: set[int] = set()

    def describe(self, value: Any, route: list[Step] | None, depth: int = 0, objects: int = 0) -> object:
        """Describe the value at the end of the route, which is None where there is no lasting way to it."""
        self._left -= 1
        kind = type(value)
        if value is None:
            return "none"
        if kind is bool:
            return {"bool": value}
        base = next((base for base in kind.__mro__ if base.__module__ == "builtins"), object)
        plain = kind is base or (kind.__eq__ is base.__eq__ and not isinstance(value, Enum))
        if plain and base is int:
            return {"int": format(int.__int__(value), "x")}
        if base is float and (plain or kind.__module__ == "numpy"):
            return {"float": float.__repr__(value)}
        if plain and base is str:
            return text(str.__str__(value))
        if plain and base in (bytes, bytearray):
            return {"bytes": {"start": list(value[:_MOST_CHARACTERS]), "length": len(value)}}
        if self._left < 0 or depth > _DEEPEST or id(value) in self._open:
            return self._same(value) or "unknown"
        is_standard = kind is base or (kind.__module__ == "collections" and kind is not OrderedDict)
        if is_standard and base in (list, tuple, set, frozenset, dict):
            self._open.add(id(value))
            try:
                return self._container(value, base, route, depth + 1, objects)
            finally:
                self._open.discard(id(value))
        return self._other(value, route, depth + 1, objects)

    def _same(self, value: object) -> object:
        entry = self._known.get(id(value))
        return entry and {"same": {"variable": entry[1], "route": entry[2]}}

    def _container(
        self, value: Any, base: type, route: list[Step] | None, depth: int, objects: int
    ) -> object:
        def part(item: object, index: int | None = None) -> object:
            way: list[Step] | None = None if route is None or index is None else [*route, {"index": index}]
            return self.describe(item, way, depth, objects)

        if base is dict:
            entries = [[part(key), part(item)] for key, item in islice(value.items(), MOST_ITEMS)]
            return {"map": {"entries": entries, "length": len(value)}}
        if base in (set, frozenset):
            members = list(value)
            try:
                guarded(members.sort)
            except BaseException:
                items = sorted((part(item) for item in members[:MOST_ITEMS]), key=repr)
            else:
                items = [part(item) for item in members[:MOST_ITEMS]]
            return {"items": {"kind": base.__name__, "items": items, "length": len(value)}}
        items = [part(item, index) for index, item in enumerate(value[:MOST_ITEMS])]
        last = part(value[-1]) if len(value) > MOST_ITEMS else None
        return {"items": {"kind": base.__name__, "items": items, "length": len(value), "last": last}}

    def _other(self, value: Any, route: list[Step] | None, depth: int, objects: int) -> object:
        kind = type(value)
        ty = symbol(kind)
        if isinstance(value, Enum) and ty and _is_public(value.name) and value.name in kind.__members__:
            return {"named": {**ty, "expression": f"{ty['expression']}.{value.name}"}}
        if value is NotImplemented or value is Ellipsis:
            return {"named": {"module": "", "expression": repr(value)}}
        if issubclass(kind, (type, FunctionType, BuiltinFunctionType)):
            return {"named": name} if (name := symbol(value)) else "callable"
        if kind.__module__ == "numpy" and getattr(value, "shape", None) == () and hasattr(value, "item"):
            item = value.item()
            if type(item) in (int, float, str):
                return self.describe(item, None, depth, objects)
            return {"object": {"ty": None, "views": [[{"method": "item"}, self.describe(item, None, depth)]]}}
        if ty and (arguments := _arguments(value)) is not None:
            self._open.add(id(value))
            parts = [[name, self.describe(argument, None, depth, objects)] for name, argument in arguments]
            self._open.discard(id(value))
            return {"made": {"ty": ty, "arguments": parts}}
        fields = _fields(value) if ty else None
        if (same := self._same(value)) and not (fields and id(value) not in self._open):
            return same
        if route is not None:
            self._known.setdefault(id(value), (value, None, route))
        views = []
        if objects < _DEEPEST_OBJECT:
            self._open.add(id(value))
            for step, part, lasting in islice(self._views(value, fields, objects), _MOST_VIEWS):
                way = [*route, step] if route is not None and lasting else None
                views.append([step, self.describe(part, way, depth, objects + 1)])
            self._open.discard(id(value))
        return {"object": {"ty": ty, "views": views, "fields": fields}}

    def _views(
        self, value: Any, fields: list[str] | None, objects: int
    ) -> Iterator[tuple[Step, object, bool]]:
        """Yield each way to look at an object, what it shows, and whether that is always the same object."""
        kind = type(value)
        if fields:
            yield from (({"attribute": name}, getattr(value, name), True) for name in fields)
            return
        own = [owner for owner in kind.__mro__ if is_projects(owner)]
        stored = attributes(value) if own or kind is SimpleNamespace else {}
        public = {name: part for name, part in stored.items() if _is_public(name) and not callable(part)}
        yield from (({"attribute": name}, part, True) for name, part in public.items())

        wanted = [_LIBRARY_VIEWS[kind.__name__]] if not own and kind.__name__ in _LIBRARY_VIEWS else []
        members = {name: member for owner in reversed(own) for name, member in vars(owner).items()}
        if objects < 2 or not public:
            properties = [name for name, member in members.items() if isinstance(member, property)]
            wanted += [("attribute", name) for name in properties if _is_public(name)]
        wanted += [("attribute", "value")] * isinstance(value, Enum)
        is_container = isinstance(value, (list, tuple, set, frozenset, deque, dict))
        if (is_container or "__iter__" in members) and not hasattr(kind, "__next__"):
            if objects == 0 or is_container or not public:
                wanted.append(("builtin", "dict" if isinstance(value, Mapping) else "list"))
        elif objects == 0 and own and not isinstance(value, BaseException):
            wanted += [("builtin", "len")] * ("__len__" in members)
            if len(public) < len(stored) or any(is_projects(type(part)) for part in public.values()):
                wanted += [("builtin", name) for name in ("repr", "str") if f"__{name}__" in members][:1]
            if len(public) < len(stored):
                wanted += [("method", name) for name in self._queries.get(kind.__qualname__, ())]
        if wanted:
            yield from self._looks(value, wanted)

    def _looks(self, value: Any, wanted: list[tuple[str, str]]) -> Iterator[tuple[Step, object, bool]]:
        before = Snapshot([("", value)])
        for how, name in wanted:

            def look(how: str = how, name: str = name) -> object:
                if how == "builtin":
                    return _BUILTINS[name](value)
                return getattr(value, name)() if how == "method" else getattr(value, name)

            printed, part, worked = self._printed(), None, False
            with suppress(BaseException):
                part = guarded(look) if is_projects(type(value)) else look()
                worked = not (name == "list" and isinstance(part, list) and len(part) > MOST_ITEMS)
            says_nothing = (
                callable(part) or (how == "method" and part is None) or hasattr(type(part), "__next__")
            )
            if not before.undo() and worked and not says_nothing and printed == self._printed():
                yield {how: name}, part, False
