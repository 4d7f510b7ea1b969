"""Finds the classes that rules are about, and puts hooks on their methods."""

from __future__ import annotations

import builtins
import dis
import gc
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import FunctionType, GetSetDescriptorType, ModuleType
from typing import Any

from .. import boot, project
from ..visible import is_projects
from .events import Hook, Recorder, Watch, signature

_CHANGING_OPERATORS = frozenset(
    f"__{name}__" for name in ("setitem", "delitem", "call", "iadd", "isub", "imul", "ior", "iand", "ixor")
)
_ENTRIES = ("__enter__", "__aenter__")
_EXITS = ("__exit__", "__aexit__")
_IMMUTABLE_TYPE = 1 << 8
_Condition = Callable[[tuple[object, ...]], bool] | None


class _Rule:
    """A `pathcomb_rules::Watched`, and the classes that its subject names."""

    def __init__(self, index: int, watched: dict[str, Any]) -> None:
        self.index = index
        self.subject: str = watched["subject"]
        self.is_on_return: bool = watched["moment"] == "Return"
        self.named = {method["name"]: method["readings"] for method in watched["methods"]}
        self.any_method = watched["any_method"]
        self.classes: list[type] = []
        self._answers: dict[type, bool] = {}

    def add(self, cls: type) -> None:
        self.classes.append(cls)
        self._answers.clear()

    def names(self, cls: type) -> bool:
        """Return whether the subject is a name for this class of the project."""
        prefix, _, last = self.subject.rpartition(".")
        whole = f".{cls.__module__}.{cls.__qualname__}"
        is_exported = bool(prefix) and cls.__qualname__ == last and whole.startswith(f".{prefix}.")
        return is_exported or whole.endswith(f".{self.subject}")

    def applies_to(self, cls: type) -> bool:
        if cls not in self._answers:
            self._answers[cls] = any(_is_kind_of(cls, subject) for subject in self.classes)
        return self._answers[cls]

    def readings(self, name: str) -> Any:
        """Return what the method's events carry, or None if it has none."""
        is_public = (
            name[:1] != "_" or name in _CHANGING_OPERATORS or (name == "__init__" and self.is_on_return)
        )
        return self.named.get(name, self.any_method if is_public else None)


