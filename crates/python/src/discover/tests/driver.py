"""Prints a module's facts and its routines, a line each. Given a list of symbols instead, evaluates them."""

import ast
import importlib
import json
import re
import sys
from collections.abc import Iterator


def routines(node: ast.AST, prefix: str) -> Iterator[tuple[str, int]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + child.name, child.lineno
        else:
            yield from routines(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )


def evaluate(module: str, expression: str) -> None:
    names: dict[str, object] = {}
    if module:
        exec(f"from {module} import {re.split(r'[.([]', expression)[0]}", names)
    eval(expression, names)


def main(support: str, request: str, name: str, path: str, *roots: str) -> None:
    sys.path[:1] = [*roots, support]
    importlib.import_module("_pathcomb.conventions").install()
    if request != "describe":
        for symbol in json.loads(request):
            evaluate(**symbol)
        return
    describe = importlib.import_module("_pathcomb.discover").describe
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    facts = describe(importlib.import_module(name), path, list(roots))
    with open(path, "rb") as source:
        outline = json.dumps(list(routines(ast.parse(source.read()), "")))
    output.write(f"{facts}\n{outline}".encode())


main(*sys.argv[1:])
