"""Hands events to the extension's monitors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pathcomb_runtime as runtime

from . import events


class Traced:
    """The recorder of the interpreter that runs instrumented code."""

    def __init__(self, rules: bytes) -> None:
        runtime.set_rules(rules)
        # The wrappers pass their arguments on untouched, so a call of one loses no terms.
        runtime.declare_file(events.__file__)

    def is_on(self) -> bool:
        return runtime.is_monitoring()

    def callee(self, function: Callable[..., object]) -> Callable[..., object]:
        return runtime.callee(function)

    def look(self, root: object, steps: list[dict[str, Any]]) -> object:
        try:
            return runtime.look(
                runtime.aside(lambda: events.follow(root, steps, runtime.notice)) if steps else root
            )
        except LookupError:
            return None

    def report(self, event: events.Event) -> None:
        runtime.event(event.rule, event.method, event.subject, event.number, bool(event.caller), event.values)
