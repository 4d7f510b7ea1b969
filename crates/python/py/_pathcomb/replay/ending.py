"""Writes out what a script's last call left behind, to be compared with another version's."""

from __future__ import annotations

import sys
from collections.abc import Callable

from .. import visible
from ..portrait import Portrait
from .describe import guarded
from .world import printable


class Ending:
    """Make it before the script runs."""

    def __init__(self, module: str, queries: dict[str, list[str]]) -> None:
        visible.queries = queries
        self._module = module
        self._globals = self._global_texts()

    def _global_texts(self) -> dict[str, str]:
        found = visible.public_globals(sys.modules[self._module])
        return {name: Portrait(self._module, _guard).text(value, None) for name, value in found}

    def of(
        self, result: object, error: BaseException | None, arguments: visible.Fields, printed: str
    ) -> object:
        """Return the outcome and the parts of the state."""
        portrait = Portrait(self._module, _guard)
        if error is None:
            outcome = f"returns {portrait.text(result, 'result')}"
        elif isinstance(error, SystemExit) and type(error.code) is int:
            outcome = f"raises SystemExit({error.code})"
        else:
            outcome = f"raises {type(error).__name__}"
        for name, value in [*arguments, ("printed", printed)]:
            portrait.add(name, value)
        changed = [entry for entry in self._global_texts().items() if self._globals.get(entry[0]) != entry[1]]
        state = [(printable(name), printable(text)) for name, text in portrait.parts + changed]
        return {"outcome": printable(outcome), "state": state}


def _guard(look: Callable[[], object]) -> object:
    try:
        return guarded(look)
    except BaseException as error:
        raise LookupError from error
