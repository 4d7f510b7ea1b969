"""Walks from a module to its functions, and to the classes that they need."""

import ast
import builtins
import contextlib
import enum
import importlib
import inspect
import itertools
import os
import sys
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from ..contracts import written_class
from . import classes, closures, configured, functions, samples, syntax
from .hints import Annotations, Scope, documented_type, read_annotations
from .properties import Tests
from .source import Source, first_line
from .syntax import Fact

_MOST_ITEMS = 40
_DEEPEST_VALUE = 4
#: Beyond this many, the classes of other files are described as if they were a library's.
_MOST_CLASSES = 150
#: Bytes of other files that are read. A file beyond this is taken for a library's.
_MOST_SOURCE = 300_000
_MOST_SUBCLASSES = 12
_INSTALLED = ("site-packages", "dist-packages")


class Survey:
    def __init__(self, module: ModuleType, path: str, roots: list[str], hints: list[dict[str, str]]) -> None:
        self._hints = hints
        self._module = module
        self._name = module.__name__
        self._roots = [os.path.join(os.path.realpath(root), "") for root in roots]
        self._source = Source(path)
        self._sources: dict[str, Source | None] = {self._name: self._source}
        self._tests = Tests(module, path, self._source)
        self._unread = _MOST_SOURCE
        self._annotations = Annotations(self._class_id, self._value)
        self._classes: list[type] = []
        self._class_ids: dict[int, int] = {}
        self._functions: list[Fact] = []
        self._function_ids: dict[tuple[int, int], int] = {}
        self._definitions: list[Fact] = []
        self._definition_ids: dict[ast.AST, int] = {}

    def facts(self) -> Fact:
        for cls in classes.BASIC:
            self._class_id(cls)
        for name, node in self._source.functions:
            self._definition_id(name, node, local=True)
        # The files of base classes have the first claim on what may be read.
        for value in map(written_class, list(vars(self._module).values())):
            if issubclass(type(value), type) and value.__module__ == self._name:
                for base in value.__mro__:
                    self._source_of(base.__module__)
        bindings = [
            [name, binding]
            for name, value in list(vars(self._module).items())
            if isinstance(name, str)
            and (type(value) is FunctionType or not name.startswith("__"))
            and name != "__annotate__"
            and (binding := self._binding(name, written_class(value)))
        ]
        self._add_mentioned_classes()
        # Describing a class may add more.
        described = [self._class(cls) for cls in self._classes]
        documented: list[Any] = [self._source.tree, *self._source.classes.values()]
        documented += [node for _, node in self._source.functions]
        docstrings = (ast.get_docstring(node, clean=False) or "" for node in documented)
        exported = vars(self._module).get("__all__")
        return {
            "module": self._name,
            "exported": list(map(str, exported)) if isinstance(exported, list | tuple) else [],
            "globals": bindings,
            "functions": self._functions,
            "classes": described,
            "aliases": self._annotations.aliases,
            "definitions": self._definitions,
            "statements": syntax.statements(self._source.tree.body, enter_functions=False),
            "samples": list(map(syntax.scalar, samples.of_module(self._module, self._source.tree))),
            "doctests": [syntax.examples(docstring) for docstring in docstrings if ">>>" in docstring],
        }

    def _binding(self, name: str, value: Any) -> Fact:
        # `isinstance` would ask a proxy for its `__class__`, and so run the user's code.
        if issubclass(type(value), ModuleType):
            return "module"
        if issubclass(type(value), type):
            wanted = self._source_of(value.__module__) or value in classes.BASIC
            return {"class": self._class_id(value)} if wanted else None
        if callable(value) and (function := self._function_id(name, value, None)) is not None:
            return {"function": [function, classes.public_module(self._name, name, value, self._name)]}
        if type(value) in (FunctionType, BuiltinFunctionType) and _is_standard(value.__module__):
            return "standard_function"
        return {"value": self._value(value)}

    def _add_mentioned_classes(self) -> None:
        for node in ast.walk(self._source.tree):
            match node:
                case ast.Import():
                    for alias in node.names:
                        self._add_library(alias.name, None)
                case ast.ImportFrom(level=0, module=str(module)):
                    self._add_library(module, [alias.name for alias in node.names])
                case ast.Call(func=ast.Name(id="isinstance"), args=[_, tested]) | ast.MatchClass(cls=tested):
                    for inner in ast.walk(tested):
                        if isinstance(inner, ast.Name) and inner.id in ("complex", "range", "slice"):
                            self._class_id(vars(builtins)[inner.id])

    def _add_library(self, module: str, imported: list[str] | None) -> None:
        for name in classes.LIBRARY.get(module, ()):
            if (imported is None or {name, "*"} & {*imported}) and (
                module in sys.modules or _is_standard(module)
            ):
                with contextlib.suppress(ImportError, AttributeError):
                    self._class_id(getattr(importlib.import_module(module), name))

    def _source_of(self, module: str) -> Source | None:
        """None for a module outside the project."""
        if module not in self._sources:
            path = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
            own = (
                isinstance(path, str)
                and path.endswith(".py")
                and self._is_own(module, os.path.realpath(path))
            )
            self._sources[module] = None
            with contextlib.suppress(OSError):
                if own and (size := os.path.getsize(str(path))) <= self._unread:
                    self._unread -= size
                    self._sources[module] = Source(str(path))
        return self._sources[module]

    def _is_own(self, module: str, path: str) -> bool:
        package = module.partition(".")[0]
        if package == self._name.partition(".")[0]:
            return True
        installed = _is_standard(package) or any(part in _INSTALLED for part in path.split(os.sep))
        return not installed and path.startswith(tuple(self._roots))

    def _value(self, value: Any, depth: int = 0) -> Fact:
        kind = type(value)
        if literal := syntax.scalar(value):
            return literal
        if issubclass(kind, enum.Enum) and value._name_ in kind.__members__:
            return {"member": [self._class_id(kind), value._name_]}
        if depth < _DEEPEST_VALUE and kind in (list, tuple, set, frozenset, dict):
            unordered = kind in (set, frozenset)
            keys = list(
                itertools.islice(sorted(value, key=_rank) if unordered else value, _MOST_ITEMS >> depth)
            )
            items = [self._value(key, depth + 1) for key in keys]
            if kind is dict:
                values = [self._value(value[key], depth + 1) for key in keys]
                whole: Fact = {"dict": list(zip(items, values, strict=True))}
            else:
                whole = {"display": [kind.__name__, items]}
            return whole if len(keys) == len(value) else syntax.operation("Large", [whole])
        if id(kind) in self._class_ids or self._source_of(kind.__module__):
            return {"instance": self._class_id(kind)}
        if kind.__name__ in classes.LIBRARY.get(kind.__module__, ()):
            return {"instance": self._class_id(kind)}
        return {"instance": self._class_id(FunctionType)} if callable(value) else syntax.operation("Object")

    def _class_id(self, cls: type) -> int:
        cls = written_class(cls)
        if id(cls) not in self._class_ids:
            self._class_ids[id(cls)] = len(self._classes)
            self._classes.append(cls)
        return self._class_ids[id(cls)]

    def _class(self, cls: Any) -> Fact:
        local = cls.__module__ == self._name
        source = self._source_of(cls.__module__) if local or self._class_id(cls) < _MOST_CLASSES else None
        symbol = classes.symbol(cls, self._name)
        form = classes.form(cls)
        node = source.classes.get(cls.__qualname__) if source else None
        members = []
        for name, kind, value in classes.members(cls):
            wanted = source or (name in ("__init__", "__new__") and cls not in classes.BASIC)
            if wanted and (function := self._function_id(name, value, cls)) is not None:
                members.append({"name": name, "kind": kind, "function": function})
        if source:
            nested = [value for value in vars(cls).values() if issubclass(type(value), type)]
            subclasses = type.__subclasses__(cls)[:_MOST_SUBCLASSES] if form == "abstract" else []
            for related in nested + subclasses:
                if self._source_of(related.__module__):
                    self._class_id(related)
        if cls.__module__ == "datetime" and cls.__name__ in ("datetime", "timezone", "tzinfo"):
            self._add_library("datetime", ["timedelta", "timezone"])
        fields = read_annotations(cls) if source or form == "typed_dict" else {}
        scope = Scope(cls.__module__, self._source_of, cls)
        variables = getattr(cls, "__parameters__", ())
        return {
            "name": cls.__qualname__,
            "package": (symbol["module"] if symbol else cls.__module__).removeprefix("builtins"),
            "symbol": symbol,
            "own": source is not None,
            "local": local,
            "line": node.lineno if node else 0,
            "form": form,
            "bases": list(dict.fromkeys(map(self._class_id, cls.__mro__[1:-1]))),
            "attributes": classes.attributes(cls),
            "members": members,
            "fields": [
                {
                    "name": str(name),
                    "annotation": self._annotations.tree(hint, scope),
                    "optional": _is_optional_key(cls, name, hint),
                }
                for name, hint in fields.items()
            ],
            "unchecked_fields": classes.unchecked_fields(cls) if source else [],
            "variants": [member._name_ for member in cls] if form in ("enum", "flag") else [],
            "variables": [str(getattr(item, "__name__", "")) for item in variables]
            if type(variables) is tuple
            else [],
        }

    def _function_id(self, name: str, value: Any, owner: type | None) -> int | None:
        """None for what is not written in Python, and for a function imported from a library."""
        key = (id(value), id(owner))
        if key not in self._function_ids:
            try:
                fact = self._function(name, value, owner)
            except (TypeError, ValueError):
                # It has no signature.
                return None
            if fact is None:
                return None
            self._function_ids[key] = len(self._functions)
            self._functions.append(fact)
        return self._function_ids[key]

    def _function(self, name: str, value: Any, owner: type | None) -> Fact:
        stack = functions.layers(value, name)
        inner = next((layer for layer in reversed(stack) if type(layer) is FunctionType), None)
        if inner is None:
            return None
        code = inner.__code__
        written = not code.co_filename.startswith("<")
        module = str(inner.__globals__.get("__name__")) if written or not owner else owner.__module__
        local = written and module == self._name
        if owner is None and not local:
            return None
        source = self._source_of(module) if written else None
        around = source.function_around(code.co_firstlineno) if source else None
        exact = around and around[1].name == code.co_name and first_line(around[1]) == code.co_firstlineno
        signature, layer = functions.signature(stack)
        declared = source.declarations(around[0]) if source and around and exact else []
        hints = read_annotations(inner) if layer is inner or type(layer) is not FunctionType else {}
        scope = Scope(module, self._source_of, owner, inner)
        if self._hints:
            dotted = f"{owner.__qualname__}.{name}" if owner else name
            is_strict = module == self._name
            hints |= configured.types_for(
                self._hints, scope, dotted, signature.parameters, is_strict=is_strict
            )
        docstring = "\n".join(
            text for text in (inner.__doc__, owner and owner.__doc__) if isinstance(text, str)
        )

        def annotation(parameter: str) -> Fact:
            found = [hints[parameter]] if parameter in hints else _declared_hints(declared, parameter)
            return {"union": [self._annotations.tree(hint, scope) for hint in found]} if found else None

        def marked(attribute: str, parameter: str) -> Fact:
            for marks in (vars(layer).get(attribute) for layer in stack if type(layer) is FunctionType):
                if isinstance(marks, dict) and parameter in marks:
                    return {
                        "value": self._value(marks[parameter]),
                        "source": syntax.spelling(marks[parameter]),
                    }
            return None

        def parameter(item: inspect.Parameter) -> Fact:
            hint = annotation(item.name)
            documented = None if hint else documented_type(docstring, item.name)
            return {
                "name": item.name,
                "kind": item.kind.name,
                "annotation": hint,
                "documented": self._annotations.tree(documented, scope) if documented else None,
                "default": None if item.default is item.empty else self._value(item.default),
                "symbolic": marked("symbolic_args", item.name),
                "concrete": marked("concrete_args", item.name),
            }

        return {
            "name": code.co_name,
            "owner": self._class_id(owner) if owner else None,
            "local": local,
            "generated": not written,
            "line": around[1].lineno if around else code.co_firstlineno,
            "definition": self._definition_id(*around, local=local) if around else None,
            "exact": bool(exact),
            "parameters": [parameter(item) for item in signature.parameters.values()],
            "returns": annotation("return"),
            "is_abstract": bool(vars(inner).get("__isabstractmethod__")),
            "closures": closures.returned_by(around[1]) if around and exact and local else [],
            "excuse": self._tests.excuse(name, value, owner, signature) if local else None,
            "is_context_manager": functions.is_context_manager(stack),
        }

    def _definition_id(self, name: str, node: syntax.FunctionNode, *, local: bool) -> int:
        if node not in self._definition_ids:
            self._definition_ids[node] = len(self._definitions)
            header = [*node.decorator_list, *node.args.defaults, *filter(None, node.args.kw_defaults)]
            self._definitions.append(
                {
                    "name": name,
                    "line": node.lineno,
                    "local": local,
                    "parameters": [argument.arg for argument in syntax.arguments(node)],
                    "header": [syntax.expression(part) for part in header],
                    "statements": syntax.statements(node.body, enter_functions=True),
                }
            )
        return self._definition_ids[node]


def _is_standard(module: object) -> bool:
    return str(module).partition(".")[0] in sys.stdlib_module_names


def _rank(value: object) -> str:
    """Orders a set's items the same way under every hash seed."""
    return str(syntax.scalar(value) or (value._name_ if isinstance(value, enum.Enum) else ""))


def _declared_hints(declarations: list[syntax.FunctionNode], parameter: str) -> list[object]:
    found = [node.returns for node in declarations if parameter == "return"]
    found += [
        item.annotation for node in declarations for item in syntax.arguments(node) if item.arg == parameter
    ]
    return [ast.unparse(hint) for hint in found if hint]


def _is_optional_key(cls: type, name: str, hint: object) -> bool:
    # A TypedDict cannot see a marker in an annotation that is still text.
    marker = str(getattr(hint, "__forward_arg__", "")).partition("[")[0].rpartition(".")[2]
    return marker == "NotRequired" or (marker != "Required" and name in getattr(cls, "__optional_keys__", ()))
