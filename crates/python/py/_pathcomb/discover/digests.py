"""Hashes each definition of a file together with what it relies on, judged by names.

The file's other functions that a definition may call are left to its routine's `calls`.
"""

from __future__ import annotations

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import ModuleType

from .. import boot, project
from ..portrait import Portrait
from .source import parse
from .syntax import FunctionNode

_IMPLICIT = frozenset(
    {"__init_subclass__", "__del__"}
    | {"__getattr__", "__getattribute__", "__setattr__", "__get__", "__set__", "__set_name__"}
)
"""Methods that Python calls where no name or operator shows it."""
_MUTATORS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem", "popleft"}
    | {"register", "remove", "reverse", "seed", "setdefault", "sort", "update"}
)
_INERT_BASES = frozenset({"ABC", "Generic", "Protocol", "object"})
_REFLECTION = frozenset({"globals", "eval", "exec", "vars"})
_Import = ast.Import | ast.ImportFrom


class _Part:
    """A function, or a statement outside functions. That of a class leaves out its methods."""

    def __init__(self, file: _File, node: ast.stmt, owner: _Part | None = None) -> None:
        self.file, self.node, self.owner = file, node, owner
        self.is_function = isinstance(node, FunctionNode)
        self.members: list[_Part] = []
        if isinstance(node, ast.ClassDef):
            self.members = [_Part(file, inner, self) for inner in node.body if _is_definition(inner)]
            node.body = [inner for inner in node.body if not _is_definition(inner)]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))

    @cached_property
    def text(self) -> str:
        return _dump(self.node)

    @cached_property
    def mentions(self) -> set[tuple[str, str | None]]:
        """Each name that it reads, and the attribute that follows."""
        owners = {id(node.value): node.attr for node in self.nodes if isinstance(node, ast.Attribute)}
        found = {(node.id, owners.get(id(node))) for node in self.nodes if isinstance(node, ast.Name)}
        hints = (getattr(node, "annotation", None) for node in self.nodes)
        quoted = (it.value for hint in hints if hint for it in ast.walk(hint) if isinstance(it, ast.Constant))
        return found | {(name, None) for name in quoted if isinstance(name, str)}

    @cached_property
    def writes(self) -> set[str]:
        """The global names that it may bind, or whose values it may change."""
        found: set[str] = set()
        for node in self.nodes:
            match node:
                case ast.Global():
                    found.update(node.names)
                case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
                    found.add(_root(node))
                case ast.Attribute() if node.attr in _MUTATORS:
                    found.add(_root(node))
                case _ if self.is_function or isinstance(self.node, ast.ClassDef):
                    pass
                case ast.Name(ctx=ast.Store() | ast.Del()):
                    found.add(node.id)
                case ast.alias():
                    found.add(node.asname or node.name.partition(".")[0])
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    found.add(node.name)
        return found

    def family(self) -> Iterator[_Part]:
        yield self
        for member in self.members:
            yield from member.family()


class _File:
    def __init__(self, path: str) -> None:
        self.path = path
        tree = parse(path)
        if not any(getattr(node, "attr", getattr(node, "id", "")) == "__doc__" for node in ast.walk(tree)):
            _drop_docstrings(tree)
        self.top = [_Part(self, node) for node in _statements(tree.body)]
        self.parts = [part for outer in self.top for part in outer.family()]
        self.defining: dict[str, list[_Part]] = {}
        self.writing: dict[str, list[_Part]] = {}
        for part in self.parts:
            if part.owner is None and _is_definition(part.node):
                self.defining.setdefault(vars(part.node)["name"], []).append(part)
            for name in part.writes:
                self.writing.setdefault(name, []).append(part)
        self.names = self.defining.keys() | {
            name for it in self.top if not it.is_function for name in it.writes
        }
        self.names |= {
            name for it in self.parts for node in it.nodes if type(node) is ast.Global for name in node.names
        }


