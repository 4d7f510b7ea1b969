"""Cuts a file into the parts that digests are made of, and notes the names that each one uses."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import cache
from .syntax import FunctionNode

_MUTATORS = frozenset(
    {"add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem", "popleft"}
    | {"register", "remove", "reverse", "seed", "setdefault", "sort", "update"}
)

Import = tuple[int, str | None, str, str | None]
"""The number of dots, the module after `from` if there is one, the imported name, and the name after `as`."""


class Part(NamedTuple):
    """A function, or a statement outside functions. That of a class leaves out its methods."""

    kind: str
    """`function`, `class`, `import` or `other`."""
    name: str
    owner: int | None
    """The index of the class that it stands in."""
    lines: list[int]
    """Of each `def` and `class` in it."""
    text: int
    """A hash of its syntax."""
    mentions: set[tuple[str, str | None]]
    """Each name that it reads, and the attribute that follows."""
    eager: set[str]
    """The names that loading it may call: not those in a function's body, in annotations or among bases."""
    writes: set[str]
    """The global names that it may bind, or whose values it may change."""
    declared: set[str]
    """The names in its `global` statements."""
    imports: list[Import]


def parts_of(path: str) -> list[Part]:
    """Return the parts, each class before its members. A file that cannot be read has none."""
    try:
        with open(path, "rb") as file:
            source = file.read()
        return [Part(*fields) for fields in cache.remembered("parts", source, lambda: _cut(source))]
    except (OSError, SyntaxError, ValueError):
        return []


def hashed(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), "big")


def bound_name(name: str, alias: str | None) -> str:
    """Return the name that an import binds."""
    return alias or name.partition(".")[0]


def _cut(source: bytes) -> list[tuple[Any, ...]]:
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    if not any(getattr(node, "attr", getattr(node, "id", "")) == "__doc__" for node in nodes):
        for node in nodes:
            if isinstance(node, ast.Module | FunctionNode | ast.ClassDef) and ast.get_docstring(node, False):
                del node.body[0]
    parts: list[tuple[Any, ...]] = []

    def add(node: ast.stmt, owner: int | None) -> None:
        index, members = len(parts), []
        if isinstance(node, ast.ClassDef):
            members = list(filter(_is_definition, node.body))
            node.body = [inner for inner in node.body if not _is_definition(inner)]
        parts.append(tuple(_part(node, owner)))
        for member in members:
            add(member, index)

    for statement in _statements(tree.body):
        add(statement, None)
    return parts


def _part(top: ast.stmt, owner: int | None) -> Part:
    nodes = list(ast.walk(top))
    kind = "function" if isinstance(top, FunctionNode) else "class" if type(top) is ast.ClassDef else "other"
    followers = {id(node.value): node.attr for node in nodes if type(node) is ast.Attribute}
    names = [node for node in nodes if type(node) is ast.Name]
    hints = [it for node in nodes if (hint := getattr(node, "annotation", None)) for it in ast.walk(hint)]
    quoted = [it.value for it in hints if type(it) is ast.Constant and type(it.value) is str]
    mentions = {(node.id, followers.get(id(node))) for node in names}
    mentions |= {(name, None) for text in quoted for name in _words(text)}
    if isinstance(top, FunctionNode):
        evaluated = [node for it in top.decorator_list for node in ast.walk(it) if type(node) is ast.Name]
    else:
        idle = {*hints, *(getattr(base, "value", base) for base in getattr(top, "bases", ()))}
        evaluated = [node for node in names if node not in idle]
    imports: list[Import] = [
        (node.level, node.module or "", alias.name, alias.asname)
        if isinstance(node, ast.ImportFrom)
        else (0, None, alias.name, alias.asname)
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]
    return Part(
        kind="import" if isinstance(top, ast.Import | ast.ImportFrom) else kind,
        name=vars(top)["name"] if _is_definition(top) else "",
        owner=owner,
        lines=[vars(node)["lineno"] for node in nodes if _is_definition(node)],
        text=hashed(_dump(top)),
        mentions=mentions,
        eager={node.id for node in evaluated},
        writes={name for node in nodes for name in _writes(node, binds=kind == "other")},
        declared={name for node in nodes if type(node) is ast.Global for name in node.names},
        imports=imports,
    )


def _words(text: str) -> list[str]:
    return "".join(letter if f"_{letter}".isidentifier() else " " for letter in text).split()


def _writes(node: ast.AST, *, binds: bool) -> list[str]:
    match node:
        case ast.Name():
            return [node.id] if binds and type(node.ctx) is not ast.Load else []
        case ast.Global():
            return node.names
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return [_root(node)]
        case ast.Attribute() if node.attr in _MUTATORS:
            return [_root(node)]
        case ast.alias() if binds:
            return [bound_name(node.name, node.asname)]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() if binds:
            return [node.name]
    return []


def _dump(node: object) -> str:
    """Return the same for the same syntax. `ast.dump` fails on a very long integer."""
    texts, pending = [], [node]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.AST):
            texts.append(type(item).__name__)
            pending += [getattr(item, name, None) for name in item._fields if name != "kind"]
        elif isinstance(item, list):
            texts.append(f"[{len(item)}")
            pending += item
        else:
            texts.append(hex(item) if type(item) is int else repr(item))
    return " ".join(texts)


def _is_definition(node: ast.AST) -> bool:
    return isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", "")


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from node.orelse
        else:
            yield node
