"""The few parts of pytest that generated files use. pytest may not be installed, and is slow to import."""

from __future__ import annotations

import math
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from .. import effects
from . import forks, world
from .observe import Capture

_Decorator = Callable[[FunctionType], FunctionType]


class _Approx:
    def __init__(self, expected: Any, nan_ok: bool = False) -> None:
        self._expected, self._nan_ok = expected, nan_ok

    def __eq__(self, actual: Any) -> bool:
        expected = self._expected
        if isinstance(expected, (list, tuple)):
            pairs = zip(actual, expected, strict=False)
            return len(actual) == len(expected) and all(_Approx(b, self._nan_ok) == a for a, b in pairs)
        if expected != expected:
            return self._nan_ok and bool(actual != actual)
        tolerance = 0 if math.isinf(abs(expected)) else max(1e-6 * abs(expected), 1e-12)
        return bool(actual == expected or abs(actual - expected) <= tolerance)


@contextmanager
def _raises(expected: type[BaseException], match: str = "") -> Iterator[SimpleNamespace]:
    caught = SimpleNamespace()
    try:
        yield caught
    except expected as error:
        caught.value, caught.type = error, type(error)
        if match and not re.search(match, str(error)):
            raise AssertionError("another message") from None
    else:
        raise AssertionError("no exception")


@contextmanager
def _warns(expected: type[Warning]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if not any(issubclass(warning.category, expected) for warning in caught):
        raise AssertionError("no warning")


def _marker(name: str) -> Callable[..., _Decorator]:
    def with_arguments(*arguments: object, **named: object) -> _Decorator:
        def mark(function: FunctionType) -> FunctionType:
            setattr(function, name, named or arguments)
            return function

        return mark

    return with_arguments


def _pytest() -> ModuleType:
    module = ModuleType("pytest")
    mark = SimpleNamespace(**{name: _marker(name) for name in ("parametrize", "xfail", "filterwarnings")})
    vars(module).update(approx=_Approx, raises=_raises, warns=_warns, fixture=_marker("fixture"), mark=mark)
    return module


def _call(test: FunctionType, arguments: dict[str, object], fixtures: list[FunctionType]) -> None:
    out, err = sys.stdout, sys.stderr = Capture(), Capture()
    given = {
        "capsys": SimpleNamespace(readouterr=lambda: SimpleNamespace(out=out.take(), err=err.take())),
        # Each test starts in an empty folder, and the variables that it removes were not set.
        "monkeypatch": SimpleNamespace(chdir=os.fspath, delenv=_ignore, setattr=_ignore),
        "tmp_path": ".",
        **arguments,
    }
    with ExitStack() as stack:
        for fixture in fixtures:
            if (running := fixture()) is not None:
                next(running)
                stack.callback(next, running, None)
        if hasattr(test, "xfail"):
            stack.enter_context(_raises(test.xfail["raises"]))
        test(**{name: given[name] for name in test.__code__.co_varnames[: test.__code__.co_argcount]})


def _ignore(*_arguments: object, **_named: object) -> None:
    pass


def _items(names: dict[str, Any]) -> Iterator[tuple[str, FunctionType, dict[str, object]]]:
    for name, test in names.items():
        if name.startswith("test") and getattr(test, "xfail", {}).get("run", True):
            columns, rows = getattr(test, "parametrize", ((), [()]))
            for index, row in enumerate(rows):
                values = {columns: row} if isinstance(columns, str) else dict(zip(columns, row, strict=True))
                yield f"{name} {index}", test, values


def verify(job: dict[str, Any]) -> object:
    """Run a test file for as long as the job allows, and return whether each test that ran passed."""
    deadline = monotonic() + job["seconds"]
    sys.modules["pytest"] = _pytest()
    warnings.simplefilter("ignore")
    names: dict[str, Any] = {"__name__": "generated", "__file__": job["path"]}
    exec(compile(job["text"], "<generated>", "exec"), names)
    fixtures = [
        value for value in names.values() if type(value) is FunctionType and hasattr(value, "fixture")
    ]
    items = list(_items(names))
    passed: dict[str, bool] = {}
    # Running a test again shows state that the fixture does not restore. That must leave time for remedies.
    for turn, (name, test, arguments) in enumerate(items[::-1] + items if job["backwards"] else items):
        if monotonic() > deadline - (turn >= len(items)) * job["seconds"] * 0.75:
            break
        forks.note(name)
        world.begin(job["variant"], job["variant"] + len(passed) + 100)
        effects.begin()
        try:
            _call(test, arguments, fixtures)
        except BaseException:
            passed[name] = False
        passed.setdefault(name, True)
        passed[name] &= effects.end() is None
        if effects.needs_cleaning:
            effects.clean()
    return {"verified": passed}
