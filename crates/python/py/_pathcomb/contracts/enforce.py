"""Wraps the functions whose docstrings hold contracts, so that each call is checked."""

from __future__ import annotations

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial, wraps
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from .. import project
from ..visible import is_projects
from . import copies, docstrings, libraries
from .breach import BrokenContract, Place
from .docstrings import HEADER, NOUNS, OLD, RESULT_NAMES, Unreadable

_UNCHECKED = frozenset(
    {"__new__", "__del__", "__repr__", "__post_init__", "__setstate__", "__init_subclass__"}
    | {"__getattr__", "__getattribute__", "__setattr__", "__delattr__"}
)
"""Special methods that see an object while it need not be whole."""


class Host(NamedTuple):
    """What differs between a traced run and a replay."""

    function: Callable[[str, dict[str, Any]], Any] = eval
    """Makes the function of a lambda's source, with these globals."""
    apart: Callable[[Callable[[], object]], object] = lambda check: check()
    """Runs a check, which a test will not run."""
    copies: Callable[[], Any] = lambda: copies
    """Gives the module `copies`, or its twin."""
    only_preconditions: bool = False


class _Condition(NamedTuple):
    kind: str
    text: str
    holds: Callable[..., object]
    place: Place


class _Terms(NamedTuple):
    """The contract of one function."""

    conditions: list[_Condition]
    remembered: frozenset[str] = frozenset()
    """The arguments whose old values a condition reads."""
    fixed: tuple[frozenset[str], Place] | None = None
    """The arguments that it must not change."""

    def of_kind(self, kind: str) -> list[_Condition]:
        return [condition for condition in self.conditions if condition.kind == kind]


class _Old:
    """`__old__`."""


_host: Host | None = None
_invariants: dict[type, list[_Condition]] = {}
_is_checking = False
_busy: set[int] = set()
"""The objects with a public method under way, whose invariants need not hold."""


def enforce(host: Host, target: str, *namespaces: dict[str, Any]) -> None:
    """Check contracts from now on. Raises `Unreadable` for a bad one in the file `target`."""
    global _host
    if _host is not None:
        return
    _host = host
    modules = [vars(it) for it in list(sys.modules.values()) if type(it) is ModuleType]
    homes = [names for names in modules if project.owns(names.get("__file__") or "")]
    classes = list({id(cls): cls for names in homes for cls in _classes(names, "")}.values())
    for cls in classes:
        if found := _own_terms(cls, ["self"], target, cls):
            _invariants[cls] = found.conditions
    guarded = {base for cls in classes if _invariants_of(cls) for base in cls.__mro__}
    changes = [
        (cls, name, _member(cls, name, cls in guarded, target)) for cls in classes for name in vars(cls)
    ]
    for cls, name, member in changes:
        if member is not None:
            type.__setattr__(cls, name, member)
    wrappers: dict[int, object] = {}
    for names in (*homes, *namespaces):
        for name, value in list(names.items()):
            if id(value) not in wrappers and not issubclass(type(value), type):
                wrappers[id(value)] = _checked(value, None, name, False, target)
            if wrappers.get(id(value)) is not None:
                names[name] = wrappers[id(value)]


def check_input(value: object) -> None:
    """Raise unless an object whose attributes the case has assigned is one that its class allows."""
    _require(_invariants_of(type(value)), [value], "")
    libraries.check_invariants(value)


def _classes(names: Any, prefix: str) -> Iterator[type]:
    for value in list(names.values()):
        if issubclass(type(value), type) and is_projects(value) and value.__qualname__.startswith(prefix):
            yield value
            yield from _classes(vars(value), f"{value.__qualname__}.")


def _invariants_of(cls: type) -> list[_Condition]:
    return [condition for base in cls.__mro__ for condition in _invariants.get(base, ())]


