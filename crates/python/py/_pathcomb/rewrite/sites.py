"""Numbers the sites of a module, and builds the calls of hooks."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple, TypeVar

Kind = Literal["Statement", "Branch", "Condition", "Comparison", "Arithmetic", "Operation"]
"""The names of the variants of `SiteKind`."""

Node = TypeVar("Node", bound=ast.AST)


class Site(NamedTuple):
    """A place in the code. `routine` is an index, or None for code that runs while the module is loaded."""

    kind: Kind
    line: int
    routine: int | None


class Routine(NamedTuple):
    """A function or `Class.method`, with all that is nested in it. `first_line` counts decorators."""

    name: str
    first_line: int
    line: int


def placed(node: Node, origin: ast.AST) -> Node:
    """Give a new node the position of the source that it stands for."""
    return ast.copy_location(node, origin)


def constant(value: object, origin: ast.AST) -> ast.expr:
    """Return an expression for a number, a text, a singleton, or nested tuples of those."""
    return placed(ast.Constant(value), origin)  # type: ignore[arg-type]


def builtin(name: str, origin: ast.AST) -> ast.Name:
    """Return the name of a hook. The trailing underscores keep it from being mangled in a class."""
    return placed(ast.Name(f"__pathcomb_{name}__", ast.Load()), origin)


def hook(name: str, origin: ast.AST, *arguments: object) -> ast.expr:
    """Return a call of a hook. Arguments that are not expressions become constants."""
    nodes = [value if isinstance(value, ast.expr) else constant(value, origin) for value in arguments]
    return placed(ast.Call(builtin(name, origin), nodes, []), origin)


def run(name: str, origin: ast.AST, *arguments: object) -> ast.stmt:
    """Return a statement that calls a hook."""
    return placed(ast.Expr(hook(name, origin, *arguments)), origin)


class SiteTable(ast.NodeTransformer):
    """A transformer that knows where it is."""

    def __init__(self, first_site: int, counted: bool) -> None:
        self.first_site = first_site
        self.counted = counted
        self.sites: list[Site] = []
        self.routines: list[Routine] = []
        self.routine: int | None = None
        self.class_name = ""

    def site(self, kind: Kind, node: ast.expr | ast.stmt | ast.pattern | ast.excepthandler) -> int:
        """Add a site on the node's first line, and return its id."""
        self.sites.append(Site(kind, node.lineno, self.routine))
        return self.first_site + len(self.sites) - 1

    def mangled(self, attribute: str) -> str:
        """Return the name that the compiler would give an attribute here."""
        owner = self.class_name.lstrip("_")
        is_private = attribute.startswith("__") and not attribute.endswith("__")
        return f"_{owner}{attribute}" if owner and is_private else attribute
