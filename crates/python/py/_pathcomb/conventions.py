"""Stands in for PyExZ3's `symbolic.args`, so that programs written for it can be imported."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TypeVar

_Function = TypeVar("_Function")


def _marker(attribute: str) -> Callable[..., Callable[[_Function], _Function]]:
    def with_values(**values: object) -> Callable[[_Function], _Function]:
        def mark(function: _Function) -> _Function:
            setattr(function, attribute, values)
            return function

        return mark

    return with_values


class _StandIn:
    """A finder and loader. It is asked last, so a real `symbolic` package wins."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ("symbolic", "symbolic.args"):
            return None
        # importlib.abc.Loader is slow to import, and the import system does not ask for it.
        return ModuleSpec(name, self, is_package=name == "symbolic")  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "symbolic.args":
            vars(module).update(symbolic=_marker("symbolic_args"), concrete=_marker("concrete_args"))


def install() -> None:
    """Makes `symbolic.args` importable where it is not."""
    if not any(isinstance(finder, _StandIn) for finder in sys.meta_path):
        sys.meta_path.append(_StandIn())
