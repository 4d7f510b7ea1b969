"""The types that the user's configuration gives to parameters."""

import importlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .. import project
from .hints import Scope


class Unreadable(Exception):
    """A hint makes no sense."""


class _Lenient(dict[str, object]):
    """The names of a scope, and those that its module need not have imported."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __missing__(self, name: str) -> object:
        with suppress(KeyError):
            return self._scope[name]
        homes = (getattr(module, "__dict__", {}) for module in list(sys.modules.values()))
        own = (home.get(name) for home in homes if project.owns(home.get("__file__") or ""))
        classes = {value for value in own if issubclass(type(value), type)}
        if len(classes) == 1:
            return classes.pop()
        with suppress(ImportError):
            return importlib.import_module(name)
        raise KeyError(name)


def types_for(
    hints: list[dict[str, str]], scope: Scope, name: str, parameters: Iterable[str], *, is_strict: bool
) -> dict[str, Any]:
    """Return the types for a function's parameters. The most specific hint wins."""
    found, known = {}, list(parameters)
    for hint in sorted(hints, key=lambda hint: len(hint["function"].strip("*"))):
        function, parameter, text = hint["function"], hint["parameter"], hint["ty"]
        if not any(_matches(function, scope.module, each) for each in (name, name.removesuffix(".__init__"))):
            continue
        lead = f"the type hint `{text}` for `{parameter}` of `{name}`"
        if parameter not in known:
            if is_strict and function != "*":
                raise Unreadable(f"{lead} names no parameter; it has {', '.join(known) or 'none'}")
            continue
        try:
            found[parameter] = _evaluate(text, scope)
        except Exception as error:
            if is_strict:
                cause = error.msg if isinstance(error, SyntaxError) else error
                raise Unreadable(f"{lead} cannot be read: {cause}") from None
    return found


def _matches(pattern: str, module: str, name: str) -> bool:
    if pattern in ("*", name):
        return True
    prefix = pattern.removesuffix(f".{name}")
    return prefix != pattern and (f"{module}.".startswith(f"{prefix}.") or module.endswith(f".{prefix}"))


def _evaluate(text: str, scope: Scope) -> object:
    hint = eval(text.strip(), {}, _Lenient(scope))
    is_form = type(hint).__module__ in ("typing", "types", "typing_extensions", "collections.abc")
    if not (hint is None or is_form or isinstance(hint, type)):
        raise TypeError("it is no type")
    return hint
