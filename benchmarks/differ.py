"""Says whether a snippet behaves differently with old/subject.py and new/subject.py, without pathcomb.

It reads a JSON list of snippets that each end in a call, and tries each with as many random variations of its
literals as its argument says. The code runs with the caller's rights.
"""

import ast
import contextlib
import io
import json
import random
import re
import resource
import signal
import sys
import time
import types
from collections.abc import Iterator
from pathlib import Path

PATIENCE = 1.0
"""In seconds of CPU time. A version that takes longer, and a hundred times the other's, does not end."""
MOST_SECONDS = 10


class EndlessError(BaseException):
    pass


def interrupt(*_: object) -> None:
    raise EndlessError


def load(version: str) -> types.ModuleType:
    module = sys.modules["subject"] = types.ModuleType("subject")
    exec(compile(Path(version, "subject.py").read_text(), "subject.py", "exec"), vars(module))
    return module


def kept(value: ast.expr) -> ast.expr:
    return value if isinstance(value, ast.Starred) else ast.Call(ast.Name("keep_"), [value], [])


def outcome(module: types.ModuleType, snippet: str) -> tuple[str | None, float]:
    """All that the last call does, unless it does not end, and its seconds."""
    sys.modules["subject"] = module
    *before, last = ast.parse(re.sub(r"from \S*subject import", "from subject import", snippet)).body
    call = last.value if isinstance(last, ast.Expr | ast.Assign) else None
    names, printed, started = dict(vars(module)), io.StringIO(), time.process_time()
    arguments: list[object] = []

    def keep(value: object) -> object:
        arguments.append(value)
        return value

    if isinstance(call, ast.Call):
        call.args = list(map(kept, call.args))
        for keyword in call.keywords:
            keyword.value = kept(keyword.value)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        with contextlib.redirect_stdout(printed):
            try:
                exec(ast.unparse(ast.Module(before, [])), names)
                result = eval(ast.unparse(call or last), {**names, "keep_": keep})
                shown = repr(list(result) if isinstance(result, Iterator) else result)
            except MemoryError:
                raise EndlessError from None
            except Exception as error:
                shown = type(error).__name__
            text: str | None = re.sub(r" at 0x\w+", "", f"{shown} {arguments!r} {printed.getvalue()}")
    except EndlessError:
        text = None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return text, time.process_time() - started


def varied(snippet: str, chance: random.Random) -> str:
    tree = ast.parse(snippet)
    for node in (node for node in ast.walk(tree) if chance.random() < 0.4):
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            number = vars(node)["value"]
            node.value = type(number)(
                chance.choice([0, 1, 2, -1, number + 1, number - 1, chance.randint(-20, 200)])
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            letters = [*node.value, *"aAzZ09 -"]
            node.value = "".join(chance.choices(letters, k=chance.randint(0, len(node.value) + 2)))
        elif isinstance(node, ast.List) and node.elts:
            node.elts = chance.choices(node.elts, k=chance.randint(0, len(node.elts) + 2))
    return ast.unparse(tree)


def main() -> None:
    sys.set_int_max_str_digits(0)
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    signal.signal(signal.SIGPROF, interrupt)
    snippets, chance, versions = json.load(sys.stdin), random.Random(0), [load("old"), load("new")]
    for snippet in snippets + [varied(chance.choice(snippets), chance) for _ in range(int(sys.argv[1]))]:
        (old, old_seconds), (new, new_seconds) = (outcome(module, snippet) for module in versions)
        is_merely_slow = None in (old, new) and min(old_seconds, new_seconds) > PATIENCE / 100
        if old != new and not is_merely_slow and (old is None or outcome(versions[0], snippet)[0] == old):
            print("differ")
            print(snippet, repr(old)[:300], repr(new)[:300], sep="\n", file=sys.stderr)
            return
        if time.process_time() > MOST_SECONDS:
            return


if __name__ == "__main__":
    main()
