"""Deep copies and comparisons for `__old__`. Traced runs use an instrumented twin, which keeps all terms."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from copy import copy
from enum import Enum
from typing import Any

_ATOMS = (type(None), bool, int, float, complex, str, bytes, range, frozenset, type, Enum)


def duplicate(value: Any, made: dict[int, object]) -> object:
    """Return a copy that no call can change. What cannot be copied is shared."""
    kind = type(value)
    if isinstance(value, _ATOMS) or callable(value):
        return value
    if id(value) in made:
        return made[id(value)]
    made[id(value)] = twin = value
    if kind in (list, tuple):
        twin = kind([duplicate(item, made) for item in value])
    elif kind is dict:
        twin = {key: duplicate(item, made) for key, item in value.items()}
    elif kind in (set, deque, bytearray):
        twin = value.copy()
    else:
        with suppress(Exception):
            made[id(value)] = twin = copy(value)
            for name, part in list(getattr(twin, "__dict__", {}).items()):
                twin.__dict__[name] = duplicate(part, made)
    made[id(value)] = twin
    return twin


def is_same(old: Any, new: Any, seen: set[tuple[int, int]]) -> bool:
    """Return whether a value still is as its duplicate shows it."""
    if id(old) == id(new) or (id(old), id(new)) in seen:
        return True
    seen.add((id(old), id(new)))
    kind = type(old)
    if kind is not type(new):
        return False
    if kind in (list, tuple):
        return len(old) == len(new) and all(is_same(a, b, seen) for a, b in zip(old, new, strict=True))
    if kind is dict:
        return len(old) == len(new) and all(
            key in new and is_same(it, new[key], seen) for key, it in old.items()
        )
    if isinstance(old, (*_ATOMS, set, deque, bytearray, list, dict)):
        return bool(old == new)
    return is_same(getattr(old, "__dict__", None), getattr(new, "__dict__", None), seen)
