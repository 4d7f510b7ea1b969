"""Syntax trees, cut down to what discovery looks at."""

import ast
import builtins
import struct
from collections.abc import Iterable, Sequence
from typing import Any

Fact = Any
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

# JSON readers limit nesting.
_DEEPEST = 20
_MOST_ITEMS = 200
_LONGEST_TEXT = 2000
_DISPLAYS = {ast.List: "list", ast.Tuple: "tuple", ast.Set: "set"}
_MARKERS = (ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)


def operation(name: str, operands: Iterable[Fact] = ()) -> Fact:
    return {"operation": [name, list(operands)]}


def scalar(value: object) -> Fact:
    """None unless the value has exactly one of the types of literals."""
    if value is None:
        return "none"
    if type(value) is bool:
        return {"bool": value}
    if type(value) is int and value.bit_length() <= _LONGEST_TEXT:
        return {"int": format(value, "x")}
    if type(value) is float:
        return {"float": struct.unpack("Q", struct.pack("d", value))[0]}
    if type(value) is bytes and len(value) <= _LONGEST_TEXT:
        return {"bytes": list(value)}
    if type(value) is str and len(value) <= _LONGEST_TEXT:
        return {"text": value} if value.isprintable() else {"points": list(map(ord, value))}
    return None


def spelling(value: object) -> str:
    """The source of a literal, with double quotes where they will do."""
    text = repr(value)
    if isinstance(value, str | bytes) and '"' not in text:
        return text.replace("'", '"')
    return text


def expression(node: ast.AST, depth: int = 0) -> Fact:
    def each(nodes: Iterable[ast.AST]) -> list[Fact]:
        return [expression(inner, depth + 1) for inner in nodes]

    match node:
        case ast.Name():
            return {"name": node.id}
        case ast.Constant():
            return scalar(node.value) or operation("Constant")
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return scalar(-number) or operation("Constant")
        case _ if depth >= _DEEPEST:
            return operation("Deep", _leaves(node))
        case ast.Attribute():
            return {"attribute": [*each([node.value]), node.attr]}
        case ast.Subscript():
            return {"subscript": each([node.value, node.slice])}
        case ast.Call():
            named = [[keyword.arg, *each([keyword.value])] for keyword in node.keywords]
            return {"call": [*each([node.func]), each(node.args), named]}
        case ast.List() | ast.Tuple() | ast.Set() if len(node.elts) <= _MOST_ITEMS:
            return {"display": [_DISPLAYS[type(node)], each(node.elts)]}
        case ast.Dict() if len(node.keys) <= _MOST_ITEMS and None not in node.keys:
            return {"dict": list(zip(each(filter(None, node.keys)), each(node.values), strict=True))}
        case ast.List() | ast.Tuple() | ast.Set() | ast.Dict():
            return operation("Large", _leaves(node))
        case ast.Lambda():
            return {"lambda": [_standalone_source(node), len(node.args.args), *each([node.body])]}
        case ast.Compare():
            operands = each([node.left, *node.comparators])
            links = [operation(type(op).__name__, operands[at : at + 2]) for at, op in enumerate(node.ops)]
            return links[0] if len(links) == 1 else operation("And", links)
        case ast.JoinedStr():
            return operation(
                "JoinedStr", each(part for part in node.values if not isinstance(part, ast.Constant))
            )
    operands = each(inner for inner in ast.iter_child_nodes(node) if not isinstance(inner, _MARKERS))
    return operation(type(getattr(node, "op", node)).__name__, operands)


def _leaves(node: ast.AST) -> Iterable[Fact]:
    constants = 0
    for inner in ast.walk(node):
        if isinstance(inner, ast.Attribute):
            yield {"attribute": [operation("Deep"), inner.attr]}
        elif isinstance(inner, ast.Name):
            yield expression(inner)
        elif isinstance(inner, ast.Constant) and constants < _MOST_ITEMS:
            constants += 1
            yield expression(inner)


def _standalone_source(node: ast.Lambda) -> str | None:
    """None if the lambda needs a name that is not built in."""
    inside = list(ast.walk(node))
    bound = {inner.arg for inner in inside if isinstance(inner, ast.arg)} | vars(builtins).keys()
    free = any(isinstance(inner, ast.Name) and inner.id not in bound for inner in inside)
    return None if free or len(inside) > _MOST_ITEMS else ast.unparse(node)


def statements(body: Sequence[ast.AST], *, enter_functions: bool) -> list[Fact]:
    """The simple statements and the heads of compound ones, in the order of the source."""
    found = []
    pending = [(node, False) for node in reversed(body)]
    while pending:
        node, nested = pending.pop()
        if isinstance(node, FunctionNode) and not enter_functions:
            continue
        if head := _head(node):
            kind, targets, value = head
            annotation = expression(node.annotation) if isinstance(node, ast.AnnAssign) else None
            found.append(
                {
                    "kind": kind,
                    "targets": [expression(target) for target in targets],
                    "value": value,
                    "annotation": annotation,
                    "nested": nested,
                }
            )
        for block in ("finalbody", "orelse", "handlers", "cases", "body", "items"):
            pending.extend((inner, True) for inner in reversed(getattr(node, block, ())))
    return found


def _head(node: ast.AST) -> tuple[str, Sequence[ast.AST], Fact] | None:
    def over(name: str, *operands: ast.AST | None) -> Fact:
        return operation(name, map(expression, filter(None, operands)))

    match node:
        case ast.Expr(value=ast.Constant()):
            return None
        case ast.Expr():
            return "evaluate", [], expression(node.value)
        case ast.Assign():
            return "assign", node.targets, expression(node.value)
        case ast.AnnAssign():
            return "assign", [node.target], expression(node.value) if node.value else over("Unset")
        case ast.AugAssign():
            return "augment", [node.target], over(type(node.op).__name__, node.target, node.value)
        case ast.Delete():
            return "delete", node.targets, "none"
        case ast.Return():
            return "return", [], expression(node.value) if node.value else "none"
        case ast.Raise():
            return "raise", [], over("Raise", node.exc, node.cause)
        case ast.For() | ast.AsyncFor():
            return "loop", [node.target], expression(node.iter)
        case ast.If() | ast.While() | ast.Assert():
            return "evaluate", [], over("Test", node.test)
        case ast.withitem():
            return (
                "assign",
                [node.optional_vars] if node.optional_vars else [],
                over("With", node.context_expr),
            )
        case ast.Match():
            return "evaluate", [], over("Match", node.subject)
        case ast.match_case():
            return "evaluate", [], over("Case", node.pattern, node.guard)
        case ast.Global():
            return "global", [ast.Name(name) for name in node.names], "none"
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            names = [ast.Name(argument.arg) for argument in arguments(node)]
            return "assign", names, over("Definition", *node.decorator_list, *node.args.defaults)
    return None


def arguments(node: FunctionNode) -> list[ast.arg]:
    given = node.args
    return list(filter(None, [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]))


def examples(docstring: str) -> list[Fact]:
    """The statements of a docstring's doctests."""
    sources: list[str] = []
    continues = False
    for line in map(str.lstrip, docstring.splitlines()):
        if line.startswith(">>> "):
            sources.append(line[4:])
            continues = True
        elif continues and line.startswith("..."):
            sources[-1] += "\n" + line[4:]
        else:
            continues = False
    body: list[ast.stmt] = []
    for source in sources:
        try:
            body.extend(ast.parse(source).body)
        except (SyntaxError, ValueError):
            continue
    return statements(body, enter_functions=False)
