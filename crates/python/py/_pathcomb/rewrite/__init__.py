"""Rewrites a module so that it calls the runtime's hooks, without changing what it does."""

from __future__ import annotations

import ast
import sys
import warnings
from types import CodeType
from typing import NamedTuple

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
    return Instrumented(code, rewriter.sites, rewriter.routines)


def _live_lines(module: CodeType) -> set[int]:
    """Return the lines that the compiler kept. As for coverage.py, no other line is a statement."""
    lines: set[int] = set()
    pending = [module]
    while pending:
        code = pending.pop()
        lines.update(line for _, _, line in code.co_lines() if line)
        pending.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return lines
