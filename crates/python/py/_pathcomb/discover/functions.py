"""Looking through decorators."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Iterable
from types import FunctionType, MethodType
from typing import Any

_MOST_LAYERS = 12


def layers(value: Any, name: str) -> list[Any]:
    """The callable bound to `name`, and then each one that it wraps."""
    found = [value]
    while len(found) < _MOST_LAYERS:
        inner = _wrapped(found[-1], name)
        if inner is None or any(inner is layer for layer in found):
            break
        found.append(inner)
    return found


def _wrapped(value: Any, name: str) -> Any:
    if issubclass(type(value), functools.partial | functools.partialmethod | functools.singledispatchmethod):
        return value.func
    if type(value) is MethodType:
        return value.__func__
    if (declared := inspect.getattr_static(value, "__wrapped__", None)) is not None:
        return getattr(value, "__wrapped__", None) if inspect.isdatadescriptor(declared) else declared
    if type(value) is FunctionType and value.__code__.co_name == name:
        return None
    # A decorator that does not use `functools.wraps` still has to keep the function somewhere.
    held = (inner.func if type(inner) is functools.partial else inner for inner in _kept(value))
    kept = [inner for inner in held if type(inner) is FunctionType]
    named = [inner for inner in kept if inner.__name__ == name]
    deeper = [
        outer
        for outer in kept
        if any(type(inner) is FunctionType and inner.__name__ == name for inner in _kept(outer))
    ]
    return next(iter(named + deeper), None)


def _kept(value: Any) -> Iterable[object]:
    if type(value) is FunctionType:
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):
                yield cell.cell_contents
    else:
        with contextlib.suppress(AttributeError):
            yield from object.__getattribute__(value, "__dict__").values()


def signature(stack: list[Any]) -> tuple[inspect.Signature, Any]:
    """The signature of the outermost layer that does more than pass its arguments on, and that layer."""
    chosen = next((layer for layer in stack if _has_own_signature(layer)), stack[-1])
    if isinstance(chosen, functools.partialmethod):
        chosen = functools.partial(chosen.func, None, *chosen.args, **chosen.keywords)
        rest = _signature(chosen)
        receiver = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
        return rest.replace(parameters=[receiver, *rest.parameters.values()]), chosen
    return _signature(chosen), chosen


def _has_own_signature(layer: Any) -> bool:
    if type(layer) is FunctionType:
        return not layer.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return issubclass(type(layer), functools.partial | functools.partialmethod | MethodType)


def _signature(function: Any) -> inspect.Signature:
    follow = type(function) is not FunctionType
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, follow_wrapped=follow, annotation_format=Format.FORWARDREF)
    return inspect.signature(function, follow_wrapped=follow)


def is_context_manager(stack: list[Any]) -> bool:
    """Whether `contextlib.contextmanager` made one of the layers."""
    made = contextlib.contextmanager(lambda: iter(())).__code__
    return any(type(layer) is FunctionType and layer.__code__ is made for layer in stack)
