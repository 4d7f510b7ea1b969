"""Measures how many single-operator mutants of real functions `pathcomb diff` tells from their originals.

The functions are those at the top level of a folder's Python files that have doctests. pathcomb sees them
without their docstrings. A mutant is known to differ if a doctest's call, a random variation of one, or
pathcomb's own input gives another result, exception, output or argument when `differ.py` runs both versions.
"""

import argparse
import ast
import doctest
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult},
    **{ast.Mod: ast.FloorDiv, ast.Pow: ast.Mult, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd},
    **{
        ast.BitXor: ast.BitOr,
        ast.LShift: ast.RShift,
        ast.RShift: ast.LShift,
        ast.And: ast.Or,
        ast.Or: ast.And,
    },
    **{
        ast.Lt: ast.LtE,
        ast.LtE: ast.Lt,
        ast.Gt: ast.GtE,
        ast.GtE: ast.Gt,
        ast.Eq: ast.NotEq,
        ast.NotEq: ast.Eq,
    },
}


@dataclass
class Mutant:
    file: Path
    function: str
    index: int
    """Which of the function's operators is swapped."""
    calls: list[str]


def operators(function: ast.FunctionDef) -> Iterator[tuple[ast.AST, int]]:
    """Each node with an operator that can be swapped, and its position if the node is a comparison."""
    parts = (vars(node).get(field) for node in ast.walk(function) for field in ("annotation", "returns"))
    annotations = {id(inner) for part in parts if part for inner in ast.walk(part)}
    for node in (
        node for statement in function.body for node in ast.walk(statement) if id(node) not in annotations
    ):
        if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in SWAPS:
            yield node, 0
        elif isinstance(node, ast.Compare):
            yield from ((node, at) for at, sign in enumerate(node.ops) if type(sign) in SWAPS)


def example_calls(function: ast.FunctionDef) -> list[str]:
    """The calls of a function in its doctests whose arguments are literals."""
    calls = []
    for example in doctest.DocTestParser().get_examples(ast.get_docstring(function) or ""):
        try:
            nodes = list(ast.walk(ast.parse(example.source)))
        except SyntaxError:
            continue
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            has_names = sum(isinstance(inner, ast.Name) for inner in ast.walk(call)) > 1
            if ast.unparse(call.func) == function.name and not has_names:
                calls.append(ast.unparse(call))
    return calls


def mutants_of(file: Path) -> Iterator[Mutant]:
    for function in ast.parse(file.read_text()).body:
        if isinstance(function, ast.FunctionDef) and (calls := example_calls(function)):
            yield from (
                Mutant(file, function.name, index, calls) for index, _ in enumerate(operators(function))
            )


def write_versions(mutant: Mutant, folder: Path) -> str:
    """Saves old/subject.py and new/subject.py, and gives the line that differs."""
    tree = ast.parse(mutant.file.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0] = ast.Pass() if len(node.body) == 1 else ast.Expr(ast.Constant(""))
    old = ast.unparse(tree)
    function = [it for it in tree.body if isinstance(it, ast.FunctionDef) and it.name == mutant.function][-1]
    changed, at = list(operators(function))[mutant.index]
    holder = vars(changed)
    if isinstance(changed, ast.Compare):
        holder["ops"][at] = SWAPS[type(changed.ops[at])]()
    else:
        holder["op"] = SWAPS[type(holder["op"])]()
    new = ast.unparse(tree)
    for name, text in [("old", old), ("new", new)]:
        (folder / name).mkdir(parents=True)
        (folder / name / "subject.py").write_text(text + "\n")
    return next(
        line.strip()
        for line, former in zip(new.splitlines(), old.splitlines(), strict=True)
        if line != former
    )


def differs(folder: Path, snippets: list[str], variations: int) -> bool:
    command = [sys.executable, str(Path(__file__).with_name("differ.py")), str(variations)]
    done = subprocess.run(
        command, input=json.dumps(snippets), cwd=folder, capture_output=True, text=True, check=True
    )
    return done.stdout.strip() == "differ"


def measure(mutant: Mutant, folder: Path, pathcomb: str, budget: list[str]) -> tuple[str, float]:
    """`separated`, `missed`, `same` or `false`, and the seconds that pathcomb took."""
    targets = [f"{version}/subject.py::{mutant.function}" for version in ("old", "new")]
    started = time.monotonic()
    command = [pathcomb, "diff", *targets, *budget, "--jobs", "1", "--json", "result.json"]
    status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    seconds = time.monotonic() - started
    if status != 1:
        return "missed" if differs(folder, mutant.calls, 300) else "same", seconds
    findings = json.loads((folder / "result.json").read_text())["findings"]
    replayed = subprocess.run([pathcomb, "replay", "result.json"], cwd=folder, capture_output=True, text=True)
    is_true = replayed.returncode == 1 and differs(folder, [it["reproducer"]["code"] for it in findings], 0)
    return "separated" if is_true else "false", seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pathcomb", default="pathcomb")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the draw of mutants")
    parser.add_argument("--time", default="5")
    parser.add_argument(
        "--keep", type=Path, help="a new folder in which to leave the mutants and their results"
    )
    arguments = parser.parse_args()
    mutants = [mutant for file in sorted(arguments.folder.rglob("*.py")) for mutant in mutants_of(file)]
    drawn = random.Random(arguments.seed).sample(mutants, min(arguments.count, len(mutants)))
    times: dict[str, list[float]] = {verdict: [] for verdict in ("separated", "missed", "same", "false")}
    with tempfile.TemporaryDirectory() as scratch:
        for number, mutant in enumerate(drawn):
            folder = (arguments.keep or Path(scratch)) / str(number)
            line = write_versions(mutant, folder)
            verdict, seconds = measure(mutant, folder, arguments.pathcomb, ["--time", arguments.time])
            times[verdict].append(seconds)
            print(
                number,
                verdict,
                f"{seconds:.1f} s",
                f"{mutant.file.name}::{mutant.function}",
                line,
                sep=" | ",
                flush=True,
            )
    functions = {(it.file, it.function) for it in drawn}
    print(f"{len(drawn)} of {len(mutants)} mutants, in {len(functions)} functions")
    for verdict, seconds_taken in times.items():
        taken = sorted(seconds_taken) or [0.0]
        median, most = taken[len(taken) // 2], taken[-1]
        print(f"{verdict}: {len(seconds_taken)}, median {median:.1f} s, at most {most:.1f} s")


if __name__ == "__main__":
    main()
