"""Hashes each definition of a file together with what it relies on, judged by names.

The file's other functions that a definition may call are left to its routine's `calls`.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from .. import boot, project
from ..portrait import Portrait
from ..visible import is_projects
from .parts import Import, bound_name, hashed, parts_of

_IMPLICIT = frozenset(
    {"__init_subclass__", "__del__"}
    | {"__getattr__", "__getattribute__", "__setattr__", "__get__", "__set__", "__set_name__"}
)
"""Methods that Python calls where no name or operator shows it."""
_INERT_MODULES = frozenset({"abc", "builtins", "enum", "typing"})
"""Their classes call no method of a subclass but special ones, and those that start with an underscore."""
_REFLECTION = frozenset({"globals", "eval", "exec", "vars"})

_Node = int | tuple[Any, ...]
"""A hash, or a method of `Digests` with its arguments, which yields the nodes that this one relies on."""


class _File:
    """Its parts are known by their indices."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.parts = parts_of(path)
        self.members: dict[int | None, list[int]] = {None: []}
        self.defining: dict[str, list[int]] = {}
        self.writing: dict[str, list[int]] = {}
        self.names: set[str] = set()
        for index, part in enumerate(self.parts):
            self.members[index] = []
            self.members[part.owner].append(index)
            if part.owner is None:
                if part.name:
                    self.defining.setdefault(part.name, []).append(index)
                self.names |= {part.name} if part.kind == "function" else {part.name, *part.writes}
            for name in part.writes:
                self.writing.setdefault(name, []).append(index)
            self.names |= part.declared
        self.names.discard("")

    def family(self, index: int) -> Iterator[int]:
        yield index
        for member in self.members[index]:
            yield from self.family(member)


class _Edges(dict[_Node, frozenset[_Node]]):
    def __missing__(self, node: _Node) -> frozenset[_Node]:
        self[node] = frozenset(() if isinstance(node, int) else node[0](*node[1:]))
        return self[node]


