"""What a module's source file and its stub hold."""

import ast
import os
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from .syntax import FunctionNode


class Source:
    def __init__(self, path: str) -> None:
        self.tree = parse(path)
        stub = parse(os.path.splitext(path)[0] + ".pyi")
        outline = list(_outline(self.tree))
        #: Functions and methods, but not those inside functions, with their dotted names.
        self.functions = [(name, node) for name, node in outline if isinstance(node, FunctionNode)]
        self.classes = {name: node for name, node in outline if isinstance(node, ast.ClassDef)}
        stubbed = list(_outline(stub))
        self._declared: dict[str, list[FunctionNode]] = {}
        for name, node in outline + stubbed:
            if isinstance(node, FunctionNode):
                self._declared.setdefault(name, []).append(node)
        self._in_order = sorted(self.functions, key=lambda function: function[1].lineno)
        self._statements = [node for name, node in outline + stubbed if not name]

    def function_around(self, line: int) -> tuple[str, FunctionNode] | None:
        count = bisect_right(self._in_order, line, key=lambda function: first_line(function[1]))
        for name, node in self._in_order[count - 1 : count]:
            if first_line(node) <= line <= (node.end_lineno or node.lineno):
                return name, node
        return None

    def declarations(self, name: str) -> list[FunctionNode]:
        """Every `def` of this name: overloads and stubs too."""
        return self._declared.get(name, [])

    def declared_value(self, name: str, namespace: dict[str, Any]) -> object:
        """The value of a name that only type checkers see. Raises where there is none."""
        for node in self._statements:
            match node:
                case ast.Import() | ast.ImportFrom():
                    for alias in node.names:
                        if (alias.asname or alias.name.partition(".")[0]) == name:
                            return _imported(node, alias, namespace)
                case (
                    ast.Assign(targets=[ast.Name(id=bound)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=bound), value=ast.expr() as value)
                ) if bound == name:
                    return value
                case _ if type(node).__name__ == "TypeAlias" and vars(node)["name"].id == name:
                    return vars(node)["value"]
        raise KeyError(name)


def first_line(node: FunctionNode) -> int:
    """The line that the function's code object gives."""
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def _imported(node: ast.Import | ast.ImportFrom, alias: ast.alias, namespace: dict[str, Any]) -> object:
    if isinstance(node, ast.ImportFrom):
        return getattr(__import__(node.module or "", namespace, None, [alias.name], node.level), alias.name)
    return __import__(alias.name, fromlist=["__name__"] if alias.asname else [])


def parse(path: str) -> ast.Module:
    try:
        with open(path, "rb") as file:
            return ast.parse(file.read())
    except (OSError, SyntaxError, ValueError):
        return ast.Module([], [])


def _outline(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    """Definitions outside functions by name, and the module's other statements with an empty name."""
    pending: list[tuple[str, ast.AST]] = [("", node) for node in reversed(tree.body)]
    while pending:
        prefix, node = pending.pop()
        if isinstance(node, FunctionNode):
            yield prefix + node.name, node
            continue
        if isinstance(node, ast.ClassDef):
            yield prefix + node.name, node
            prefix += node.name + "."
        elif not prefix:
            yield "", node
        for block in ("finalbody", "orelse", "handlers", "cases", "body"):
            pending.extend((prefix, inner) for inner in reversed(getattr(node, block, ())))
