"""The usual meaning of the methods of containers and texts. `NotImplemented` leaves the result open."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from .evidence import ELEMENT, ITEM, KEY
from .value import Mind, Scout, meet

_ABSENT = object()


def add(mind: Mind, element: object) -> None:
    """Record one more element."""
    meet(mind.node.child(ELEMENT), element)
    mind.resize(1)


def _remove(mind: Mind, element: object) -> None:
    meet(mind.node.child(ELEMENT), element)
    mind.resize(-1)


def _insert(mind: Mind, index: object, element: object) -> None:
    _meet_as(index, int)
    add(mind, element)


def _extend(mind: Mind, elements: Any) -> None:
    if type(elements) is Scout:
        elements._pathcomb.needs("__iter__")
        mind.node.child(ELEMENT).link(elements._pathcomb.node.child(ELEMENT))
    elif isinstance(elements, dict):
        meet(mind.node, elements)
    elif isinstance(elements, (list, tuple, set, frozenset, deque, range, str)) and elements:
        add(mind, next(iter(elements)))


def _combine(mind: Mind, other: object) -> Scout:
    _extend(mind, other)
    return mind.copy()


def _find(mind: Mind, element: object, *_bounds: object) -> int:
    meet(mind.node.child(ELEMENT), element)
    return mind.answers.below(2)


def _get(mind: Mind, key: object, default: object = _ABSENT) -> object:
    hop, identity = mind.locate(key)
    if default is not _ABSENT and default is not None:
        meet(mind.node.child(hop), default)
    return mind.part(hop, identity)


def _pop(mind: Mind, key: object = _ABSENT, default: object = _ABSENT) -> object:
    if key is not _ABSENT:
        meet(mind.node.child(KEY), key)
    if default is not _ABSENT and default is not None:
        meet(mind.node.child(ITEM), default)
    mind.resize(-1)
    return mind.spawn(mind.node.child(ITEM))


def _pop_item(mind: Mind, last: bool = True) -> tuple[Scout, object]:
    return mind.spawn(mind.node.child(ELEMENT)), _pop(mind)


def _clear(mind: Mind) -> None:
    mind.length = 0


def _sort(mind: Mind, *, key: Callable[[Any], Any] | None = None, reverse: object = False) -> None:
    sorted(mind.elements(), key=key)


def _meet_as(value: object, kind: type) -> None:
    if type(value) is Scout:
        value._pathcomb.node.note("Meets", kind)


def _take_texts(_mind: Mind, *arguments: object) -> object:
    for argument in arguments[:1]:
        _meet_as(argument, str)
    return NotImplemented


def _edit_text(mind: Mind, *arguments: object) -> Scout:
    _take_texts(mind, *arguments)
    return mind.copy()


def _items(mind: Mind) -> list[tuple[object, object]]:
    return list(zip(mind.elements(), mind.elements(ITEM), strict=True))


def _values(mind: Mind) -> list[object]:
    return mind.elements(ITEM)


_MEANINGS: dict[str, Callable[..., object]] = {
    "append appendleft add": add,
    "remove discard": _remove,
    "extend extendleft update": _extend,
    "union intersection difference symmetric_difference": _combine,
    "index count": _find,
    "get setdefault": _get,
    "pop popleft": _pop,
    "startswith endswith find rfind split rsplit partition": _take_texts,
    "lower upper casefold title capitalize replace strip lstrip rstrip removeprefix removesuffix": _edit_text,
    "insert": _insert,
    "popitem": _pop_item,
    "clear": _clear,
    "sort": _sort,
    "copy": lambda mind: mind.copy(),
    "keys": lambda mind: mind.elements(),
    "values": _values,
    "items": _items,
}
METHODS = {name: meaning for names, meaning in _MEANINGS.items() for name in names.split()}