class Digests:
    """The digests of one module's definitions."""

    def __init__(self, module: ModuleType, path: str) -> None:
        self._files = {path: _File(path)}
        self._target = self._files[path]
        self._module = module
        self._found: dict[tuple[str, str], _File | None] = {}
        self._edges = _Edges()

    def by_line(self) -> list[tuple[int, int]]:
        """Return the line of each `def` and `class` with its digest, and line 0 with that of the whole."""
        file = self._target
        found = [(0, self._digest(range(len(file.parts))))]
        for index, part in enumerate(file.parts):
            if part.lines:
                digest = self._digest(file.family(index))
                found += [(line, digest) for line in part.lines]
        return found

    def _digest(self, own: Iterable[int]) -> int:
        file = self._target
        frontier: set[_Node] = {(self._part, file, it, file.parts[it].kind == "function") for it in own}
        frontier.add((self._ambient, file))
        reached: set[_Node] = set()
        while frontier:
            reached |= frontier
            frontier = set().union(*map(self._edges.__getitem__, frontier)) - reached
        return sum(node for node in reached if isinstance(node, int)) % (1 << 64)

    def _whole(self, file: _File, indices: Iterable[int]) -> list[_Node]:
        return [(self._part, file, index, False) for index in indices]

    def _ambient(self, file: _File) -> Iterator[_Node]:
        """Yield the statements that may change anything, such as a call that sets up a library."""
        for index in file.members[None]:
            part = file.parts[index]
            others = (file.parts[other] for name in part.writes for other in file.writing[name])
            if part.kind == "other" and (not part.writes or any(it.kind == "import" for it in others)):
                yield from self._whole(file, [index])

    def _part(self, file: _File, index: int, leaves_calls: bool) -> Iterator[_Node]:
        part = file.parts[index]
        yield part.text
        for name, attribute in part.mentions:
            if name in _REFLECTION:
                yield from self._whole(file, range(len(file.parts)))
            yield self._name, file, name, attribute, not leaves_calls or name in part.eager
        if part.kind != "import":
            yield from ((self._import, file, each, None, False) for each in part.imports)
        if part.owner is not None:
            yield self._class, file, part.owner, False

    def _name(self, file: _File, name: str, attribute: str | None, with_code: bool) -> Iterator[_Node]:
        if name not in file.names:
            for index in file.writing.get("*", ()):
                for level, module, imported, _ in file.parts[index].imports:
                    if imported == "*":
                        yield self._import, file, (level, module, name, None), attribute, True
            return
        for index in file.defining.get(name, ()):
            if file.parts[index].kind == "class":
                yield self._class, file, index, with_code
            elif with_code:
                yield from self._whole(file, [index])
        for index in file.writing.get(name, ()):
            part = file.parts[index]
            if part.kind == "import":
                wanted = (each for each in part.imports if bound_name(*each[2:]) == name)
                yield from ((self._import, file, each, attribute, False) for each in wanted)
                continue
            yield from self._whole(file, [index])
            if part.kind == "function":
                writer = (part if part.owner is None else file.parts[part.owner]).name
                yield from self._whole(
                    file, (it for it in file.members[None] if writer in file.parts[it].eager)
                )
        if file is self._target and name not in file.defining:
            yield self._value, name

    def _class(self, file: _File, index: int, with_code: bool) -> Iterator[_Node]:
        part = file.parts[index]
        is_called = None if with_code or file is not self._target else self._called_by_bases(index)
        if is_called is None:
            yield from self._whole(file, file.family(index))
            return
        yield part.text
        for name, attribute in part.mentions:
            yield self._name, file, name, attribute, name in part.eager
        for member in file.members[index]:
            kind, name = file.parts[member][:2]
            if kind == "class" or name in _IMPLICIT or name in part.eager or is_called(name):
                yield from self._whole(file, [member])

    def _called_by_bases(self, index: int) -> Callable[[str], bool] | None:
        """Return a test for the methods that a library's base class may call. None if it may call any."""
        cls = self._loaded(index)
        if not issubclass(type(cls), type):
            return None
        names: set[str] = set()
        for base in cls.__mro__[1:]:
            if base.__module__ not in _INERT_MODULES and not is_projects(base):
                functions = (it for it in vars(base).values() if type(it) is FunctionType)
                names.update(vars(base), *(function.__code__.co_names for function in functions))
        if "getattr" in names:
            return None
        # A changed constructor is a target of its own, and the methods are called after it.
        names -= {"__init__", "__new__"}
        return lambda name: name in names or (name[0] == name[-1] == "_" and not name.endswith("__"))

    def _loaded(self, index: int | None) -> Any:
        if index is None:
            return self._module
        part = self._target.parts[index]
        return getattr(self._loaded(part.owner), "__dict__", {}).get(part.name)

    def _value(self, name: str) -> Iterator[_Node]:
        """Yield the hash of a global's value, which may have come from a file of data."""
        value = vars(self._module).get(name)
        if type(value) in (bool, int, float, str, bytes, tuple, list, dict, set, frozenset):
            yield hashed(f"{name} {Portrait(self._module.__name__, _refuse).text(value, None)}")

    def _import(self, file: _File, what: Import, attribute: str | None, is_guess: bool) -> Iterator[_Node]:
        level, module, name, alias = what
        yield hashed(f"import {what[:2] if is_guess else what}")
        if inner := self._find(file, level, f"{module or ''}.{name}"):
            is_narrow = (alias or "." not in name) and attribute in inner.names
            yield self._enter, inner, attribute if is_narrow else None, None
        if module is not None and (outer := self._find(file, level, module)):
            yield self._enter, outer, None if name == "*" else name, attribute

    def _enter(self, file: _File, name: str | None, attribute: str | None) -> Iterator[_Node]:
        yield self._ambient, file
        if name is None:
            yield from ((self._name, file, each, None, True) for each in file.names)
        else:
            yield self._name, file, name, attribute, True

    def _find(self, file: _File, level: int, module: str) -> _File | None:
        folder = file.path if level else ""
        for _ in range(level):
            folder = os.path.dirname(folder)
        if (folder, module) not in self._found:
            self._found[folder, module] = self._search(folder, module.replace(".", " ").split())
        return self._found[folder, module]

    def _search(self, folder: str, steps: list[str]) -> _File | None:
        for base in [folder] if folder else [*boot.roots, *sys.path] if steps else []:
            stem = os.path.join(base, *steps)
            for path in (os.path.join(stem, "__init__.py"), stem + ".py"):
                if path not in self._files and project.owns(path) and os.path.isfile(path):
                    self._files[path] = _File(path)
                if path in self._files:
                    return self._files[path]
        return None


def _refuse(_look: object) -> object:
    raise LookupError
