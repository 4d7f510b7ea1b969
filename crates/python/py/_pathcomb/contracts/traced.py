"""Has the conditions of contracts traced like the project's own code."""

from __future__ import annotations

from functools import cache
from types import FunctionType, SimpleNamespace
from typing import Any

import pathcomb_runtime as runtime

from .. import importer
from . import Host, adapt, copies, enforce


@cache
def _copies() -> SimpleNamespace:
    return SimpleNamespace(**importer.twin_of(copies))


def _function(source: str, names: dict[str, Any]) -> FunctionType:
    made = SimpleNamespace()
    exec(importer.compile_function(source), names, vars(made))
    function: FunctionType = made.function
    return function


def install(target: str, *, only_preconditions: bool) -> None:
    """Call it once the project has been imported. Raises `Unreadable`."""
    # These wrappers pass their arguments on untouched, so a call of one loses no terms.
    for file in (*adapt(runtime.truth), enforce.__code__.co_filename):
        runtime.declare_file(file)
    enforce(Host(_function, runtime.uncounted, _copies, only_preconditions), target)
