"""Annotations as trees. Whatever cannot be evaluated is unknown, part by part."""

import ast
import builtins
import dataclasses
import enum
import inspect
import re
import sys
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .source import Source
from .syntax import Fact, scalar, spelling

_UNKNOWN = "unknown"
_DEEPEST = 16
_WRAPPERS = {"Annotated", "Final", "ClassVar", "Required", "NotRequired", "ReadOnly", "InitVar"}
_TYPING_MODULES = ("typing", "typing_extensions")
_PROSE = {"integer": "int", "string": "str", "boolean": "bool", "number": "float", "dictionary": "dict"}


def read_annotations(owner: Any) -> dict[str, object]:
    """A function's or class's own annotations, as text where evaluating them fails."""
    try:
        return dict(inspect.get_annotations(owner))
    except Exception:
        if sys.version_info >= (3, 14):
            import annotationlib

            return dict(annotationlib.get_annotations(owner, format=annotationlib.Format.STRING))
        return {}


def documented_type(docstring: str, name: str) -> str | None:
    """The type that a Sphinx, Google or NumPy docstring gives a parameter, respelt as an annotation."""
    if name not in docstring:
        return None
    for found in re.finditer(
        r"^\s*(?::type (\w+):(.+)|:param ([^:\n]+) (\w+):|(\w+) ?\(([^)\n]+)\):|(\w+) : (.+))",
        docstring,
        re.M,
    ):
        for documented, text in (found.group(1, 2), found.group(4, 3), found.group(5, 6), found.group(7, 8)):
            if documented == name:
                text = re.sub(r":\w+:|[`~]|, *(optional|default).*", "", text).strip().replace(" or ", " | ")
                text = re.sub(
                    r"\w+", lambda word: _PROSE.get(word[0].lower().removesuffix("s"), word[0]), text
                )
                return re.sub(r"(\w+) of (\w+)", r"\1[\2]", text)
    return None


class Scope(Mapping[str, object]):
    """The names that an annotation can use."""

    def __init__(self, module: str, source_of: Callable[[str], Source | None], *inner: Any) -> None:
        self.module = module
        self.source_of = source_of
        self.namespace: dict[str, Any] = getattr(sys.modules.get(module), "__dict__", {})
        self.inner: dict[str, object] = {}
        for owner in inner:
            if isinstance(owner, type):
                self.inner[owner.__name__] = owner
                self.inner.update(
                    (name, value) for name, value in vars(owner).items() if isinstance(value, type)
                )
            parameters = getattr(owner, "__type_params__", ())
            if isinstance(parameters, tuple):
                self.inner.update((parameter.__name__, parameter) for parameter in parameters)

    def __getitem__(self, name: str) -> object:
        for names in (self.inner, self.namespace, vars(builtins)):
            if name in names:
                return names[name]
        source = self.source_of(self.module)
        try:
            value = source.declared_value(name, self.namespace) if source else vars(typing)[name]
        except KeyError:
            return vars(typing)[name]
        if not isinstance(value, ast.expr):
            return value
        text = ast.unparse(value)
        if not isinstance(value, ast.Call):
            # As a reference, an alias may mention itself.
            return typing.ForwardRef(text, module=self.module)
        if not ast.unparse(value.func).endswith(("TypeVar", "NewType")):
            raise KeyError(name)
        return self.evaluate(text)

    def __iter__(self) -> Iterator[str]:
        return iter(self.inner)

    def __len__(self) -> int:
        return len(self.inner)

    def evaluate(self, text: str) -> object:
        return eval(text, {}, self)


