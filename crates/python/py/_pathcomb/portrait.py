"""Writes out a value in full, in words that are the same for any copy of the project in any process."""

from __future__ import annotations

import re
from collections import OrderedDict, deque
from enum import Enum
from typing import Any

from . import boot, visible

_DEEPEST = 40
_MOST_VALUES = 50_000
_LARGEST_DECIMAL = 10_000
"""Bits. The interpreter refuses to write out much more."""
_SCALARS = (bool, int, float, complex, str, bytes, bytearray)
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: "[]", dict: "{}"}


class Portrait:
    """The text of some values. Objects' parts are kept apart, as versions may differ in which they have."""

    def __init__(self, module: str, guard: visible.Guard) -> None:
        self.parts: list[tuple[str, str]] = []
        self._module = module
        self._guard = guard
        self._enclosing: list[int] = []
        self._left = _MOST_VALUES

    def add(self, name: str, value: object) -> None:
        """Add a value to the parts."""
        position = len(self.parts)
        text = self.text(value, name)
        self.parts.insert(position, (name, text))

    def text(self, value: Any, route: str | None) -> str:
        """Return the text of a value. Without a route to it, that holds all its parts."""
        kind = type(value)
        if value is None or kind in _SCALARS:
            return self._scalar(value, kind)
        if issubclass(kind, Enum):
            return f"{kind.__qualname__}.{value._name_ or value._value_}"
        if id(value) in self._enclosing:
            return f"<cycle {len(self._enclosing) - self._enclosing.index(id(value))}>"
        self._left -= 1
        if self._left < 0 or len(self._enclosing) == _DEEPEST:
            return "..."
        self._enclosing.append(id(value))
        try:
            return self._compound(value, route)
        except Exception:
            return f"<{kind.__qualname__}>"
        finally:
            self._enclosing.pop()

    def _scalar(self, value: Any, base: Any) -> str:
        if base is int and value.bit_length() > _LARGEST_DECIMAL:
            return hex(value)
        if base is not str:
            return str(base.__repr__(value))
        text = str.__str__(value).replace(f"<class '{self._module}.", "<class '")
        for root in boot.roots:
            if len(root) > 1 and root in text:
                text = re.sub(re.escape(root) + r"(/[\w/]*\.py)?", "<project>", text)
        return repr(text)

    def _compound(self, value: Any, route: str | None) -> str:
        kind = type(value)
        name = str(kind.__qualname__)
        if scalar := next((base for base in _SCALARS if issubclass(kind, base)), None):
            return f"{name}({self._scalar(value, scalar)})"
        if base := next((base for base in _BRACKETS if issubclass(kind, base)), None):
            items = self._items(value, base, route)
            if kind is base and (base in (list, tuple, dict) or (base is set and value)):
                return items
            if route is not None and visible.is_projects(kind):
                self._keep_apart(value, route)
            return f"{name}{items}" if base is tuple else f"{name}({items if base.__len__(value) else ''})"  # type: ignore[attr-defined]
        is_record = hasattr(kind, "__dataclass_fields__") and all(
            str(field)[:1] != "_" for field in visible.stored(value)
        )
        if route is not None and visible.is_projects(kind) and not is_record:
            self._keep_apart(value, route)
            return f"<{name}>"
        found = visible.fields(value, self._guard)
        if found is None:
            return f"<{name}>"
        shown = [
            f"{field}={self.text(part, route and f'{route}.{field}')}" if field else self.text(part, None)
            for field, part in found[0]
        ]
        return f"{name}({', '.join(shown)})"

    def _keep_apart(self, value: object, route: str) -> None:
        for field, part in (visible.fields(value, self._guard) or ([], False))[0]:
            self.add(f"{route}.{field}", part)

    def _items(self, value: Any, base: Any, route: str | None) -> str:
        if base is dict:
            is_ordered = isinstance(value, OrderedDict)
            entries = OrderedDict.items(value) if is_ordered else dict.items(value)
            keyed = [(self.text(key, None), item) for key, item in entries]
            if not is_ordered:
                keyed.sort(key=lambda entry: entry[0])
            items = [f"{key}: {self.text(item, route and f'{route}[{key}]')}" for key, item in keyed]
        elif base in (set, frozenset):
            items = sorted(self.text(item, None) for item in base.__iter__(value))
        else:
            members = enumerate(list(base.__iter__(value)))
            items = [self.text(item, route and f"{route}[{index}]") for index, item in members]
        brackets = _BRACKETS[base]
        return brackets[0] + ", ".join(items) + "," * (base is tuple and len(items) == 1) + brackets[1]