def _member(cls: type, name: str, has_invariants: bool, target: str) -> object:
    """Return what is to take the place of a member of the class, if anything."""
    member = vars(cls)[name]
    is_special = str(name).endswith("__") and name not in _UNCHECKED
    keeps_invariants = has_invariants and (is_special or not str(name).startswith("_"))
    if type(member) in (staticmethod, classmethod):
        inner = _checked(member.__func__, cls, name, False, target)
        return inner and type(member)(inner)
    if type(member) is property:
        parts: list[Any] = [member.fget, member.fset, member.fdel]
        checked = [_checked(part, cls, "", keeps_invariants, target) for part in parts]
        getter, setter, deleter = (new or old for new, old in zip(checked, parts, strict=True))
        return property(getter, setter, deleter, member.__doc__) if any(checked) else None
    return _checked(member, cls, name, keeps_invariants, target)


def _written(value: Any) -> FunctionType | None:
    """Return the function inside any decorators."""
    if type(value) is not FunctionType and type(value).__name__ != "_lru_cache_wrapper":
        return None
    with suppress(ValueError):
        inner = inspect.unwrap(value)
        return inner if type(inner) is FunctionType else None
    return None


def _checked(function: Any, cls: type | None, name: str, keeps_invariants: bool, target: str) -> Any:
    """Return a wrapper for the function, if it has anything to check."""
    written = _written(function)
    if written is None:
        return None
    inherited = (
        (_written(vars(base).get(name)) for base in cls.__mro__[1:] if name != "__init__") if cls else ()
    )
    documented = [it for it in (written, *inherited) if it and HEADER.search(str(it.__doc__))]
    if not documented and not keeps_invariants:
        return None
    signature = inspect.signature(written)
    parameters = list(signature.parameters)
    fitting = (it for it in documented if list(inspect.signature(it).parameters) == parameters)
    terms = next(filter(None, (_own_terms(it, parameters, target, cls) for it in fitting)), None)
    if terms is None and not keeps_invariants:
        return None
    call = _Call(terms or _Terms([]), signature, written, keeps_invariants)

    def checked(*arguments: object, **named: object) -> object:
        with call.checks(arguments, named) as results:
            results.append(function(*arguments, **named))
        return results[0]

    async def checked_async(*arguments: object, **named: object) -> object:
        with call.checks(arguments, named) as results:
            results.append(await function(*arguments, **named))
        return results[0]

    wrapper = wraps(function)(checked_async if inspect.iscoroutinefunction(function) else checked)
    vars(wrapper).update({it: getattr(function, it) for it in dir(function) if it.startswith("cache_")})
    return wrapper


def _own_terms(subject: Any, parameters: list[str], target: str, cls: type | None) -> _Terms | None:
    """Return the contract in the docstring of a function or a class."""
    docstring = vars(subject).get("__doc__") if subject is cls else subject.__doc__
    if _host is None or not isinstance(docstring, str) or not HEADER.search(docstring):
        return None
    names = vars(sys.modules[subject.__module__]) if subject is cls else subject.__globals__
    file = str(names.get("__file__"))
    if not project.owns(file):
        return None
    start, docstring = _find_docstring(file, subject, docstring)
    kinds = ["pre"] if _host.only_preconditions else ["inv"] if subject is cls else ["pre", "post", "raises"]
    try:
        contract = docstrings.read(docstring, kinds, parameters, names, cls.__name__ if cls else "")
    except Unreadable as error:
        # Another file's turn comes when it is the target.
        if file == target:
            raise Unreadable(str(error), start + error.line) from None
        return None
    conditions = []
    for kind, text, code, offset in contract.clauses:
        given = [*parameters, *(it for it in (*RESULT_NAMES, OLD) if kind == "post" and it not in parameters)]
        source = f"lambda: ({code},)" if kind == "raises" else f"lambda {', '.join(given)}: not not ({code})"
        conditions.append(_Condition(kind, text, _host.function(source, names), (file, start + offset)))
    remembered = {name for clause in contract.clauses for name in re.findall(rf"{OLD}\.(\w+)", clause.code)}
    changed, offset = contract.changeable or (None, 0)
    fixed = None if changed is None else (frozenset(parameters) - changed, (file, start + offset))
    if remembered or fixed:
        # Making the twin in the middle of a run would count as the run's work.
        _host.copies()
    return _Terms(conditions, frozenset(remembered), fixed) if conditions or fixed else None


