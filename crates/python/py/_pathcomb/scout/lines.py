"""Reads the line that is asking a scout something, to learn which answer lets the run go on."""

from __future__ import annotations

import ast
from typing import NamedTuple

LOOP = "loop"
"""The wanted answer starts another turn."""
CHECK = "check"
"""The other answer raises an exception."""
EXIT = "exit"
"""The other answer leaves the function or the turn of a loop."""
BLOCK = "block"
"""The other answer skips a block."""
CHOICE = "choice"
"""Either answer leads somewhere."""

_QUESTIONS: dict[type, tuple[str, bool]] = {
    ast.Eq: ("==", True),
    ast.NotEq: ("==", False),
    ast.In: ("in", True),
    ast.NotIn: ("in", False),
    ast.Is: ("none", True),
    ast.IsNot: ("none", False),
}


class Wish(NamedTuple):
    """The answer that leads on, and what the test that asks is for."""

    answer: bool
    purpose: str


class Line:
    """The facts about one line. A question is `truth`, `order`, `==`, `in`, `none` or `type`."""

    def __init__(self) -> None:
        self.wishes: dict[str, Wish] = {}
        self.subscripts: set[object] = set()
        """The literals that are used as subscripts."""
        self.names: set[str] = set()
        self.multiplies = False
        self.patterns: list[ast.pattern] = []
        """Those of the `match` whose subject is here."""
        self.compared_types: list[str] = []
        """The names that the result of `type` is compared with."""


NOWHERE = Line()

_files: dict[str, dict[int, Line]] = {}


def line_at(file: str, number: int) -> Line:
    """Return the facts about a line."""
    lines = _files.get(file)
    if lines is None:
        lines = _files[file] = _read(file)
    return lines.get(number, NOWHERE)


def _read(file: str) -> dict[int, Line]:
    reader = _Reader()
    try:
        with open(file, "rb") as source:
            tree = ast.parse(source.read())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return {}
    for node in ast.walk(tree):
        reader.read(node)
    return reader.lines


def _purpose(test: ast.If, block: list[ast.stmt], last_line: int) -> str:
    """Return what one block of an `if` is for. The statement around it ends on `last_line`."""
    if block and isinstance(block[-1], ast.Raise):
        return CHECK
    if block and isinstance(block[-1], (ast.Return, ast.Break, ast.Continue)):
        end = block[-1].end_lineno or test.lineno
        if len(block) <= 2 or end - test.lineno <= last_line - end:
            return EXIT
    return CHOICE if test.orelse else BLOCK


class _Reader:
    """Is shown outer nodes first, and keeps the first wish for each question on a line."""

    def __init__(self) -> None:
        self.lines: dict[int, Line] = {}
        self._last_lines: dict[ast.AST, int] = {}

    def read(self, node: ast.AST) -> None:
        if isinstance(node, ast.stmt):
            self._last_lines.update(dict.fromkeys(ast.iter_child_nodes(node), node.end_lineno or 0))
        if isinstance(node, ast.While):
            self._test(node.test, Wish(True, LOOP))
        elif isinstance(node, ast.Match):
            self._at(node.subject).patterns = [case.pattern for case in node.cases]
        elif isinstance(node, ast.Assert):
            self._test(node.test, Wish(True, CHECK))
        elif isinstance(node, ast.If):
            purpose = _purpose(node, node.body, self._last_lines.get(node, 0))
            if purpose != CHECK and _purpose(node, node.orelse, 0) == CHECK:
                self._test(node.test, Wish(True, CHECK))
            else:
                self._test(node.test, Wish(purpose not in (CHECK, EXIT), purpose))
        elif isinstance(node, ast.Compare):
            self._test(node, Wish(True, CHOICE))
            if isinstance(node.left, ast.Call) and getattr(node.left.func, "id", "") == "type":
                names = [it.id for it in ast.walk(node.comparators[0]) if isinstance(it, ast.Name)]
                self._at(node).compared_types += names
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            self._at(node).subscripts.add(node.slice.value)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("get", "setdefault"):
            keys = (key.value for key in node.args[:1] if isinstance(key, ast.Constant))
            self._at(node).subscripts.update(key for key in keys if isinstance(key, str))
        elif isinstance(node, ast.Name):
            self._at(node).names.add(node.id)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            self._at(node).multiplies = True

    def _at(self, node: ast.expr) -> Line:
        return self.lines.setdefault(node.lineno, Line())

    def _test(self, test: ast.expr, wish: Wish) -> None:
        opposite = Wish(not wish.answer, wish.purpose)
        if isinstance(test, ast.BoolOp):
            for operand in test.values:
                self._test(operand, wish)
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            self._test(test.operand, opposite)
        elif isinstance(test, ast.Compare):
            for operator in test.ops:
                question, same = _QUESTIONS.get(type(operator), ("order", True))
                if isinstance(test.left, ast.Call) and getattr(test.left.func, "id", "") == "type":
                    question = "type"
                self._at(test).wishes.setdefault(question, wish if same else opposite)
        else:
            name = getattr(test.func, "id", "") if isinstance(test, ast.Call) else ""
            self._at(test).wishes.setdefault("type" if name in ("isinstance", "callable") else "truth", wish)
