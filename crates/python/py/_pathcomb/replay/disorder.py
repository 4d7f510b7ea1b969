"""Makes sets give their members in opposite orders in two replays, where a process is free to choose any.

Hash seeds alone are not enough. Two of them agree on a pair of members half of the time. The empty
string, whose hash is always zero, comes first under seven seeds in eight.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from enum import Enum
from typing import Any

_SLOT_ID = 62
"""Py_tp_iter."""
_SLOT_WORD = 27
"""Where tp_iter lies in a type object. That is checked before it is relied on."""

_callbacks: list[object] = []
_is_backwards = False


def _has_fixed_hash(member: object) -> bool:
    return isinstance(member, (int, float)) or (type(member) is tuple and all(map(_has_fixed_hash, member)))


def _key(member: object) -> str:
    """Return the same in every process, without running the project's code."""
    if type(member) in (str, bytes, float, bool) or (type(member) is int and member.bit_length() < 999):
        return repr(member)
    if isinstance(member, tuple):
        return ",".join(map(_key, tuple.__iter__(member)))
    return member._name_ if isinstance(member, Enum) else ""


def _members(owner: Any) -> Iterator[object]:
    base: Any = set if isinstance(owner, set) else frozenset
    if all(map(_has_fixed_hash, base.__iter__(owner))):
        yield from base.__iter__(owner)
        return
    members = sorted(base.__iter__(owner), key=_key)
    for member in reversed(members) if _is_backwards else members:
        yield member
        if base.__len__(owner) != len(members):
            raise RuntimeError("Set changed size during iteration")


def install(*, backwards: bool) -> None:
    """Order iteration and `pop`. Does nothing where ctypes is missing or types are laid out otherwise."""
    global _is_backwards
    if _callbacks:
        return
    _is_backwards = backwards
    try:
        import ctypes
    except ImportError:
        return
    word = ctypes.c_void_p
    get_slot = ctypes.PYFUNCTYPE(word, ctypes.py_object, ctypes.c_int)(("PyType_GetSlot", ctypes.pythonapi))
    # A generator function runs no code when it is called, so no exception can arise inside the callback.
    callback = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(_members)
    _callbacks.append(callback)
    for kind in (set, frozenset):
        slot = word.from_address(id(kind) + _SLOT_WORD * ctypes.sizeof(word))
        if slot.value != get_slot(kind, _SLOT_ID):
            return
        slot.value = ctypes.cast(callback, word).value
    real_pop = set.pop

    def pop(self: set[object]) -> object:
        if not self or _has_fixed_hash(next(set.__iter__(self))):
            return real_pop(self)
        member = next(_members(self))
        set.remove(self, member)
        return member

    gc.get_referents(vars(set))[0]["pop"] = pop
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(set))