class Annotations:
    def __init__(self, class_id: Callable[[type], int], value: Callable[[object], Fact]) -> None:
        self._class_id = class_id
        self._value = value
        #: The trees of whatever may refer to itself.
        self.aliases: list[Fact] = []
        self._alias_ids: dict[object, int] = {}

    def tree(self, hint: Any, scope: Scope, depth: int = 0) -> Fact:
        try:
            return self._tree(hint, scope, depth + 1) if depth < _DEEPEST else _UNKNOWN
        except Exception:
            return _UNKNOWN

    def _tree(self, hint: Any, scope: Scope, depth: int) -> Fact:
        if hint is None:
            hint = types.NoneType
        if isinstance(hint, typing.ForwardRef):
            module = hint.__forward_module__
            return self.tree(hint.__forward_arg__, Scope(module, scope.source_of) if module else scope, depth)
        if isinstance(hint, str):
            key = (hint, scope.module, *map(id, scope.inner.values()))
            return self._alias(key, lambda: self._parsed(ast.parse(hint.strip(), mode="eval").body, scope, 0))
        if isinstance(hint, list):
            return {"list": [self.tree(item, scope, depth) for item in hint]}
        if hint is ...:
            return "ellipsis"
        if origin := typing.get_origin(hint):
            arguments = typing.get_args(hint)
            if _special_name(origin) == "Literal":
                return {"union": [self._literal(value) for value in arguments]}
            kept = arguments[:1] if _special_name(origin) in _WRAPPERS else arguments
            return self._applied(
                origin, [self.tree(argument, scope, depth) for argument in kept], scope, depth
            )
        return self._plain(hint, scope, depth)

    def _plain(self, hint: Any, scope: Scope, depth: int) -> Fact:
        if type(hint).__name__ == "TypeAliasType":
            inner = Scope(hint.__module__, scope.source_of, hint)
            return self._alias(hint, lambda: self.tree(hint.__value__, inner))
        if isinstance(hint, typing.TypeVar):
            limits = hint.__constraints__ or filter(None, [hint.__bound__])
            return {"variable": [hint.__name__, [self.tree(limit, scope, depth) for limit in limits]]}
        if isinstance(hint, dataclasses.InitVar):
            return self.tree(hint.type, scope, depth)
        if hasattr(hint, "__supertype__"):
            return self.tree(hint.__supertype__, scope, depth)
        match _special_name(hint):
            case "Self":
                return "own_class"
            case "LiteralString":
                hint = str
            case "Any":
                return _UNKNOWN
        return {"class": [self._class_id(hint), []]} if isinstance(hint, type) else _UNKNOWN

    def _applied(self, origin: Any, arguments: list[Fact], scope: Scope, depth: int) -> Fact:
        origin = typing.get_origin(origin) or origin
        name = _special_name(origin)
        if name in _WRAPPERS or origin is dataclasses.InitVar:
            return arguments[0]
        if name == "Union" or origin is types.UnionType:
            return {"union": arguments}
        if name == "Optional":
            return {"union": [*arguments, self.tree(None, scope)]}
        if name in ("TypeGuard", "TypeIs"):
            return self.tree(bool, scope)
        if isinstance(origin, type):
            return {"class": [self._class_id(origin), arguments]}
        names = [parameter.__name__ for parameter in getattr(origin, "__type_params__", ())]
        return {"applied": [self.tree(origin, scope, depth), list(zip(names, arguments, strict=False))]}

    def _parsed(self, node: ast.expr, scope: Scope, depth: int) -> Fact:
        def parts(*nodes: ast.expr) -> list[Fact]:
            return [self._parsed(part, scope, depth + 1) for part in nodes]

        try:
            return self.tree(scope.evaluate(ast.unparse(node)), scope, depth)
        except Exception:
            if depth >= _DEEPEST:
                return _UNKNOWN
        match node:
            case ast.BinOp(op=ast.BitOr()):
                return {"union": parts(node.left, node.right)}
            case ast.List():
                return {"list": parts(*node.elts)}
            case ast.Subscript():
                arguments = (
                    parts(*node.slice.elts) if isinstance(node.slice, ast.Tuple) else parts(node.slice)
                )
                try:
                    return self._applied(scope.evaluate(ast.unparse(node.value)), arguments, scope, depth)
                except Exception:
                    return _UNKNOWN
        return _UNKNOWN

    def _literal(self, value: object) -> Fact:
        if isinstance(value, enum.Enum) or scalar(value):
            return {"literal": {"value": self._value(value), "source": spelling(value)}}
        return _UNKNOWN

    def _alias(self, key: object, expand: Callable[[], Fact]) -> Fact:
        if key not in self._alias_ids:
            index = self._alias_ids[key] = len(self.aliases)
            self.aliases.append(_UNKNOWN)
            self.aliases[index] = expand()
        return {"alias": self._alias_ids[key]}


def _special_name(hint: object) -> str:
    """The name of one of the forms of `typing`, or nothing."""
    if getattr(hint, "__module__", None) not in _TYPING_MODULES:
        return ""
    return str(getattr(hint, "_name", None) or getattr(hint, "__name__", ""))
