"""Finds the state that the project keeps between calls, and puts it back as it was after the import.

The extension looks for changes, which it can do quickly. This module says where, and undoes them.
"""

from __future__ import annotations

import _thread
import functools
import gc
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from . import project

Undo = Callable[[], object] | None
"""None where only a new process can undo a change."""

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})
_WRAPPERS = (tuple, frozenset, MethodType, MappingProxyType, property, staticmethod, classmethod)
_CACHE: type = type(functools.lru_cache(len))
_PLAIN_LIBRARIES = frozenset({"argparse", "collections", "functools", "queue", "types", "weakref"})
_LARGEST_BUFFER = 1 << 16
_HEAP_TYPE = 1 << 9
_ABSENT = object()


class Snapshot:
    """The holders of state, those nearest to the module under test first."""

    def __init__(self, target: ModuleType) -> None:
        self.holders: list[tuple[object, int, bool | None]] = []
        """Each with the size of its native fields if those are its state, or 0 if what it refers to is.

        The flag says whether to look after every run. None leaves that to the holder's size.
        """
        self._undo: list[Undo] = []
        self._kept: list[object] = []
        self._every_run: list[Callable[[], object]] = []
        self._modules = dict(sys.modules)
        self._own_modules = {name for name, module in self._modules.items() if _is_own(module)}
        self._recursion_limit = sys.getrecursionlimit()
        self._seen: set[int] = set()
        self._add_libraries()
        self._walk(vars(target))
        self._walk(*(vars(self._modules[name]) for name in sorted(self._own_modules)))
        self._add_dictionary(vars(sys.modules["builtins"]))
        self.holders[-1] = (*self.holders[-1][:2], False)
        self.reset()

    def restore(self, index: int) -> bool:
        """Undo the changes to one holder, and return whether that was possible."""
        undo = self._undo[index]
        if undo is not None:
            undo()
        return undo is not None

    def reset(self) -> bool:
        """Reset what is cheaper to reset than to watch. Return whether modules have come or gone."""
        for reset in self._every_run:
            reset()
        if sys.getrecursionlimit() != self._recursion_limit:
            sys.setrecursionlimit(self._recursion_limit)
        return len(sys.modules) != len(self._modules)

    def unload_new_modules(self) -> list[str]:
        """Forget the project's modules that a run has imported, and may have changed. Return their names."""
        names = [name for name, it in list(sys.modules.items()) if name not in self._modules and _is_own(it)]
        for name in names:
            del sys.modules[name]
        return names

    def _add(self, holder: object, undo: Undo, size: int = 0) -> None:
        self.holders.append((holder, size, True if undo is None else None))
        self._undo.append(undo)

    def _add_libraries(self) -> None:
        generator = getattr(self._modules.get("random"), "_inst", None)
        if generator is not None:
            self._seen.add(id(generator))
            generator.seed(0)
            self._add_generator(generator)
        legacy = getattr(self._modules.get("numpy.random.mtrand"), "_rand", None)
        if legacy is not None:
            legacy.seed(0)
            bits = legacy._bit_generator
            self._add(bits, lambda: legacy.seed(0), type(bits).__basicsize__)
        decimal = self._modules.get("_decimal")
        if decimal is not None:
            context = decimal.getcontext().copy()
            self._every_run.append(lambda: decimal.setcontext(context.copy()))
        self._add_collection(sys.path, list, list.extend)

    def _walk(self, *roots: object) -> None:
        pending = deque(roots)
        while pending:
            value = pending.popleft()
            if type(value) not in _ATOMS and id(value) not in self._seen:
                self._seen.add(id(value))
                self._kept.append(value)
                # A metaclass can make even a look at the type fail.
                with suppress(Exception):
                    pending.extend(self._visit(value))

    def _visit(self, value: Any) -> Iterator[object]:
        """Watch one object and yield its parts. Asks only its real type, as a proxy could answer anything."""
        kind = type(value)
        if issubclass(kind, type):
            if self._defines(value):
                self._add_class(value)
                yield from (*vars(value).values(), *value.__bases__)
        elif kind is FunctionType:
            if project.owns(value.__code__.co_filename) or "__wrapped__" in vars(value):
                yield from (value.__defaults__, value.__kwdefaults__, value.__closure__, vars(value))
        elif kind is _CACHE:
            self._every_run.append(value.cache_clear)
            yield vars(value)
        elif kind is CellType:
            yield from self._add_cell(value)
        elif kind is BuiltinMethodType:
            yield value.__self__
        elif not issubclass(kind, ModuleType):
            yield from self._visit_contents(value, kind)
            if self._defines(kind) or str(kind.__module__) in _PLAIN_LIBRARIES:
                yield from self._visit_attributes(value, kind)

    def _visit_contents(self, value: Any, kind: type) -> Iterator[object]:
        if issubclass(kind, dict):
            self._add_dictionary(value)
            yield from (
                part for key, item in dict.items(value) if not _is_special(key) for part in (key, item)
            )
        elif issubclass(kind, list):
            yield from self._add_collection(value, list, list.extend)
        elif issubclass(kind, set):
            yield from self._add_collection(value, set, set.update)
        elif issubclass(kind, deque):
            yield from self._add_collection(value, deque, deque.extend)
        elif issubclass(kind, (*_WRAPPERS, functools.partial)):
            yield from gc.get_referents(value)
        elif any(base.__module__ == "_random" for base in kind.__mro__):
            self._add_generator(value)
        elif kind is _thread.LockType and not value.locked():
            self._every_run.append(lambda: value.locked() and value.release())
        elif kind is _thread.RLock:
            self._every_run.append(lambda: value._is_owned() and value._release_save())
        elif kind.__name__ in ("bytearray", "array", "ndarray"):
            self._add_buffer(value)
        elif hasattr(kind, "__next__") and kind.__module__ in ("builtins", "itertools"):
            self._kept.append(gc.get_referents(value))
            self._add(value, None)
            self._add(value, None, kind.__basicsize__)

    def _visit_attributes(self, value: object, kind: type) -> Iterator[object]:
        if kind.__dictoffset__:
            try:
                yield object.__getattribute__(value, "__dict__")
            except (AttributeError, TypeError):
                return
        classes = (base for base in kind.__mro__ if "__slots__" in vars(base))
        slots = [
            slot for base in classes for slot in vars(base).values() if type(slot) is MemberDescriptorType
        ]
        saved = [(slot, _read_slot(slot, value)) for slot in slots]

        def undo() -> None:
            for slot, content in saved:
                slot.__set__(value, content)
                if content is _ABSENT:
                    slot.__delete__(value)

        if saved:
            self._add(value, undo)
            yield from (content for _, content in saved)

    def _defines(self, kind: type) -> bool:
        module = vars(kind).get("__module__") if kind.__flags__ & _HEAP_TYPE else None
        return type(module) is str and module in self._own_modules

    def _add_dictionary(self, mapping: dict[Any, Any]) -> None:
        # A subclass of the project's may do anything in its methods.
        base: Any = next(kind for kind in type(mapping).__mro__ if kind.__name__ in ("OrderedDict", "dict"))
        saved = list(base.items(mapping))

        def undo() -> None:
            base.clear(mapping)
            for key, item in saved:
                base.__setitem__(mapping, key, item)

        def undo_plain() -> None:
            mapping.clear()
            mapping.update(saved)

        self._add(mapping, undo_plain if type(mapping) is dict else undo)

    def _add_collection(self, items: object, base: Any, refill: Callable[[Any, Any], None]) -> list[object]:
        saved = list(base.__iter__(items))

        def undo() -> None:
            base.clear(items)
            refill(items, saved)

        self._add(items, undo)
        return saved

    def _add_class(self, kind: type) -> None:
        (attributes,) = gc.get_referents(vars(kind))
        saved = dict(attributes)

        # Writing to the dictionary itself would leave the interpreter's caches stale.
        def undo() -> None:
            for name in attributes.keys() - saved.keys():
                type.__delattr__(kind, name)
            for name, content in saved.items():
                if attributes.get(name, _ABSENT) is not content:
                    type.__setattr__(kind, name, content)

        self._add(attributes, undo)

    def _add_cell(self, cell: CellType) -> list[object]:
        saved = gc.get_referents(cell)
        self._add(cell, (lambda: setattr(cell, "cell_contents", saved[0])) if saved else None)
        return saved

    def _add_generator(self, generator: Any) -> None:
        native: Any = next(base for base in type(generator).__mro__ if base.__module__ == "_random")
        saved = native.getstate(generator)

        def undo() -> None:
            native.setstate(generator, saved)
            generator.gauss_next = None

        self._add(generator, undo, native.__basicsize__)

    def _add_buffer(self, buffer: Any) -> None:
        try:
            with memoryview(buffer) as view:
                if view.readonly or view.nbytes > _LARGEST_BUFFER:
                    return
                saved = view.tobytes()
        except (TypeError, ValueError):
            return
        original = buffer.copy() if hasattr(buffer, "copy") else buffer[:]
        whole = ... if type(buffer).__name__ == "ndarray" else slice(None)

        def reset() -> None:
            if memoryview(buffer).tobytes() != saved:
                buffer[whole] = original

        self._every_run.append(reset)


def _is_own(module: object) -> bool:
    # A module that loads lazily would do so if it were asked for an attribute.
    file = object.__getattribute__(module, "__dict__").get("__file__") if _is_module(module) else None
    return type(file) is str and project.owns(file)


def _is_module(value: object) -> bool:
    return issubclass(type(value), ModuleType)


def _is_special(key: object) -> bool:
    return type(key) is str and key in ("__builtins__", "__annotations__", "__dataclass_fields__")


def _read_slot(slot: MemberDescriptorType, owner: object) -> object:
    try:
        return slot.__get__(owner)
    except AttributeError:
        return _ABSENT


def restore_environment(saved: dict[str, str]) -> None:
    """Make the environment variables equal to these."""
    for name in os.environ.keys() - saved.keys():
        del os.environ[name]
    os.environ.update({name: text for name, text in saved.items() if os.environ.get(name) != text})