class Subjects:
    """Make it before the project is imported, as a module may keep a bound method."""

    def __init__(self, watched: list[dict[str, Any]], recorder: Recorder) -> None:
        self._rules = [_Rule(index, each) for index, each in enumerate(watched) if each["subject"]]
        self._recorder = recorder
        self._hooks: dict[object, Hook] = {}
        self._attached: set[tuple[int, type]] = set()
        for rule in self._rules:
            package, dot, _ = rule.subject.partition(".")
            if dot and package in sys.stdlib_module_names:
                self._adopt(rule, _resolve(rule.subject))
        self._attach_all()
        build = builtins.__build_class__

        def build_class(*arguments: Any, **named: Any) -> Any:
            made = build(*arguments, **named)
            if issubclass(type(made), type):
                self._notice(made)
            return made

        builtins.__build_class__ = build_class

    def settle(self) -> None:
        """Find the remaining subjects, once the project has been imported."""
        for cls in _all_classes():
            self._notice(cls)
        for rule in self._rules:
            if not rule.classes and "." in rule.subject:
                self._adopt(rule, _resolve(rule.subject))
            elif not rule.classes:
                found = {_as_class(value) for name, value in _library_names() if name == rule.subject} - {
                    None
                }
                self._adopt(rule, found.pop() if len(found) == 1 else None)
        self._attach_all()

    def codes(self) -> set[object]:
        """Return the code of the methods whose returns are watched."""
        return {hook.code for hook in self._hooks.values() if any(it.is_on_return for it in hook.watches)}

    def facts(self) -> dict[str, object]:
        """Return the fields of `Facts` that concern rules."""
        possible: set[str] = set()
        if not all(rule.classes for rule in self._rules):
            is_dotted = any("." in rule.subject for rule in self._rules if not rule.classes)
            possible = {name for name, value in _library_names() if issubclass(type(value), type)}
            for cls in filter(is_projects, _all_classes()):
                possible |= {cls.__name__, *[f"{cls.__module__}.{cls.__qualname__}"] * is_dotted}
            named = {rule.subject.rpartition(".")[0] for rule in self._rules if not rule.classes}
            for module in named & sys.modules.keys():
                possible |= {f"{module}.{name}" for name in vars(sys.modules[module]) if name[:1].isupper()}
        return {
            "subjects": [self._describe(rule) for rule in self._rules if rule.classes],
            "possible_subjects": sorted(possible),
            "watched": sorted({name for rule in self._rules if rule.classes for name in rule.named}),
        }

    def _adopt(self, rule: _Rule, cls: type | None) -> None:
        if cls is not None and cls.__module__ != "builtins":
            rule.add(cls)

    def _notice(self, cls: type) -> None:
        for rule in self._rules:
            if is_projects(cls) and cls not in rule.classes and rule.names(cls):
                rule.add(cls)
            if rule.classes and rule.applies_to(cls):
                self._attach(rule, cls)

    def _attach_all(self) -> None:
        for cls in _all_classes() if any(rule.classes for rule in self._rules) else ():
            self._notice(cls)
        _forget_lookups([cls for _, cls in self._attached])

    def _attach(self, rule: _Rule, cls: type) -> None:
        self._attached.add((rule.index, cls))
        members = _members(cls)
        meanings: list[tuple[str, str, _Condition]] = [(name, name, None) for name in members]
        for name, (_, member) in members.items():
            # As in `unlock = release`.
            same = (
                it for it in rule.named if it in members and self._bare(members[it][1]) is self._bare(member)
            )
            meanings += [(name, other, None) for other in same if name not in rule.named]
        meanings += [it for it in _block_calls(cls, members) if it[0] not in rule.named]
        for name, meaning, only_if in meanings:
            readings = rule.readings(meaning)
            if readings is not None:
                watch = Watch(rule.index, meaning, rule.is_on_return, readings, rule.applies_to, only_if)
                self._watch(cls, name, watch, is_named=meaning in rule.named)

    def _bare(self, member: Any) -> object:
        hook = self._hooks.get(member) if type(member) is FunctionType else None
        return hook.function if hook else member

    def _watch(self, cls: type, name: str, watch: Watch, *, is_named: bool) -> None:
        owner, member = _members(cls)[name]
        replacement: object
        if isinstance(member, property):
            given = (_parameters(member.fset) or []) if member.fset else []
            roots = [reading["root"] for reading in watch.readings]
            is_for_getter = not any(isinstance(root, dict) and root["Name"] in given for root in roots)
            replacement = member
            if member.fget and is_for_getter:
                replacement = member = member.getter(self._hooked(member.fget, watch))
            if member.fset and "Result" not in roots:
                replacement = member.setter(self._hooked(member.fset, watch))
        elif type(member) is GetSetDescriptorType and is_named:
            replacement = property(self._hooked(partial(member.__get__), watch), member.__set__)
        elif _is_method(member):
            replacement = self._hooked(member, watch)
        else:
            return
        _put(cls if owner.__module__ == "builtins" else owner, name, replacement)

    def _hooked(self, function: Any, watch: Watch) -> Any:
        if not (type(function) is FunctionType and function in self._hooks):
            hook = Hook(function, self._recorder)
            function = hook.wrapper()
            self._hooks[function] = hook
        watches = self._hooks[function].watches
        if not any((it.rule, it.method) == (watch.rule, watch.method) for it in watches):
            watches.append(watch)
        return function

    def _describe(self, rule: _Rule) -> dict[str, object]:
        family = [cls for cls in _all_classes() if rule.applies_to(cls)]
        is_own = all(map(is_projects, rule.classes))
        methods = []
        for cls in family:
            for name, (_, member) in _members(cls).items():
                if isinstance(member, property):
                    parameters = _parameters(member.fset) if member.fset else []
                elif _is_method(member) or type(member) is GetSetDescriptorType:
                    parameters = _parameters(member)
                else:
                    continue
                if (method := {"name": name, "parameters": parameters}) not in methods:
                    methods.append(method)
        homes = (vars(sys.modules[cls.__module__]) for cls in family if is_projects(cls))
        return {
            "rule": rule.index,
            "methods": methods,
            "fields": _fields(family) if is_own else None,
            "globals": sorted({name for home in homes for name in home if isinstance(name, str)}),
        }


def _block_calls(cls: type, members: dict[str, Any]) -> Iterator[tuple[str, str, _Condition]]:
    """Yield the methods that `with` calls on a library's object, each with the one that it stands for."""
    entries = [name for name in _ENTRIES if name in members and not is_projects(members[name][0])]
    exits = [name for name in _EXITS if name in members and not is_projects(members[name][0])]
    if "acquire" in members and "release" in members:
        yield from ((name, "acquire", None) for name in entries)
        yield from ((name, "release", None) for name in exits)
    elif any(base.__module__ == "sqlite3" for base in cls.__mro__) and "rollback" in members:
        yield from ((name, "commit", lambda arguments: arguments[1] is None) for name in exits)
        yield from ((name, "rollback", lambda arguments: arguments[1] is not None) for name in exits)
    elif "close" in members:
        yield from ((name, "close", None) for name in exits)


