"""Texts that a module's regular expressions match. The solver gives up on the largest patterns."""

import ast
import contextlib
import random
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from types import ModuleType
from typing import Any

_parser = sys.modules.get("re._parser") or sys.modules["sre_parse"]

_MOST_PATTERNS = 24
_MOST_SAMPLES = 48
_LONGEST = 80
#: For each sample of a pattern, the chance of taking a part that may be left out.
_FULLNESS = (0.0, 1.0, 0.5, 0.5, 0.3, 0.7, 0.5, 0.3)
_CATEGORIES = {"DIGIT": "1", "NOT_DIGIT": "a", "SPACE": " ", "NOT_SPACE": "a", "WORD": "a", "NOT_WORD": "-"}
_FUNCTIONS = ("compile", "match", "fullmatch", "search", "sub", "subn", "split", "findall", "finditer")


def of_module(module: ModuleType, tree: ast.Module) -> list[str]:
    """Some for every pattern in the module's variables, classes and calls, and the same every time."""
    held = _held(vars(module).values(), module.__name__, depth=3)
    patterns = dict.fromkeys(it for it in (*held, *_written(tree)) if isinstance(it.pattern, str))
    rounds = zip_longest(*map(_matched_by, islice(patterns, _MOST_PATTERNS)))
    return list(dict.fromkeys(text for each in rounds for text in each if text))[:_MOST_SAMPLES]


def _held(values: Iterable[Any], module: str, depth: int) -> Iterator[re.Pattern[Any]]:
    for value in list(islice(values, 2000)) if depth else ():
        kind = type(value)
        if kind is re.Pattern:
            yield value
        elif kind in (list, tuple, dict):
            yield from _held(value.values() if kind is dict else value, module, depth - 1)
        elif issubclass(kind, type) and value.__module__ == module:
            yield from _held(vars(value).values(), module, depth - 1)


def _written(tree: ast.Module) -> Iterator[re.Pattern[str]]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id="re"), attr=name),
                args=[ast.Constant(value=str(text)), *_],
            ) if name in _FUNCTIONS:
                with contextlib.suppress(re.error, RecursionError, OverflowError):
                    yield re.compile(text)


def _matched_by(pattern: re.Pattern[str]) -> Iterator[str]:
    # Assertions are ignored, so a sample may fail to match. It is only a hint.
    with contextlib.suppress(re.error, RecursionError):
        parts = _parser.parse(pattern.pattern, pattern.flags)
        for seed, fullness in enumerate(_FULLNESS):
            text = _Sampler(seed, fullness).sequence(parts)
            if len(text) <= _LONGEST and text.isprintable():
                yield text


class _Sampler:
    def __init__(self, seed: int, fullness: float) -> None:
        self._random = random.Random(seed)
        self._fullness = fullness
        self._groups: dict[int, str] = {}

    def sequence(self, parts: Any) -> str:
        return "".join(self._part(str(kind), detail) for kind, detail in parts)

    def _part(self, kind: str, detail: Any) -> str:
        match kind:
            case "LITERAL":
                return chr(detail)
            case "ANY" | "NOT_LITERAL":
                return "b" if detail == ord("a") else "a"
            case "RANGE":
                # Zero is rarely a valid month or count.
                return chr(min(detail[0] + (detail[0] == ord("0")), detail[1]))
            case "CATEGORY":
                return _CATEGORIES.get(str(detail).removeprefix("CATEGORY_"), "a")
            case "IN" if str(detail[0][0]) == "NEGATE":
                excluded = self.sequence(detail[1:])
                return next((letter for letter in "a1-" if letter not in excluded), "~")
            case "IN":
                return self.sequence([self._random.choice(detail)])
            case "BRANCH":
                return self.sequence(self._random.choice(detail[1]))
            case "SUBPATTERN":
                text = self._groups[detail[0]] = self.sequence(detail[3])
                return text
            case "ATOMIC_GROUP":
                return self.sequence(detail)
            case "GROUPREF":
                return self._groups.get(detail, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                count = min(detail[0] + (self._random.random() < self._fullness), detail[1], _LONGEST + 1)
                return (self.sequence(detail[2]) * count)[: _LONGEST + 1]
        return ""
