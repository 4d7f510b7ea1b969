"""A scout as the subject of `match`, whose patterns look at the real type and ask nothing."""

from __future__ import annotations

import ast
from typing import Any

from .answers import asking_frame, asking_line
from .evidence import ELEMENT, ITEM
from .native import sample
from .value import Scout, meet


def subject(scout: Scout) -> object:
    """Record the types that the cases ask for, and return a value that one of them takes."""
    patterns = [it for pattern in asking_line().patterns for it in _alternatives(pattern)]
    for pattern in patterns:
        kind = _kind(pattern)
        if kind is not None:
            scout._pathcomb.node.note("Tested", kind)
    return _fit(patterns[scout._pathcomb.answers.take_turns(len(patterns))], scout) if patterns else scout


def _alternatives(pattern: ast.pattern) -> list[ast.pattern]:
    if isinstance(pattern, ast.MatchOr):
        return [it for part in pattern.patterns for it in _alternatives(part)]
    if isinstance(pattern, ast.MatchAs) and pattern.pattern is not None:
        return _alternatives(pattern.pattern)
    return [pattern]


def _evaluate(expression: ast.expr) -> Any:
    """Patterns hold only literals and dotted names."""
    frame = asking_frame()
    try:
        return eval(
            compile(ast.Expression(expression), "<pattern>", "eval"), frame.f_globals if frame else {}
        )
    except (NameError, AttributeError):
        return None


def _kind(pattern: ast.pattern) -> type | None:
    if isinstance(pattern, ast.MatchValue):
        return type(_evaluate(pattern.value))
    if isinstance(pattern, ast.MatchSingleton):
        return type(pattern.value)
    if isinstance(pattern, ast.MatchClass):
        kind = _evaluate(pattern.cls)
        return kind if isinstance(kind, type) else None
    return {ast.MatchSequence: list, ast.MatchMapping: dict}.get(type(pattern))


def _fit(pattern: ast.pattern, scout: Scout) -> object:
    mind, pattern = scout._pathcomb, _alternatives(pattern)[0]
    if isinstance(pattern, (ast.MatchValue, ast.MatchSingleton)):
        value = _evaluate(pattern.value) if isinstance(pattern, ast.MatchValue) else pattern.value
        meet(mind.node, value)
        return value
    if isinstance(pattern, ast.MatchSequence):
        if any(isinstance(part, ast.MatchStar) for part in pattern.patterns):
            mind.needs("__iter__")
            parts = [mind.spawn(mind.node.child(ELEMENT)) for _ in pattern.patterns]
        else:
            parts = mind.unpack(len(pattern.patterns), exactly=True)
        return [
            _fit(*pair) if type(pair[1]) is Scout else pair[1]
            for pair in zip(pattern.patterns, parts, strict=True)
        ]
    if isinstance(pattern, ast.MatchMapping):
        mind.needs("__getitem__")
        entries = zip(map(_evaluate, pattern.keys), pattern.patterns, strict=True)
        return {
            key: _fit(part, mind.spawn(mind.node.child(("Named", key) if type(key) is str else ITEM)))
            for key, part in entries
        }
    kind = _kind(pattern)
    if kind is None:
        return scout
    mind.node.note("Tested", kind)
    return sample(mind, kind) if kind in (int, float, str, bytes, list, tuple, dict) else scout
