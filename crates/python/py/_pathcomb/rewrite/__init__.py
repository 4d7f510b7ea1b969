"""Rewrites a module so that it calls the runtime's hooks, without changing what it does."""

from __future__ import annotations

import ast
import sys
import warnings
from importlib.util import source_hash
from types import CodeType
from typing import Any, NamedTuple

from .. import cache
from .sites import Routine, Site
from .statements import Rewriter

__all__ = ["Instrumented", "Routine", "Site", "instrument"]

_FRAMES_PER_LEVEL = 8
"""The rewriter recurses more deeply than the compiler, as over a long chain of `elif`."""


class Instrumented(NamedTuple):
    """A module's code, and what there is to cover in it."""

    code: CodeType
    sites: list[Site]
    routines: list[Routine]


def instrument(source: str | bytes, file: str, first_site: int = 0, *, counted: bool = True) -> Instrumented:
    """Compile a module with hooks. Bytes are decoded as the source declares.

    Code that is not `counted` stands in for native code, and uses none of a run's budget.
    """
    data = source.encode(errors="surrogatepass") if isinstance(source, str) else source
    # The sites get numbers that the source cannot hold, so that they can be told from its constants.
    base = (1 << 64 | int.from_bytes(source_hash(data), "little")) << 32
    code, sites, routines = cache.remembered(
        f"instrumented {file} {counted}", data, lambda: _rewrite(source, file, base, counted)
    )
    return Instrumented(
        _renumbered(code, base, first_site), list(map(Site._make, sites)), list(map(Routine._make, routines))
    )


def _rewrite(
    source: str | bytes, file: str, first_site: int, counted: bool
) -> tuple[CodeType, list[tuple[Any, ...]], list[tuple[Any, ...]]]:
    limit = sys.getrecursionlimit()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        rewriter = Rewriter(
            first_site, counted, _live_lines(compile(source, file, "exec", dont_inherit=True))
        )
        sys.setrecursionlimit(limit * _FRAMES_PER_LEVEL)
        try:
            tree = rewriter.visit(ast.parse(source, file))
            code = compile(tree, file, "exec", dont_inherit=True)
        finally:
            sys.setrecursionlimit(limit)
    return code, list(map(tuple, rewriter.sites)), list(map(tuple, rewriter.routines))


def _renumbered(code: CodeType, base: int, first_site: int) -> CodeType:
    def moved(constant: object) -> object:
        if type(constant) is int:
            return constant - base + first_site if constant >> 32 == base >> 32 else constant
        return _renumbered(constant, base, first_site) if type(constant) is CodeType else constant

    return code.replace(co_consts=tuple(map(moved, code.co_consts)))


def _live_lines(module: CodeType) -> set[int]:
    """Return the lines that the compiler kept. As for coverage.py, no other line is a statement."""
    lines: set[int] = set()
    pending = [module]
    while pending:
        code = pending.pop()
        lines.update(line for _, _, line in code.co_lines() if line)
        pending.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return lines
