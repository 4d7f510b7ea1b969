"""Finds the modules that a file is likeliest to call into, without importing anything."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence

# Parsing would cost a good part of what instrumenting does, and a false match only wastes some budget.
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*|.*)", re.MULTILINE)


def modules(target: str, roots: Sequence[str], owns: Callable[[str], bool], budget: int) -> dict[str, int]:
    """Return the real paths and sizes of the project's files that the target imports, the nearest first.

    Their sizes add up to no more than `budget` bytes.
    """
    top = os.path.dirname(target)
    while os.path.isfile(os.path.join(top, "__init__.py")) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    chosen: dict[str, int] = {}
    seen, pending = {target}, deque([target])
    while pending:
        files = {file for file in _imported(pending.popleft(), [*roots, top]) if owns(file)} - seen
        seen |= files
        for size, file in sorted((os.path.getsize(file), file) for file in files):
            if size <= budget:
                budget -= size
                chosen[os.path.realpath(file)] = size
                pending.append(file)
    return chosen


def _imported(file: str, roots: Sequence[str]) -> Iterator[str]:
    try:
        with open(file, "rb") as source:
            statements = _IMPORT.findall(source.read())
    except OSError:
        return
    for dots, module, listed in statements:
        folder = file
        for _ in dots:
            folder = os.path.dirname(folder)
        for name in [b"", *re.findall(rb"(?:^|[(,])\s*([\w.]+)", re.sub(rb"#.*", b"", listed))]:
            parts = (module + b"." + name).decode().replace(".", " ").split()
            stems = [os.path.join(base, *parts) for base in ([folder] if dots else roots if parts else [])]
            paths = (path for stem in stems for path in (os.path.join(stem, "__init__.py"), stem + ".py"))
            if found := next(filter(os.path.isfile, paths), None):
                yield found