def _find_docstring(file: str, subject: Any, docstring: str) -> tuple[int, str]:
    """Return the docstring's first line, and its text as it was before the compiler took its indentation."""
    first = getattr(getattr(subject, "__code__", None), "co_firstlineno", None)
    for node in _definitions(file).get(subject.__name__, ()):
        literal = node.body[0]
        is_it = first in (None, node.lineno, *(it.lineno for it in node.decorator_list))
        if is_it and (text := ast.get_docstring(node, clean=False)) and text.split() == docstring.split():
            return literal.lineno, text
    return first or 1, docstring


@cache
def _definitions(file: str) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for node in ast.walk(libraries.syntax_of(file)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found.setdefault(node.name, []).append(node)
    return found


def _apart(action: Callable[[], object]) -> Any:
    global _is_checking
    _is_checking = True
    try:
        return _host.apart(action) if _host else action()
    finally:
        _is_checking = False


def _require(
    conditions: list[_Condition], values: list[object], of: str, blamed: Place | bool = False
) -> None:
    """Raise unless all hold. `blamed` is the callee's place, True for each condition's own, or False."""
    for kind, text, holds, place in conditions:
        try:
            failure = "" if _apart(partial(holds, *values)) else "does not hold"
        except Exception as error:
            failure = f"raises {type(error).__name__}"
        if failure:
            message = f"the {NOUNS[kind]} `{text}`{of} {failure}"
            raise BrokenContract(message, place if blamed is True else blamed or None)


class _Call:
    """The checks around the calls of one function."""

    def __init__(
        self, terms: _Terms, signature: inspect.Signature, written: FunctionType, keeps_invariants: bool
    ) -> None:
        self._terms, self._signature, self._keeps_invariants = terms, signature, keeps_invariants
        self._name, self._of = written.__name__, f" of {written.__qualname__}"
        self._code = written.__code__

    @contextmanager
    def checks(self, arguments: tuple[object, ...], named: dict[str, object]) -> Iterator[list[object]]:
        """Check before and after the block, which puts the result in the list."""
        results: list[object] = []
        given = None if _is_checking else self._bind(arguments, named)
        if given is None:
            yield results
            return
        owner = (
            arguments[0] if self._keeps_invariants and arguments and id(arguments[0]) not in _busy else None
        )
        invariants = _invariants_of(type(owner))
        if self._name != "__init__":
            _require(invariants, [owner], "")
        _require(self._terms.of_kind("pre"), list(given.values()), self._of)
        old = self._remember(given)
        _busy.add(id(owner))
        try:
            yield results
        except Exception as error:
            self._judge(error)
            raise
        finally:
            _busy.discard(id(owner))
        added = {**dict.fromkeys(RESULT_NAMES, results[0]), OLD: old}
        values = [*given.values(), *(value for name, value in added.items() if name not in given)]
        _require(self._terms.of_kind("post"), values, self._of, True)
        self._compare(old, given)
        if invariants:
            _require(invariants, [owner], "", libraries.definition_of(self._code) or False)

    def _bind(self, arguments: tuple[object, ...], named: dict[str, object]) -> dict[str, object] | None:
        try:
            bound = self._signature.bind(*arguments, **named)
        except TypeError:
            return None
        bound.apply_defaults()
        return dict(bound.arguments)

    def _remember(self, given: dict[str, object]) -> _Old:
        old = _Old()
        wanted = self._terms.remembered | (self._terms.fixed[0] if self._terms.fixed else frozenset())
        for name in given:
            if name in wanted and _host:
                setattr(old, name, _apart(partial(_host.copies().duplicate, given[name], {})))
        return old

    def _compare(self, old: _Old, given: dict[str, object]) -> None:
        if self._terms.fixed and _host:
            names, place = self._terms.fixed
            for name in list(given)[self._name == "__init__" :]:
                if name in names and not _apart(
                    partial(_host.copies().is_same, vars(old)[name], given[name], set())
                ):
                    raise BrokenContract(
                        f"the call{self._of} changes `{name}`, which `post[…]` does not list", place
                    )

    def _judge(self, error: Exception) -> None:
        for condition in self._terms.of_kind("raises"):
            with suppress(Exception):
                listed: Any = condition.holds()
                if isinstance(error, listed):
                    vars(error)[libraries.DECLARED] = True
