"""In a file of pytest's, only a test whose parameters have types is for pathcomb to call."""

import ast
import inspect
import os
import re
from collections.abc import Iterator
from functools import cached_property
from types import ModuleType
from typing import Any

from .source import Source, parse
from .syntax import FunctionNode

_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_BUILT_IN_FIXTURES = frozenset(
    {"cache", "capfd", "capfdbinary", "caplog", "capsys", "capsysbinary", "capteesys", "doctest_namespace"}
    | {"monkeypatch", "pytestconfig", "pytester", "record_property", "recwarn", "request", "subtests"}
    | {"tmp_path", "tmp_path_factory", "tmpdir", "tmpdir_factory"}
    | {"benchmark", "event_loop", "mocker", "worker_id", "unused_tcp_port", "anyio_backend"}
)
_SET_UP = frozenset(
    {"setup_method", "setup_class", "setup_function", "setup_module", "setUp", "setUpClass", "setUpModule"}
)
_MARKS = {
    "parametrize": "pytest supplies its arguments",
    "usefixtures": "needs a fixture",
    "skip": "is marked to be skipped",
    "skipif": "is marked to be skipped",
    "xfail": "is marked as failing",
}


class Tests:
    """What pytest would make of a module."""

    def __init__(self, module: ModuleType, path: str, source: Source) -> None:
        self._module, self._path, self._source = module, path, source
        name = os.path.basename(path)
        has_tests = any(node.name.startswith("test") for _, node in source.functions)
        self._is_pytests = name == "conftest.py" or (has_tests and _TEST_FILE.fullmatch(name) is not None)

    @cached_property
    def _fixtures(self) -> dict[str, bool]:
        """Those of the module and of the `conftest.py` files above it, and whether each is used unasked."""
        trees, folder = [self._source.tree], self._path
        while folder != (folder := os.path.dirname(folder)):
            trees.append(parse(os.path.join(folder, "conftest.py")))
        imported = {name: False for name, value in vars(self._module).items() if _is_fixture(value)}
        return imported | dict(fixture for tree in trees for fixture in _fixtures_in(tree))

    def excuse(
        self, name: str, function: Any, owner: type | None, signature: inspect.Signature
    ) -> str | None:
        """Return why a function of the module is not to be called, if there is a reason."""
        if not self._is_pytests:
            return None
        if not name.startswith("test") or name in self._fixtures:
            return "is a helper of tests"
        holders = [function, owner, self._module]
        for mark in (mark for holder in holders for mark in _marks(holder)):
            is_off = mark.name == "skipif" and mark.args and not any(mark.args)
            if mark.name in _MARKS and not is_off:
                return _MARKS[mark.name]
        if hasattr(function, "is_hypothesis_test") or hasattr(function, "patchings"):
            return "a decorator supplies its arguments"
        parameters = list(signature.parameters.values())[owner is not None :]
        if not parameters:
            return "is a test without parameters"
        for parameter in parameters:
            is_fixture = parameter.name in self._fixtures.keys() | _BUILT_IN_FIXTURES
            if is_fixture or (
                parameter.annotation is parameter.empty and parameter.default is parameter.empty
            ):
                return f"needs the fixture `{parameter.name}`"
        needed = [name for name, is_automatic in self._fixtures.items() if is_automatic]
        needed += sorted(it for it in _SET_UP if any(hasattr(holder, it) for holder in holders[1:]))
        return f"needs `{needed[0]}` to be run first" if needed else None


def _is_fixture(value: object) -> bool:
    is_marked = inspect.getattr_static(value, "_pytestfixturefunction", None) is not None
    return is_marked or type(value).__name__ == "FixtureFunctionDefinition"


def _marks(holder: object) -> list[Any]:
    found = getattr(holder, "pytestmark", [])
    return [mark for mark in (found if isinstance(found, list) else [found]) if hasattr(mark, "args")]


def _fixtures_in(tree: ast.Module) -> Iterator[tuple[str, bool]]:
    for node in ast.walk(tree):
        for decorator in node.decorator_list if isinstance(node, FunctionNode) else ():
            if ast.unparse(getattr(decorator, "func", decorator)).endswith("fixture"):
                options = {
                    it.arg: getattr(it.value, "value", None) for it in getattr(decorator, "keywords", ())
                }
                yield str(options.get("name") or vars(node)["name"]), bool(options.get("autouse"))
