"""What a class is made of."""

import collections
import dataclasses
import enum
import functools
import inspect
import io
import pathlib
import sys
import types
from collections.abc import Iterator
from typing import Any

from ..contracts import written_class

#: Always described.
BASIC: list[type] = [
    *(types.NoneType, bool, int, float, str, bytes, bytearray, list, tuple, dict, set, frozenset),
    *(collections.deque, collections.Counter, collections.OrderedDict, collections.defaultdict),
    *(type(iter([])), io.StringIO, io.BytesIO, pathlib.Path, types.SimpleNamespace, types.FunctionType),
]
#: Described when the module imports them, or the module that they are in.
LIBRARY = {
    "datetime": ("date", "time", "datetime", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "fractions": ("Fraction",),
    "numpy": ("ndarray",),
    "pandas": ("Series", "DataFrame"),
    "re": ("Pattern",),
    "uuid": ("UUID",),
}


def symbol(cls: type, explored: str) -> dict[str, str] | None:
    """How to import the class. None for one that has no name to import it by."""
    home = sys.modules.get(cls.__module__)
    names = [cls.__qualname__]
    if _follow(home, cls.__qualname__) is not cls:
        names = [name for name, value in getattr(home, "__dict__", {}).items() if value is cls]
    if not names:
        return None
    if cls.__module__ == "builtins":
        return {"module": "", "expression": names[0]}
    return {"module": public_module(cls.__module__, names[0], cls, explored), "expression": names[0]}


def public_module(module: str, name: str, value: object, explored: str) -> str:
    """The outermost package that exports the value. A public module under test keeps its own names."""
    parts = module.split(".")
    if module == explored and not any(part.startswith("_") for part in parts):
        return module
    packages = [module.lstrip("_"), *(".".join(parts[:count]) for count in range(1, len(parts)))]
    packages.sort(key=len)
    return next((package for package in packages if _follow(sys.modules.get(package), name) is value), module)


def _follow(value: object, dotted: str) -> object:
    for name in dotted.split("."):
        value = getattr(value, "__dict__", {}).get(name)
    return written_class(value)


def form(cls: type) -> str:
    if issubclass(cls, enum.Enum):
        return "flag" if issubclass(cls, enum.Flag) else "enum"
    if issubclass(cls, dict) and hasattr(cls, "__required_keys__"):
        return "typed_dict"
    if vars(cls).get("_is_protocol"):
        return "protocol"
    return "abstract" if inspect.isabstract(cls) else "plain"


def attributes(cls: type) -> list[str]:
    """What the class and its bases, but for `object`, define. An operator set to None does not count."""
    found: dict[str, object] = {}
    for base in reversed(cls.__mro__[:-1]):
        found.update(vars(base))
    return [
        name
        for name, value in found.items()
        if isinstance(name, str) and not (value is None and name.startswith("__"))
    ]


def unchecked_fields(cls: Any) -> list[str]:
    """The fields of a dataclass or an attrs class that its generated constructor just assigns."""
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    fields = getattr(cls, "__attrs_attrs__", ())
    return [field.name for field in fields if not field.validator and not field.converter]


def members(cls: type) -> Iterator[tuple[str, str, Any]]:
    """The name, kind and callable of each thing that the class itself defines and that runs code."""
    for name, value in list(vars(cls).items()):
        if not isinstance(name, str) or not name.isidentifier() or name.startswith("__annotate"):
            continue
        kind = type(value)
        if issubclass(kind, property):
            accessors = {"getter": value.fget, "setter": value.fset, "deleter": value.fdel}
            yield from ((name, role, function) for role, function in accessors.items() if function)
        elif issubclass(kind, staticmethod | classmethod):
            yield name, "static" if issubclass(kind, staticmethod) else "class", value.__func__
        elif issubclass(kind, functools.partialmethod | functools.singledispatchmethod):
            yield name, "method", value
        elif hasattr(kind, "__get__") and not issubclass(kind, type):
            yield name, "method" if callable(value) else "getter", value
