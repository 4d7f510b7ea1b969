"""Reads the contracts of PEP 316 from a docstring, and tells them from prose."""

from __future__ import annotations

import ast
import builtins
import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

HEADER = re.compile(r"^([ \t]*)(pre|post|inv|raises)(?:\[([\w\s,.]*)\])?::?(.*)$", re.MULTILINE)
RESULT_NAMES = ("__return__", "_")
OLD = "__old__"
NOUNS = {"pre": "precondition", "post": "postcondition", "inv": "invariant", "raises": "list of exceptions"}

_QUOTED = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_ADJACENT_WORDS = re.compile(r"(?=(\b\w+|[)\]]),?\s+([A-Za-z]\w*))")
_CODE_SIGNS = re.compile(r"[<>=]|\w[(\[]|__\w+__")
_QUANTIFIERS = {"forall": "all", "exists": "any"}


class Unreadable(Exception):
    """A line is meant as a contract, but is none."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class Clause(NamedTuple):
    """One condition."""

    kind: str
    text: str
    """As it was written."""
    code: str
    """As a plain expression."""
    offset: int
    """Its line, counted from the docstring's first."""


class Contract(NamedTuple):
    """All that one docstring says."""

    clauses: list[Clause]
    changeable: tuple[frozenset[str], int] | None
    """The arguments that `post[…]` lists, and the offset of that line."""


def read(
    docstring: str,
    kinds: Collection[str],
    parameters: Collection[str],
    names: Mapping[str, object],
    owner: str,
) -> Contract:
    """Return the clauses of these kinds. `names` are the module's, and `owner` is the class, if any."""
    clauses, changeable = [], None
    for kind, listed, header, offset, text in _entries(docstring.split("\n")):
        # A line such as `post: the message` describes a parameter of that name.
        if kind not in kinds or kind in parameters:
            continue
        if listed is not None and kind == "post":
            changed = frozenset(name.partition(".")[0] for name in listed.replace(",", " ").split())
            if unknown := sorted(changed - set(parameters)):
                raise Unreadable(f"`post[{listed}]` lists `{unknown[0]}`, which is no parameter", header)
            changeable = (changed | (changeable[0] if changeable else frozenset()), header)
        known = {*parameters, *((*RESULT_NAMES, OLD) if kind == "post" else ())}
        try:
            code = _expression(kind, text, known, names, owner)
        except (SyntaxError, NameError) as error:
            cause = error.msg if isinstance(error, SyntaxError) else error
            raise Unreadable(f"the {NOUNS[kind]} `{text}` cannot be read: {cause}", offset) from None
        if code is not None:
            clauses.append(Clause(kind, text, code, offset))
    return Contract(clauses, changeable)


def _entries(lines: list[str]) -> Iterator[tuple[str, str | None, int, int, str]]:
    """Yield each condition's keyword, what follows that in brackets, the offsets of both, and its text."""
    index = 0
    while index < len(lines):
        found, header = HEADER.match(lines[index]), index
        index += 1
        if not found:
            continue
        indent, kind, listed, rest = found.groups()
        block = [(header, rest)] if rest.strip() else []
        # The first line of a docstring has lost its indentation.
        depth = len(indent.expandtabs()) if header else -1
        while index < len(lines) and lines[index].strip():
            is_inside = _indent(lines[index]) > depth and not rest.strip() and not HEADER.match(lines[index])
            if block and _is_open(block[-1][1]) and not HEADER.match(lines[index]):
                start = _without_comment(block[-1][1]).removesuffix("\\").rstrip()
                block[-1] = (block[-1][0], f"{start} {lines[index].strip()}")
            elif is_inside:
                block.append((index, lines[index]))
            else:
                break
            index += 1
        yield from (
            (kind, listed, header, offset, _without_comment(text)) for offset, text in block or [(header, "")]
        )


def _indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def _without_comment(text: str) -> str:
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    return text[: len(masked.partition("#")[0])].strip()


def _is_open(text: str) -> bool:
    bare = _QUOTED.sub("", _without_comment(text))
    return bare.endswith(("\\", " and", " or")) or sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))


def _expression(kind: str, text: str, known: set[str], names: Mapping[str, object], owner: str) -> str | None:
    """Return the condition as plain Python, or None for prose."""
    bare = _QUOTED.sub("''", text)
    has_words = any(not any(map(keyword.iskeyword, pair)) for pair in _ADJACENT_WORDS.findall(bare))
    is_code = _CODE_SIGNS.search(bare) is not None and "`" not in bare and not bare.rstrip().endswith(".")
    try:
        tree = _Plain(known | names.keys(), owner).visit(ast.parse(text, mode="eval"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        if is_code and not has_words and kind != "raises":
            raise SyntaxError(getattr(error, "msg", "it is not an expression")) from None
        return None
    nodes = list(ast.walk(tree))
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    free = {node.id for node in nodes if isinstance(node, ast.Name)} - bound
    unknown = sorted(free - known - names.keys() - vars(builtins).keys())
    if unknown and is_code and kind != "raises":
        advice = "; only a postcondition has it" if unknown[0] in (*RESULT_NAMES, OLD) else ""
        raise NameError(f"`{unknown[0]}` is not defined{advice}")
    # Words such as `None` or `list is sorted` are valid Python too.
    is_about_code = is_code or kind == "raises" or text in ("True", "False") or (free and free <= known)
    is_about_code = is_about_code or (free & known and any(isinstance(it, ast.Attribute) for it in nodes))
    is_about_code = is_about_code or (free & known and free <= known | names.keys())
    return ast.unparse(tree) if is_about_code and not unknown else None


class _Plain(ast.NodeTransformer):
    """Spells out `implies`, `forall` and `exists`, and mangles private names as the class's code would."""

    def __init__(self, defined: Collection[str], owner: str) -> None:
        self._defined, self._owner = defined, owner.lstrip("_")

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = getattr(node.func, "id", "")
        if name == "implies":
            if len(node.args) != 2:
                raise SyntaxError("`implies` takes a premise and a conclusion")
            return ast.IfExp(node.args[0], node.args[1], ast.Constant(True))
        if name in _QUANTIFIERS and name not in self._defined and len(node.args) in (1, 2):
            items, *test = map(ast.unparse, node.args)
            each = f"({test[0]})(__each__)" if test else "__each__"
            return ast.parse(f"{_QUANTIFIERS[name]}({each} for __each__ in ({items}))", mode="eval").body
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if self._owner and node.attr.startswith("__") and not node.attr.endswith("__"):
            node.attr = f"_{self._owner}{node.attr}"
        return node
