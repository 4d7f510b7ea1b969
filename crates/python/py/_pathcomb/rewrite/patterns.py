"""Describes the patterns of a `match` to the runtime, which records their conditions."""

from __future__ import annotations

import ast
import copy

from .sites import builtin, constant, hook, placed


def is_irrefutable(pattern: ast.pattern) -> bool:
    """Return whether the pattern matches everything."""
    if isinstance(pattern, ast.MatchAs):
        return pattern.pattern is None or is_irrefutable(pattern.pattern)
    return isinstance(pattern, ast.MatchOr) and any(map(is_irrefutable, pattern.patterns))


def passing_case(origin: ast.pattern, effects: list[ast.expr]) -> ast.match_case:
    """Return a case that evaluates some false expressions and never matches."""
    pattern = placed(ast.MatchClass(builtin("Subject", origin), [], [], []), origin)
    guard = placed(ast.BoolOp(ast.Or(), [*effects, constant(False, origin)]), origin) if effects else None
    return ast.match_case(pattern, guard or constant(False, origin), [placed(ast.Pass(), origin)])


def recording(site: int, case: ast.match_case) -> ast.expr:
    """Return a false expression that records the conditions of the case's pattern, for a `passing_case`."""
    pattern = case.pattern
    is_whole_case = case.guard is None and isinstance(pattern, ast.MatchValue)
    record = hook("pattern", pattern, site, hook("subject", pattern), is_whole_case, _describe(pattern))
    return placed(ast.BoolOp(ast.And(), [hook("is_tracing", pattern), record]), pattern)


def _describe(pattern: ast.pattern) -> ast.expr:
    def row(*parts: object) -> ast.expr:
        items = [part if isinstance(part, ast.expr) else constant(part, pattern) for part in parts]
        return placed(ast.Tuple(items, ast.Load()), pattern)

    match pattern:
        case ast.MatchValue(value):
            return row("value", copy.deepcopy(value))
        case ast.MatchSingleton(singleton):
            return row("singleton", singleton)
        case ast.MatchOr(alternatives):
            return row("or", *map(_describe, alternatives))
        case ast.MatchSequence(items):
            return row("sequence", *map(_describe, items))
        case ast.MatchMapping(keys, values, rest):
            entries = zip(copy.deepcopy(keys), values, strict=True)
            return row("mapping", rest is not None, *(row(key, _describe(value)) for key, value in entries))
        case ast.MatchClass(cls, positional, names, named):
            fields = [*enumerate(positional), *zip(names, named, strict=True)]
            return row("class", copy.deepcopy(cls), *(row(key, _describe(value)) for key, value in fields))
        case ast.MatchAs(inner) if inner is not None:
            return _describe(inner)
        case _:
            return constant(... if isinstance(pattern, ast.MatchStar) else None, pattern)
