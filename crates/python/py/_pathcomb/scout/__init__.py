"""Scouts: values that permit everything and record what is done to them, so that a type can be chosen."""

from __future__ import annotations

from . import answers, evidence, methods, value
from .answers import Exhausted
from .matching import subject
from .native import call, contains, is_identical, key_for, unpack
from .value import Scout

__all__ = [
    "Exhausted",
    "Scout",
    "call",
    "contains",
    "is_identical",
    "key_for",
    "make",
    "report",
    "subject",
    "unpack",
]

value.methods.update(methods.METHODS)

_roots: list[evidence.Node] = []


def make(seed: int) -> Scout:
    """Return the run's next scout."""
    _roots.append(evidence.Node())
    return Scout(value.Mind(_roots[-1], answers.Answers(seed)))


def report() -> list[tuple[int, tuple[evidence.Hop, ...], list[evidence.Usage]]]:
    """End the run. Return the uses of each scout, by its number and the route from it."""
    uses = evidence.report(_roots)
    _roots.clear()
    answers.asked = 0
    return uses