def _is_kind_of(cls: type, subject: type) -> bool:
    if subject in cls.__mro__:
        return True
    if vars(subject).get("_is_protocol"):
        wanted = [name for name, (_, it) in _members(subject).items() if name[0] != "_" and _is_method(it)]
        return bool(wanted) and is_projects(cls) and _members(cls).keys() >= set(wanted)
    try:
        return issubclass(cls, subject)
    except Exception:
        return False


def _members(cls: type) -> dict[str, tuple[type, Any]]:
    """Return what the class defines or inherits, each with the class that defines it."""
    owners = reversed(cls.__mro__[:-1])
    return {name: (owner, it) for owner in owners for name, it in vars(owner).items() if type(name) is str}


def _is_method(member: object) -> bool:
    kind = type(member)
    is_other = (
        issubclass(kind, type | staticmethod | classmethod) or kind.__name__ == "classmethod_descriptor"
    )
    return callable(member) and hasattr(kind, "__get__") and not is_other


def _parameters(function: object) -> list[str] | None:
    found = signature(function)
    if found is None or any(it.kind is it.VAR_KEYWORD for it in found.parameters.values()):
        return None
    return list(found.parameters)[1:]


def _fields(family: list[type]) -> list[str] | None:
    found: set[str] = set()
    for cls in family:
        for name, (owner, member) in _members(cls).items():
            if name == "__getattr__" or (name == "__init__" and not is_projects(owner)):
                return None
            found.add(name)
            if name == "__dataclass_fields__":
                found.update(member)
        for member in (it for owner in cls.__mro__ if is_projects(owner) for it in vars(owner).values()):
            function = member.fset if isinstance(member, property) else member
            if type(function) is FunctionType and (
                code := getattr(inspect.unwrap(function), "__code__", None)
            ):
                if not {"setattr", "__setattr__", "__dict__"}.isdisjoint(code.co_names):
                    return None
                found.update(it.argval for it in dis.get_instructions(code) if it.opname == "STORE_ATTR")
        with suppress(Exception):
            found.update(name for owner in cls.__mro__ for name in inspect.get_annotations(owner))
    return sorted(found)


def _put(cls: type, name: str, member: object) -> None:
    if cls.__flags__ & _IMMUTABLE_TYPE:
        gc.get_referents(vars(cls))[0][name] = member
    else:
        type.__setattr__(cls, name, member)


def _forget_lookups(classes: list[type]) -> None:
    """Make the interpreter notice what was written straight into the dictionaries of native classes."""
    native = {owner for cls in classes for owner in cls.__mro__[:-1] if owner.__flags__ & _IMMUTABLE_TYPE}
    if native:
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        with suppress(ImportError, AttributeError), boot.OwnImports():
            import ctypes

            for cls in native:
                ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))


def _all_classes() -> list[type]:
    found: dict[int, type] = {}
    pending: list[type] = [object]
    while pending:
        cls = pending.pop()
        if id(cls) not in found:
            found[id(cls)] = cls
            pending += type.__subclasses__(cls)
    return list(found.values())


def _as_class(value: Any) -> type | None:
    # `threading.RLock` is a function, and before Python 3.13 so is `threading.Lock`.
    threading = vars(sys.modules.get("threading", builtins))
    if any(value is threading.get(name, threading) for name in ("Lock", "RLock")):
        return type(value())
    return value if issubclass(type(value), type) else None


def _resolve(dotted: str) -> type | None:
    parts = dotted.split(".")
    for count in range(len(parts) - 1, 0, -1):
        with suppress(Exception):
            value: object = import_module(".".join(parts[:count]))
            for name in parts[count:]:
                value = getattr(value, name)
            return _as_class(value)
    return None


def _library_names() -> Iterator[tuple[str, object]]:
    """Yield what the project's modules import, and what the modules that they import hold."""
    modules = {sys.modules["io"]}
    for module in list(sys.modules.values()):
        if type(module) is ModuleType and project.owns(vars(module).get("__file__") or ""):
            for name, value in list(vars(module).items()):
                if type(value) is ModuleType:
                    modules.add(value)
                elif isinstance(name, str) and callable(value):
                    yield name, value
    for module in modules:
        yield from ((name, value) for name, value in list(vars(module).items()) if str(name)[:1].isupper())
