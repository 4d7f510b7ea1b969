"""The nested functions that a function returns, as a decorator does its wrapper."""

import ast
from collections.abc import Iterator

from .syntax import Fact, FunctionNode


def returned_by(function: FunctionNode) -> list[Fact]:
    """The closure that every call of the function gives, then the one that this gives, and so on."""
    own = list(_own_statements(function))
    nested = {node.name: node for node in own if isinstance(node, FunctionNode)}
    names = {_function_name(node.value) for node in own if isinstance(node, ast.Return)}
    inner = nested.get(names.pop() or "") if len(names) == 1 else None
    if inner is None or isinstance(function, ast.AsyncFunctionDef):
        return []
    if not all(isinstance(it, ast.Call) and _is_call_of(it, "wraps") for it in inner.decorator_list):
        return []
    return [{"name": inner.name, "parameters": list(_parameters(inner.args))}, *returned_by(inner)]


def _own_statements(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            if not isinstance(child, FunctionNode | ast.ClassDef):
                yield from _own_statements(child)


def _is_call_of(call: ast.Call, name: str) -> bool:
    return ast.unparse(call.func).rpartition(".")[2] == name


def _function_name(value: ast.expr | None) -> str | None:
    match value:
        case ast.Name():
            return value.id
        case ast.Call(args=[first, _]) if _is_call_of(value, "update_wrapper"):
            return _function_name(first)
        case ast.Call(args=[_, second]) if _is_call_of(value, "cast"):
            return _function_name(second)
        case ast.Call(func=ast.Call() as inner, args=[only]) if _is_call_of(inner, "wraps"):
            return _function_name(only)
    return None


def _parameters(given: ast.arguments) -> Iterator[tuple[str, str, bool]]:
    """The name and kind of each, and whether it has a default."""
    positional = [*given.posonlyargs, *given.args]
    for index, argument in enumerate(positional):
        kind = "POSITIONAL_ONLY" if index < len(given.posonlyargs) else "POSITIONAL_OR_KEYWORD"
        yield argument.arg, kind, index >= len(positional) - len(given.defaults)
    if given.vararg:
        yield given.vararg.arg, "VAR_POSITIONAL", False
    for argument, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        yield argument.arg, "KEYWORD_ONLY", default is not None
    if given.kwarg:
        yield given.kwarg.arg, "VAR_KEYWORD", False