class Digests:
    """The digests of one module's definitions."""

    def __init__(self, module: ModuleType, path: str) -> None:
        self._files = {path: _File(path)}
        self._target = self._files[path]
        self._module = module
        self._found: dict[tuple[_File, int, str], _File | None] = {}
        self._values: dict[str, str] = {}
        self._own: set[_Part] = set()
        self._texts: set[str] = set()
        self._reached: set[object] = set()
        self._pending: list[_Part] = []

    def by_line(self) -> list[tuple[int, int]]:
        """Return the line of each `def` and `class` with its digest, and line 0 with that of the whole."""
        found = [(0, self._digest(self._target.parts))]
        for part in self._target.parts:
            lines = [
                node.lineno for node in part.nodes if _is_definition(node) and isinstance(node, ast.stmt)
            ]
            if lines:
                digest = self._digest(part.family())
                found += [(line, digest) for line in lines]
        return found

    def _digest(self, parts: Iterable[_Part]) -> int:
        self._own, self._texts, self._reached = set(parts), set(), set()
        self._pending = [*self._own, *self._ambient(self._target)]
        while self._pending:
            part = self._pending.pop()
            if self._is_new(part):
                self._visit(part)
        text = "\n".join(sorted(self._texts)).encode(errors="surrogatepass")
        return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._reached
        self._reached.add(key)
        return is_new

    def _ambient(self, file: _File) -> Iterator[_Part]:
        """Yield the statements that may change anything, such as a call that sets up a library."""
        for part in file.top:
            if _is_definition(part.node) or isinstance(part.node, _Import):
                continue
            others = (other for name in part.writes for other in file.writing[name])
            if not part.writes or any(isinstance(other.node, _Import) for other in others):
                yield part

    def _visit(self, part: _Part) -> None:
        file = part.file
        self._texts.add(part.text)
        leaves_calls = part in self._own and part.is_function
        decorators = getattr(part.node, "decorator_list", [])
        decorating = {node.id for it in decorators for node in ast.walk(it) if isinstance(node, ast.Name)}
        for name, attribute in part.mentions:
            if name in _REFLECTION:
                self._pending += file.parts
            self._name(file, name, attribute, with_code=not leaves_calls or name in decorating)
        if not isinstance(part.node, _Import):
            for node in part.nodes:
                for alias in node.names if isinstance(node, _Import) else ():
                    self._import(file, node, alias, None)  # type: ignore[arg-type]
        if part.owner is not None:
            self._class(part.owner, with_code=False)

    def _name(self, file: _File, name: str, attribute: str | None, *, with_code: bool) -> None:
        if not self._is_new((file, name, attribute, with_code)):
            return
        if name not in file.names:
            for part in file.writing.get("*", ()):
                if isinstance(part.node, ast.ImportFrom):
                    self._import(file, part.node, ast.alias(name), attribute, is_guess=True)
            return
        for part in file.defining.get(name, ()):
            if not part.is_function:
                self._class(part, with_code=with_code)
            elif with_code:
                self._pending.append(part)
        for part in file.writing.get(name, ()):
            if isinstance(part.node, _Import):
                for alias in part.node.names:
                    if (alias.asname or alias.name.partition(".")[0]) == name:
                        self._import(file, part.node, alias, attribute)
                continue
            self._pending.append(part)
            writer = getattr((part.owner or part).node, "name", None)
            if part.is_function:
                self._pending += [other for other in file.top if _runs_on_import(other, writer)]
        if file is self._target and name not in file.defining:
            self._texts.add(self._value(name))

    def _class(self, part: _Part, *, with_code: bool) -> None:
        if not self._is_new((part, with_code)):
            return
        bases = [getattr(base, "value", base) for base in getattr(part.node, "bases", [])]
        # A library's base class may call any method.
        is_open = any(
            getattr(base, "id", "") not in part.file.defining.keys() | _INERT_BASES for base in bases
        )
        if with_code or is_open:
            self._pending += part.family()
            return
        self._texts.add(part.text)
        self._pending += [
            it for it in part.members if not it.is_function or vars(it.node)["name"] in _IMPLICIT
        ]
        inherited = {getattr(base, "id", "") for base in bases}
        for name, attribute in part.mentions:
            self._name(part.file, name, attribute, with_code=name not in inherited)
            self._pending += [it for it in part.members if vars(it.node)["name"] == name]

    def _value(self, name: str) -> str:
        """Return the text of a global's value, which may have come from a file of data."""
        if name not in self._values:
            value = vars(self._module).get(name)
            is_data = type(value) in (bool, int, float, str, bytes, tuple, list, dict, set, frozenset)
            text = Portrait(self._module.__name__, _refuse).text(value, None) if is_data else ""
            self._values[name] = f"{name} {hashlib.blake2b(text.encode(errors='surrogatepass')).hexdigest()}"
        return self._values[name]

    def _import(
        self, file: _File, node: _Import, alias: ast.alias, attribute: str | None, *, is_guess: bool = False
    ) -> None:
        level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
        self._texts.add(f"import {level} {module}" if is_guess else f"import {level} {module} {_dump(alias)}")
        if inner := self._find(file, level, f"{module}.{alias.name}"):
            is_bound = alias.asname or "." not in alias.name
            if is_bound and attribute in inner.names:
                self._enter(inner, attribute, None)
            else:
                self._enter(inner, None, None)
        if isinstance(node, ast.ImportFrom) and (outer := self._find(file, level, module)):
            self._enter(outer, None if alias.name == "*" else alias.name, attribute)

    def _enter(self, file: _File, name: str | None, attribute: str | None) -> None:
        if self._is_new(file):
            self._pending += self._ambient(file)
        if name is not None:
            self._name(file, name, attribute, with_code=True)
        elif self._is_new((file, None)):
            for each in file.names:
                self._name(file, each, None, with_code=True)

    def _find(self, file: _File, level: int, module: str) -> _File | None:
        key = (file, level, module)
        if key not in self._found:
            self._found[key] = self._search(*key)
        return self._found[key]

    def _search(self, file: _File, level: int, module: str) -> _File | None:
        folder = file.path
        for _ in range(level):
            folder = os.path.dirname(folder)
        steps = module.replace(".", " ").split()
        for base in [folder] if level else [*boot.roots, *sys.path] if steps else []:
            stem = os.path.join(base, *steps)
            for path in (os.path.join(stem, "__init__.py"), stem + ".py"):
                if path not in self._files and project.owns(path) and os.path.isfile(path):
                    self._files[path] = _File(path)
                if path in self._files:
                    return self._files[path]
        return None


def _refuse(_look: object) -> object:
    raise LookupError


def _dump(node: object) -> str:
    """Return the same for the same syntax. `ast.dump` fails on a very long integer."""
    texts, pending = [], [node]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.AST):
            texts.append(type(item).__name__)
            pending += [value for name, value in ast.iter_fields(item) if name != "kind"]
        elif isinstance(item, list):
            texts.append(f"[{len(item)}")
            pending += item
        else:
            texts.append(hex(item) if type(item) is int else repr(item))
    return " ".join(texts)


def _is_definition(node: ast.AST) -> bool:
    return isinstance(node, FunctionNode | ast.ClassDef)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def _runs_on_import(part: _Part, name: str | None) -> bool:
    """Return whether loading the part may call what has this name."""
    evaluated = getattr(part.node, "decorator_list", []) if part.is_function else [part.node]
    return any(getattr(node, "id", "") == name for it in evaluated for node in ast.walk(it))


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from node.orelse
        else:
            yield node


def _drop_docstrings(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | FunctionNode | ast.ClassDef) and ast.get_docstring(node, False):
            del node.body[0]
